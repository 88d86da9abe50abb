"""Scores of the form `offset - ((x - mean) * scale) ** 2`.

A `table` holds the mean, the scale and the offset. It is indexed [which, class, column] for dense
rows, and [column, class, which] for sparse ones. Kernels return a column with infinity, or -1.
"""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inline, inner_kernel, steps, subroutine
from naivete.kernels.scalars import fma
from naivete.kernels.strips import (
    BLOCK_CELLS,
    SQUARE,
    STRIP,
    add_strips,
    aligned_zeros,
    block_shape,
    fill_block,
    less_square,
    load_strip,
    move_sums,
    spread_strip,
    store_strip,
    strip_sum,
    surely_within,
)

LARGEST = float(np.finfo(np.float64).max)


@inline
def _term(x: float, mean: float, scale: float, offset: float) -> float:
    z = (x - mean) * scale
    return float(fma(-z, z, offset))


@steps(lambda columns, scores: len(columns) * (2 * scores.size + STRIP))
@exact_kernel
def add_squares(columns: Array, start: int, table: Floats, scores: Floats) -> int:
    n_rows = scores.shape[1]
    widest, tallest = block_shape(columns, n_rows)
    block, sums = aligned_zeros(widest + SQUARE, tallest), aligned_zeros(len(scores), tallest)
    for top in range(0, n_rows, tallest):
        height = min(tallest, n_rows - top)
        for first in range(0, len(columns), widest):
            width = min(widest, len(columns) - first)
            fill_block(columns, first, width, start + top, height, block)
            infinite = _add_block(block[:width], height, table, first, sums)
            if infinite >= 0:
                return first + infinite
        move_sums(sums, height, scores, top)
    return -1


@subroutine
def _add_block(block: Floats, height: int, table: Floats, first: int, sums: Floats) -> int:
    if surely_within(block, -LARGEST, LARGEST):
        _add_complete(block, height, table, first, sums)
        return -1
    for j in range(len(block)):
        infinite, column = 0, np.uint64(first + j)
        for i in range(height):
            infinite += abs(block[j, i]) == np.inf
        if infinite:
            return j
        for c in range(len(sums)):
            mean, scale, offset = table[0, c, column], table[1, c, column], table[2, c, column]
            for i in range(height):
                x = block[j, i]
                sums[c, i] += _term(x, mean, scale, offset) if x == x else 0.0
    return -1


@inner_kernel
def _add_complete(block: Floats, height: int, table: Floats, first: int, sums: Floats) -> None:
    """With no cell missing, every row gets the same offsets."""
    length = sums.shape[1]
    for c in range(len(sums)):
        for top in range(0, height, STRIP):
            total, offset = load_strip(sums, c * length + top), 0.0
            for j in range(len(block)):
                cells, column = load_strip(block, j * length + top), np.uint64(first + j)
                total = less_square(cells, table[0, c, column], table[1, c, column], total)
                offset += table[2, c, column]
            store_strip(sums, c * length + top, add_strips(total, spread_strip(offset)))


@steps(lambda rows, scores: 2 * (rows.shape[1] + 8) * scores.size)
@exact_kernel
def add_row_squares(rows: Array, table: Floats, scores: Floats) -> int:
    """As `add_squares`, for too few rows to fill a strip."""
    n_rows, n_columns = rows.shape
    terms = aligned_zeros(1, min(-(-n_columns // STRIP) * STRIP, BLOCK_CELLS))[0]
    for row in range(n_rows):
        for first in range(0, n_columns, BLOCK_CELLS):
            cells, infinite = rows[row, first : first + BLOCK_CELLS], 0
            for j in range(len(cells)):
                infinite += abs(np.float64(cells[j])) == np.inf
            for j in range(len(cells) if infinite else 0):
                if abs(np.float64(cells[j])) == np.inf:
                    return first + j
            for j in range(len(cells), len(terms)):
                terms[j] = 0.0
            for c in range(len(scores)):
                for j in range(len(cells)):
                    x, column = np.float64(cells[j]), np.uint64(first + j)
                    term = _term(x, table[0, c, column], table[1, c, column], table[2, c, column])
                    terms[j] = term if x == x else 0.0
                total = spread_strip(0.0)
                for j in range(0, len(cells), STRIP):
                    total = add_strips(total, load_strip(terms, j))
                scores[c, row] += strip_sum(total)
    return -1


@steps(
    lambda values, far_columns, scores: (
        4 * len(values) * len(scores) + 2 * len(far_columns) * scores.size
    )
)
@exact_kernel
def add_entry_squares(
    values: Array,
    columns: Array,
    bounds: Array,
    table: Floats,
    far_columns: Array,
    far_place: Array,
    scores: Floats,
) -> int:
    """Add what each entry scores beyond a zero in its place.

    Where zero is far from a class's mean, that difference would lose its digits. Such columns
    are left out of the all-zero score, and are scored here in full whether stored or not.
    """
    n_classes = len(scores)
    totals = np.zeros(n_classes)
    far_values = np.zeros(len(far_columns))
    for row in range(len(bounds) - 1):
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            x, j = np.float64(values[entry]), np.uint64(columns[entry])
            if abs(x) == np.inf:
                return int(columns[entry])
            if far_place[j] >= 0:
                far_values[far_place[j]] = x
                continue
            for c in range(n_classes):
                mean, scale, offset = table[j, c, 0], table[j, c, 1], table[j, c, 2]
                own = _term(x, mean, scale, offset) if x == x else 0.0
                totals[c] += own - _term(0.0, mean, scale, offset)
        for place in range(len(far_columns)):
            x, line = far_values[place], table[far_columns[place]]
            far_values[place] = 0.0
            for c in range(n_classes if x == x else 0):
                totals[c] += _term(x, line[c, 0], line[c, 1], line[c, 2])
        for c in range(n_classes):
            scores[c, row] += totals[c]
            totals[c] = 0.0
    return -1
