"""A ridge regression on the columns of numbers, as tables over their bins.

Counts judge each column alone, so the other columns' effects are noise to them. A regression on
all columns at once takes that noise out.
"""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.terms.binned.gaussian import BinnedGaussians
from naivete.training.tables.smoothing import CellCounts
from naivete.training.targets import some_rows

MAX_CELLS = 400_000
MIN_ROWS = 200
# For each column, in rows.
RIDGE = 1.0
MAX_SCALE = 20.0


def fit_ridge(
    gaussians: BinnedGaussians, counted: CellCounts, tested: Array, random: np.random.Generator
) -> tuple[Floats, Array]:
    """Return evidence [cell, class], and its sum for each tested row when that row is left out."""
    rows, n_columns = counted.rows, len(gaussians.starts) - 1
    if n_columns < 2:
        table = np.zeros((len(gaussians.values), rows.n_classes))
        return table, counted.scores(n_columns, tested, table, table)
    some = some_rows(len(tested), max(MIN_ROWS, MAX_CELLS // n_columns), random)
    labels, weights = rows.labels[tested[some]], rows.weights[tested[some]]
    standard, cells = (
        _standardised(gaussians, counted.counts),
        counted.cells[:n_columns, tested[some]],
    )
    values = standard[cells + gaussians.starts[:-1, None]] * (cells >= 0)
    members = labels[:, None] == np.arange(rows.n_classes)
    shares = (weights @ members + 1e-9) / weights.sum()
    slopes, fitted, held_out = regress(values, members / shares - 1, weights)
    # As in discriminant analysis: the distance between classes, over the variance within them.
    means = (members.T * weights) @ held_out / (shares[:, None] * weights.sum())
    within = weights @ np.square(held_out - means[labels]) @ shares / weights.sum()
    scale = np.clip(shares @ means.diagonal() / (within + 1e-9), 0, MAX_SCALE)
    table = standard[:, None] * slopes.repeat(np.diff(gaussians.starts), axis=0)
    table = scale * (table - means.diagonal() / (2 * n_columns))
    scores = counted.scores(n_columns, tested, table, table)
    scores[some] += scale * (held_out - fitted)
    return table, scores


def _standardised(gaussians: BinnedGaussians, counts: Floats) -> Floats:
    """Return each cell's value in standard deviations from its column's mean, or 0 if missing."""
    firsts, sizes, is_bin = (
        gaussians.starts[:-1],
        np.diff(gaussians.starts),
        ~np.isnan(gaussians.values),
    )
    rows = counts[: len(is_bin)].sum(axis=1) * is_bin

    def mean(cells: Floats) -> Floats:
        totals = np.add.reduceat(rows, firsts) + 1e-100
        return np.asarray(np.add.reduceat(rows * cells, firsts) / totals).repeat(sizes)

    values = np.where(is_bin, gaussians.values, 0)
    values -= mean(values)
    return np.asarray(values * is_bin / np.sqrt(mean(values**2) + 1e-9))


def regress(values: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return ridge slopes [column, target], and each row's fit: with it, and without it."""
    roots = np.sqrt(weights)
    scaled, (n_columns, n_rows) = values * roots, values.shape
    ridge = RIDGE * n_columns * np.eye(min(n_columns, n_rows))
    if n_columns <= n_rows:
        pulls = np.linalg.inv(scaled @ scaled.T + ridge) @ scaled
    else:
        pulls = scaled @ np.linalg.inv(scaled.T @ scaled + ridge)
    slopes = pulls @ (targets * roots[:, None])
    fitted = values.T @ slopes
    leverages = np.einsum("ji,ji->i", scaled, pulls) + weights / weights.sum()
    leverages = np.minimum(leverages, 0.999)[:, None]
    return slopes, fitted, (fitted - leverages * targets) / (1 - leverages)
