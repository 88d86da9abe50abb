"""Worked examples, and inputs on which other libraries go wrong."""

import itertools
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from naivete import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB, NaiveBayes

Plain = partial(NaiveBayes, plain=True)
PlainCounts = partial(Plain, columns="counts")
PlainCategories = partial(Plain, columns="categorical")
AABB = list("aabb")
nan = np.nan


def column(*values):
    return np.array(values, float)[:, None]


def p_first(model, row):
    return model.predict_proba([row])[0, 0]


def test_weather(data):
    frame = pd.read_csv(data / "classic/weather.csv")
    model = Plain(alpha=0).fit(frame[["Outlook"]], frame.iloc[:, -1])
    (table,) = model.model_.tables()
    assert dict(zip(table.values, table.counts.tolist(), strict=True)) == {
        "Overcast": [0, 5],
        "Rainy": [2, 2],
        "Sunny": [2, 3],
    }
    assert_allclose(model.model_.priors, [4 / 14, 10 / 14])
    assert model.predict_proba_one({"Outlook": "Sunny"})["Yes"] == pytest.approx(0.6)


@pytest.mark.parametrize("new", [GaussianNB, Plain])
def test_iris(new):
    X, X_test, y, y_test = train_test_split(
        *load_iris(return_X_y=True), test_size=0.3, random_state=42
    )
    confusion = confusion_matrix(y_test, new().fit(X, y).predict(X_test))
    assert confusion.tolist() == [[19, 0, 0], [0, 12, 1], [0, 0, 13]]


@pytest.mark.parametrize("new", [GaussianNB, Plain])
@pytest.mark.parametrize("scaler", [None, StandardScaler()])
def test_purchases(data, new, scaler):
    frame = pd.read_csv(data / "classic/User_Data.csv")
    X, X_test, y, y_test = train_test_split(
        frame[["Age", "EstimatedSalary"]], frame.Purchased, test_size=0.25, random_state=0
    )
    predicted = make_pipeline(scaler, new()).fit(X, y).predict(X_test)
    assert confusion_matrix(y_test, predicted).tolist() == [[65, 3], [7, 25]]


@pytest.mark.parametrize("new", [CategoricalNB, PlainCategories, Plain])
def test_an_unseen_category_gives_no_evidence(new):
    model = new().fit([[0, 0], [0, 0], [1, 1], [1, 1]], AABB)
    assert p_first(model, [2, 0]) == pytest.approx(0.75)


def test_the_prior_counts_once_among_mixed_columns():
    frame = pd.DataFrame({"kg": [1, 3, 5, 7], "colour": list("rrgg")})
    assert Plain().fit(frame, AABB).predict_proba_one({"kg": 4, "colour": "r"}) == pytest.approx(
        {"a": 0.75, "b": 0.25}
    )


@pytest.mark.parametrize("new", [BernoulliNB, CategoricalNB, Plain])
def test_a_missing_cell_is_skipped(new):
    model = new().fit([[1, 1], [1, nan], [0, 0], [0, 0]], AABB)
    assert p_first(model, [nan, 1]) == pytest.approx(8 / 11)
    assert p_first(model, [nan, nan]) == pytest.approx(0.5)


@pytest.mark.parametrize("new", [GaussianNB, partial(GaussianNB, var_smoothing=0), Plain])
@pytest.mark.parametrize("value", [5, 0.1])
def test_a_constant_column_gives_the_prior(new, value):
    model = new().fit(column(value, value, value), list("aab"))
    assert p_first(model, [value]) == p_first(model, [77]) == pytest.approx(2 / 3)


@pytest.mark.parametrize("far", [1, 1e6])
def test_a_constant_float32_column_does_not_drown_the_others(far):
    X = np.array([[0, 0], [0, 1], [0, 2], [0, 3]], np.float32)
    probabilities = GaussianNB().fit(X, AABB).predict_proba(np.array([[far, 0.5]], np.float32))
    assert probabilities[0, 0] == pytest.approx(0.99966, abs=1e-5)
    assert probabilities.sum() == pytest.approx(1, abs=1e-12)


def test_no_spread_in_one_class_does_not_overrule_the_other_columns():
    model = Plain().fit([[0, 0], [0, 1], [0, 10], [3, 11]], AABB)
    assert model.predict([[0.01, 0.5]]) == ["a"]


def test_spread_that_is_only_rounding_counts_as_none():
    exact = Plain().fit(column(0.3, 0.3, 2, 4), AABB)
    rounded = Plain().fit(column(0.3, 0.1 + 0.2, 2, 4), AABB)
    assert p_first(rounded, [1]) == pytest.approx(p_first(exact, [1]))


def test_a_class_of_one_row():
    assert Plain().fit(column(0, 2, 10), list("aab")).predict([[9.9]]) == ["b"]


@pytest.mark.parametrize("new", [GaussianNB, Plain])
def test_a_class_that_never_shows_a_column_takes_the_column_as_a_whole(new):
    model = new().fit(column(1, 3, nan, nan), AABB)
    assert p_first(model, [2.5]) == pytest.approx(0.5)


def test_units_change_nothing():
    X, y = load_iris(return_X_y=True)
    X[y == 0, 1] = 3.0
    scaled = X * [1e-6, 1e6, 1e-6, 1]
    assert_allclose(
        Plain().fit(scaled, y).predict_proba(scaled), Plain().fit(X, y).predict_proba(X), atol=1e-9
    )


