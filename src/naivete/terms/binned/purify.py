"""Functional ANOVA: each column's own table gets its whole effect, and no score changes."""

import math

import numpy as np

from naivete.arrays import Floats
from naivete.core.encoders.grid import Grid, Side
from naivete.core.forms.tables import Tables, rounded
from naivete.kernels.effects import partial_dependence


def purified(tables: Tables, rows: Floats) -> tuple[Tables, Floats]:
    """Return tables with a mean of zero over `rows[cell]`, and the constant that they lost.

    The partial dependence of each joint table on each of its columns moves into that column's own
    table. What is left only the combination says, and is the part to drop if a cell is unknown.
    """
    grid, n_singles = tables.grid, tables.grid.n_singles
    table = rounded(tables.table - tables.table[:, :1])
    width = table.shape[1]
    moved: dict[Side, Floats] = {}
    for term in range(n_singles, len(grid.terms)):
        cells, shape = grid.span(term), grid.shapes[term]
        own, weights, effects = table[cells], rows[cells], []
        lines = [(math.prod(shape[:place]), size, -1) for place, size in enumerate(shape)]
        for line in lines:
            effects.append(np.zeros((line[1], width)))
            partial_dependence(own.reshape(*line, width), weights.reshape(line), effects[-1])
        for line, side, effect in zip(lines, grid.terms[term], map(rounded, effects), strict=True):
            own.reshape(*line, width)[:] -= effect[:, np.newaxis]
            moved[side] = moved.get(side, 0) + effect
    for side, effect in moved.items():
        source = grid.axes[side[0]].source
        fine, coarse = grid.own_levels(source), grid.levels(side)
        change = np.zeros((grid.shapes[source][0], width))
        change[fine[fine >= 0]] = effect[coarse[fine >= 0]]
        table[grid.span(source)] += change
    means = rounded(term_means(grid, table, rows))
    table -= means.repeat(np.diff(grid.starts), axis=0)
    return Tables(grid, table), means.sum(axis=0)


def term_means(grid: Grid, table: Floats, rows: Floats) -> Floats:
    """Return the mean of `table[cell, ...]` in each term."""
    firsts = grid.starts[:-1]
    totals = np.add.reduceat(rows, firsts)[:, np.newaxis] + 1e-300
    return np.asarray(np.add.reduceat(table * rows[:, np.newaxis], firsts) / totals)
