"""Known answers for the default model, and its defences against fooling itself."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_predict
from training.tables import log_loss, mixed

from naivete import NaiveBayes
from naivete.errors import InputError


def test_a_class_with_no_spread_does_not_overrule_other_columns():
    model = NaiveBayes().fit([[0, 0], [0, 1], [0, 10], [3, 11]], list("aabb"))
    assert model.predict([[0.01, 0.5]])[0] == "a"


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_units_change_nothing(factor):
    frame, y = mixed(800)
    frame["grid"] = np.arange(800) % 40 * 0.25
    scaled = frame.assign(**{name: frame[name] * factor for name in ["a", "b", "c", "grid"]})
    expected = NaiveBayes().fit(frame[:600], y[:600]).predict_proba(frame[600:])
    found = NaiveBayes().fit(scaled[:600], y[:600]).predict_proba(scaled[600:])
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_large_offset_changes_little():
    frame, y = mixed()
    moved = frame.assign(a=frame.a + 1e9)
    gap = NaiveBayes().fit(moved, y).predict_proba(moved) - NaiveBayes().fit(
        frame, y
    ).predict_proba(frame)
    assert np.abs(gap).mean() < 0.01


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_copied_column_counts_once(noise):
    (frame, y), (test, _) = mixed(2000), mixed(seed=1)

    def copied(rows):
        shakes = np.random.default_rng(0).normal(size=(10, len(rows))) * noise
        return rows.assign(**{f"a{j}": rows.a + shake for j, shake in enumerate(shakes)})

    once = NaiveBayes().fit(frame, y).predict_proba(test)
    many = NaiveBayes().fit(copied(frame), y).predict_proba(copied(test))
    assert np.abs(once - many).mean() <= (0.05 if noise else 0)


@pytest.mark.parametrize("spelling", [int, str])
def test_xor_needs_interactions_and_gets_them(spelling):
    X = [[spelling(a), spelling(b)] for a in (0, 1) for b in (0, 1)]
    y = [0, 1, 1, 0]
    assert NaiveBayes().fit(X * 50, y * 50).predict_proba(X)[range(4), y].min() > 0.95
    singles = NaiveBayes(interactions=0).fit(X * 50, y * 50)
    assert singles.explain(X).terms == [0, 1]
    np.testing.assert_allclose(singles.predict_proba(X), 0.5, atol=0.01)


def test_interactions_limits_the_terms_of_several_columns():
    frame, y = mixed()
    terms = NaiveBayes(interactions=2).fit(frame, y).explain(frame[:1], by="term").terms
    assert 1 <= sum(" & " in term for term in terms) <= 2


def test_an_unspaced_script():
    model = NaiveBayes().fit(["免费领取奖品", "明天下午开会"], ["a", "b"])
    assert model.predict_proba(["免费奖品"])[0, 0] > 0.5


def test_base_rates_move_the_odds_by_their_ratio():
    frame, y = mixed()
    balanced = NaiveBayes(priors="balanced").fit(frame, y)
    before = balanced.predict_proba(frame)
    after = balanced.with_priors({"no": 0.9, "yes": 0.1}).predict_proba(frame)
    np.testing.assert_allclose(after[:, 1] / after[:, 0], before[:, 1] / before[:, 0] / 9)


def test_costs_move_decisions_and_not_probabilities():
    frame, y = mixed()
    model = NaiveBayes().fit(frame, y)
    costly, probabilities = model.with_costs({"yes": 5, "no": 1}), model.predict_proba(frame)
    np.testing.assert_array_equal(costly.predict_proba(frame), probabilities)
    np.testing.assert_array_equal(costly.predict(frame) == "yes", probabilities[:, 1] > 1 / 6)


@pytest.mark.parametrize(("n_rows", "n_classes"), [(300, 2), (1500, 2), (900, 5)])
def test_shuffled_labels_give_the_priors(n_rows, n_classes):
    frame, _ = mixed(n_rows)
    shuffles = [np.random.default_rng(seed).permutation(n_rows) % n_classes for seed in range(4)]
    found = [
        cross_val_predict(NaiveBayes(), frame, y, cv=3, method="predict_proba") for y in shuffles
    ]
    probabilities, y = np.concatenate(found), np.concatenate(shuffles)
    assert abs((probabilities.argmax(axis=1) == y).mean() - 1 / n_classes) < 0.04
    assert np.abs(probabilities - 1 / n_classes).mean() < 0.03


def test_tied_values_do_not_leak_labels():
    random = np.random.default_rng(0)
    X = random.normal(size=(12, 8))[random.integers(12, size=600)]
    y = random.integers(2, size=600)
    assert log_loss(NaiveBayes().fit(X[:300], y[:300]), X[300:], y[300:]) < 0.72


@pytest.mark.parametrize("spread", [0, 1])
def test_a_row_is_left_out_with_its_whole_weight(spread):
    random = np.random.default_rng(2)
    (frame, _), y = mixed(1600), random.integers(2, size=1600)
    weights = 5 * np.exp(spread * random.normal(size=800))
    model = NaiveBayes().fit(frame[:800], y[:800], sample_weight=weights)
    assert log_loss(model, frame[800:], y[800:]) < 0.71


def test_weights_have_no_unit_and_zero_means_absent():
    frame, y = mixed()
    expected = NaiveBayes().fit(frame[:400], y[:400]).predict_proba(frame)
    weighted = NaiveBayes().fit(frame, y, sample_weight=np.repeat([8.0, 0.0], [400, 200]))
    np.testing.assert_allclose(weighted.predict_proba(frame), expected, atol=1e-9)


def test_weights_decide_between_rows_that_disagree():
    frame, y = mixed(1000)
    y[500:] = np.where(y[500:] == "yes", "no", "yes")
    model = NaiveBayes().fit(frame, y, sample_weight=np.repeat([1, 0.01], 500))
    assert model.score(*mixed(seed=1)) > 0.75


def test_a_class_with_no_weight_is_never_predicted():
    frame, y = mixed()
    y[:30] = "odd"
    model = NaiveBayes().fit(frame, y, sample_weight=y != "odd")
    assert model.classes_.tolist() == ["no", "odd", "yes"]
    assert (model.predict_proba(frame)[:, 1] == 0).all()
    with pytest.raises(InputError, match="all zero"):
        NaiveBayes().fit(frame, y, sample_weight=np.zeros(len(y)))


def test_same_data_same_model_on_any_number_of_threads(monkeypatch):
    frame, y = mixed(20_000)
    found = []
    for threads in "12":
        monkeypatch.setenv("NAIVETE_THREADS", threads)
        found.append(NaiveBayes().fit(frame, y).predict_proba(frame[:500]))
    np.testing.assert_array_equal(*found)


def test_more_alpha_smooths_more():
    frame, y = mixed(16)
    sharp, smooth = (NaiveBayes(alpha=a).fit(frame, y).predict_proba(frame) for a in (0, 10))
    assert np.isfinite(sharp).all()
    assert sharp.max(axis=1).mean() > smooth.max(axis=1).mean() + 0.05


def test_many_weak_columns_do_as_well_as_the_plain_model():
    random = np.random.default_rng(0)
    y = random.integers(2, size=1000)
    X = random.normal(size=(1000, 500)) + np.outer(y, 0.15 * random.normal(size=500))
    default, plain = (NaiveBayes(plain=p).fit(X[:500], y[:500]) for p in (False, True))
    assert default.score(X[500:], y[500:]) > plain.score(X[500:], y[500:]) - 0.03


def test_a_linear_border_is_found_with_single_columns():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 30))
    y = X @ random.normal(size=30) > 0
    default, plain = NaiveBayes(interactions=0), NaiveBayes(plain=True)
    scores = [model.fit(X[:600], y[:600]).score(X[600:], y[600:]) for model in (default, plain)]
    assert scores[0] > scores[1] + 0.03


@pytest.mark.parametrize(("n_rows", "spread"), [(12, 0.8), (30, 0.5), (200, 0.15)])
def test_few_rows_or_weak_signal_do_as_well_as_the_plain_model(n_rows, spread):
    random, gaps = np.random.default_rng(0), []
    for _ in range(8):
        y = np.r_[0, 1, random.integers(2, size=n_rows + 1000)]
        X = random.normal(size=(len(y), 12)) + spread * random.normal(size=(2, 12))[y]
        models = (NaiveBayes(plain=p).fit(X[:n_rows], y[:n_rows]) for p in (False, True))
        gaps.append(np.subtract(*[model.score(X[n_rows:], y[n_rows:]) for model in models]))
    assert np.mean(gaps) > -0.02


def test_correlated_pixels_beat_the_plain_model_by_far():
    X, y = load_digits(return_X_y=True)
    model = NaiveBayes().fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.95
    assert log_loss(model, X[1::2], y[1::2]) < 0.15


def test_probabilities_are_calibrated():
    (frame, y), (test, truth) = mixed(4000), mixed(20_000, seed=1)
    chances = pd.Series(NaiveBayes().fit(frame, y).predict_proba(test)[:, 1])
    gaps = (chances - (truth == "yes")).groupby(pd.qcut(chances, 10), observed=True).mean()
    assert gaps.abs().max() < 0.04


def test_adult_is_as_good_as_boosted_trees(data):
    frame = pd.read_csv(data / "tables" / "adult.csv").sample(frac=1, random_state=0)
    y = frame.pop("class").to_numpy()
    model = NaiveBayes().fit(frame[:39_000], y[:39_000])
    assert model.score(frame[39_000:], y[39_000:]) > 0.865
    assert log_loss(model, frame[39_000:], y[39_000:]) < 0.29


def test_twenty_rows_of_a_clear_category_are_believed():
    model = NaiveBayes().fit({"g": list("aabb")}, [1, 0, 1, 0], sample_weight=[1, 9, 9, 1])
    assert 0.1 < model.predict_proba({"g": ["a"]})[0, 1] < 0.3