@pytest.mark.parametrize("new", [GaussianNB, Plain])
@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_array])
def test_a_large_offset_changes_nothing(new, layout):
    X, queries = column(0, 2, 10, 12), column(1, 6.25)
    shifted = new().fit(layout(X + 1e9), AABB).predict_log_proba(layout(queries + 1e9))
    assert_allclose(shifted, new().fit(X, AABB).predict_log_proba(queries), atol=1e-9)


@pytest.mark.parametrize("new", [GaussianNB, Plain])
def test_streaming_a_row_at_a_time_equals_the_batch_in_any_order(new):
    X, queries = column(1, 1, 5, 7), column(6, 1, 1.0001, 3)
    expected = new().fit(X, AABB).predict_log_proba(queries)
    for order in itertools.permutations(range(4)):
        model = new()
        for row in order:
            model.partial_fit(X[[row]], [AABB[row]], classes=["a", "b"])
        assert_allclose(model.predict_log_proba(queries), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "new", [GaussianNB, MultinomialNB, BernoulliNB, ComplementNB, CategoricalNB]
)
def test_a_drop_in_refuses_a_late_class_and_stays_unchanged(new):
    model = new().partial_fit([[0, 1], [2, 0]], ["a", "b"], classes=["a", "b"])
    with pytest.raises(ValueError, match="do not exist in the initial classes"):
        model.partial_fit([[1, 1], [1, 1]], ["a", "c"])
    assert model.class_count_.tolist() == [1, 1]


def test_the_plain_model_adds_a_late_class():
    model = Plain().partial_fit(column(1, 2), ["b", "b"], classes=["b"])
    model.partial_fit(column(8, 9), ["a", "a"])
    assert model.predict(column(1.5, 8.5)).tolist() == ["b", "a"]


@pytest.mark.parametrize("new", [MultinomialNB, ComplementNB, PlainCounts, BernoulliNB])
def test_no_smoothing_gives_the_limit(new):
    model = new(alpha=0).fit([[2, 0], [0, 2]], ["a", "b"])
    assert_allclose(model.predict_proba([[0, 1], [1, 1]]), [[0, 1], [0.5, 0.5]], atol=1e-12)


@pytest.mark.parametrize(
    "new", [MultinomialNB, ComplementNB, PlainCounts, partial(Plain, columns="poisson")]
)
def test_a_negative_count_is_refused_by_name(new):
    frame = pd.DataFrame({"calls": [1, 0], "visits": [-0.5, 2]})
    with pytest.raises(ValueError, match=r"'visits' contains -0\.5"):
        new().fit(frame, ["a", "b"])
    with pytest.raises(ValueError, match=r"'visits' contains -0\.5"):
        new().fit(frame.abs(), ["a", "b"]).predict(frame)


def test_a_fractional_code_is_refused():
    with pytest.raises(ValueError, match=r"Column 0 contains 0\.2.*whole numbers"):
        CategoricalNB().fit(column(0.2, 0.8), ["a", "b"])
    with pytest.raises(ValueError, match=r"Column 0 contains 0\.8"):
        CategoricalNB().fit(column(0, 1), ["a", "b"]).predict([[0.8]])


def test_a_huge_code_is_refused_before_memory_runs_out():
    with pytest.raises(ValueError, match="the limit is"):
        CategoricalNB().fit(column(0, 1e15), ["a", "b"])


@pytest.mark.parametrize("priors", [[-1, 2], [0, 0], [nan, 1]])
@pytest.mark.parametrize("new", [MultinomialNB, BernoulliNB, ComplementNB, CategoricalNB])
def test_bad_priors_are_refused(new, priors):
    with pytest.raises(ValueError, match="Priors must be non-negative"):
        new(class_prior=priors).fit([[1, 0], [0, 1]], ["a", "b"])


def peak_bytes(call):
    call()  # Compiling takes memory too.
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_sparse_gaussian_gives_the_dense_answer_without_densifying():
    X = np.array([[0, 1], [1, 2], [10, 1], [11, 2]], float)
    sparse = scipy.sparse.csr_array(X)
    assert_allclose(
        GaussianNB().fit(sparse, AABB).predict_log_proba(sparse),
        GaussianNB().fit(X, AABB).predict_log_proba(X),
        atol=1e-12,
    )
    large = scipy.sparse.eye_array(20_000, format="csr")
    assert peak_bytes(lambda: GaussianNB().fit(large, np.arange(20_000) % 2).predict(large)) < 3e7


def test_many_classes_need_no_rows_by_classes_array(monkeypatch):
    monkeypatch.setenv("NAIVETE_THREADS", "2")
    X, y = np.random.default_rng(0).integers(0, 3, (200_000, 4)), np.arange(200_000) % 5000
    assert peak_bytes(lambda: MultinomialNB().fit(X, y)) < 1e7
    model = MultinomialNB().fit(X, y)
    assert peak_bytes(lambda: model.predict(X[:40_000])) < 40_000 * 5000 * 8 / 20


def test_a_number_too_large_to_score_is_an_error_not_nan():
    with pytest.raises(ValueError, match="so large"):
        GaussianNB().fit(column(0, 2, 10, 12), AABB).predict_proba([[1e300]])


@pytest.mark.parametrize("new", [Plain, BernoulliNB, CategoricalNB])
def test_base_rate(new):
    model = new().fit(column(1, 1, 0, 0), AABB)
    assert p_first(model, [1]) == pytest.approx(0.75)
    assert p_first(model.with_priors({"a": 0.1, "b": 0.9}), [1]) == pytest.approx(0.25)
