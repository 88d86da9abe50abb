"""The textbook Gaussian model, as tables over the bins.

Two numbers a class beat any histogram when classes are small or columns many and weak. All columns
share one weight, so the tuned model can always fall back on about what the plain one does.
"""

from dataclasses import dataclass

import numpy as np

from naivete.arrays import Array, Floats

# Each class's variance is pulled toward the pooled one as if by a number of rows in this range.
POOLED_ROWS = (10.0, 1000.0)
# As a part of the column's variance.
MIN_VARIANCE = 0.01
# No single column can rule a class out.
MIN_RATIO = 1e-3


@dataclass(frozen=True)
class BinnedGaussians:
    """The first terms of a grid, which are the columns of numbers.

    `values[cell]` is a bin's value on a scale from 0 to 1, and NaN for the missing level.
    """

    starts: Array
    values: Floats

    @classmethod
    def of(cls, values: list[Floats], starts: Array) -> "BinnedGaussians":
        cells = np.full(starts[len(values)], np.nan)
        for start, line in zip(starts.tolist(), values, strict=False):
            cells[start : start + len(line)] = line
        return cls(starts[: len(values) + 1], cells)

    def evidence(self, counts: Floats) -> Floats:
        """Return the log likelihood ratio of each of these terms' cells, for each class."""
        return _Fit(self, counts).evidence()

    def held_out(self, counts: Floats, squares: Floats) -> tuple[Floats, Floats]:
        """Return the evidence, and that for a class when a typical row of the cell has left it."""
        size = len(self.values)
        if not size:
            return counts[:0], counts[:0]
        fit = _Fit(self, counts)
        return fit.evidence(), fit.evidence(squares[:size] / np.maximum(counts[:size], 1e-300))


def _pooled_rows(rows: Floats, squares: Floats, pooled: Floats) -> float:
    """The more the classes' variances differ beyond chance, the less they are pooled."""
    freedom = np.maximum(rows - 1, 1e-9)
    ratios = np.log((squares + pooled + 1e-12) / (rows * pooled + pooled + 1e-12))
    # By chance alone, the weighted sum of their squares would be twice a chi-squared.
    n_free = ratios.size - len(ratios)
    excess = (np.vdot(freedom, ratios**2) - 2 * n_free - np.sqrt(8 * n_free)) / freedom.sum()
    return float(np.clip(2 / max(excess, 1e-9), *POOLED_ROWS))


class _Fit:
    """Each class's count, mean and sum of squares in each column, repeated for its cells."""

    def __init__(self, gaussians: BinnedGaussians, counts: Floats) -> None:
        self.is_bin = ~np.isnan(gaussians.values)[:, None]
        self.values = np.where(self.is_bin, gaussians.values[:, None], 0)
        counts, firsts = counts[: len(self.values)] * self.is_bin, gaussians.starts[:-1]
        rows, sums, squares = (np.add.reduceat(counts * self.values**p, firsts) for p in range(3))
        total = rows.sum(axis=1, keepdims=True) + 1e-9
        centre = sums.sum(axis=1, keepdims=True) / total
        variance = squares.sum(axis=1, keepdims=True) / total - centre**2
        # A tenth of a row at the centre gives a mean to a class with no values.
        rows, sums = rows + 0.1, sums + 0.1 * centre
        squares = squares + 0.1 * (centre**2 + variance) - sums**2 / rows
        pooled = squares.sum(axis=1, keepdims=True) / total
        self.pooled_rows = _pooled_rows(rows, squares, pooled)
        squares += self.pooled_rows * pooled + rows * (MIN_VARIANCE * variance + 1e-9)
        sizes = np.diff(gaussians.starts)
        self.rows, self.squares = rows.repeat(sizes, axis=0), squares.repeat(sizes, axis=0)
        self.distances = self.values - (sums / rows).repeat(sizes, axis=0)
        self.density = self._density(0.0)
        self.overall = (np.einsum("ij,ij->i", self.density, self.rows) + 1e-100)[:, None]
        self.overall /= rows.sum(axis=1, keepdims=True).repeat(sizes, axis=0)

    def _density(self, left_out: Floats | float) -> Floats:
        others = np.maximum(self.rows - left_out, 0.1)
        distances = self.distances * (self.rows / others)
        squares = np.maximum(
            self.squares - left_out * self.distances * distances, self.squares / 100
        )
        precision = (others + self.pooled_rows) / squares
        return np.asarray(np.exp(-0.5 * precision * distances**2) * np.sqrt(precision) + 1e-100)

    def evidence(self, left_out: Floats | None = None) -> Floats:
        ratio = (self.density if left_out is None else self._density(left_out)) / self.overall
        return np.asarray(np.log(MIN_RATIO + (1 - MIN_RATIO) * ratio) * self.is_bin)
