"""Scores of the form `offset - ((x - mean) * scale) ** 2`.

`table[column, class]` holds the mean, the scale and the offset. Kernels return the first infinite
cell's column, or -1.
"""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inline, inner_kernel, steps, subroutine
from naivete.kernels.scalars import fma

ROW_BLOCK = 208
COLUMN_BLOCK = 64


@inline
def _term(x: float, mean: float, scale: float, offset: float) -> float:
    z = (x - mean) * scale
    return float(fma(-z, z, offset))


@steps(lambda columns, scores: 2 * len(columns) * scores.size)
@exact_kernel
def add_squares(columns: Array, start: int, table: Floats, scores: Floats) -> int:
    n_rows = scores.shape[1]
    values = np.empty((min(len(columns), COLUMN_BLOCK), min(n_rows, ROW_BLOCK)))
    for top in range(0, n_rows, ROW_BLOCK):
        height = min(ROW_BLOCK, n_rows - top)
        for first in range(0, len(columns), COLUMN_BLOCK):
            width = min(COLUMN_BLOCK, len(columns) - first)
            if columns.strides[0] < columns.strides[1]:  # Read memory in order.
                for i in range(height):
                    for j in range(width):
                        values[j, i] = columns[np.uint64(first + j), np.uint64(start + top + i)]
            else:
                for j in range(width):
                    for i in range(height):
                        values[j, i] = columns[np.uint64(first + j), np.uint64(start + top + i)]
            infinite = _add_block(values[:width], height, table[first:], scores, top)
            if infinite >= 0:
                return first + infinite
    return -1


@subroutine
def _add_block(values: Floats, height: int, table: Floats, scores: Floats, top: int) -> int:
    for first in range(0, len(values), 4):
        last = min(first + 4, len(values))
        unusual = 0
        for j in range(first, last):
            for i in range(height):
                unusual += not abs(values[j, i]) < np.inf
        if last - first == 4 and not unusual:
            _add_four(values[first:], height, table[first:], scores, top)
            continue
        for j in range(first, last):
            for i in range(height if unusual else 0):
                if abs(values[j, i]) == np.inf:
                    return j
            _add_one(values[j, :height], table[j], scores, top)
    return -1


@inner_kernel
def _add_four(values: Floats, height: int, table: Floats, scores: Floats, top: int) -> None:
    """Four columns with no missing cell share each load and store of a score."""
    for c in range(len(scores)):
        m0, m1, m2, m3 = table[0, c, 0], table[1, c, 0], table[2, c, 0], table[3, c, 0]
        s0, s1, s2, s3 = table[0, c, 1], table[1, c, 1], table[2, c, 1], table[3, c, 1]
        offset = table[0, c, 2] + table[1, c, 2] + table[2, c, 2] + table[3, c, 2]
        for i in range(height):
            total = _term(values[1, i], m1, s1, _term(values[0, i], m0, s0, offset))
            total = _term(values[3, i], m3, s3, _term(values[2, i], m2, s2, total))
            scores[c, np.uint64(top + i)] += total


@inner_kernel
def _add_one(values: Floats, table: Floats, scores: Floats, top: int) -> None:
    for c in range(len(scores)):
        mean, scale, offset = table[c, 0], table[c, 1], table[c, 2]
        for i in range(len(values)):
            x = values[i]
            scores[c, np.uint64(top + i)] += _term(x, mean, scale, offset) if x == x else 0.0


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
