"""Terms whose evidence for a training row leaves that row out, with its whole weight."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.held_out import add_scores, fill_ratios
from naivete.terms.binned.smoothing import BLEND, Layout
from naivete.training.tables.smoothing import CellCounts
from naivete.training.targets import Targets


@dataclass(frozen=True)
class HeldOutTables:
    """Terms counted on the sample. Only those in `active` are still in the model."""

    layout: Layout
    cells: Codes
    counts: Floats
    smoothing: Floats
    tables: tuple[Array, Array, Array]
    active: Array

    @classmethod
    def of(cls, counted: CellCounts, smoothing: Floats) -> "HeldOutTables":
        layout, cells, counts = counted.layout, counted.cells, counted.counts
        mass, near = layout.masses(counts, counted.rows.totals, smoothing)
        tables = (
            mass.astype(np.float32),
            near.astype(np.float32),
            smoothing[:, 2].astype(np.float32),
        )
        return cls(layout, cells, counts, smoothing, tables, np.arange(len(smoothing)))

    def __len__(self) -> int:
        return len(self.active)

    def keeping(self, kept: Array) -> "HeldOutTables":
        return replace(self, active=self.active[kept])

    @cached_property
    def _places(self) -> Array:
        starts = self.layout.grid.starts
        return np.column_stack([self.active, starts[self.active], np.arange(len(self))])

    def fill(self, rows: Array, classes: Codes, own: Array, out: Array, first: int) -> None:
        """Write the likelihood ratios of `classes[row]` to `out[row, :, first:]`."""
        places = self._places + np.array([0, 0, first])
        fill_ratios(self.cells, places, self.tables, rows, classes, own, out)

    def add_scores(self, rows: Targets, chosen: Array, weights: Array, scores: Array) -> None:
        """Add weighted evidence for all classes, as if each row had its class's mean weight."""
        mass, near, pseudo = self.tables
        sizes = np.diff(self.layout.grid.starts)
        factors = np.zeros((len(sizes), rows.n_classes), np.float32)
        factors[self.active] = weights
        own = (rows.totals.sum() / (np.bincount(rows.labels) + BLEND)).astype(np.float32)
        least = np.repeat(pseudo, sizes)[:, None]
        tables = np.empty((2, *mass.shape), np.float32)
        np.divide(mass, np.maximum(near[:, None] - 1, least), out=tables[0])
        np.divide(np.maximum(mass - own, least), mass, out=tables[1])
        np.log(tables, out=tables)
        tables *= np.repeat(factors, sizes, axis=0)
        add_scores(self.cells, self._places, tables, chosen, rows.labels[chosen], scores)


def own_parts(rows: Targets, chosen: Array) -> Array:
    """Return, for each chosen row, what `fill_ratios` needs to take it out of the counts."""
    weights = rows.weights[chosen]
    totals, n_rows = rows.totals[rows.labels[chosen]] + BLEND, rows.totals.sum() + BLEND
    growth = (1 - weights / n_rows) / (1 - weights / totals)
    return np.column_stack([weights, weights * n_rows / totals, growth]).astype(np.float32)
