"""Loops over the entries of compressed sparse rows."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, kernel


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
def scatter_entries(
    values: Floats, columns: Array, bounds: Array, codes: Array, weights: Floats, sums: Floats
) -> None:
    """Add each entry to `sums[class, column]`."""
    for row in range(len(codes)):
        weight = weights[row] if len(weights) else 1.0
        label = np.uint64(codes[row])
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            sums[label, columns[entry]] += weight * values[entry]


@exact_kernel
def gather_entries(
    values: Floats, columns: Array, bounds: Array, table: Floats, scores: Floats
) -> None:
    """Add each entry times `table[column]` to its row's scores."""
    n_classes = table.shape[1]
    whole = n_classes - n_classes % 4
    for row in range(len(bounds) - 1):
        first, last = np.uint64(bounds[row]), np.uint64(bounds[row + 1])
        for group in range(whole // 4):
            c = 4 * group
            a0 = a1 = a2 = a3 = 0.0
            for entry in range(first, last):
                value, column = values[entry], columns[entry]
                a0 += value * table[column, c]
                a1 += value * table[column, c + 1]
                a2 += value * table[column, c + 2]
                a3 += value * table[column, c + 3]
            scores[c, row] += a0
            scores[c + 1, row] += a1
            scores[c + 2, row] += a2
            scores[c + 3, row] += a3
        for c in range(whole, n_classes):
            total = 0.0
            for entry in range(first, last):
                total += values[entry] * table[columns[entry], np.uint64(c)]
            scores[c, row] += total
