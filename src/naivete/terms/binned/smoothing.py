"""Spreading each term's counts over neighbouring cells, and toward the priors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.encoders.grid import Axes, Axis, Grid
from naivete.core.statistics.levels import starts_of
from naivete.kernels.smoothing import smooth_terms, to_masses
from naivete.parallel import map_ranges

# Each class borrows this many rows from all classes, which matters only to the smallest.
BLEND = 1.0


@dataclass(frozen=True)
class Ruler:
    """An axis, with each level's distance from the one before: all 0 if they have no order."""

    source: int
    levels: Codes
    gaps: Floats

    @cached_property
    def axis(self) -> Axis:
        return Axis(self.source, self.levels)


@dataclass(frozen=True)
class Layout:
    """Terms over rulers: a grid that knows the distances between its levels."""

    rulers: tuple[Ruler, ...]
    terms: tuple[Axes, ...]

    @classmethod
    def of(cls, terms: Sequence[Sequence[Ruler]]) -> "Layout":
        rulers = {id(ruler): ruler for term in terms for ruler in term}
        places = {key: place for place, key in enumerate(rulers)}
        positions = [tuple(places[id(ruler)] for ruler in term) for term in terms]
        return cls(tuple(rulers.values()), tuple(positions))

    def term_rulers(self, term: int) -> list[Ruler]:
        return [self.rulers[axis] for axis in self.terms[term]]

    @cached_property
    def grid(self) -> Grid:
        return Grid(tuple(ruler.axis for ruler in self.rulers), self.terms)

    @cached_property
    def _gaps(self) -> tuple[Floats, Array]:
        gaps = [ruler.gaps for ruler in self.rulers]
        return np.concatenate([np.empty(0), *gaps]), starts_of([len(line) for line in gaps])

    def smooth(self, counts: Floats, smoothing: Floats) -> Floats:
        """Smooth the first terms, one for each row of `smoothing`: (width, share, pseudo-count)."""
        starts, terms, (gaps, gap_starts) = self.grid.starts, self.grid.padded_terms, self._gaps
        table = counts[: starts[len(smoothing)]].copy()
        flat, places = table.reshape(-1), starts * table.shape[1]

        def smooth(first: int, last: int) -> None:
            spreads = smoothing[first:]
            smooth_terms(flat, places[first:], terms[first:last], gaps, gap_starts, spreads)

        if len(smoothing):
            map_ranges(smooth, len(smoothing), 4 * table.size)
        return table

    def masses(self, counts: Floats, totals: Floats, smoothing: Floats) -> tuple[Floats, Floats]:
        """Return the two sides of each cell's likelihood ratio P(cell | class) / P(cell)."""
        table, near = self.smooth(counts, smoothing), np.empty(len(counts))
        if len(table):
            to_masses(table, self.grid.starts, totals, smoothing[:, 2].copy(), BLEND, near)
        return table, near
