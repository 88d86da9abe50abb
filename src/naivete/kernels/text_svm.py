"""Train eight linear models on the same sparse rows at the price of one.

A table has eight float32 *lanes* for each n-gram, one for each model: a single vector and a single
cache miss. numba does not vectorise so short a loop, so intrinsics spell it out. Row i holds
the n-grams `ids[bounds[i] : bounds[i + 1]]`.
"""

from typing import Any

import numpy as np

from naivete.arrays import Array
from naivete.kernels.jit import inner_kernel, kernel
from naivete.kernels.lanes import ROW_LANES, add_rows, load_row, multiply_rows, prefetch, store_row

LANES = ROW_LANES
Arrays = tuple[Array, Array, Array]

_u = np.uint64


def new_table(n_rows: int) -> Array:
    """Return lanes of zeros, placed so that no row straddles two cache lines."""
    memory = np.zeros((n_rows + 1) * LANES, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % LANES
    return memory[skip : skip + n_rows * LANES].reshape(n_rows, LANES)


@kernel
def gather(ids: Array, bounds: Array, rows: Array, table: Array, sums: Array) -> None:
    """Add the table's lanes for the n-grams of `rows[i]` to `sums[i]`."""
    for place in range(len(rows)):
        store_row(sums, place, _sum_row(ids, bounds, rows[place], table, load_row(sums, place)))


@kernel
def spread(ids: Array, bounds: Array, rows: Array, amounts: Array, table: Array) -> None:
    """Add `amounts[row]` to the table's lanes for the n-grams of each of `rows`."""
    for row in rows:
        amount = load_row(amounts, row)
        for entry in range(bounds[row], bounds[row + 1]):
            store_row(table, ids[_u(entry)], add_rows(amount, load_row(table, ids[_u(entry)])))


@kernel
def smoothed_ratios(inside: Array, counts: Array, factors: Array) -> None:
    """Divide `1 + inside * factors[0]` by the same for the rest of `counts` and `factors[1]`."""
    one, zero = np.float32(1), np.float32(0)
    for ngram in range(len(inside)):
        for lane in range(LANES):
            own = inside[ngram, lane]
            rest = max(counts[ngram, lane] - own, zero)
            inside[ngram, lane] = (one + own * factors[0, lane]) / (one + rest * factors[1, lane])


@kernel
def add_products(first: Array, second: Array, sums: Array) -> None:
    """Add each lane's dot product to `sums[lane]`."""
    for row in range(len(first)):
        for lane in range(LANES):
            sums[lane] += first[row, lane] * second[row, lane]


@inner_kernel
def _sum_row(ids: Array, bounds: Array, row: int, table: Array, zero: Any) -> Any:
    total = zero
    for entry in range(bounds[row], bounds[row + 1]):
        total = add_rows(total, load_row(table, ids[_u(entry)]))
    return total


@kernel
def descend(
    ids: Array, bounds: Array, rows: Array, signs: Array, state: Arrays, model: Arrays
) -> None:
    """Make one pass of dual coordinate descent on the squared hinge loss (Hsieh et al. 2008).

    `model` holds the weights, each n-gram's squared scale, and the biases. `state` holds each
    row's value (0 where it is left out), its dual variable and its ridge.
    """
    weights, scales, biases = model
    values, duals, ridges = state
    scratch = np.zeros((2, LANES), np.float32)
    zero, last = load_row(scratch, 0), len(rows) - 1
    for turn in range(len(rows)):
        # The rows come in a random order, so each needs fetching in stages before its turn.
        far, near = rows[min(turn + 4, last)], rows[min(turn + 2, last)]
        row, following = rows[turn], rows[min(turn + 1, last)]
        prefetch(bounds, far)
        prefetch(signs, far)
        for table in state:
            prefetch(table, near * LANES)
        for entry in range(bounds[near], bounds[near + 1], 16):
            prefetch(ids, entry)
        for entry in range(bounds[following], bounds[following + 1]):
            prefetch(weights, np.int64(ids[_u(entry)]) * LANES)
        store_row(scratch, 0, _sum_row(ids, bounds, row, weights, zero))
        moves = False
        for lane in range(LANES):
            dual, value = duals[row, lane], values[row, lane]
            margin = signs[row] * (scratch[0, lane] * value + biases[0, lane])
            scratch[0, lane] = slope = (1 - margin - dual * ridges[row, lane]) * (value > 0)
            moves |= (slope > 0) | (dual > 0)
        if not moves:
            continue
        # An n-gram that comes twice makes the curvature up to half too small: it still converges.
        store_row(scratch, 1, _sum_row(ids, bounds, row, scales, zero))
        for lane in range(LANES):
            curvature = scratch[1, lane] * values[row, lane] ** 2 + 1 + ridges[row, lane]
            change = max(-duals[row, lane], scratch[0, lane] / curvature)
            duals[row, lane] += change
            biases[0, lane] += signs[row] * change
            scratch[0, lane] = signs[row] * change * values[row, lane]
        push = load_row(scratch, 0)
        for entry in range(bounds[row], bounds[row + 1]):
            ngram = ids[_u(entry)]
            step = multiply_rows(push, load_row(scales, ngram))
            store_row(weights, ngram, add_rows(step, load_row(weights, ngram)))
