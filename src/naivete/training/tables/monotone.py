"""Making tables of two classes rise or fall along the columns that the user named."""

import math
from collections.abc import Sequence

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.encoders.grid import Grid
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
