"""Loops over the entries of compressed sparse rows."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inline, kernel
from naivete.kernels.lanes import LANES, load, multiply_add, prefetch, spread, unpack

# How many entries early to ask for the memory that an entry will need.
AHEAD = 24
# In a table wider than this, the next classes are needed sooner than the next entries.
WIDE = 48
# Tables of more numbers than this do not stay in the nearest caches.
CACHED_CELLS = 1 << 16


@kernel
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


@kernel
def find_rows(indices: Array, indptr: Array, start: int, spans: Array, counts: Array) -> bool:
    """Find each sorted column's entries in the rows from `start` on, and count each row's.

    Tell whether the columns were sorted indeed.
    """
    for column in range(len(spans)):
        low, high = np.int64(indptr[column]), np.int64(indptr[column + 1])
        end = high
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if indices[np.uint64(middle)] < start else (low, middle)
        while high < end and indices[np.uint64(high)] - start < len(counts):
            if indices[np.uint64(high)] < start:
                return False
            counts[np.uint64(indices[np.uint64(high)] - start)] += 1
            high += 1
        spans[column, 0], spans[column, 1] = low, high
    return True


@kernel
def move_entries(
    data: Array,
    indices: Array,
    start: int,
    spans: Array,
    free: Array,
    values: Array,
    columns: Array,
) -> None:
    """Copy the entries that `find_rows` found to each row's next `free` place."""
    for column in range(len(spans)):
        for entry in range(np.uint64(spans[column, 0]), np.uint64(spans[column, 1])):
            row = np.uint64(indices[entry] - start)
            place = np.uint64(free[row])
            values[place], columns[place] = data[entry], column
            free[row] += 1


@kernel
def scatter_entries(
    values: Floats, columns: Array, bounds: Array, codes: Array, weights: Floats, sums: Floats
) -> None:
    """Add each entry to `sums[class, column]`."""
    for row in range(len(codes)):
        if sums.size > CACHED_CELLS and row + 1 < len(codes):
            line = codes[row + 1] * sums.shape[1]
            for entry in range(bounds[row + 1], min(bounds[row + 2], bounds[row + 1] + 4 * AHEAD)):
                prefetch(sums, line + columns[np.uint64(entry)])
        weight = weights[row] if len(weights) else 1.0
        label = np.uint64(codes[row])
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            sums[label, columns[entry]] += weight * values[entry]


@inline
def _add_lanes(scores: Floats, first_class: int, row: int, lanes: object) -> None:
    totals = unpack(lanes)
    for lane in range(min(LANES, len(scores) - first_class)):
        scores[np.uint64(first_class + lane), row] += totals[lane]


@exact_kernel
def gather_entries(
    values: Floats, columns: Array, bounds: Array, table: Floats, scores: Floats
) -> None:
    """Add each entry times `table[column]` to its row's scores.

    The table is one class wide, or padded to a multiple of `LANES`.
    """
    width, final = table.shape[1], np.uint64(len(columns) - 1)
    for row in range(len(bounds) - 1):
        first, last = np.uint64(bounds[row]), np.uint64(bounds[row + 1])
        if width == 1:
            total = 0.0
            for entry in range(first, last):
                total += values[entry] * table[columns[entry], 0]
            scores[0, row] += total
            continue
        for c in range(0, width, 2 * LANES):
            low = high = spread(0.0)
            # An odd group of lanes at the end is read twice, and added once.
            other = min(c + LANES, width - LANES)
            for entry in range(first, last):
                value, line = spread(values[entry]), columns[entry] * width
                if width > WIDE:
                    prefetch(table, line + min(c + WIDE // 2, width - 1))
                else:
                    prefetch(table, columns[min(entry + np.uint64(AHEAD), final)] * width + other)
                low = multiply_add(value, load(table, line + c), low)
                high = multiply_add(value, load(table, line + other), high)
            _add_lanes(scores, c, row, low)
            _add_lanes(scores, c + LANES, row, high)
