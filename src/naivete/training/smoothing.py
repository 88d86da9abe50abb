"""How far each term's counts are spread over neighbouring cells, and toward the priors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.statistics.levels import starts_of
from naivete.kernels.smoothing import held_out_gains, smooth_terms, to_masses
from naivete.parallel import map_ranges
from naivete.training.grid import Grid, Term
from naivete.training.rows import Rows
from naivete.training.scales import Ruler

# The choices for one column, smoothest first: widths for numbers, pseudo-counts for categories.
WIDTHS = (0.16, 0.08, 0.04, 0.02, 0.01, 0.004, 0.001)
PSEUDO_COUNTS = (32.0, 16.0, 8.0, 4.0, 2.0, 1.0, 0.5)
NUMBER_PSEUDO_COUNT = 2.0
# Each step toward less smoothing must gain this much log-likelihood, so that noise stays smooth.
STEP_COST = 0.3

# For interactions: the width by number of sources, the share that other categories get, and the
# multiples of both that are tried.
JOINT_WIDTHS = {2: 0.025, 3: 0.05, 4: 0.083}
SHARE = 0.02
MULTIPLES = (2.0, 1.0, 0.5)
PSEUDO_COUNT = 0.5
TRIAL_TERMS = 3

# Each class borrows this many rows from all classes, which matters only to the smallest.
BLEND = 1.0
MIN_ALPHA = 1e-3


@dataclass(frozen=True)
class Layout:
    """Terms over rulers: a grid that knows the distances between its levels."""

    rulers: tuple[Ruler, ...]
    terms: tuple[Term, ...]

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


@dataclass(frozen=True)
class Tally:
    """The sample's cells for some terms, and its sums of weights and of squared weights in them."""

    layout: Layout
    rows: Rows
    cells: Codes
    counts: Floats
    squares: Floats

    @classmethod
    def of(cls, layout: Layout, codes: Codes, rows: Rows) -> "Tally":
        cells, starts = layout.grid.cells(codes), layout.grid.starts
        counts = rows.count(cells, starts)
        squares = counts if rows.are_equal else rows.count(cells, starts, power=2)
        return cls(layout, rows, cells, counts, squares)

    def gains(self, smoothing: Floats) -> Floats:
        """Return the leave-one-out gain of the first terms, one for each row of `smoothing`."""
        if not len(smoothing):
            return np.empty(0)
        smooth, starts = self.layout.smooth(self.counts, smoothing), self.layout.grid.starts
        tables, pseudo = (self.counts, self.squares, smooth), smoothing[:, 2].copy()
        return held_out_gains(tables, starts, self.rows.totals, pseudo, BLEND)


def smooth_singles(tally: Tally, alpha: float) -> tuple[Floats, Floats]:
    """Return the best smoothing for each single column, and what the column then gains."""
    is_ordered = np.array([ruler.gaps[0] > 0 for ruler in tally.layout.rulers], bool)
    choices = np.zeros((len(WIDTHS), len(is_ordered), 3))
    choices[..., 0] = np.array(WIDTHS)[:, None]
    choices[..., 2] = np.where(is_ordered, NUMBER_PSEUDO_COUNT, np.array(PSEUDO_COUNTS)[:, None])
    choices[..., 2] *= max(alpha, MIN_ALPHA)
    gains = np.array([tally.gains(choice) for choice in choices])
    best = (gains - STEP_COST * np.arange(len(choices))[:, None]).argmax(axis=0)
    terms = np.arange(len(best))
    return choices[best, terms], gains[best, terms]


def smooth_interactions(tally: Tally, order: int, alpha: float) -> Floats:
    """Return one smoothing for all these terms: the best for the first few."""
    n_terms, pseudo = len(tally.layout.terms), PSEUDO_COUNT * max(alpha, MIN_ALPHA)
    choices = [
        np.tile((m * JOINT_WIDTHS[order], m * SHARE, pseudo), (n_terms, 1)) for m in MULTIPLES
    ]
    return max(choices, key=lambda choice: tally.gains(choice[:TRIAL_TERMS]).sum())
