"""Made-up tables, each with one difficulty. A maker takes a generator and a number of rows."""

import numpy as np
import pandas as pd
from sklearn import datasets


def noisy(random, score):
    return (score + random.logistic(size=len(score)) > 0).astype(int)


def gaussians(n_columns, n_classes, spread, *, own_widths=False, telling=None):
    def make(random, n):
        y = np.arange(n) % n_classes
        centres = spread * random.normal(size=(n_classes, n_columns))
        centres[:, telling or n_columns :] = 0
        widths = np.exp(0.3 * own_widths * random.normal(size=centres.shape))
        return random.normal(size=(n, n_columns)) * widths[y] + centres[y], y

    return make


def linear(n_columns, strength, *, shared=0.0, offset=0.0):
    def make(random, n):
        X = random.normal(size=(n, n_columns)) + shared * random.normal(size=(n, 1))
        slopes = random.normal(size=n_columns) * strength / np.sqrt(n_columns)
        return X, noisy(random, X @ slopes + offset)

    return make


def reshaped(change):
    def make(random, n):
        X, y = linear(8, 3)(random, n)
        return change(X), y

    return make


def votes(random, n):
    y = np.arange(n) % 2
    chances = random.beta(2, 2, size=(2, 8))
    return pd.DataFrame(np.where(random.random((n, 8)) < chances[y], "yes", "no")), y


def missing(random, n):
    X, y = linear(8, 2)(random, n)
    X[random.random(X.shape) < np.outer(y, np.linspace(0, 0.2, 8)) + 0.1] = np.nan
    return X, y


def codes(n_codes, n_columns, strength, spell=str):
    def make(random, n):
        X, found = random.normal(size=(n, 3)), random.integers(n_codes, size=(n_columns, n))
        effects = strength * random.normal(size=n_codes)
        more = {f"code {j}": list(map(spell, line.tolist())) for j, line in enumerate(found)}
        return pd.DataFrame(X).assign(**more), noisy(random, X[:, 0] + effects[found[0]])

    return make


def generated(maker, **settings):
    return lambda random, n: maker(n, random_state=random.integers(1000), **settings)


def bundled(load):
    def make(random, n):
        X, y = load(return_X_y=True)
        order = random.permutation(len(y))[:n]
        return X[order], y[order]

    return make


def drifting(random, n):
    """The test rows come later than all training rows, and one column keeps growing."""
    X, y = linear(5, 2)(random, n)
    when = pd.date_range("2020-01-01", periods=n, freq="7h")
    return pd.DataFrame(X).assign(when=when, total=random.random(n).cumsum()), y


clusters = generated(datasets.make_classification, n_informative=8, n_classes=3)

# Each has a maker, its training rows, and how many such tables are drawn.
TABLES = {
    "strong signal, 10 rows": (gaussians(5, 2, 1.2), 10, 12),
    "strong signal, 24 rows": (gaussians(5, 3, 1.2), 24, 12),
    "weak signal, 16 rows": (gaussians(10, 2, 0.3), 16, 12),
    "weak signal, 40 rows": (gaussians(10, 2, 0.3), 40, 12),
    "weak signal, 100 rows": (gaussians(10, 3, 0.25), 100, 12),
    "weak signal, 200 rows": (linear(20, 1), 200, 8),
    "no signal, 60 rows": (gaussians(10, 2, 0), 60, 12),
    "yes or no, 30 rows": (votes, 30, 12),
    "iris, 15 rows": (bundled(datasets.load_iris), 15, 12),
    "digits, 50 rows": (bundled(datasets.load_digits), 50, 3),
    "digits, 900 rows": (bundled(datasets.load_digits), 900, 1),
    "Gaussians": (gaussians(10, 3, 0.5), 600, 3),
    "Gaussians of different widths": (gaussians(20, 4, 0.2, own_widths=True), 300, 3),
    "linear, 100 weak columns": (linear(100, 2), 1000, 2),
    "linear, 30 strong columns": (linear(30, 8), 2000, 2),
    "linear, 50 correlated columns": (linear(50, 3, shared=1), 1000, 2),
    "5,000 weak columns": (gaussians(5000, 2, 0.1), 100, 1),
    "5,000 columns, 20 telling": (gaussians(5000, 2, 0.8, telling=20), 100, 2),
    "1% in one class": (linear(10, 1.5, offset=-5.6), 3000, 3),
    "skewed": (reshaped(lambda X: np.exp(2 * X)), 500, 3),
    "heavy tails": (reshaped(lambda X: np.sinh(3 * X)), 500, 3),
    "mostly zero": (reshaped(lambda X: np.exp(X) * (X > 0.8)), 500, 3),
    "telling missing cells": (missing, 1000, 2),
    "500 telling categories": (codes(500, 1, 1.5), 3000, 1),
    "5 x 500 idle categories": (codes(500, 5, 0), 1000, 2),
    "60 whole-number codes": (codes(60, 2, 1.5, int), 1000, 2),
    "300 whole-number codes": (codes(300, 2, 1.5, int), 2000, 2),
    "later rows": (drifting, 1000, 3),
    "make_classification": (clusters, 2000, 1),
    "make_moons": (generated(datasets.make_moons, noise=0.25), 200, 4),
    "make_circles": (generated(datasets.make_circles, noise=0.1), 100, 4),
    "make_hastie_10_2": (generated(datasets.make_hastie_10_2), 2000, 1),
}
