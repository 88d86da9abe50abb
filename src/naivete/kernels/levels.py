"""Counting and looking up category codes.

Column j owns the rows of a table from `starts[j]` to `starts[j + 1]`. A cell that is not one of
its codes goes to a spare last row, which scores zero.
"""

from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inner_kernel, steps, subroutine
from naivete.kernels.lanes import LANES, load, multiply_add, spread, unpack
from naivete.kernels.strips import ask_ahead

ROW_BLOCK = 240
COLUMN_BLOCK = 32


@inner_kernel
def _is_fault(x: float) -> bool:
    """Neither a whole number from 0 up nor NaN."""
    if isinstance(x, (np.float64, np.float32)):
        return bool((x < 0) | (x == np.inf) | (x > np.floor(x)))
    return x < 0


@inner_kernel
def _span(starts: Array, column: int) -> tuple[Any, Any, Any]:
    """Return a column's first place, its number of levels, and the spare place."""
    first = starts[np.uint64(column)]
    return np.int32(first), np.int32(starts[np.uint64(column + 1)] - first), np.int32(starts[-1])


@inner_kernel
def _place(x: float, span: tuple[Any, Any, Any]) -> np.uint32:
    first, size, spare = span
    known = (x >= 0) & (x < size)
    return np.uint32(first + np.int32(x if known else 0) if known else spare)


@steps(lambda rows: 2 * rows.size)
@exact_kernel
def highest_by_row(rows: Array, highest: Array) -> bool:
    """Raise `highest[column]` to the largest code, and tell whether any cell is a fault."""
    faults = 0
    for row in range(len(rows)):
        ask_ahead(rows, row * rows.shape[1], rows.shape[1])
        for j in range(rows.shape[1]):
            x = rows[row, j]
            highest[j] = x if x > highest[j] else highest[j]
            faults += _is_fault(x)
    return faults > 0


@steps(lambda columns, n_rows: 2 * len(columns) * n_rows)
@exact_kernel
def highest_by_column(columns: Array, start: int, n_rows: int, highest: Array) -> bool:
    faults = 0
    for j in range(len(columns)):
        cells, top = columns[j, start:], highest[j]
        for i in range(n_rows):
            top = cells[i] if cells[i] > top else top
            faults += _is_fault(cells[i])
        highest[j] = top
    return faults > 0


@steps(lambda rows: 2 * rows.size)
@exact_kernel
def count_by_row(rows: Array, codes: Array, weights: Floats, starts: Array, counts: Floats) -> None:
    """Add each row's weight to `counts[class, place]`."""
    flat, width = counts.reshape(-1), np.uint32(counts.shape[1])
    places, spare = np.empty(rows.shape[1], np.uint32), np.int32(starts[-1])
    for row in range(len(codes)):
        weight = weights[row] if len(weights) else 1.0
        line = np.uint32(codes[row]) * width
        ask_ahead(rows, row * len(places), len(places))
        for j in range(len(places)):
            span = np.int32(starts[j]), np.int32(starts[j + 1] - starts[j]), spare
            places[j] = line + _place(rows[row, j], span)
        for j in range(len(places)):
            flat[places[j]] += weight


@steps(lambda columns, codes: 2 * len(columns) * len(codes))
@exact_kernel
def count_by_column(
    columns: Array, start: int, codes: Array, weights: Floats, starts: Array, counts: Floats
) -> None:
    flat, width = counts.reshape(-1), np.uint32(counts.shape[1])
    places = np.empty(min(len(codes), 8 * ROW_BLOCK), np.uint32)
    for j in range(len(columns)):
        span = _span(starts, j)
        for top in range(0, len(codes), 8 * ROW_BLOCK):
            cells, labels = columns[j, start + top :], codes[top : top + len(places)]
            # Finding the places apart from counting lets that loop vectorise.
            for i in range(len(labels)):
                places[i] = np.uint32(labels[i]) * width + _place(cells[i], span)
            if len(weights):
                for i in range(len(labels)):
                    flat[places[i]] += weights[np.uint64(top + i)]
            else:
                for i in range(len(labels)):
                    flat[places[i]] += 1.0


@steps(lambda columns, table, scores: len(columns) * scores.shape[1] * (4 + table.shape[1]))
@exact_kernel
def look_up(
    columns: Array, start: int, starts: Array, table: Floats, strict: bool, scores: Floats
) -> bool:
    """Add `table[place]` for each cell. If `strict`, tell whether any cell is a fault.

    The table is one class wide, or padded to a multiple of `LANES`.
    """
    n_rows = scores.shape[1]
    places = np.empty((min(len(columns), COLUMN_BLOCK), min(n_rows, ROW_BLOCK)), np.uint32)
    for first in range(0, len(columns), COLUMN_BLOCK):
        width = min(COLUMN_BLOCK, len(columns) - first)
        for top in range(0, n_rows, ROW_BLOCK):
            height = min(ROW_BLOCK, n_rows - top)
            faults = 0
            if columns.strides[0] < columns.strides[1]:  # Read memory in order.
                for i in range(height):
                    ask_ahead(columns, (start + top + i) * len(columns) + first, width)
                    for j in range(width):
                        x = columns[np.uint64(first + j), np.uint64(start + top + i)]
                        places[j, i] = _place(x, _span(starts, first + j))
                        faults += _is_fault(x)
            else:
                for j in range(width):
                    span = _span(starts, first + j)
                    for i in range(height):
                        x = columns[np.uint64(first + j), np.uint64(start + top + i)]
                        places[j, i] = _place(x, span)
                        faults += _is_fault(x)
            if strict and faults:
                return True
            _add_places(places, width, height, table, scores, top)
    return False


@subroutine
def _add_places(
    places: Array, width: int, height: int, table: Floats, scores: Floats, top: int
) -> None:
    n_classes, stride, one = len(scores), table.shape[1], spread(1.0)
    # Four rows at a time keep the adders busy. Past the last row, it is simply read again.
    for i0 in range(0, height, 4):
        i1, i2, i3 = min(i0 + 1, height - 1), min(i0 + 2, height - 1), min(i0 + 3, height - 1)
        rows = (np.uint64(i0), np.uint64(i1), np.uint64(i2), np.uint64(i3))
        if stride == 1:
            s0 = s1 = s2 = s3 = 0.0
            for j in range(width):
                s0 += table[places[j, rows[0]], 0]
                s1 += table[places[j, rows[1]], 0]
                s2 += table[places[j, rows[2]], 0]
                s3 += table[places[j, rows[3]], 0]
            for i in range(min(4, height - i0)):
                scores[0, np.uint64(top + i0 + i)] += (s0, s1, s2, s3)[i]
            continue
        for c in range(0, stride, LANES):
            a0 = a1 = a2 = a3 = spread(0.0)
            for j in range(width):
                a0 = multiply_add(one, load(table, places[j, rows[0]] * stride + c), a0)
                a1 = multiply_add(one, load(table, places[j, rows[1]] * stride + c), a1)
                a2 = multiply_add(one, load(table, places[j, rows[2]] * stride + c), a2)
                a3 = multiply_add(one, load(table, places[j, rows[3]] * stride + c), a3)
            totals = (unpack(a0), unpack(a1), unpack(a2), unpack(a3))
            for i in range(4):
                for lane in range(LANES):
                    if i0 + i < height and c + lane < n_classes:
                        scores[np.uint64(c + lane), np.uint64(top + i0 + i)] += totals[i][lane]
