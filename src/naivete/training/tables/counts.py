"""Smoothed tables of counts, made once without each fold and once with all rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.encoders.grid import Grid
from naivete.core.forms.tables import Tables
from naivete.core.statistics.levels import starts_of
from naivete.kernels.held_out import add_scores, fill_leads
from naivete.kernels.smoothing import smooth_terms, to_ratios
from naivete.parallel import map_ranges
from naivete.training.sampled_softmax import SoftmaxSample
from naivete.training.tables.monotone import constrain
from naivete.training.tables.scales import Ruler
from naivete.training.targets import Targets, other_folds

# Each class borrows this many rows from all classes, which matters only to the smallest.
BLEND = 1.0
COMPARED_SCORES = 400
# The mean evidence in a class of few rows is largely luck.
DOUBTFUL_ROWS = 3


@dataclass(frozen=True)
class HeldOutTables:
    """`tables[cell, fold, class]` is evidence counted without a fold. The last fold is empty.

    They belong to the grid's first `n_terms`.
    """

    grid: Grid
    cells: Codes
    folds: Codes
    tables: Array
    n_terms: int

    def __len__(self) -> int:
        return self.n_terms

    @cached_property
    def _places(self) -> Array:
        return np.column_stack([np.arange(self.n_terms), self.grid.starts[: self.n_terms]])

    def fill(self, sample: SoftmaxSample, out: Array, first: int) -> None:
        """Write the stacker's leads, from the term `first` on."""
        rows, classes = sample.rows, sample.classes
        fill_leads(self.cells, self._places, self.tables, rows, self.folds, classes, out, first)

    def add_scores(self, weights: Floats, scores: Array) -> None:
        """Add the evidence, times `weights[term]`, to the scores of the first rows."""
        used = weights != 0
        factors = weights[used].astype(np.float32)
        add_scores(self.cells, self._places[used], self.tables, self.folds, factors, scores)

    def redundancy(self, labels: Codes) -> Floats:
        """Return for each term the sum of its evidence's squared cosines with that of all terms.

        A term with nine copies has ten. Few rows cannot tell terms apart, and so give more too.
        """
        cells = self.cells[:, : max(2, COMPARED_SCORES // self.tables.shape[2])]
        evidence = self.tables[cells.clip(0) + self.grid.starts[: self.n_terms, np.newaxis], -1]
        evidence = (evidence - evidence.mean(axis=2, keepdims=True)) * (cells >= 0)[..., np.newaxis]
        # What the class explains is no redundancy, as far as its rows can show its mean.
        are_mates = np.equal.outer(labels[: cells.shape[1]], labels[: cells.shape[1]])
        sizes = are_mates.sum(axis=1, keepdims=True, dtype=np.float32)
        evidence -= (are_mates / sizes * (sizes - 1) / (sizes + DOUBTFUL_ROWS)) @ evidence
        lines = evidence.reshape(len(cells), math.prod(evidence.shape[1:]))[:, :COMPARED_SCORES]
        lines /= np.linalg.norm(lines, axis=1, keepdims=True) + 1e-9
        cosines = np.linalg.multi_dot([lines, lines.T, lines]) * lines
        return np.asarray(cosines.sum(axis=1).clip(1), np.float64)

    def weighted(self, weights: Floats) -> Tables:
        """Return the tables of all rows, times `weights[term]`."""
        factors = weights.repeat(np.diff(self.grid.starts))
        return Tables(self.grid, self.tables[:, -1] * factors[:, np.newaxis])


class Counts:
    """The rows' cells in terms over some rulers, and the weight in each cell, fold and class."""

    def __init__(self, terms: Sequence[Sequence[Ruler]], codes: Codes, rows: Targets) -> None:
        rulers = list({ruler.axis: ruler for term in terms for ruler in term}.values())
        places = {ruler.axis: place for place, ruler in enumerate(rulers)}
        sides = tuple(tuple((places[ruler.axis],) for ruler in term) for term in terms)
        self.grid, self.rows = Grid(tuple(places), sides), rows
        self.cells = self.grid.cells(codes)
        self.inside = rows.count_by_fold(self.cells, self.grid.starts)
        order = max(map(len, sides), default=1)
        padded = [[side[0] for side in term] + [-1] * (order - len(term)) for term in sides]
        self._axes = np.array(padded, np.int64)
        self._gaps = np.concatenate([np.empty(0), *(ruler.gaps for ruler in rulers)])
        self._gap_starts = starts_of([len(ruler.gaps) for ruler in rulers])

    def evidence(
        self, smoothing: Floats, hidden: Sequence[int] = (), more: tuple[Array, Array] | None = None
    ) -> Array:
        """Return log P(cell | class) / P(cell) for as many terms as `smoothing` has rows.

        Each row holds a width, the share that other categories get, and a pseudo-count. The
        evidence for the other folds knows nothing of the `hidden` ones. `more` has counts and
        class totals to add for each fold.
        """
        starts, pseudo = self.grid.starts, smoothing[:, 2].astype(np.float32)
        tables = other_folds(self.inside[: starts[len(smoothing)]], hidden)
        totals = other_folds(self.rows.fold_totals, hidden)
        if more is not None:
            tables, totals = tables + more[0], totals + more[1]
        shares = [totals.sum(axis=1, keepdims=True) / (totals + BLEND), BLEND / (totals + BLEND)]
        factors = np.array(shares, np.float32)
        flat, places = tables.reshape(-1), starts * totals.size

        def smooth(first: int, last: int) -> None:
            axes, spreads = self._axes[first:last], smoothing[first:]
            smooth_terms(flat, places[first:], axes, self._gaps, self._gap_starts, spreads)
            to_ratios(tables, starts[first:], factors, pseudo[first:last])
            own = flat[places[first] : places[last]]
            np.log(own, out=own)

        if len(smoothing):
            map_ranges(smooth, len(smoothing), 4 * tables.size)
        return tables

    def gains(self, evidence: Array) -> Floats:
        """Return the held-out log-likelihood that each of the first terms gains on the priors."""
        by_cell = np.einsum("ijk,ijk->i", evidence, self.inside[: len(evidence)])
        starts = self.grid.starts
        if not len(by_cell):
            return np.empty(0)
        return np.add.reduceat(by_cell.astype(np.float64), starts[starts < len(evidence)])

    def constrained(self, evidence: Array, directions: Array) -> HeldOutTables:
        """Return the first terms with this evidence, made to follow `directions[source]`."""
        if directions.any():
            constrain(self.grid, evidence, other_folds(self.inside).sum(axis=2), directions)
        n_terms = np.count_nonzero(self.grid.starts < len(evidence))
        return HeldOutTables(self.grid, self.cells, self.rows.folds, evidence, int(n_terms))
