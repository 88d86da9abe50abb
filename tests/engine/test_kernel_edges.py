"""The kernels give NumPy's answers at every edge of a strip, a square and a block."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax

import naivete

SHAPES = [(1, 1), (5, 33), (7, 3), (33, 7), (40, 8), (35, 1001), (300, 13), (3, 4200)]


def fitted(name, X, y):
    """Return the model, and the slow sums that it should hold."""
    model, cells = getattr(naivete, name)().fit(X, y), X.astype(float)
    by_class = [cells[y == label] for label in model.classes_]
    if name == "GaussianNB":
        return model, model.theta_, [np.nanmean(own, axis=0) for own in by_class]
    amounts = by_class if name == "MultinomialNB" else [own > 0 for own in by_class]
    return model, model.feature_count_, [np.nansum(own, axis=0) for own in amounts]


def slow_probabilities(name, model, X):
    x = X.astype(float)[:, np.newaxis]
    if name == "GaussianNB":
        terms = -((x - model.theta_) ** 2 / model.var_ + np.log(model.var_)) / 2
    elif name == "MultinomialNB":
        terms = x * model.feature_log_prob_
    else:
        logs = model.feature_log_prob_
        terms = np.where(x > 0, logs, np.log1p(-np.exp(logs))) + 0 * x
    return softmax(np.nansum(terms, axis=2) + np.log(model.class_count_), axis=1)


@pytest.mark.parametrize("name", ["GaussianNB", "MultinomialNB", "BernoulliNB"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_shapes_types_and_gaps(name, order, dtype):
    rng = np.random.default_rng(0)
    for (n_rows, n_columns), n_classes in zip(SHAPES * 2, [2] * 8 + [7] * 8, strict=True):
        X = rng.integers(0, 3, (42 + n_rows, n_columns)).astype(dtype, order=order)
        if dtype == np.float32 and n_classes > 2:
            X[rng.random(X.shape) < 0.01], X[-1, -1] = np.nan, -0.0
        model, found, expected = fitted(name, X, np.arange(len(X)) % n_classes)
        np.testing.assert_allclose(found, expected, atol=1e-12)
        rows = X[42:].copy(order)
        expected = slow_probabilities(name, model, rows)
        np.testing.assert_allclose(model.predict_proba(rows), expected, atol=1e-9)


@pytest.mark.parametrize("has_wide_registers", [False, True])
@pytest.mark.parametrize("n_classes", [2, 3, 6, 7, 12])
def test_long_rows_score_alike_on_any_processor(has_wide_registers, n_classes, monkeypatch):
    monkeypatch.setattr("naivete.core.forms.linear.holds_five_strips", lambda: has_wide_registers)
    for name, n_rows, n_columns in ("MultinomialNB", 13, 67), ("BernoulliNB", 16, 96):
        X = np.random.default_rng(0).poisson(1, (n_rows, n_columns)).astype(np.float32)
        model = getattr(naivete, name)().fit(X, np.arange(n_rows) % n_classes)
        for cell in 1, np.nan:
            X[-2, -1] = cell
            expected = slow_probabilities(name, model, X)
            np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-9)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("name", "bad"), [("GaussianNB", -np.inf), ("MultinomialNB", -1e-30)])
def test_a_bad_cell_is_found_wherever_it_is(name, bad, order):
    for n_rows, n_columns in SHAPES:
        clean = np.random.default_rng(0).random((n_rows + 4, n_columns), np.float32)
        model = getattr(naivete, name)().fit(clean, np.arange(len(clean)) % 2)
        for row, column in (0, 0), (n_rows // 2, n_columns // 2), (-1, n_columns - 1):
            X = clean[:n_rows].copy(order)
            X[row, column] = bad
            with pytest.raises(naivete.InputError, match=f"Column {column} contains"):
                model.predict(X)


@pytest.mark.parametrize("n_classes", [2, 4, 8, 10, 26, 47, 60])
def test_sparse_rows_score_as_dense_ones(n_classes):
    X = np.random.default_rng(0).poisson(0.2, (130, 30))
    X[-1] = 0
    model = naivete.MultinomialNB().fit(X, np.arange(len(X)) % n_classes)
    expected = slow_probabilities("MultinomialNB", model, X)
    np.testing.assert_allclose(model.predict_proba(csr_array(X)), expected, atol=1e-12)
