"""The outcome of tuning, and the look-up tables that it makes from counts."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.statistics.fold import placed
from naivete.kernels.effects import take_main_effects
from naivete.training.bells import Bells
from naivete.training.grid import Grid, Sources
from naivete.training.smoothing import Layout
from naivete.training.tuner import Tuner


@dataclass(frozen=True)
class Plan:
    """Terms, single sources first, with their smoothing and their weights [term, class].

    `counts` are those of the sample. `outside_weights` belong to terms counted elsewhere.
    `lines` is the linear model's evidence in the first cells, with its weight.
    """

    sources: Sources
    layout: Layout
    smoothing: Floats
    weights: Floats
    outside_weights: Floats
    offsets: Floats
    counts: Floats
    bells: Bells
    bell_weights: Floats
    lines: Floats

    @classmethod
    def of(cls, sources: Sources, bells: Bells, lines: Floats, tuner: Tuner) -> "Plan":
        """Gather the terms still in use."""
        terms = [(group, term) for group in tuner.groups for term in group.active.tolist()]
        layout = Layout.of([group.layout.term_rulers(term) for group, term in terms])
        smoothing = np.concatenate([group.smoothing[group.active] for group in tuner.groups])
        pieces = [g.counts[slice(*g.layout.grid.starts[t : t + 2])] for g, t in terms]
        counts = np.concatenate([np.empty((0, tuner.rows.n_classes)), *pieces])
        weights, first = tuner.weights.by_class(), tuner.n_outside
        outside, offsets = tuner.weights.shared[:first], tuner.weights.offsets
        return cls(
            sources,
            layout,
            smoothing,
            weights[first + 2 :],
            outside,
            offsets,
            counts,
            bells,
            weights[first],
            lines * weights[first + 1],
        )

    def with_classes(self, places: Array, n_classes: int) -> "Plan":
        """Move the classes to `places`. One that the sample lacked gets the mean weights."""

        def spread(values: Floats) -> Floats:
            wider = np.repeat(values.mean(axis=-1, keepdims=True), n_classes, axis=-1)
            wider[..., places] = values
            return wider

        return replace(
            self,
            weights=spread(self.weights),
            offsets=spread(self.offsets),
            counts=placed(self.counts, places, n_classes, axis=1),
            bell_weights=spread(self.bell_weights),
            lines=spread(self.lines),
        )

    @property
    def grid(self) -> Grid:
        return self.layout.grid

    def evidence(self, counts: Floats, totals: Floats) -> Floats:
        """Return the evidence in each cell for each class, given counts and class totals."""
        table, near = self.layout.masses(counts, totals, self.smoothing)
        table /= near.repeat(len(totals)).reshape(table.shape)
        np.log(table, out=table)
        table *= self.weights.repeat(np.diff(self.grid.starts), axis=0)
        if len(self.bells.values) and self.bell_weights.any():
            table[: len(self.bells.values)] += self.bell_weights * self.bells.evidence(counts)
        table[: len(self.lines)] += self.lines
        move_main_effects(self.grid, table, counts @ np.ones(len(totals)))
        return table


def move_main_effects(grid: Grid, table: Floats, cell_rows: Floats) -> None:
    """Move what single sources explain out of each interaction, into those sources' own terms.

    No score changes. A column's term then shows its whole effect, and an interaction only what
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
