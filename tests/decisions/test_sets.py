"""Sets of classes, against the coverage that fresh rows show."""

import numpy as np
import pandas as pd
import pytest
from cli.running import predictions, run

import naivete
from naivete import GaussianNB, InputError, NaiveBayes


def draw(n_rows, seed, shares=(0.6, 0.3, 0.1)):
    random = np.random.default_rng(seed)
    codes = random.choice(3, n_rows, p=shares)
    cells = random.normal(size=(n_rows, 3)) + 1.5 * np.eye(3)[codes]
    return pd.DataFrame(cells, columns=list("abc")), codes


def covered(model, X, y, coverage):
    return model.predict_set(X, coverage)[np.arange(len(y)), y].mean()


@pytest.fixture(scope="module")
def model():
    return NaiveBayes().fit(*draw(6000, 0))


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.95, 0.99])
def test_sets_hold_the_truth_as_often_as_asked(model, coverage):
    error = np.sqrt(coverage * (1 - coverage) / model.model_.held_out.rows.sum())
    assert covered(model, *draw(20_000, 1), coverage) == pytest.approx(coverage, abs=3 * error)


def test_other_priors_keep_the_coverage_on_rows_with_those_shares(model):
    shifted = model.with_priors({0: 0.1, 1: 0.1, 2: 0.8})
    assert covered(shifted, *draw(20_000, 1, (0.1, 0.1, 0.8)), 0.9) == pytest.approx(0.9, abs=0.03)


def test_unknown_cells_widen_the_sets(model):
    X, y = draw(5000, 1)
    assert covered(model.without(["a", "b"]), X[["c"]], y, 0.9) > 0.89
    assert covered(model, X.assign(a=np.nan, b=np.nan), y, 0.9) > 0.89
    exact = model.without(["a", "b"]).with_held_out(*draw(5000, 2))
    # One binned column has few distinct scores, and ties stay in the set.
    assert 0.89 < covered(exact, X[["c"]], y, 0.9) < 0.94


@pytest.mark.parametrize("plain", [NaiveBayes(plain=True), GaussianNB()])
def test_a_model_without_scores_says_how_to_get_them(plain):
    X, y = draw(3000, 0)
    with pytest.raises(InputError, match="with_held_out"):
        plain.fit(X, y).predict_set(X)
    ready = plain.with_held_out(*draw(4000, 2))
    assert covered(ready, *draw(20_000, 1), 0.9) == pytest.approx(0.9, abs=0.015)
    with pytest.raises(InputError, match="with_held_out"):
        ready.partial_fit(X, y).predict_set(X)


@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_updates_renew_the_scores(coverage):
    growing = NaiveBayes().fit(*draw(300, 0))
    for seed in range(5, 13):
        growing.partial_fit(*draw(500, seed))
    assert covered(growing, *draw(20_000, 1), coverage) == pytest.approx(coverage, abs=0.02)


def test_scores_outlive_some_single_rows_but_not_many():
    growing, (X, y) = NaiveBayes().fit(*draw(100, 0)), draw(30, 5)
    for row in range(30):
        growing.partial_fit(X[row : row + 1], y[row : row + 1])
        if row == 20:
            assert growing.predict_set(X).any()
    with pytest.raises(InputError, match="has learned more since"):
        growing.predict_set(X)


def test_too_few_rows_for_a_coverage_rule_nothing_out():
    ready = NaiveBayes(plain=True).fit(*draw(300, 0)).with_held_out(*draw(15, 1))
    X, _ = draw(50, 2)
    assert ready.predict_set(X, 0.95).all()
    assert not ready.predict_set(X, 0.6).all()


@pytest.mark.parametrize("coverage", [0, 1, 95, np.nan, "high"])
def test_a_coverage_must_be_a_share(model, coverage):
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict_set(draw(5, 0)[0], coverage)


def test_the_command_gives_the_same_sets_and_leaves_doubtful_rows_empty(model, tmp_path):
    X, y = draw(300, 3)
    saved, data = tmp_path / "m.nb", tmp_path / "new.csv"
    model.save(saved)
    X.assign(label=y).to_csv(data, index=False)
    rows = predictions(saved, data, "--coverage", 0.95, "--min-confidence", 0.8)
    sets, chances = naivete.load(saved).predict_set(X), model.predict_proba(X)
    assert (sets == model.predict_set(X)).all()
    for row, members, own in zip(rows, sets, chances, strict=True):
        assert row["set"] == "|".join(str(c) for c in np.argsort(-own) if members[c])
        assert row["prediction"] == (str(own.argmax()) if own.max() >= 0.8 else "")

    NaiveBayes(plain=True).fit(X, y).save(saved)
    assert "--held-out" in run("predict", saved, data, "--coverage", 0.9, ok=False).stderr
    X, y = draw(300, 4)
    X.assign(label=y).to_csv(held := tmp_path / "held.csv", index=False)
    rows = predictions(saved, held, "--coverage", 0.9, "--held-out", held, "--target", "label")
    assert np.mean([str(c) in r["set"] for c, r in zip(y, rows, strict=True)]) == pytest.approx(
        0.9, abs=0.015
    )
