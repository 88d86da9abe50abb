"""The default model takes each column for what a person would."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from training.tables import log_loss, mixed

from naivete import NaiveBayes, load
from naivete.errors import InputError


def sorted_by_class():
    frame, y = mixed()
    order = np.argsort(y, kind="stable")
    return frame.iloc[order].reset_index(drop=True), y[order]


@pytest.mark.parametrize(
    "key", [np.arange(600) + 1000, np.arange(0, 1800, 3), [f"C-{j:04}" for j in range(600)]]
)
def test_an_identifier_is_left_out_and_the_user_told(key):
    frame, y = sorted_by_class()
    model = NaiveBayes().fit(frame.assign(key=key), y)
    assert model.column_kinds_["key"] == "ignore"
    assert len(model.notes_) == 1 and "'key' looks like an identifier" in model.notes_[0]
    np.testing.assert_array_equal(
        model.predict_proba(frame), NaiveBayes().fit(frame, y).predict_proba(frame)
    )


@pytest.mark.parametrize(
    ("name", "kind"), [("User ID", "ignore"), ("userId", "ignore"), ("paid", "binned")]
)
def test_scattered_numbers_are_an_identifier_only_by_name(name, kind):
    frame, y = mixed()
    frame[name] = np.random.default_rng(0).choice(10**7, 600, replace=False)
    assert NaiveBayes().fit(frame, y).column_kinds_[name] == kind


def test_what_is_not_an_identifier():
    frame, y = sorted_by_class()
    frame = frame.assign(
        floats=np.arange(600.0),
        amounts=np.random.default_rng(0).choice(10**7, 600, replace=False),
        days=pd.date_range("2020-01-01", periods=600),
        chosen=np.arange(600),
        notes=[f"this is the note that was written about case {j}" for j in range(600)],
    )
    model = NaiveBayes(columns={"chosen": "binned"}).fit(frame, y)
    assert "ignore" not in model.column_kinds_.values()
    assert NaiveBayes().fit([[1], [2], [3], [4]], list("aabb")).column_kinds_ == {0: "binned"}


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_floats_are_no_identifier_in_any_library(convert):
    frame, y = mixed()
    frame = frame.assign(floats=np.arange(600.0), whole=np.arange(600) + 7)
    kinds = NaiveBayes().fit(convert(frame), y).column_kinds_
    assert (kinds["floats"], kinds["whole"]) == ("binned", "ignore")


def test_a_files_row_number_is_an_identifier(tmp_path):
    frame, y = mixed()
    frame.assign(y=y).to_csv(tmp_path / "rows.csv", index_label="row")
    command = [sys.executable, "-m", "naivete", "train", "rows.csv", "-t", "y", "-o", "rows.nb"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert load(tmp_path / "rows.nb").column_kinds_["row"] == "ignore"


def test_constant_and_empty_columns_are_left_out():
    frame, y = mixed()
    frame = frame.assign(one=1.5, word="x", none=np.nan, some=np.where(y == "yes", 1, np.nan))
    model = NaiveBayes().fit(frame, y)
    ignored = [name for name, kind in model.column_kinds_.items() if kind == "ignore"]
    assert ignored == ["one", "word", "none"]
    assert model.notes_ == [
        "Column 'none' has no values, so it is left out.",
        "Columns 'one' and 'word' have one value in all rows looked at, so they are left out.",
    ]
    assert model.score(frame, y) == 1


def test_with_no_column_left_the_priors_remain():
    model = NaiveBayes().fit([[5]] * 40, ["a"] * 30 + ["b"] * 10)
    np.testing.assert_allclose(model.predict_proba([[5], [6]]), [[0.75, 0.25]] * 2)
    assert model.predict_one([5]) == "a"


def test_rare_missing_cells_and_new_categories_give_no_evidence():
    frame, y = mixed()
    why = NaiveBayes().fit(frame, y).explain(frame[:1].assign(a=np.nan, colour="mauve", c=np.nan))
    evidence = dict(zip(why.terms, why.evidence[0], strict=True))
    for term, found in evidence.items():
        assert not (found.any() and {"a", "colour"} & set(term.split(" & ")))
    assert evidence["c"].any() and evidence["b"].any()


def test_a_missing_column_leaves_honest_probabilities():
    (frame, y), (test, truth) = mixed(3000), mixed(3000, seed=1)
    lacking = log_loss(NaiveBayes().fit(frame, y), test.assign(b=np.nan), truth)
    assert lacking < log_loss(NaiveBayes().fit(frame.drop(columns="b"), y), test, truth) + 0.03


@pytest.mark.parametrize(
    ("n_codes", "spell", "kind"),
    [(40, int, "binned"), (1000, int, "categorical"), (3000, str, "categorical")],
)
def test_codes_in_no_order(n_codes, spell, kind):
    random = np.random.default_rng(0)
    codes = random.integers(n_codes, size=22_000)
    y = random.integers(2, size=n_codes)[codes] ^ (random.random(len(codes)) < 0.05)
    frame = pd.DataFrame({"zip": [spell(10_000 + 7 * c) for c in codes], "size": codes[::-1]})
    model = NaiveBayes().fit(frame[:20_000], y[:20_000])
    assert model.column_kinds_ == {"zip": kind, "size": "binned"}
    assert model.score(frame[20_000:], y[20_000:]) > 0.92


def test_times_bring_their_hour_and_weekday_into_the_future():
    seconds = np.sort(np.random.default_rng(0).integers(60 * 86_400, size=3000))
    when = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, unit="s"))
    y = np.where((when.dt.day_of_week < 5) & when.dt.hour.between(9, 16), "open", "shut")
    frame = pd.DataFrame({"when": when})
    model = NaiveBayes().fit(frame[:2400], y[:2400])
    assert model.score(frame[2400:], y[2400:]) > 0.99
    sunday = pd.Timestamp("2024-06-02 12:30")
    assert model.predict_one({"when": sunday.to_pydatetime()}) == "shut"
    reason = model.explain(pd.DataFrame({"when": [sunday]}), by="term").reasons(1)[0]
    assert (reason.term, reason.value) == ("when (weekday)", "Sunday")


def test_classes_of_one_or_two_rows():
    frame, y = mixed()
    y = y.astype(object)
    y[0], y[1:3] = "lone", "pair"
    frame.loc[1:2, "colour"] = "gold"
    model = NaiveBayes().fit(frame, y)
    probabilities = model.predict_proba(frame)
    assert (probabilities > 0).all() and model.score(*mixed(seed=1)) > 0.75
    assert probabilities[1, 2] > 20 * probabilities[3:, 2].mean()


@pytest.mark.parametrize("y", [["only"] * 30, list(range(30))])
def test_one_class_or_one_for_each_row(y):
    frame, _ = mixed(30)
    assert NaiveBayes().fit(frame, y).score(frame, y) > 0.9


def test_many_classes():
    random = np.random.default_rng(0)
    y = np.arange(3000) % 100
    X = random.normal(size=(3000, 8)) + 2 * random.normal(size=(100, 8))[y]
    default, plain = (NaiveBayes(plain=p).fit(X[:2000], y[:2000]) for p in (False, True))
    assert default.score(X[2000:], y[2000:]) > plain.score(X[2000:], y[2000:]) - 0.03


def test_textbook_kinds_and_text_join_the_tables():
    frame, y = mixed(1200)
    random = np.random.default_rng(0)
    hint = (y == "yes") ^ (random.random(1200) < 0.1)
    frame["note"] = np.where(hint, "a really fine thing to buy", "a rather poor thing to buy")
    frame["flag"], frame["x"], frame["z"] = random.integers(2, size=(3, 1200))
    chosen = {"a": "gaussian", "visits": "poisson", "flag": "bernoulli", "note": "text"}
    chosen |= {"x": "counts", "z": "counts", "c": "ignore"}
    model = NaiveBayes(columns=chosen).fit(frame[:800], y[:800])
    assert model.column_kinds_ == chosen | {"b": "binned", "colour": "categorical"}
    without_text = NaiveBayes(columns=chosen | {"note": "ignore"}).fit(frame[:800], y[:800])
    losses = [log_loss(m, frame[800:], y[800:]) for m in (model, without_text)]
    assert losses[0] < 0.3 < losses[1] < 0.5


def test_every_kind_of_frame_gives_the_same_model():
    frame, y = mixed()
    expected = NaiveBayes().fit(frame, y).predict_proba(frame)
    coded = frame.astype({"colour": "category"})
    for other in pl.from_pandas(frame), pa.table(frame), coded:
        np.testing.assert_array_equal(NaiveBayes().fit(other, y).predict_proba(other), expected)
    X = frame[["a", "b", "visits"]].to_numpy()
    dense, csr = (NaiveBayes().fit(m, y).predict_proba(m) for m in (X, sparse.csr_array(X)))
    np.testing.assert_array_equal(dense, csr)


def test_infinity_is_refused_by_name():
    frame, y = mixed()
    model, bad = NaiveBayes().fit(frame, y), frame.assign(b=-np.inf)
    row = bad.iloc[0].to_dict()
    for call in (
        lambda: model.fit(bad, y),
        lambda: model.predict(bad),
        lambda: model.predict_one(row),
    ):
        with pytest.raises(InputError, match="'b' contains infinity"):
            call()


@pytest.mark.parametrize("factor", [1e-300, 4e307])
def test_extreme_numbers(factor):
    frame, y = mixed()
    frame["a"] *= factor
    model = NaiveBayes().fit(frame, y)
    assert model.score(frame, y) > 0.8
    for by in "column", "term":
        assert len(model.explain(frame, by).top(5)) == 5 * len(frame)


def test_too_many_columns_are_refused_with_a_remedy():
    X = np.random.default_rng(0).poisson(1e-3, (30, 20_001))
    with pytest.raises(InputError, match="'counts'"):
        NaiveBayes().fit(X, np.arange(30) % 2)
    assert len(NaiveBayes(columns="counts").fit(X, np.arange(30) % 2).predict(X)) == 30


@pytest.mark.parametrize("spell", [int, "row {}".format])
def test_a_key_with_a_few_repeats_is_still_a_key(spell):
    frame, y = mixed()
    order = np.argsort(y)
    frame = frame.iloc[order].assign(number=list(map(spell, np.arange(600).clip(2))))
    assert NaiveBayes().fit(frame, y[order]).column_kinds_["number"] == "ignore"


def test_few_rows_of_one_column_ten_times_are_as_with_one():
    frame, y = mixed(16)
    copied = frame.assign(**{f"b{j}": frame.b for j in range(10)})
    expected = NaiveBayes().fit(frame, y).predict_proba(frame)
    np.testing.assert_array_equal(NaiveBayes().fit(copied, y).predict_proba(copied), expected)


def test_like_notes_are_summed_up():
    frame, y = mixed()
    model = NaiveBayes().fit(frame.assign(**{f"k{j}": 1 for j in range(40)}), y)
    assert len(model.notes_) == 1 and "'k4' and 35 more have one value" in model.notes_[0]


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("ref", np.arange(400) - (np.arange(400) % 10 == 0)),
        ("ref", np.where(np.arange(400) == 7, np.nan, np.arange(400))),
        ("id", np.arange(400.0)),
    ],
)
def test_a_key_may_have_repeats_or_blanks_or_be_floats(name, key):
    frame, y = mixed(400)
    assert NaiveBayes().fit(frame.assign(**{name: key}), y).column_kinds_[name] == "ignore"


@pytest.mark.parametrize("n_rows", [6, 16])
def test_few_rows_of_one_column_in_ten_units_are_as_with_one(n_rows):
    y = np.arange(200) % 2
    one = np.random.default_rng(0).normal(y)[:, np.newaxis]
    found = [
        NaiveBayes().fit(X[:n_rows], y[:n_rows]).predict_proba(X)
        for X in (one, one * np.arange(1.5, 11))
    ]
    np.testing.assert_allclose(*found, atol=0.02)


@pytest.mark.parametrize("n_rows", [2, 4, 12])
def test_a_few_rows_of_noise_do_about_as_well_as_a_guess(n_rows):
    X, y = np.random.default_rng(0).normal(size=(500, 30)), np.arange(500) % 2
    assert log_loss(NaiveBayes().fit(X[:n_rows], y[:n_rows]), X[20:], y[20:]) < 0.76
