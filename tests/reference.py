"""Slow, obvious naive Bayes, a cell at a time: the oracle for the kernels."""

import math

import numpy as np
from scipy import stats
from scipy.special import softmax


def observed(X, y, w, label, column):
    rows = [i for i in range(len(X)) if y[i] == label and not math.isnan(X[i, column])]
    return X[rows, column], w[rows]


def mean_and_variance(values, weights):
    mean = np.average(values, weights=weights)
    return mean, np.average((values - mean) ** 2, weights=weights)


def gaussian(X, y, w, label, column, var_smoothing=0.0):
    everyone = np.zeros(len(X))
    largest = max(mean_and_variance(*observed(X, everyone, w, 0, j))[1] for j in range(X.shape[1]))
    mean, variance = mean_and_variance(*observed(X, y, w, label, column))
    return lambda x: stats.norm.logpdf(x, mean, math.sqrt(variance + var_smoothing * largest))


def smoothed_gaussian(*arguments):
    return gaussian(*arguments, var_smoothing=1e-9)


def bernoulli(X, y, w, label, column):
    values, weights = observed(X, y, w, label, column)
    p = (weights[values > 0].sum() + 1) / (weights.sum() + 2)
    return lambda x: math.log(p if x > 0 else 1 - p)


def categorical(X, y, w, label, column):
    values, weights = observed(X, y, w, label, column)
    levels = set(X[:, column][~np.isnan(X[:, column])])
    total = weights.sum() + len(levels)
    return lambda x: math.log((weights[values == x].sum() + 1) / total) if x in levels else 0.0


def poisson(X, y, w, label, column):
    rate = mean_and_variance(*observed(X, y, w, label, column))[0]
    return lambda x: stats.poisson.logpmf(x, rate)


def _log_share(X, w, rows, column):
    counts = np.nansum(X[rows] * w[rows, None], axis=0) + 1
    return math.log(counts[column] / counts.sum())


def multinomial(X, y, w, label, column):
    return lambda x: x * _log_share(X, w, y == label, column)


def complement(X, y, w, label, column):
    return lambda x: -x * _log_share(X, w, y != label, column)


def probabilities(family, X, y, w, queries):
    classes = sorted(set(y))
    scores = np.zeros((len(queries), len(classes)))
    for c, label in enumerate(classes):
        if family is not complement:
            scores[:, c] = math.log(w[y == label].sum() / w.sum())
        for column in range(X.shape[1]):
            log_likelihood = family(X, y, w, label, column)
            for row, x in enumerate(queries[:, column]):
                scores[row, c] += 0.0 if math.isnan(x) else log_likelihood(x)
    return softmax(scores, axis=1)
