"""Tables of many columns, and of many classes."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from training.tables import log_loss

from naivete import InputError, NaiveBayes


def word_counts(n_words, n_rows=2000, length=30):
    random = np.random.default_rng(0)
    y = random.integers(3, size=n_rows)
    shares = np.exp(0.5 * random.normal(size=(3, n_words))) / (5 + np.arange(n_words))
    bounds = shares.cumsum(axis=1) / shares.sum(axis=1, keepdims=True)
    words = np.concatenate([bounds[c].searchsorted(random.random(length)) for c in y])
    places = np.arange(n_rows).repeat(length), words.clip(max=n_words - 1)
    return sparse.csr_array((np.ones(len(words)), places), shape=(n_rows, n_words)), y


@pytest.mark.parametrize("n_words", [100, 3000, 200_000])
@pytest.mark.parametrize("weigh", [lambda X: X, TfidfTransformer().fit_transform])
def test_counts_are_recognised_at_any_width(n_words, weigh):
    X, y = word_counts(n_words, 4000)
    X = weigh(X)
    ours, theirs = (model.fit(X[:1500], y[:1500]) for model in (NaiveBayes(), MultinomialNB()))
    assert ours.score(X[1500:], y[1500:]) > theirs.score(X[1500:], y[1500:]) - 0.015
    assert len(ours.notes_) <= 2
    assert ours.feature_importances_.sum() == pytest.approx(1)


def test_full_and_signed_columns_of_a_wide_sparse_matrix_are_not_counts():
    X, y = word_counts(1000)
    signed = sparse.csr_array((np.arange(2000) % 50 == 0)[:, None] * -1.0)
    X = sparse.hstack([sparse.csr_array(1e6 + y[:, None] + X[:, :1].toarray()), signed, X], "csr")
    kinds = NaiveBayes().fit(X, y).column_kinds_
    assert [kinds[0], kinds[1], kinds[900]] == ["binned", "gaussian", "counts"]


def test_embeddings_do_as_well_as_discriminant_analysis():
    random = np.random.default_rng(0)
    y = random.integers(20, size=3000)
    X = (random.normal(size=(3000, 96)) + 0.4 * random.normal(size=(20, 96))[y]) @ random.normal(
        size=(96, 96)
    )
    ours, theirs = (m.fit(X[:1500], y[:1500]) for m in (NaiveBayes(), LinearDiscriminantAnalysis()))
    assert ours.score(X[1500:], y[1500:]) > theirs.score(X[1500:], y[1500:]) - 0.02


def test_a_few_telling_columns_are_found_among_thousands():
    random = np.random.default_rng(0)
    y, X = np.arange(600) % 2, random.normal(size=(600, 2000))
    X[:, :10] += 1.2 * y[:, None]
    model = NaiveBayes().fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.92
    assert model.feature_importances_[:10].sum() > 0.3


@pytest.mark.parametrize(("size", "width"), [(2, 150), (3, 53), (4, 25), (5, 12)])
def test_the_parity_of_a_few_columns_among_many(size, width):
    X = np.random.default_rng(0).integers(2, size=(4000, width))
    y = X[:, -size:].sum(axis=1) % 2
    assert NaiveBayes().fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.98


def test_words_hashed_with_a_sign():
    X, y = word_counts(3000, 3000)
    X = TfidfTransformer().fit_transform(X)
    signed = X @ sparse.diags_array(np.random.default_rng(0).choice([-1.0, 1.0], 3000))
    model = NaiveBayes().fit(signed[:1000], y[:1000])
    assert log_loss(model, signed[1000:], y[1000:]) < 0.8 * np.log(3)


def test_one_sparse_row_is_scored_and_counts_have_no_curve():
    X, y = word_counts(1000, 300)
    model = NaiveBayes().fit(X, y)
    one = list(model.predict_proba_one(X[:1]).values())
    np.testing.assert_allclose(one, model.predict_proba(X[:1])[0])
    with pytest.raises(InputError, match="one of the counts"):
        model.effect(900)


def test_thousands_of_classes_take_memory_in_proportion():
    random = np.random.default_rng(0)
    y = np.arange(15_000) % 5000
    X = random.normal(size=(5000, 6))[y] + 0.05 * random.normal(size=(15_000, 6))
    tracemalloc.start()
    model = NaiveBayes().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400e6
    assert model.score(X[:500] + 0.05 * random.normal(size=(500, 6)), y[:500]) > 0.9


def test_a_sparse_matrix_stays_sparse_without_a_column():
    random = np.random.default_rng(0)
    X = sparse.random_array((400, 200_000), density=1e-4, rng=random, format="csr")
    y = random.integers(2, size=400)
    model, gone = NaiveBayes().fit(X, y), int(X.indices[0])
    zeroed = X @ sparse.diags_array(1.0 * (np.arange(X.shape[1]) != gone))
    np.testing.assert_allclose(model.without(gone).predict_proba(X), model.predict_proba(zeroed))
