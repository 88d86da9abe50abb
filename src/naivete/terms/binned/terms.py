"""What a pass over all rows adds up for tables that were tuned on a sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.batch import Batch
from naivete.core.encoders.cells import CellEncoder
from naivete.core.forms.tables import Tables
from naivete.core.part import Part
from naivete.core.statistics.fold import placed
from naivete.core.terms import Terms
from naivete.kernels.boosting import add_gradients
from naivete.kernels.smoothing import count_cells
from naivete.parallel import map_ranges, shared_property, tiles

TILE_CELLS, MIN_TILE_ROWS = 1 << 18, 512
# Each thread has sums of its own, which may hold this many numbers together.
MAX_SUMS = 1 << 24


@dataclass(frozen=True)
class Weighing:
    """How a row weighs: `weight / unit`, at most its class's limit, times its class's rate."""

    unit: float
    limits: Floats
    rates: Floats


@dataclass(frozen=True)
class CellSums(Terms):
    """`counts[cell, class]` has the rows in the sources' own terms, and `totals` the classes'
    weights as they are weighed.

    If there is a `base` for the scores, `gradients[cell, class]` has the gradient and the curvature
    of the log-likelihood. The tables' classes stand at `places` among those of all rows.
    """

    encoder: CellEncoder
    tables: Tables
    base: Floats | None
    weighing: Weighing
    places: Array
    counts: Floats
    totals: Floats
    gradients: Floats

    @property
    def name(self) -> str:
        return "binned"

    def summarize(self, batch: Batch) -> "CellSums":
        block, grid, labels = self.encoder.block(batch.data), self.tables.grid, batch.labels
        own, weights = self._weighed(labels.codes, labels.n_classes, batch.weights)
        given, n_singles = batch.weights, grid.n_singles
        size = max(MIN_TILE_ROWS, TILE_CELLS // len(grid.terms))

        def add(start: int, stop: int) -> tuple[Floats, Floats]:
            counts, gradients = np.zeros(self.counts.shape), np.zeros(self.gradients.shape)
            for first, last in tiles(start, stop, block.tile_rows):
                codes = block.tile(first, last).dense()
                for top, bottom in tiles(0, codes.n_rows, size):
                    cells, _ = grid.find(codes.tile(top, bottom))
                    rows = slice(first + top, first + bottom)
                    count_cells(
                        cells[:n_singles], grid.starts, labels.codes[rows], given[rows], counts
                    )
                    if self.base is not None:
                        self.add_gradients(cells, own[rows], weights[rows], gradients)
            return counts, gradients

        most = max(1, MAX_SUMS // (self.counts.size + self.gradients.size))
        parts = map_ranges(add, len(batch), len(batch) * (block.row_cost + len(grid.terms)), most)
        counts, gradients = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        totals: Array = np.bincount(own, weights, len(self.places))
        return replace(self, counts=counts, totals=totals, gradients=gradients)

    def _weighed(self, codes: Codes, n_classes: int, given: Floats) -> tuple[Codes, Floats]:
        """Return each row's class among the tables', and its weight: none for a new class."""
        own, weighing = np.zeros(n_classes, np.int32), self.weighing
        own[self.places] = np.arange(len(self.places))
        limits, rates = (
            placed(x, self.places, n_classes, 0) for x in (weighing.limits, weighing.rates)
        )
        return own[codes], np.minimum(given / weighing.unit, limits[codes]) * rates[codes]

    def add_gradients(self, cells: Codes, labels: Codes, weights: Floats, sums: Floats) -> None:
        """Add to the sums of the last classes: of two, the first would mirror the second."""
        assert self.base is not None
        odds = np.zeros((len(self.base), len(labels)))
        odds[1:] = self._relative.scores(cells)
        odds += self.base[:, np.newaxis]
        odds = np.exp(odds - odds.max(axis=0))
        add_gradients(
            cells, self.tables.grid.starts, odds / odds.sum(axis=0), labels, weights, sums
        )

    @shared_property
    def _relative(self) -> Tables:
        return self.tables.relative()

    def merge(self, other: "CellSums") -> "CellSums":
        counts, totals = self.counts + other.counts, self.totals + other.totals
        return replace(
            self, counts=counts, totals=totals, gradients=self.gradients + other.gradients
        )

    def with_classes(self, places: Array, n_classes: int) -> "CellSums":
        counts = placed(self.counts, places, n_classes, axis=1)
        return replace(self, places=places[self.places], counts=counts)

    def parts(self, alpha: float, class_weights: Floats) -> Sequence[Part]:
        """Only the draft, which has the sample, can make the part."""
        return []
