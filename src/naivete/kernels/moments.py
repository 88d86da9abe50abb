"""Weighted sums of deviations from a shift, and of their squares.

The shift is the first value seen in each class and column. That keeps the sums small at any
offset, and makes the variance of equal values exactly zero. `state[class]` has four lines, each
with a place for every column.
"""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, steps
from naivete.kernels.strips import AHEAD_BYTES, ask_ahead

SHIFT, WEIGHT, FIRST, SECOND = range(4)
CHAINS = 4


@steps(lambda rows: 2 * rows.size)
@exact_kernel
def moments_by_row(rows: Array, codes: Array, weights: Floats, state: Floats) -> None:
    n_columns = rows.shape[1]
    has_shifts = np.zeros(len(state), np.bool_)
    for row in range(len(codes)):
        weight = weights[row] if len(weights) else 1.0
        if weight == 0.0:
            continue
        c = np.uint64(codes[row])
        ask_ahead(rows, row * n_columns, min(n_columns, AHEAD_BYTES // rows.itemsize))
        cells, shift = rows[row], state[c, SHIFT]
        total, first, second = state[c, WEIGHT], state[c, FIRST], state[c, SECOND]
        if not has_shifts[c]:
            unset = 0
            for j in range(n_columns):
                shift[j] = shift[j] if total[j] > 0.0 else cells[j]
                unset += shift[j] != shift[j]
            has_shifts[c] = unset == 0
        for j in range(n_columns):
            x = np.float64(cells[j])
            deviation = x - shift[j] if x == x else 0.0
            total[j] += weight if x == x else 0.0
            first[j] += weight * deviation
            second[j] += weight * deviation * deviation


@steps(lambda columns, codes, state: len(columns) * len(codes) + state.size)
@exact_kernel
def moments_by_column(
    columns: Array, start: int, codes: Array, weights: Floats, state: Floats
) -> None:
    n_classes = len(state)
    shift = np.empty(n_classes)
    # Neighbouring rows of one class add to separate totals, so that neither waits for the other.
    totals = np.zeros((n_classes, CHAINS, 4))
    for j in range(len(columns)):
        for c in range(n_classes):
            shift[c] = state[c, SHIFT, j] if state[c, WEIGHT, j] > 0.0 else np.nan
        cells = columns[j, start:]
        for i in range(len(codes)):
            x, label = np.float64(cells[i]), np.uint64(codes[i])
            weight = weights[i] if len(weights) else 1.0
            if x != x or weight == 0.0:
                continue
            if shift[label] != shift[label]:
                shift[label] = x
            deviation, chain = x - shift[label], i & (CHAINS - 1)
            totals[label, chain, WEIGHT] += weight
            totals[label, chain, FIRST] += weight * deviation
            totals[label, chain, SECOND] += weight * deviation * deviation
        for c in range(n_classes):
            state[c, SHIFT, j] = shift[c]
            for chain in range(CHAINS):
                for line in range(WEIGHT, SECOND + 1):
                    state[c, line, j] += totals[c, chain, line]
                    totals[c, chain, line] = 0.0


@steps(lambda values, codes: len(values) + len(codes))
@exact_kernel
def moments_of_entries(
    values: Array, columns: Array, bounds: Array, codes: Array, weights: Floats, state: Floats
) -> None:
    """Sum stored entries only. `state[class, column]` ends with the weight of all of them, and
    an extra last column gets every row's. Both add up in the same order, so they are exactly
    equal for a column with no implicit zeros.
    """
    for row in range(len(codes)):
        weight = weights[row] if len(weights) else 1.0
        if weight == 0.0:
            continue
        lines = state[codes[row]]
        lines[-1, -1] += weight
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            x, j = np.float64(values[entry]), np.uint64(columns[entry])
            lines[j, 4] += weight
            if x != x:
                continue
            if lines[j, WEIGHT] == 0.0:
                lines[j, SHIFT] = x
            deviation = x - lines[j, SHIFT]
            lines[j, WEIGHT] += weight
            lines[j, FIRST] += weight * deviation
            lines[j, SECOND] += weight * deviation * deviation
