"""Sums and dot products of cells that are read by a rule.

A rule is (low, high, threshold, binary, checked). A cell from low to high is clean; in a binary
rule, only 0 and 1 are; and if not checked, the type of the cells allows no others. A clean cell
reads as itself, or as 0 or 1 if the threshold is not NaN. Any other cell reads as 0, and is then
found to be missing or a fault. Kernels return the first fault as (column, value), or column -1.
"""

from typing import TypeAlias

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inline, inner_kernel, steps
from naivete.kernels.lanes import LANES, load, multiply_add, spread, unpack
from naivete.kernels.scalars import fma

Rule: TypeAlias = tuple[float, float, float, bool, bool]
Fault: TypeAlias = tuple[int, float]

ROW_BLOCK = 512
COLUMN_BLOCK = 512
CHAINS = 4


@inline
def _is_clean(x: float, rule: Rule) -> bool:
    return (x >= rule[0]) & (x <= rule[1]) & ((not rule[3]) | (x == 0.0) | (x == 1.0))


@inline
def _is_missing(x: float, rule: Rule) -> bool:
    return x != x or (rule[3] and abs(x) < np.inf)


@inner_kernel
def _read(cells: Array, rule: Rule, out: Floats) -> bool:
    """Write what each cell reads as, and tell whether all were clean."""
    low, high, threshold, binary, checked = rule
    unclean = 0
    # A loop for each case, since tests of the rule inside one would double its time.
    if not checked and threshold == threshold:
        for i in range(len(cells)):
            out[i] = 1.0 if np.float64(cells[i]) > threshold else 0.0
    elif threshold != threshold and not binary:
        for i in range(len(cells)):
            out[i] = x = np.float64(cells[i])
            unclean += not ((x >= low) & (x <= high))
    else:
        for i in range(len(cells)):
            x = np.float64(cells[i])
            out[i] = x if threshold != threshold else (1.0 if x > threshold else 0.0)
            unclean += not _is_clean(x, rule)
    for i in range(len(cells) if unclean else 0):
        out[i] = out[i] if _is_clean(np.float64(cells[i]), rule) else 0.0
    return unclean == 0


@exact_kernel
def read_cells(cells: Array, rule: Rule, out: Floats) -> bool:
    """Read a whole array, and tell whether all of it was clean."""
    clean = True
    for first in range(0, len(cells), COLUMN_BLOCK):
        clean &= _read(cells[first : first + COLUMN_BLOCK], rule, out[first:])
    return clean


@steps(lambda rows: rows.size)
@exact_kernel
def count_above(rows: Array, codes: Array, threshold: np.uint8, counts: Array) -> None:
    """Add 1 to `counts[class, column]` for each byte above the threshold, many bytes a step."""
    for row in range(len(codes)):
        label = np.uint64(codes[row])
        for j in range(rows.shape[1]):
            counts[label, j] += np.uint16(rows[row, j] > threshold)


@steps(lambda rows: rows.size)
@exact_kernel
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
                target[j] = fma(weight, values[j], target[j])
            if clean:
                continue
            for j in range(len(cells)):
                x = np.float64(cells[j])
                if not _is_clean(x, rule):
                    if not _is_missing(x, rule):
                        return first + j, x
                    missing[codes[row], first + j] += weight
    return -1, 0.0


@steps(lambda columns, codes, sums: len(columns) * len(codes) + 2 * sums.size)
@exact_kernel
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


@steps(lambda rows, weights: max(len(rows), 4) * weights.size)
@exact_kernel
def dot_by_row(rows: Array, rule: Rule, weights: Floats, offsets: Floats, scores: Floats) -> Fault:
    """Add each row's product with `weights[class]`, less the offsets of missing cells.

    The weights are padded with zeros to a multiple of `LANES` columns.
    """
    n_rows, n_columns = rows.shape
    values = np.zeros((4, min(weights.shape[1], COLUMN_BLOCK)))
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
            _add_products(values, height, weights, first, scores, top)
    return -1, 0.0


@inner_kernel
def _add_products(
    values: Floats, height: int, weights: Floats, first: int, scores: Floats, top: int
) -> None:
    """Four rows share each load of a weight."""
    stride = values.shape[1]
    width = min(stride, weights.shape[1] - first)
    for c in range(len(weights)):
        a0 = a1 = a2 = a3 = spread(0.0)
        for j in range(0, width, LANES):
            weight = load(weights, c * weights.shape[1] + first + j)
            a0 = multiply_add(weight, load(values, j), a0)
            a1 = multiply_add(weight, load(values, stride + j), a1)
            a2 = multiply_add(weight, load(values, 2 * stride + j), a2)
            a3 = multiply_add(weight, load(values, 3 * stride + j), a3)
        totals = (unpack(a0), unpack(a1), unpack(a2), unpack(a3))
        for i in range(4):
            if i < height:
                lanes = totals[i]
                scores[c, np.uint64(top + i)] += (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])


@steps(lambda columns, scores: len(columns) * scores.size)
@exact_kernel
def dot_by_column(
    columns: Array,
    start: int,
    rule: Rule,
    weights: Floats,
    offsets: Floats,
    scores: Floats,
) -> Fault:
    """As `dot_by_row`, for `columns[column, start + row]` and `weights[column, class]`."""
    n_rows = scores.shape[1]
    values = np.zeros((4, min(n_rows, ROW_BLOCK)))
    for top in range(0, n_rows, ROW_BLOCK):
        height = min(ROW_BLOCK, n_rows - top)
        for j in range(len(columns)):
            cells = columns[j, start + top : start + top + height]
            if not _read(cells, rule, values[j & 3]):
                for i in range(height):
                    x = np.float64(cells[i])
                    if not _is_clean(x, rule):
                        if not _is_missing(x, rule):
                            return j, x
                        for c in range(offsets.shape[1]):
                            scores[c, top + i] -= offsets[j, c]
            if j & 3 == 3 or j == len(columns) - 1:
                _add_columns(values, height, weights[j & ~3 : j + 1], scores, top)
    return -1, 0.0


@inner_kernel
def _add_columns(values: Floats, height: int, weights: Floats, scores: Floats, top: int) -> None:
    """Up to four columns share each load and store of a score."""
    for c in range(len(scores)):
        w0 = weights[0, c]
        w1 = weights[1, c] if len(weights) > 1 else 0.0
        w2 = weights[2, c] if len(weights) > 2 else 0.0
        w3 = weights[3, c] if len(weights) > 3 else 0.0
        for i in range(height):
            total = fma(w0, values[0, i], scores[c, np.uint64(top + i)])
            total = fma(w2, values[2, i], fma(w1, values[1, i], total))
            scores[c, np.uint64(top + i)] = fma(w3, values[3, i], total)
