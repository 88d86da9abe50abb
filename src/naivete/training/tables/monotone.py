"""Making tables of two classes rise or fall along the columns that the user named."""

import math
from collections.abc import Sequence

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.encoders.grid import Grid
from naivete.core.forms.tables import Tables, rounded
from naivete.kernels.effects import pool_violators

# An empty cell follows its neighbours.
MIN_ROWS = 1e-3


def make_monotone(
    odds: Floats, rows: Floats, directions: Sequence[int], ends: Sequence[int]
) -> None:
    """Move log-odds little, as weighed by their `rows`, to follow each side's direction.

    Only the first `ends[side]` levels have an order. Axes after the sides are separate tables.
    """
    views = []
    for side, (direction, end) in enumerate(zip(directions, ends, strict=True)):
        if direction:
            part = (slice(None),) * side + (slice(end),)
            view, weights = (
                np.flip(x[part], side) if direction < 0 else x[part] for x in (odds, rows)
            )
            lines = np.array(view, np.float64, order="C")
            shape = math.prod(view.shape[:side]), end, -1
            masses = np.ascontiguousarray(weights + MIN_ROWS, np.float64)
            pool_violators(lines.reshape(shape), masses.reshape(shape))
            view[:] = lines
            views.append((side, view))
    # Pooling along one side can slightly undo another, and a running maximum cannot.
    for side, view in views if len(views) > 1 else ():
        np.maximum.accumulate(view, axis=side, out=view)


def constrain(grid: Grid, table: Array, rows: Array, directions: Array) -> None:
    """Make `table[cell, ..., class]` follow `directions[source]`, given `rows[cell, ...]`."""
    for term in range(np.count_nonzero(grid.starts < len(table)) if directions.any() else 0):
        own = directions[list(grid.sources(term))].tolist()
        if any(own):
            cells, shape = grid.span(term), (*grid.shapes[term], -1)
            odds = table[cells, ..., 1] - table[cells, ..., 0]
            ends = [int(grid.levels(side)[2:].max()) + 1 for side in grid.terms[term]]
            make_monotone(odds.reshape(shape), rows[cells].reshape(shape), own, ends)
            table[cells, ..., 0], table[cells, ..., 1] = 0, odds


def keep_monotone(tables: Tables, rows: Floats, directions: Array) -> None:
    """Make each column's own table steep enough to outweigh any fall in its purified joint ones."""
    grid = tables.grid
    for source in np.flatnonzero(directions).tolist():
        sign, fine = int(directions[source]), grid.own_levels(source)[2:]
        least = np.zeros(len(fine) - 1)
        for term in range(grid.n_singles, len(grid.terms)):
            if source in grid.sources(term):
                side = grid.sources(term).index(source)
                odds = np.moveaxis(sign * np.diff(tables.of_term(term))[..., 0], side, 0)
                odds = odds.reshape(len(odds), -1)[grid.levels(grid.terms[term][side])[2:]]
                least += (odds[:-1] - odds[1:]).max(axis=1).clip(0)
        ramp, own = sign * np.append(0, least.cumsum()), tables.of_term(source)[: len(fine)]
        odds = own[:, 1] - own[:, 0] - ramp
        make_monotone(odds, rows[grid.span(source)][: len(fine)], [sign], [len(fine)])
        own[:, 1] = own[:, 0] + rounded(odds) + ramp
