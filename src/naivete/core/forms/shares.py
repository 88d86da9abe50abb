"""Sharing each joint table's evidence among its columns, by Shapley values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.encoders.grid import Side
from naivete.core.forms.tables import Tables
from naivete.kernels.effects import add_shares


@dataclass(frozen=True)
class Shares:
    """`sides[s]` is a term, where its share goes, and where that share's cells begin in `table`."""

    sides: Array
    table: Floats

    @classmethod
    def whole(cls, tables: Tables) -> "Shares":
        """Each term keeps its evidence."""
        terms = np.arange(len(tables.grid.terms))
        return cls(np.column_stack([terms, terms, tables.grid.starts[:-1]]), tables.table)

    @classmethod
    def of(cls, tables: Tables, frequencies: Sequence[Floats], places: Sequence[int]) -> "Shares":
        """The share of a source goes to `places[source]`. `frequencies[source]` has its rows with
        each code from -2 up, by which a column that is left out is averaged.
        """
        grid, sides, pieces, first = tables.grid, [], [], 0

        @cache
        def level_shares(side: Side) -> Floats:
            levels, rows = grid.levels(side), frequencies[grid.axes[side[0]].source]
            sums = np.bincount(levels + 1, rows, grid.size(side) + 1)[1:] + 1e-100
            return np.asarray(sums / sums.sum())

        for term, shape in enumerate(grid.shapes):
            table = tables.table[grid.span(term)]
            if len(shape) > 1 and table.size:
                pieces.append(_shapley(table, shape, list(map(level_shares, grid.terms[term]))))
            else:
                pieces += [table] * len(shape)
            for source in grid.sources(term):
                sides.append((term, places[source], first))
                first += len(table)
        return cls(np.array(sides), np.concatenate(pieces))

    def add(self, cells: Codes, factors: Floats, out: Floats) -> None:
        """Add the shares in `cells[term, row]`, times `factors`, to `out[place, row, class]`."""
        add_shares(cells, self.sides, np.ascontiguousarray(self.table), factors, out)


def _shapley(table: Floats, shape: tuple[int, ...], shares: list[Floats]) -> Floats:
    """Return a table for each side, one after the other. They add up to the whole.

    A side that is left out is averaged over its levels' `shares`. The mean over all orders is an
    integral over the chance that each other side is known (Owen 1972), of a polynomial.
    """
    chances, weights = _nodes(len(shape))
    views = [(math.prod(shape[:side]), size, -1) for side, size in enumerate(shape)]
    mixed, known = np.tile(table.ravel(), (len(chances), 1)), chances.reshape(-1, 1, 1, 1)
    for view, own in zip(views, shares, strict=True):
        mixed = mixed.reshape(len(chances), *view)
        mixed = known * mixed + (1 - known) * (own @ mixed)[:, :, np.newaxis]
    # Knowing a side gains the same as in the mixture over all sides, divided by its chance.
    whole = (weights / chances) @ mixed.reshape(len(chances), -1)
    values = np.empty((len(shape), table.size))
    for line, view, own in zip(values, views, shares, strict=True):
        line.reshape(view)[:] = whole.reshape(view) - (own @ whole.reshape(view))[:, np.newaxis]
    values += (table.ravel() - values.sum(axis=0)) / len(shape)  # The mean belongs to all alike.
    return values.reshape(-1, table.shape[1])


@cache
def _nodes(n_sides: int) -> tuple[Floats, Floats]:
    """Gauss-Legendre quadrature from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss((n_sides + 1) // 2)
    return (points + 1) / 2, weights / 2
