import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, sparse, special, stats
from sklearn.utils.estimator_checks import parametrize_with_checks

import naivete
from naivete import InputError, PValueClassifier
from naivete.core.data.blocks import Dense
from naivete.core.forms.tails import Tails


def sample(seed=0, rows=90, columns=5, missing=0.0):
    random = np.random.default_rng(seed)
    y = np.arange(rows) % 3
    X = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1)) + y[:, None]
    X[random.random(X.shape) < missing] = np.nan
    return X, y


def slow_p_values(X, y, queries):
    found = np.empty((*queries.shape, 3))
    for column, label in np.ndindex(X.shape[1], 3):
        own = X[y == label, column]
        own = own[~np.isnan(own)]
        t = (queries[:, column] - own.mean()) / own.std(ddof=1) / np.sqrt(1 + 1 / len(own))
        found[:, column, label] = 2 * stats.t.sf(np.abs(t), len(own) - 1)
    return found


def log_tails(t, freedom):
    form = Tails(np.zeros((1, 1)), np.ones((1, 1)), np.full((1, 1), float(freedom)))
    return form.evidence(Dense.of(np.asarray(t, float)[np.newaxis])).ravel()


@parametrize_with_checks([PValueClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("freedom", [1, 1.3, 2, 3, 8, 49, 1e3, 1e6, 1e10])
def test_the_kernel_equals_students_tail(freedom):
    t = np.append(np.linspace(-30, 30, 601), [1e-9, 1e-300])
    assert_allclose(log_tails(t, freedom), np.log(2 * stats.t.sf(abs(t), freedom)), atol=3e-9)


@pytest.mark.parametrize("freedom", [1, 4, 200, 1e5])
@pytest.mark.parametrize("t", [31.0, 100.0, 1e4, 1e40])
def test_tails_too_far_for_a_float_equal_the_integral(freedom, t):
    peak, step = stats.t.logpdf(t, freedom), (t + freedom / t) / (freedom + 1)
    area, _ = integrate.quad(
        lambda u: np.exp(stats.t.logpdf(t + u * step, freedom) - peak), 0, np.inf
    )
    assert log_tails([t], freedom)[0] == pytest.approx(np.log(2 * area * step) + peak, rel=1e-8)


@pytest.mark.parametrize("missing", [0.0, 0.2])
def test_p_values_and_their_products_equal_the_slow_reference(missing):
    (X, y), (queries, _) = sample(missing=missing), sample(1, 600, missing=missing)
    model, expected = PValueClassifier().fit(X, y), slow_p_values(X, y, queries)
    assert_allclose(model.p_values(queries), expected, rtol=1e-8)
    products = np.nanprod(expected, axis=1)
    assert_allclose(model.predict_proba(queries), products / products.sum(1, keepdims=True), 1e-7)
    assert (model.predict(queries) == products.argmax(axis=1)).all()


def test_thousands_of_columns_and_far_rows_still_rank():
    X, y = sample(rows=300, columns=3000)
    model = PValueClassifier().fit(X, y)
    assert model.predict(np.full((2, 3000), [[-3.0], [5.0]])).tolist() == [0, 2]
    assert np.isfinite(model.predict_log_proba(np.full((1, 3000), 1e200))).all()


def test_how_common_a_class_is_counts_only_through_priors():
    X = np.concatenate([np.tile([-2.0, 0.0], 5000), np.tile([0.0, 2.0], 500)])[:, None]
    model = PValueClassifier().fit(X, [0] * 10_000 + [1] * 1000)
    assert model.predict_proba([[0.0]])[0, 0] == pytest.approx(0.5, abs=1e-3)
    assert model.with_priors({0: 0.9, 1: 0.1}).predict_proba([[0.0]])[0, 0] == pytest.approx(
        0.9, 1e-3
    )


@pytest.mark.parametrize("columns", [4, 150])
def test_streaming_and_merging_equal_one_fit(columns):
    X, y = sample(columns=columns, missing=0.1)
    order = np.argsort(y, kind="stable")
    X, y = pd.DataFrame(X[order] + 1e6).add_prefix("x"), y[order]
    X.iloc[:20, :2] = np.nan
    whole, streamed = PValueClassifier().fit(X, y), PValueClassifier()
    for rows in np.array_split(np.arange(len(y)), 7):
        streamed.partial_fit(X.iloc[rows], y[rows])
    turned = PValueClassifier().fit(X.iloc[40:, ::-1], y[40:])
    merged = PValueClassifier().fit(X[:40], y[:40]).merge(turned)
    for model in (streamed, merged):
        assert_allclose(model.p_values(X), whole.p_values(X), rtol=1e-6)
        assert_allclose(model.typicality(X), whole.typicality(X), rtol=1e-6)


def test_weights_equal_repeats_and_sparse_equals_dense():
    X, y = sample(missing=0.1)
    X[X < 0] = 0
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    expected = PValueClassifier().fit(X.repeat(weights, 0), y.repeat(weights)).typicality(X)
    assert_allclose(PValueClassifier().fit(X, y, weights).typicality(X), expected, rtol=1e-8)
    thin = sparse.csr_array(X)
    assert_allclose(PValueClassifier().fit(thin, y, weights).typicality(thin), expected, rtol=1e-8)


def test_units_change_nothing_and_neither_does_a_constant_column():
    X, y = sample()
    changed = np.column_stack([X * [1e-6, 1e6, 1, 1, 1], np.full(len(y), 7.0)])
    expected = PValueClassifier().fit(X, y).typicality(X)
    assert_allclose(PValueClassifier().fit(changed, y).typicality(changed), expected, rtol=1e-8)


def test_a_class_of_one_row_and_one_with_no_spread():
    assert PValueClassifier().fit([[0], [2], [10]], list("aab")).predict([[9.9]]) == ["b"]
    model = PValueClassifier().fit([[0, 0], [0, 1], [0, 10], [3, 11]], list("aabb"))
    assert model.predict([[0.01, 0.5]]) == ["a"]


def test_a_saved_model_gives_the_same_answers(tmp_path):
    X, y = sample(missing=0.1)
    model = PValueClassifier(costs={0: 3}).fit(X, y)
    model.save(tmp_path / "m.nb")
    loaded = naivete.load(tmp_path / "m.nb")
    assert type(loaded) is PValueClassifier
    assert (loaded.predict(X) == model.predict(X)).all()
    assert_allclose(loaded.typicality(X), model.typicality(X), rtol=0)


def test_explanations_sum_to_the_score_and_give_the_p_values():
    X, y = sample()
    model = PValueClassifier().fit(X, y)
    why = model.explain(X)
    assert_allclose(special.softmax(why.base + why.evidence.sum(1), axis=1), model.predict_proba(X))
    reason = why.reasons(1)[7]
    p = model.p_values(X)[7, reason.term, reason.toward]
    assert f"(p = {p:.2g} in {reason.toward}, " in reason.value
    assert list(model.predict_proba_one(X[7]).values()) == pytest.approx(model.predict_proba(X)[7])


def test_columns_without_numbers_are_left_out_and_named():
    frame = pd.DataFrame({"kg": [1, 2, 8, 9.0], "colour": list("rrgg"), "id": [1, 2, 3, 4]})
    model = PValueClassifier(columns={"id": "ignore"}).fit(frame, list("aabb"))
    assert model.columns_ == ["kg"]
    assert model.notes_ == ["Column 'colour' is left out: p-values need numbers."]
    assert model.predict(frame[["kg"]]).tolist() == list("aabb")
    with pytest.raises(InputError, match="needs a column of numbers"):
        PValueClassifier().fit(frame[["colour"]], list("aabb"))
    with pytest.raises(InputError, match="'kg' contains infinity"):
        model.typicality({"kg": [np.inf]})
