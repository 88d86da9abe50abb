"""Models of all columns of numbers at once, with few parameters, each stacked as one term.

They beat any histogram when classes are small or columns many and weak, and fold into the columns'
tables. Arrays of counts and of evidence are indexed [cell, fold, class], as in `HeldOutTables`.
"""

import numpy as np

from naivete.arrays import Array, Floats

# Each class's variance is pulled toward the pooled one as if by a number of rows in this range.
POOLED_ROWS = (10.0, 1000.0)
# As a part of the column's variance.
MIN_VARIANCE = 0.01
# No single column can rule a class out.
MIN_RATIO = 1e-3
# Columns are screened if there are this many, and the share that tells is learned from them.
MIN_SCREENED = 20


class LevelMoments:
    """`values[cell]` is a level's number, or NaN for missing. Column j begins at `starts[j]`."""

    def __init__(self, values: Floats, starts: Array, counts: Array) -> None:
        self.is_number = ~np.isnan(values)[:, None, None]
        self.values = np.where(self.is_number, values[:, None, None], 0).astype(np.float32)
        self.sizes, self._firsts = np.diff(starts), starts[:-1]
        self._counts = counts[: len(values)] * self.is_number

    def total(self, power: int) -> Floats:
        """Return the sum of a power of the values, indexed [column, fold, class]."""
        return np.add.reduceat(self._counts * self.values**power, self._firsts).astype(np.float64)

    def spread(self, by_column: Floats) -> Array:
        return by_column.astype(np.float32).repeat(self.sizes, axis=0)


def _over_classes(values: Array) -> Array:
    return np.asarray(values @ np.ones((values.shape[-1], 1), values.dtype))


def gaussian_evidence(moments: LevelMoments) -> Array:
    """The textbook's model, with each column weighted by the chance that it tells anything."""
    rows, sums, squares = map(moments.total, range(3))
    total = _over_classes(rows) + 1e-9
    centre = _over_classes(sums) / total
    variance = np.maximum(_over_classes(squares) / total - centre**2, 0)
    # A tenth of a row at the centre gives a mean to a class with no values.
    rows, sums = rows + 0.1, sums + 0.1 * centre
    squares = np.maximum(squares + 0.1 * (centre**2 + variance) - sums**2 / rows, 0)
    means, pooled = sums / rows, _over_classes(squares) / total
    # Each class's mean uses up a row, and the few that may be left cannot show a narrow spread.
    pooled = np.maximum(pooled, variance / (1 + _over_classes(np.maximum(rows - 1.1, 0))))
    pooled_rows = _pooled_rows(rows[:, -1], squares[:, -1], pooled[:, -1])
    squares += pooled_rows * pooled + rows * (MIN_VARIANCE * variance + 1e-9)
    precision = (rows + pooled_rows) / squares

    density = np.square(moments.values - moments.spread(means)) * moments.spread(-precision / 2)
    np.exp(np.maximum(density, -50, out=density), out=density)
    density *= moments.spread(np.sqrt(precision))
    density /= _over_classes(density * moments.spread(rows / _over_classes(rows)))
    evidence = np.log(MIN_RATIO + (1 - MIN_RATIO) * density) * moments.is_number
    if len(rows) >= MIN_SCREENED:
        distances = _over_classes(rows * (means - centre) ** 2 * precision)
        evidence *= moments.spread(_chance_of_telling(distances, rows.shape[-1] - 1))
    return np.asarray(evidence)


def _pooled_rows(rows: Floats, squares: Floats, pooled: Floats) -> float:
    """The more the classes' variances differ beyond chance, the less they are pooled."""
    freedom = np.maximum(rows - 1, 1e-9)
    ratios = np.log((squares + pooled + 1e-12) / (rows * pooled + pooled + 1e-12))
    # By chance alone, the weighted sum of their squares would be twice a chi-squared.
    n_free = ratios.size - len(ratios)
    excess = (np.vdot(freedom, ratios**2) - 2 * n_free - np.sqrt(8 * n_free)) / freedom.sum()
    return float(np.clip(2 / max(excess, 1e-9), *POOLED_ROWS))


def _chance_of_telling(distances: Floats, freedom: int) -> Floats:
    """Empirical Bayes: an idle column's distance is chi-squared, and a telling one's a multiple.

    The share of telling columns and the multiple are the likeliest of a few, in each fold.
    """
    best = np.full(distances.shape[1:], -np.inf)
    chances = np.ones(distances.shape)
    for multiple in 1.5, 4.0, 16.0:
        logs = (distances * (1 - 1 / multiple) - freedom * np.log(multiple)) / 2
        ratios = np.exp(logs.clip(-50, 50))
        for share in 1.0, 0.1, 0.01, 0.002:
            mixed = share * ratios + (1 - share)
            # Screening must be clearly better.
            fit = np.log(mixed).sum(axis=0) + 3 * (share == 1)
            chances = np.where(fit > best, share * ratios / mixed, chances)
            best = np.maximum(best, fit)
    return chances


def multinomial_evidence(moments: LevelMoments, alpha: float) -> Array:
    """The textbook's model of columns that count things, such as words."""
    sums = moments.total(1) + alpha
    overall = _over_classes(sums)
    logs = np.log(sums / sums.sum(axis=0)) - np.log(overall / overall.sum(axis=0))
    return np.asarray(moments.values * moments.spread(logs))
