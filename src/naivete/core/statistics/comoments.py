"""How pairs of columns vary together within each class."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Tile
from naivete.core.data.labels import Labels
from naivete.core.statistics.fold import fold, placed, total
from naivete.core.statistics.moments import Moments, share
from naivete.records import record, require, require_array


@record("comoments")
class Comoments:
    """Sums over the rows that have both column i and column j, indexed [i, j, class].

    `gaps` sums column i's deviations from `centre[column, class]`, and `products` those of i
    times those of j.
    """

    centre: Floats
    weight: Floats
    gaps: Floats
    products: Floats

    def __post_init__(self) -> None:
        require_array(self.centre, (None, None))
        for array in self._sums:
            require_array(array, (len(self.centre), *self.centre.shape))
        require((self.weight >= 0).all(), "a weight is negative")

    @property
    def _sums(self) -> tuple[Floats, Floats, Floats]:
        return self.weight, self.gaps, self.products

    @classmethod
    def of(cls, block: Block, labels: Labels, centre: Floats) -> "Comoments":
        """Summarise a block. A `centre` at the means keeps the sums from losing digits."""
        shape = (labels.n_classes, 3, len(centre), len(centre))

        def add(state: Floats, tile: Tile, labels: Labels) -> None:
            order = np.argsort(labels.codes.astype(np.uint16), kind="stable")
            ends = np.cumsum(np.bincount(labels.codes))
            cells = tile.dense().window().T
            for code, rows in enumerate(np.split(order, ends[:-1])):
                if len(rows):
                    _add_rows(state[code], cells[rows] - centre[:, code], labels.take(rows).weights)

        sums = total(fold(block, labels, int(np.prod(shape)), lambda: np.zeros(shape), add))
        return cls(centre, *np.ascontiguousarray(sums.transpose(1, 2, 3, 0)))

    def _about(self, centre: Floats) -> tuple[Floats, Floats, Floats]:
        step = np.where(self.weight.diagonal().T > 0, self.centre - centre, 0.0)
        gaps = self.gaps + step[:, np.newaxis] * self.weight
        products = self.products + step * gaps + step[:, np.newaxis] * self.gaps.swapaxes(0, 1)
        return self.weight, gaps, products

    def merge(self, other: "Comoments", centre: Floats) -> "Comoments":
        return Comoments(centre, *map(np.add, self._about(centre), other._about(centre)))

    def with_classes(self, places: Array, n_classes: int) -> "Comoments":
        return Comoments(*(placed(a, places, n_classes, -1) for a in (self.centre, *self._sums)))

    def select(self, columns: Array) -> "Comoments":
        """Return the sums for these columns, in which -1 is a column that no row had."""
        sums = [np.pad(array, ((0, 1), (0, 1), (0, 0))) for array in self._sums]
        centre = np.pad(self.centre, ((0, 1), (0, 0)))[columns]
        return Comoments(centre, *(array[np.ix_(columns, columns)] for array in sums))

    def squared_correlations(self, moments: Moments) -> Floats:
        """Return estimates indexed [class, i, j], less what chance adds, and 0 where i is j."""
        spread = np.sqrt(moments.variance)
        covariance = share(self._about(moments.mean)[2], self.weight)
        squared = np.minimum(share(covariance, spread * spread[:, np.newaxis]) ** 2, 1.0)
        squared -= share(1 - squared, np.where(self.weight > 3, self.weight - 2, 0.0))
        return np.asarray(np.moveaxis(squared, 2, 0) * (1 - np.eye(len(spread))))


def _add_rows(state: Floats, gaps: Floats, weights: Floats) -> None:
    """Add one class's deviations, indexed [row, column]."""
    is_weighted = len(weights) > 0
    weights = weights if is_weighted else np.ones(len(gaps))
    sums = weights @ gaps
    if np.isnan(sums).any():
        seen = 1.0 - np.isnan(gaps)
        gaps = np.where(seen, gaps, 0.0)
        weighted_seen = seen * weights[:, np.newaxis]
        state[0] += seen.T @ weighted_seen
        state[1] += gaps.T @ weighted_seen
    else:
        state[0] += weights.sum()
        state[1] += sums[:, np.newaxis]
    state[2] += gaps.T @ (gaps * weights[:, np.newaxis] if is_weighted else gaps)
