"""Choosing how far each term's counts are smoothed, by leave-one-out log-likelihood."""

from dataclasses import dataclass

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.held_out import add_scores
from naivete.kernels.smoothing import held_out_gains
from naivete.terms.binned.smoothing import BLEND, Layout
from naivete.training.config import Config
from naivete.training.targets import Targets

TRIAL_TERMS = 3

MIN_ALPHA = 1e-3


@dataclass(frozen=True)
class CellCounts:
    """The sample's cells for some terms, and its sums of weights and of squared weights in them."""

    layout: Layout
    rows: Targets
    cells: Codes
    counts: Floats
    squares: Floats

    @classmethod
    def of(cls, layout: Layout, codes: Codes, rows: Targets) -> "CellCounts":
        cells, starts = layout.grid.cells(codes), layout.grid.starts
        counts = rows.count(cells, starts)
        squares = counts if rows.are_equal else rows.count(cells, starts, power=2)
        return cls(layout, rows, cells, counts, squares)

    def scores(self, n_terms: int, chosen: Array, table: Floats, own: Floats) -> Array:
        """Sum a table of the first terms over the chosen rows, reading their class from `own`."""
        tables, terms = np.array([table, own - table], np.float32), np.arange(n_terms)
        places = np.column_stack([terms, self.layout.grid.starts[:n_terms], terms])
        scores = np.zeros((len(chosen), self.rows.n_classes), np.float32)
        if n_terms:
            add_scores(self.cells, places, tables, chosen, self.rows.labels[chosen], scores)
        return scores

    def gains(self, smoothing: Floats) -> Floats:
        """Return the leave-one-out gain of the first terms, one for each row of `smoothing`."""
        if not len(smoothing):
            return np.empty(0)
        smooth, starts = self.layout.smooth(self.counts, smoothing), self.layout.grid.starts
        tables, pseudo = (self.counts, self.squares, smooth), smoothing[:, 2].copy()
        return held_out_gains(tables, starts, self.rows.totals, pseudo, BLEND)


def smooth_singles(counted: CellCounts, alpha: float, config: Config) -> tuple[Floats, Floats]:
    """Return the best smoothing for each single column, and what the column then gains."""
    is_ordered = np.array([ruler.gaps[0] > 0 for ruler in counted.layout.rulers], bool)
    choices = np.zeros((len(config.widths), len(is_ordered), 3))
    choices[..., 0] = np.array(config.widths)[:, None]
    choices[..., 2] = np.where(
        is_ordered, config.number_pseudo_count, np.array(config.pseudo_counts)[:, None]
    )
    choices[..., 2] *= max(alpha, MIN_ALPHA)
    gains = np.array([counted.gains(choice) for choice in choices])
    best = (gains - config.roughness_cost * np.arange(len(choices))[:, None]).argmax(axis=0)
    terms = np.arange(len(best))
    return choices[best, terms], gains[best, terms]


def smooth_interactions(counted: CellCounts, order: int, alpha: float, config: Config) -> Floats:
    """Return one smoothing for all these terms: the best for the first few."""
    n_terms, pseudo = len(counted.layout.terms), config.joint_pseudo_count * max(alpha, MIN_ALPHA)
    choices = [
        np.tile((m * config.joint_widths[order - 2], m * config.joint_share, pseudo), (n_terms, 1))
        for m in config.joint_multiples
    ]
    return max(choices, key=lambda choice: counted.gains(choice[:TRIAL_TERMS]).sum())
