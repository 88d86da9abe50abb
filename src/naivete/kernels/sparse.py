"""Loops over the entries of compressed sparse rows."""

from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inline, inner_kernel, steps
from naivete.kernels.lanes import LANES, load, multiply_add, prefetch, spread, store
from naivete.kernels.scalars import fma

# How many entries early to ask for the memory that an entry will need.
AHEAD = 24
# Tables of more numbers than this do not stay in the nearest caches.
CACHED_CELLS = 1 << 16


@exact_kernel
def has_repeats(indices: Array, indptr: Array, seen: Array) -> bool:
    """Tell whether a row may name a column twice. With no `seen` scratch, unsorted rows count."""
    seen_is_clear = False
    for row in range(len(indptr) - 1):
        columns = indices[indptr[row] : indptr[row + 1]]
        unsorted = False
        for entry in range(len(columns) - 1):
            unsorted |= columns[entry] >= columns[entry + 1]
        if not unsorted:
            continue
        if not len(seen):
            return True
        if not seen_is_clear:
            for column in range(len(seen)):
                seen[column] = -1
            seen_is_clear = True
        for column in columns:
            if 0 <= column < len(seen):
                if seen[column] == row:
                    return True
                seen[column] = row
    return False


@steps(lambda values, codes: len(values) + len(codes))
@exact_kernel
def scatter_entries(
    values: Floats, columns: Array, bounds: Array, codes: Array, weights: Floats, sums: Floats
) -> None:
    """Add each entry to `sums[class, column]`. A row of weight 0 touches nothing."""
    for row in range(len(codes)):
        is_next_added = row + 1 < len(codes) and (len(weights) == 0 or weights[row + 1] != 0.0)
        if sums.size > CACHED_CELLS and is_next_added:
            line = codes[row + 1] * sums.shape[1]
            for entry in range(bounds[row + 1], min(bounds[row + 2], bounds[row + 1] + 4 * AHEAD)):
                prefetch(sums, line + columns[np.uint64(entry)])
        weight = weights[row] if len(weights) else 1.0
        if weight == 0.0:
            continue
        label = np.uint64(codes[row])
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            sums[label, columns[entry]] += weight * values[entry]


@steps(lambda values, table, scores: 2 * len(values) * table.shape[1] + scores.size)
@exact_kernel
def gather_entries(
    values: Floats, columns: Array, bounds: Array, table: Floats, scores: Floats
) -> None:
    """Add each entry times `table[column]` to its row's scores.

    The table is one class wide, or padded to a multiple of `LANES`.
    """
    width = table.shape[1]
    totals = np.empty(width)
    for row in range(len(bounds) - 1):
        first, last = np.uint64(bounds[row]), np.uint64(bounds[row + 1])
        if width == 1:
            totals[0] = _gather_one(values, columns, first, last, table)
        elif width <= 2 * LANES:
            _gather_few(values, columns, first, last, table, totals)
        else:
            _gather_many(values, columns, first, last, table, totals)
        for c in range(len(scores)):
            scores[c, row] += totals[c]


@inline
def _line_ahead(columns: Array, entry: Any, width: int) -> Any:
    return columns[min(entry + np.uint64(AHEAD), np.uint64(len(columns) - 1))] * width


@inner_kernel
def _gather_one(values: Floats, columns: Array, first: Any, last: Any, table: Floats) -> float:
    total = 0.0
    for entry in range(first, last):
        total += values[entry] * table[columns[entry], 0]
    return total


@inner_kernel
def _gather_few(
    values: Floats, columns: Array, first: Any, last: Any, table: Floats, totals: Floats
) -> None:
    """The table has two groups of lanes, or one that is read twice."""
    width = table.shape[1]
    low = high = spread(0.0)
    for entry in range(first, last):
        value, line = spread(values[entry]), columns[entry] * width
        prefetch(table, _line_ahead(columns, entry, width))
        low = multiply_add(value, load(table, line), low)
        high = multiply_add(value, load(table, line + width - LANES), high)
    store(totals, 0, low)
    store(totals, width - LANES, high)


@inner_kernel
def _gather_many(
    values: Floats, columns: Array, first: Any, last: Any, table: Floats, totals: Floats
) -> None:
    """Six groups of lanes at a time. Past the last one, it is read again."""
    width = table.shape[1]
    end = width - LANES
    for c0 in range(0, width, 6 * LANES):
        c1, c2, c3 = min(c0 + LANES, end), min(c0 + 2 * LANES, end), min(c0 + 3 * LANES, end)
        c4, c5 = min(c0 + 4 * LANES, end), min(c0 + 5 * LANES, end)
        a0 = a1 = a2 = a3 = a4 = a5 = spread(0.0)
        for entry in range(first, last):
            value, line = spread(values[entry]), columns[entry] * width
            ahead = _line_ahead(columns, entry, width)
            prefetch(table, ahead + c0)
            prefetch(table, ahead + c2)
            prefetch(table, ahead + c4)
            prefetch(table, ahead + c5)
            a0 = multiply_add(value, load(table, line + c0), a0)
            a1 = multiply_add(value, load(table, line + c1), a1)
            a2 = multiply_add(value, load(table, line + c2), a2)
            a3 = multiply_add(value, load(table, line + c3), a3)
            a4 = multiply_add(value, load(table, line + c4), a4)
            a5 = multiply_add(value, load(table, line + c5), a5)
        for place, lanes in ((c0, a0), (c1, a1), (c2, a2), (c3, a3), (c4, a4), (c5, a5)):
            store(totals, place, lanes)


@steps(lambda values, scores: len(values) * len(scores) + scores.size)
@exact_kernel
def gather_wide(
    values: Floats, columns: Array, bounds: Array, table: Floats, scores: Floats
) -> None:
    """As `gather_entries`, for lines of so many classes that each is best read from end to end."""
    totals = np.zeros(len(scores))
    for row in range(len(bounds) - 1):
        last = bounds[row + 1] - 1
        for e0 in range(bounds[row], last + 1, 4):
            # Four entries at a time. Past the last one, it is read again with a value of 0.
            e1, e2, e3 = min(e0 + 1, last), min(e0 + 2, last), min(e0 + 3, last)
            x0, x1 = values[e0], values[e1] * (e1 > e0)
            x2, x3 = values[e2] * (e2 > e1), values[e3] * (e3 > e2)
            j0, j1, j2, j3 = columns[e0], columns[e1], columns[e2], columns[e3]
            for c in range(len(totals)):
                total = fma(x1, table[j1, c], fma(x0, table[j0, c], totals[c]))
                totals[c] = fma(x3, table[j3, c], fma(x2, table[j2, c], total))
        for c in range(len(totals)):
            scores[c, row] += totals[c]
            totals[c] = 0.0
