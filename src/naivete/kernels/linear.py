"""Sums and dot products of cells that are read by a rule.

A rule is (low, high, threshold, binary). A cell from low to high is clean; in a binary rule, only
0 and 1 are. A clean cell reads as itself, or as 0 or 1 if the threshold is not NaN. Any other cell
reads as 0 and is then found to be missing or a fault. Kernels return the first fault as (column,
value), with a column of -1 for none.
"""

from typing import TypeAlias

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import inline, kernel

Rule: TypeAlias = tuple[float, float, float, bool]
Fault: TypeAlias = tuple[int, float]

ROW_BLOCK = 256
COLUMN_BLOCK = 512
CHAINS = 4


@inline
def _is_clean(x: float, rule: Rule) -> bool:
    return (x >= rule[0]) & (x <= rule[1]) & ((not rule[3]) | (x == 0.0) | (x == 1.0))


@inline
def _is_missing(x: float, rule: Rule) -> bool:
    return x != x or (rule[3] and abs(x) < np.inf)


@kernel
def _read(cells: Array, rule: Rule, out: Floats) -> bool:
    """Write what each cell reads as, and tell whether all were clean."""
    threshold = rule[2]
    unclean = 0
    for i in range(len(cells)):
        x = np.float64(cells[i])
        clean = _is_clean(x, rule)
        value = x if threshold != threshold else (1.0 if x > threshold else 0.0)
        out[i] = value if clean else 0.0
        unclean += not clean
    return unclean == 0


@kernel
def read_entries(
    data: Array, indices: Array, n_columns: int, rule: Rule, values: Floats, columns: Array
) -> tuple[bool, bool]:
    """Read sparse entries. Tell whether all are clean, and whether all lie inside the matrix."""
    outside = 0
    for entry in range(len(indices)):
        outside += np.uint64(indices[entry]) >= np.uint64(n_columns)
        columns[entry] = indices[entry]
    return _read(data, rule, values), outside == 0


@kernel
def sum_by_row(
    rows: Array, codes: Array, weights: Floats, rule: Rule, sums: Floats, missing: Floats
) -> Fault:
    """Add `rows[row, column]` to `sums[class, column]`."""
    values = np.empty(COLUMN_BLOCK)
    n_columns = rows.shape[1]
    for row in range(len(codes)):
        weight = weights[row] if len(weights) else 1.0
        for first in range(0, n_columns, COLUMN_BLOCK):
            cells = rows[row, first : first + COLUMN_BLOCK]
            clean = _read(cells, rule, values)
            target = sums[codes[row], first:]
            for j in range(len(cells)):
                target[j] += weight * values[j]
            if clean:
                continue
            for j in range(len(cells)):
                x = np.float64(cells[j])
                if not _is_clean(x, rule):
                    if not _is_missing(x, rule):
                        return first + j, x
                    missing[codes[row], first + j] += weight
    return -1, 0.0


@kernel
def sum_by_column(
    columns: Array,
    start: int,
    codes: Array,
    weights: Floats,
    rule: Rule,
    sums: Floats,
    missing: Floats,
) -> Fault:
    """Add `columns[column, start + row]` to `sums[class, column]`."""
    values = np.empty(COLUMN_BLOCK)
    # Neighbouring rows of one class add to separate totals, so that neither waits for the other.
    totals = np.zeros((len(sums), CHAINS))
    for j in range(len(columns)):
        for first in range(0, len(codes), COLUMN_BLOCK):
            labels = codes[first : first + COLUMN_BLOCK]
            cells = columns[j, start + first : start + first + len(labels)]
            clean = _read(cells, rule, values)
            part = weights[first : first + COLUMN_BLOCK]
            for i in range(len(part)):
                values[i] *= part[i]
            for i in range(len(labels)):
                totals[np.uint64(labels[i]), i & (CHAINS - 1)] += values[i]
            if clean:
                continue
            for i in range(len(cells)):
                x = np.float64(cells[i])
                if not _is_clean(x, rule):
                    if not _is_missing(x, rule):
                        return j, x
                    missing[labels[i], j] += part[i] if len(part) else 1.0
        for c in range(len(sums)):
            for chain in range(CHAINS):
                sums[c, j] += totals[c, chain]
                totals[c, chain] = 0.0
    return -1, 0.0


@kernel
def dot_by_row(rows: Array, rule: Rule, weights: Floats, offsets: Floats, scores: Floats) -> Fault:
    """Add each row's product with `weights[class]`, less the offsets of missing cells."""
    n_rows, n_columns = rows.shape
    # Four rows at a time share each load of a weight.
    values = np.zeros((4, min(n_columns, COLUMN_BLOCK)))
    for top in range(0, n_rows, 4):
        height = min(4, n_rows - top)
        for first in range(0, n_columns, COLUMN_BLOCK):
            width = min(COLUMN_BLOCK, n_columns - first)
            for i in range(height):
                cells = rows[top + i, first : first + width]
                if _read(cells, rule, values[i]):
                    continue
                for j in range(width):
                    x = np.float64(cells[j])
                    if not _is_clean(x, rule):
                        if not _is_missing(x, rule):
                            return first + j, x
                        for c in range(offsets.shape[1]):
                            scores[c, top + i] -= offsets[first + j, c]
            for c in range(len(weights)):
                line = weights[c, first:]
                a0 = a1 = a2 = a3 = 0.0
                for j in range(width):
                    a0 += line[j] * values[0, j]
                    a1 += line[j] * values[1, j]
                    a2 += line[j] * values[2, j]
                    a3 += line[j] * values[3, j]
                totals = (a0, a1, a2, a3)
                for i in range(height):
                    scores[c, top + i] += totals[i]
    return -1, 0.0


@kernel
def dot_by_column(
    columns: Array,
    start: int,
    rule: Rule,
    weights: Floats,
    offsets: Floats,
    scores: Floats,
) -> Fault:
    """As `dot_by_row`, for `columns[column, start + row]` and `weights[column, class]`."""
    n_classes, n_rows = scores.shape
    values = np.empty(ROW_BLOCK)
    for top in range(0, n_rows, ROW_BLOCK):
        height = min(ROW_BLOCK, n_rows - top)
        for j in range(len(columns)):
            cells = columns[j, start + top : start + top + height]
            clean = _read(cells, rule, values)
            for c in range(n_classes):
                weight, target = weights[j, c], scores[c, top:]
                for i in range(height):
                    target[i] += weight * values[i]
            if clean:
                continue
            for i in range(height):
                x = np.float64(cells[i])
                if not _is_clean(x, rule):
                    if not _is_missing(x, rule):
                        return j, x
                    for c in range(offsets.shape[1]):
                        scores[c, top + i] -= offsets[j, c]
    return -1, 0.0
