"""Rows repeated on purpose must not make the model overconfident, and natural twins must count."""

import numpy as np
import pandas as pd
import pytest
from training.tables import log_loss, mixed

from naivete import NaiveBayes


def repeated(how, y):
    rows, rare = np.arange(len(y)), np.flatnonzero(y == "no")
    if how == "bootstrap":
        return np.random.default_rng(0).choice(rows, len(rows))
    return {"twice": np.tile(rows, 2), "often": rows.repeat(30), "class": np.r_[rows, rare, rare]}[
        how
    ]


@pytest.mark.parametrize("how", ["twice", "often", "class", "bootstrap"])
def test_copies_count_as_weights(how):
    (frame, y), (test, _) = mixed(400), mixed(seed=1)
    rows = np.sort(repeated(how, y))
    copied = NaiveBayes().fit(frame.iloc[rows], y[rows])
    weighted = NaiveBayes().fit(frame, y, sample_weight=np.bincount(rows, minlength=len(y)))
    np.testing.assert_allclose(copied.predict_proba(test), weighted.predict_proba(test), atol=1e-6)


@pytest.mark.parametrize("keys", [np.arange(800), np.tile(np.arange(400), 2)])
def test_identifiers_given_before_or_after_the_copying(keys):
    (frame, y), (test, _) = mixed(400), mixed(seed=1)
    model = NaiveBayes().fit(pd.concat([frame, frame]).assign(key=keys), np.tile(y, 2))
    assert model.column_kinds_["key"] == "ignore" and "identifier" in model.notes_[0]
    expected = NaiveBayes().fit(frame, y).predict_proba(test)
    np.testing.assert_allclose(model.predict_proba(test), expected, atol=1e-6)


@pytest.mark.parametrize(("n_products", "noise", "most"), [(30, 0, 0.05), (400, 0.2, 0.66)])
def test_orders_of_the_same_product_are_not_copies(n_products, noise, most):
    random = np.random.default_rng(0)
    products, is_good = random.normal(size=(n_products, 6)), random.integers(2, size=n_products)
    orders = random.integers(n_products, size=5000)
    X, y = products[orders], is_good[orders] ^ (random.random(5000) < noise)
    assert log_loss(NaiveBayes().fit(X[:4000], y[:4000]), X[4000:], y[4000:]) < most


def test_a_few_categories_repeat_by_themselves():
    X = np.random.default_rng(0).integers(3, size=(900, 4))
    y = (X[:, 0] + X[:, 1] * X[:, 2]) % 2
    assert log_loss(NaiveBayes().fit(X[:400], y[:400]), X[400:], y[400:]) < 0.1
