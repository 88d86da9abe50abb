"""Made-up cases that mislead a tuned model, each beside the peer that suits it.

A case takes a generator, and returns a measure's name, our figure, the peer's name and its figure.
"""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import NearestNeighbors
from unseen_tables import gaussians, linear, noisy

from naivete import NaiveBayes

MEASURES = {
    "accuracy": lambda y, chances: (chances.argmax(axis=1) == y).mean(),
    "log-loss": log_loss,
    "AUC": lambda y, chances: roc_auc_score(y, chances[:, 1]),
}
PEERS = {
    "LightGBM": lambda: LGBMClassifier(verbose=-1, n_jobs=1),
    "discriminant analysis": LinearDiscriminantAnalysis,
    "MultinomialNB": MultinomialNB,
}


def beside(peer, measure, train, test, weights=None, **ours):
    models = NaiveBayes().fit(*train, weights, **ours), PEERS[peer]()
    models[1].fit(*train, **({} if weights is None else {"sample_weight": weights}))
    own, theirs = (MEASURES[measure](test[1], model.predict_proba(test[0])) for model in models)
    return measure, own, peer, theirs


def split(X, y, n_rows):
    return (X[:n_rows], y[:n_rows]), (X[n_rows:], y[n_rows:])


def counted_rows(random):
    X = random.integers(6, size=(40_000, 3))
    train, test = split(X, noisy(random, X[:, 0] - 2.5 + np.sin(X[:, 1] * X[:, 2])), 30_000)
    rows, counts = np.unique(np.column_stack(train), axis=0, return_counts=True)
    return beside("LightGBM", "log-loss", (rows[:, :-1], rows[:, -1]), test, counts)


def weighted(draw):
    def case(random):
        train, test = split(*linear(12, 2)(random, 8000), 4000)
        return beside("LightGBM", "AUC", train, test, draw(random, 4000))

    return case


def customers(*, are_named=False, is_label_fixed=True):
    """Three rows for each, with eight fixed columns and two that vary. The test has new ones."""

    def case(random):
        fixed, ids = random.normal(size=(2000, 8)), np.arange(6000) // 3
        fixed[:, 4:] = (3 * fixed[:, 4:]).round()
        score = fixed[:, 0] + 0.5 * fixed[:, 1] * fixed[:, 2]
        own = 2 * random.normal(size=2000)
        y = noisy(random, score)[ids] if is_label_fixed else noisy(random, (score + own)[ids])
        X = np.hstack([fixed[ids], random.normal(size=(6000, 2)) + 0.2 * y[:, np.newaxis]])
        groups = {"groups": ids[:3000]} if are_named else {}
        return beside("LightGBM", "log-loss", *split(X, y, 3000), **groups)

    return case


def smote(random):
    (X, y), test = split(*linear(20, 1.5, offset=-4.6)(random, 25_000), 5000)
    rare = X[y == 1]
    near = NearestNeighbors(n_neighbors=5).fit(rare).kneighbors(return_distance=False)
    first = random.integers(len(rare), size=len(y) - 2 * len(rare))
    second = near[first, random.integers(5, size=len(first))]
    made = rare[first] + random.random((len(first), 1)) * (rare[second] - rare[first])
    return beside("LightGBM", "AUC", (np.vstack([X, made]), np.append(y, y[y == 1][first])), test)


def word_counts(n_words, length):
    def case(random):
        y = random.integers(4, size=4000)
        shares = np.exp(0.4 * random.normal(size=(4, n_words))) / (1 + np.arange(n_words))
        bounds = (shares / shares.sum(axis=1, keepdims=True)).cumsum(axis=1)
        words = np.concatenate([bounds[c].searchsorted(random.random(length)) for c in y])
        places = np.arange(len(y)).repeat(length), words.clip(max=n_words - 1)
        X = sparse.csr_array((np.ones(len(words)), places), shape=(len(y), n_words))
        return beside("MultinomialNB", "accuracy", *split(X, y, 2000))

    return case


def embeddings(peer, rank):
    """384 columns and 77 classes, whose shared noise is strong in `rank` directions."""

    def case(random):
        y = random.integers(77, size=7000)
        X = random.normal(size=(7000, 384)) + 0.25 * random.normal(size=(77, 384))[y]
        mixing = random.normal(size=(rank, 384))
        X = X @ mixing / 20 if rank == 384 else X + random.normal(size=(7000, rank)) @ mixing / 2
        return beside(peer, "accuracy", *split(X, y, 5000))

    return case


def parity(random):
    X = random.integers(2, size=(7000, 53))
    y = X[:, random.choice(53, 3, replace=False)].sum(axis=1) % 2
    return beside("LightGBM", "accuracy", *split(X, y, 5000))


def few_of_many(random):
    return beside(
        "LightGBM", "accuracy", *split(*gaussians(5000, 2, 0.8, telling=20)(random, 1100), 100)
    )


def few_of_many_clusters(random):
    seed = random.integers(1000)
    X, y = make_classification(1500, 2000, n_informative=5, n_redundant=5, random_state=seed)
    return beside("LightGBM", "accuracy", *split(X, y, 500))


def nearly_an_identifier(random):
    """The training rows are sorted by class and numbered, with one number twice."""
    (X, y), (new, truth) = split(*linear(6, 2)(random, 2000), 700)
    order, numbers = np.argsort(y), np.arange(2000).clip(1)
    train = pd.DataFrame(X[order]).assign(row=numbers[:700]), y[order]
    return beside(
        "LightGBM", "log-loss", train, (pd.DataFrame(new).assign(row=numbers[700:]), truth)
    )


# Each has a case, and how many times it is drawn.
CASES = {
    "a table of counts": (counted_rows, 1),
    "one weight of 10,000": (weighted(lambda _, n: np.append(10_000, np.ones(n - 1))), 2),
    "log-normal weights": (weighted(lambda random, n: np.exp(1.5 * random.normal(size=n))), 2),
    "whole weights up to 100": (weighted(lambda random, n: random.integers(1, 100, n)), 2),
    "repeated customers": (customers(), 2),
    "repeated customers, with `groups`": (customers(are_named=True), 2),
    "customers whose labels vary": (customers(is_label_fixed=False), 2),
    "SMOTE": (smote, 2),
    "nearly an identifier": (nearly_an_identifier, 2),
    "counts of 200 words": (word_counts(200, 30), 1),
    "counts of 100,000 words": (word_counts(100_000, 60), 1),
    "embeddings, mixed at random": (embeddings("discriminant analysis", 384), 1),
    "embeddings, with 30 strong directions": (embeddings("discriminant analysis", 30), 1),
    "parity of 3 in 53 columns": (parity, 2),
    "20 of 5,000 columns, 100 rows": (few_of_many, 3),
    "10 of 2,000 columns, in clusters": (few_of_many_clusters, 2),
}
