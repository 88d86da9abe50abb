"""Linear discriminant analysis of the columns of numbers.

Counts judge each column alone, so the other columns' effects are noise to them. The shared
covariance takes that noise out.
"""

from functools import reduce

import numpy as np

from naivete.arrays import Array, Floats
from naivete.training.targets import Targets

# A wider table is first reduced to the space that some of its rows span.
MAX_COLUMNS = 1600
SPANNING_ROWS = 800
MAX_SCALE = 2.0


def standardised(values: Array, weights: Floats) -> tuple[Floats, Floats]:
    """Give `values[column, row]` mean 0 and variance 1, with 0 for NaN. Return what it took."""
    is_present, shares = ~np.isnan(values), weights.astype(np.float32)
    totals = is_present @ shares + 1e-30
    np.nan_to_num(values, copy=False)
    centres = values @ shares / totals
    values -= centres[:, None]
    values *= is_present
    spreads = np.sqrt(np.square(values) @ shares / totals + 1e-9)
    values /= spreads[:, None]
    return centres.astype(np.float64), spreads.astype(np.float64)


def discriminants(
    values: Array, rows: Targets, n_tested: int, ridges: list[float], directions: Array
) -> list[tuple[Floats, Floats, Array]]:
    """For each ridge, return slopes [column, class], constants, and the held-out scores.

    `values[column, row]` are standardised. A ridge counts rows. A slope that goes against its
    column's direction, +1 or -1, is set to zero.
    """
    basis = None
    if len(values) > min(MAX_COLUMNS, len(rows)):
        basis = np.linalg.qr(values[:, :SPANNING_ROWS])[0]
    reduced = values if basis is None else basis.T @ values
    members = [np.flatnonzero(rows.folds == fold) for fold in range(rows.n_folds)]
    parts = [_sums(reduced[:, own], rows.take(own)) for own in [*members, members[0][:0]]]
    all_scatter, all_sums = (reduce(np.add, each) for each in zip(*parts, strict=True))
    n_classes, found = rows.n_classes, []
    held_out = np.zeros((len(ridges), n_tested, n_classes), np.float32)
    for fold, (scatter, sums) in enumerate(parts):
        totals = rows.totals_without[fold].astype(np.float64)
        means = (all_sums - sums) / (totals + 1e-9)
        within = all_scatter - scatter - (means * totals) @ means.T
        centre = means @ totals[:, None] / (totals.sum() + 1e-9)
        means = (means - centre) * (totals / (totals + 0.1))
        for place, ridge in enumerate(ridges):
            covariance = (within + ridge * np.eye(len(within))) / (totals.sum() + ridge)
            slopes = np.linalg.solve(covariance, means)
            middles = centre + means / 2
            if basis is not None:
                slopes, middles = basis @ slopes, basis @ middles
            if directions.any():
                slopes[(slopes[:, 1] - slopes[:, 0]) * directions < 0] = 0
            constants = -np.einsum("jc,jc->c", slopes, middles)
            if fold == rows.n_folds:
                scale = _calibration(held_out[place], rows.take(slice(n_tested)))
                found.append((slopes * scale, constants * scale, held_out[place] * scale))
            else:
                own = members[fold][members[fold] < n_tested]
                held_out[place, own] = values[:, own].T @ slopes.astype(np.float32) + constants
    return found


def _sums(values: Array, rows: Targets) -> tuple[Floats, Floats]:
    """Return the scatter of some rows, and their sum in each class."""
    roots = np.sqrt(rows.weights).astype(np.float32)
    scaled = values * roots
    order = np.argsort(rows.labels, kind="stable")
    present, firsts = np.unique(rows.labels[order], return_index=True)
    sums = np.zeros((len(values), rows.n_classes))
    if len(order):
        sums[:, present] = np.add.reduceat((scaled * roots)[:, order], firsts, axis=1)
    return (scaled @ scaled.T).astype(np.float64), sums


def _calibration(scores: Array, rows: Targets) -> float:
    """Return a factor that makes the scores about the size of log-likelihood ratios.

    The lead of the true class over another then has a variance of twice its mean.
    """
    every = np.arange(len(rows))
    rivals = (rows.labels + 1 + every % (rows.n_classes - 1)) % rows.n_classes
    leads = (scores[every, rows.labels] - scores[every, rivals]).astype(np.float64)
    mean = np.average(leads, weights=rows.weights)
    variance = np.average((leads - mean) ** 2, weights=rows.weights)
    return float(np.clip(2 * mean / (variance + 1e-9), 0, MAX_SCALE))
