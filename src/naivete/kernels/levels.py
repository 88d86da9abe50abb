"""Counting and looking up category codes.

Column j owns the rows of a table from `starts[j]` to `starts[j + 1]`. A cell that is not one of
its codes goes to a spare last row, which scores zero.
"""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inline, kernel

ROW_BLOCK = 512


@inline
def _is_fault(x: float) -> bool:
    """Neither a whole number from 0 up nor NaN."""
    return (x < 0) | (x == np.inf) | (x > np.floor(x))


@inline
def _place(x: float, first: int, size: int, spare: int) -> np.uint32:
    known = (x >= 0) & (x < size)
    return np.uint32(first + np.int32(x if known else 0) if known else spare)


@kernel
def highest_by_row(rows: Array, highest: Array) -> bool:
    """Raise `highest[column]` to the largest code, and tell whether any cell is a fault."""
    faults = 0
    for row in range(len(rows)):
        for j in range(rows.shape[1]):
            x = rows[row, j]
            highest[j] = x if x > highest[j] else highest[j]
            faults += _is_fault(x)
    return faults > 0


@kernel
def highest_by_column(columns: Array, start: int, n_rows: int, highest: Array) -> bool:
    faults = 0
    for j in range(len(columns)):
        cells, top = columns[j, start:], highest[j]
        for i in range(n_rows):
            top = cells[i] if cells[i] > top else top
            faults += _is_fault(cells[i])
        highest[j] = top
    return faults > 0


@kernel
def count_by_row(rows: Array, codes: Array, weights: Floats, starts: Array, counts: Floats) -> None:
    """Add each row's weight to `counts[class, place]`."""
    spare = counts.shape[1] - 1
    for row in range(len(codes)):
        weight = weights[row] if len(weights) else 1.0
        label = np.uint64(codes[row])
        for j in range(rows.shape[1]):
            place = _place(rows[row, j], starts[j], starts[j + 1] - starts[j], spare)
            counts[label, place] += weight


@kernel
def count_by_column(
    columns: Array, start: int, codes: Array, weights: Floats, starts: Array, counts: Floats
) -> None:
    spare = counts.shape[1] - 1
    for j in range(len(columns)):
        cells, first, size = columns[j, start:], starts[j], starts[j + 1] - starts[j]
        for i in range(len(codes)):
            weight = weights[i] if len(weights) else 1.0
            counts[np.uint64(codes[i]), _place(cells[i], first, size, spare)] += weight


@kernel
def look_up(
    columns: Array, start: int, starts: Array, table: Floats, strict: bool, scores: Floats
) -> bool:
    """Add `table[class, place]` for each cell. If `strict`, tell whether any cell is a fault."""
    n_rows, spare = scores.shape[1], table.shape[1] - 1
    places = np.empty((4, min(n_rows, ROW_BLOCK)), np.uint32)
    for top in range(0, n_rows, ROW_BLOCK):
        height = min(ROW_BLOCK, n_rows - top)
        for first in range(0, len(columns), 4):
            width = min(4, len(columns) - first)
            faults = 0
            for j in range(width):
                low, high = starts[first + j], starts[first + j + 1]
                for i in range(height):
                    x = columns[np.uint64(first + j), np.uint64(start + top + i)]
                    places[j, i] = _place(x, low, high - low, spare)
                    faults += _is_fault(x)
            if strict and faults:
                return True
            _add_places(places, width, height, table, scores, top)
    return False


@exact_kernel
def _add_places(
    places: Array, width: int, height: int, table: Floats, scores: Floats, top: int
) -> None:
    for c in range(len(table)):
        line, target = table[c], scores[c, top:]
        if width == 4:  # Four columns share each load and store of a score.
            for i in range(height):
                left = line[places[0, i]] + line[places[1, i]]
                target[i] += left + (line[places[2, i]] + line[places[3, i]])
        else:
            for j in range(width):
                for i in range(height):
                    target[i] += line[places[j, i]]
