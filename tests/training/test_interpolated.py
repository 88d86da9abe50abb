"""Rows that oversampling drew between others."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from naivete import NaiveBayes
from naivete.training.tables.interpolated import find_originals


def draw(random, n_rows):
    X = random.normal(size=(n_rows, 12))
    return X, np.int32(X[:, :4].sum(axis=1) * 0.6 + random.logistic(size=n_rows) > 4)


def smote(random, X, y):
    rare, n_new = X[y == 1], len(y) - 2 * y.sum()
    near = NearestNeighbors(n_neighbors=5).fit(rare).kneighbors(return_distance=False)
    first = random.integers(len(rare), size=n_new)
    steps = rare[near[first, random.integers(5, size=n_new)]] - rare[first]
    return np.vstack([X, rare[first] + random.random((n_new, 1)) * steps]), np.r_[y, [1] * n_new]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_made_rows_are_found_and_real_ones_kept(dtype):
    random = np.random.default_rng(0)
    X, y = smote(random, *draw(random, 2000))
    originals = find_originals(list(X.astype(dtype).astype(float).T), y, 2)
    is_own = originals == np.arange(len(y))
    assert is_own[:2000].all() and is_own[2000:].mean() < 0.05
    assert (y[originals] == y).all()


def test_real_rows_on_a_grid_or_a_path_are_left_alone():
    random, y = np.random.default_rng(0), np.arange(3000) // 1500
    grid, along = random.integers(6, size=(3, 3000)) / 10, random.random(3000)
    for columns in list(grid), [along, 2 * along + 1, -along], list(random.random((5, 3000))):
        assert find_originals(columns, y, 2) is None


def test_oversampling_costs_no_ranking_in_any_order():
    random = np.random.default_rng(1)
    (X, y), (new, truth) = draw(random, 3000), draw(random, 20_000)
    made, labels = smote(random, X, y)
    order = random.permutation(len(labels))
    plain, oversampled, shuffled = (
        NaiveBayes().fit(*rows).predict_proba(new)[:, 1]
        for rows in [(X, y), (made, labels), (made[order], labels[order])]
    )
    assert roc_auc_score(truth, oversampled) > roc_auc_score(truth, plain) - 0.03
    np.testing.assert_allclose(shuffled, oversampled, atol=1e-6)
