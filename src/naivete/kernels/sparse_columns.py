"""Sums and dot products over some rows of compressed sparse columns, whose rows are sorted.

`cursors[column]` comes with an entry that is not past the first one wanted, and leaves with the one
after the last. A value reads as itself, or as 0 or 1 if the threshold is not NaN.
"""

from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import inner_kernel, kernel
from naivete.kernels.lanes import LANES, load, multiply_add, prefetch, spread, store

AHEAD = 8


@inner_kernel
def _first_entry(indices: Array, low: Any, end: Any, start: int) -> Any:
    high = end if low < end and indices[np.uint64(low)] < start else low
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if indices[np.uint64(middle)] < start else (low, middle)
    return low


@inner_kernel
def _read(x: float, threshold: float) -> float:
    return x if threshold != threshold else (1.0 if x > threshold else 0.0)


@kernel
def sum_columns(
    matrix: tuple[Array, Array, Array],
    cursors: Array,
    start: int,
    threshold: float,
    codes: Array,
    weights: Floats,
    sums: Floats,
) -> None:
    """Add the entries of as many rows as there are `codes` to `sums[class, column]`."""
    data, indices, indptr = matrix
    for j in range(len(cursors)):
        end = np.int64(indptr[j + 1])
        entry = _first_entry(indices, cursors[j], end, start)
        while entry < end:
            row = np.uint64(indices[np.uint64(entry)] - start)
            if row >= np.uint64(len(codes)):
                break
            value = _read(np.float64(data[np.uint64(entry)]), threshold)
            sums[np.uint64(codes[row]), j] += value * (weights[row] if len(weights) else 1.0)
            entry += 1
        cursors[j] = entry


@kernel
def dot_columns(
    matrix: tuple[Array, Array, Array],
    cursors: Array,
    start: int,
    threshold: float,
    table: Floats,
    totals: Floats,
) -> None:
    """Add each entry times `table[column]` to `totals[row]`. Both are padded alike."""
    data, indices, indptr = matrix
    width = table.shape[1]
    for j in range(len(cursors)):
        coming = cursors[min(j + AHEAD, len(cursors) - 1)]
        for offset in (0, 8, 16):
            prefetch(indices, coming + offset)
            prefetch(data, coming + offset)
        end = np.int64(indptr[j + 1])
        entry = _first_entry(indices, cursors[j], end, start)
        while entry < end:
            row = np.uint64(indices[np.uint64(entry)] - start)
            if row >= np.uint64(len(totals)):
                break
            value = _read(np.float64(data[np.uint64(entry)]), threshold)
            if width == 1:
                totals[row, 0] += value * table[j, 0]
            for c in range(0, width - LANES + 1, LANES):
                place = np.int64(row) * width + c
                weights = load(table, j * width + c)
                store(totals, place, multiply_add(spread(value), weights, load(totals, place)))
            entry += 1
        cursors[j] = entry
