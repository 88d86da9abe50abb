"""From counts to the evidence in each cell of the default model's tables."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.grid import Grid
from naivete.core.forms.lookup import Lookup
from naivete.core.part import Part
from naivete.core.statistics.fold import placed
from naivete.core.statistics.levels import LevelCounts
from naivete.core.statistics.moments import share
from naivete.core.terms import Terms
from naivete.kernels.effects import take_main_effects
from naivete.terms.binned.gaussian import BinnedGaussians
from naivete.terms.binned.part import BinnedPart
from naivete.terms.binned.smoothing import Layout


@dataclass(frozen=True)
class BinnedTerms(Terms):
    """Terms over an encoder's cells, single sources first, with `counts[cell, class]`.

    Tuning gave them their `smoothing` and `weights[term, class]`. The Gaussian and the ridge
    regression, which has its weight already, are folded into the tables of the numbers.
    `sampled` is the weight of each class in the sample, and `unit` the weight of one row.
    """

    encoder: CellEncoder
    layout: Layout
    smoothing: Floats
    weights: Floats
    gaussians: BinnedGaussians
    gaussian_weights: Floats
    ridge: Floats
    sampled: Floats
    unit: float
    counts: Floats

    @property
    def name(self) -> str:
        return "binned"

    def summarize(self, batch: Batch) -> "BinnedTerms":
        block, sizes = self.encoder.block(batch.data), np.diff(self.encoder.grid.starts)
        return replace(self, counts=LevelCounts.of(block, batch.labels, sizes).counts)

    def merge(self, other: "BinnedTerms") -> "BinnedTerms":
        return replace(self, counts=self.counts + other.counts)

    def with_classes(self, places: Array, n_classes: int) -> "BinnedTerms":
        """Move the classes to `places`. One that the sample lacked gets the mean weights."""

        def spread(values: Floats) -> Floats:
            wider = np.repeat(values.mean(axis=-1, keepdims=True), n_classes, axis=-1)
            wider[..., places] = values
            return wider

        return replace(
            self,
            weights=spread(self.weights),
            sampled=placed(self.sampled, places, n_classes, axis=0),
            counts=placed(self.counts, places, n_classes, axis=1),
            gaussian_weights=spread(self.gaussian_weights),
            ridge=spread(self.ridge),
        )

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        """`alpha` has multiplied the smoothing already."""
        grid, cells = self.encoder.grid, np.ascontiguousarray(self.counts)
        scales = self._scales(class_weights)
        evidence = self._evidence(cells * scales, class_weights * scales)
        counts = cells[: grid.starts[grid.n_singles]].copy()
        importances = _importances(evidence, cells, grid.starts, class_weights)
        return [BinnedPart(self.encoder, Lookup(evidence, grid.starts), counts, importances)]

    def _scales(self, class_weights: Floats) -> Floats:
        """Return factors that turn weights into rows, with the classes in the sample's shares."""
        rates = share(self.sampled, np.maximum(class_weights, self.sampled))
        return np.where(rates > 0, rates / rates.max(), 1.0) / self.unit

    def _evidence(self, counts: Floats, totals: Floats) -> Floats:
        """Return the evidence in each cell for each class, given counts and class totals."""
        table, near = self.layout.masses(counts, totals, self.smoothing)
        table /= near.repeat(len(totals)).reshape(table.shape)
        np.log(table, out=table)
        table *= self.weights.repeat(np.diff(self.encoder.grid.starts), axis=0)
        if len(self.gaussians.values) and self.gaussian_weights.any():
            table[: len(self.gaussians.values)] += self.gaussian_weights * self.gaussians.evidence(
                counts
            )
        table[: len(self.ridge)] += self.ridge
        purify(self.encoder.grid, table, counts @ np.ones(len(totals)))
        return table


def _importances(evidence: Floats, cells: Floats, starts: Array, class_weights: Floats) -> Floats:
    """Return `part.importance` for all terms at once."""
    priors, frequencies = class_weights / class_weights.sum(), cells @ np.ones(len(class_weights))
    spreads = np.abs(evidence - (evidence @ priors)[:, np.newaxis]) @ priors
    moves, totals = np.add.reduceat([spreads * frequencies, frequencies], starts[:-1], axis=1)
    return np.asarray(2 * moves / np.maximum(totals, 1e-300))


def purify(grid: Grid, table: Floats, cell_rows: Floats) -> None:
    """Move what single sources explain out of each interaction, into those sources' own terms.

    This is functional ANOVA: no score changes.
    A column's term then shows its whole effect, and an interaction only what
    the combination adds, which is the part to drop when one of its cells is missing.
    """
    starts = grid.starts
    singles = {grid.sources(t)[0]: t for t, term in enumerate(grid.terms) if len(term) == 1}
    moved: dict[int, Floats] = {}
    for t, term in enumerate(grid.terms):
        if len(term) == 1:
            continue
        cells = slice(starts[t], starts[t + 1])
        taken = _take_main_effects(table[cells], cell_rows[cells], grid.shape(t))
        for axis, effects in zip(term, taken, strict=True):
            moved[axis] = moved.get(axis, 0) + effects
    for position, effects in moved.items():
        coarse = grid.axes[position]
        single = singles[coarse.source]
        fine = grid.axes[grid.terms[single][0]].levels
        table[starts[single] + fine[fine >= 0]] += effects[coarse.levels[fine >= 0]]


def _take_main_effects(table: Floats, cell_rows: Floats, shape: tuple[int, ...]) -> list[Floats]:
    size = sum(shape)
    work = np.zeros((size, size + table.shape[1]))
    take_main_effects(table, cell_rows, _levels(shape), work)
    return [work[first:last, size:] for first, last in pairwise([0, *accumulate(shape)])]


@lru_cache(64)
def _levels(shape: tuple[int, ...]) -> Array:
    """Return the level of each cell on each axis, numbering the levels of all axes in turn."""
    levels: Array = np.indices(shape).reshape(len(shape), -1)
    levels += np.cumsum([0, *shape[:-1]])[:, None]
    return levels
