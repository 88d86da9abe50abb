"""Sums and dot products of cells that are read by a rule.

A rule is (low, high, threshold, binary, checked). A cell from low to high is clean; in a binary
rule, only 0 and 1 are; and if not checked, the type of the cells allows no others. A clean cell
reads as itself, or as 0 or 1 if the threshold is not NaN. Any other cell reads as 0, and is then
found to be missing or a fault. Kernels return the first fault as (column, value), or column -1.
"""

from typing import Any, TypeAlias

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inline, inner_kernel, steps, subroutine
from naivete.kernels.lanes import LANES, store
from naivete.kernels.scalars import fma
from naivete.kernels.strips import (
    SQUARE,
    STRIP,
    aligned_zeros,
    ask_ahead,
    bit_range,
    block_shape,
    fill_block,
    holds_five_strips,
    larger_bits,
    line_sums,
    load_lines,
    load_strip,
    move_sums,
    multiply_add_strips,
    ones_above,
    spread_strip,
    store_strip,
    strip_sum,
    surely_within,
)

Rule: TypeAlias = tuple[float, float, float, bool, bool]
Fault: TypeAlias = tuple[int, float]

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
    (mask, limit), peak, unclean = bit_range(low, high), np.uint64(0), 0
    # A loop for each case, since tests of the rule inside one would double its time.
    if threshold != threshold:
        for i in range(len(cells)):
            out[i] = np.float64(cells[i])
            peak = max(peak, np.float64(cells[i]).view(np.uint64) & mask)
    else:
        for i in range(len(cells)):
            out[i] = 1.0 if np.float64(cells[i]) > threshold else 0.0
            peak = max(peak, np.float64(cells[i]).view(np.uint64) & mask)
    if binary or (checked and peak > limit):
        for i in range(len(cells)):
            is_clean = _is_clean(np.float64(cells[i]), rule)
            out[i] = out[i] if is_clean else 0.0
            unclean += not is_clean
    return unclean == 0


@exact_kernel
def read_cells(cells: Array, rule: Rule, out: Floats) -> bool:
    """Read a whole array, and tell whether all of it was clean."""
    clean = True
    for first in range(0, len(cells), COLUMN_BLOCK):
        ask_ahead(cells, first, COLUMN_BLOCK)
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
            ask_ahead(rows, row * n_columns + first, len(cells))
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


@inner_kernel
def _amounts(cells: Any, threshold: float) -> Any:
    return ones_above(cells, threshold) if threshold == threshold else cells


@subroutine
def _add_if_clean(peak: Floats, rule: Rule, sums: Floats, scores: Floats) -> bool:
    if not surely_within(peak, rule[0], rule[1]):
        return False
    for c in range(len(scores)):
        for row in range(scores.shape[1]):
            scores[c, row] += sums[c, row]
    return True


@steps(lambda rows, scores: (rows.shape[1] + 16) * scores.size)
@exact_kernel
def dot_by_row(rows: Array, rule: Rule, weights: Floats, scores: Floats) -> bool:
    """Add each row's product with `weights[class]` if all cells are surely clean, and tell if so.

    The weights are padded with zeros to a multiple of `STRIP` columns, so a row's last strip may
    run on into the next rows.
    """
    low, high, threshold, _, checked = rule
    (n_rows, n_columns), length = rows.shape, weights.shape[1]
    sums, spare, end = np.empty(scores.shape), np.zeros((1, STRIP)), length - STRIP
    mask, peak = bit_range(low, high)[0], spread_strip(0.0)
    for row in range(n_rows):
        first = row * n_columns
        if first + length <= rows.size:
            last = load_strip(rows, first + end)
        else:
            for j in range(n_columns - end):
                spare[0, j] = rows[row, end + j]
            last = load_strip(spare, 0)
        peak, last = larger_bits(last, mask, peak), _amounts(last, threshold)
        for c in range(len(scores)):
            total = multiply_add_strips(
                load_strip(weights, c * length + end), last, spread_strip(0.0)
            )
            ask_ahead(rows, first + end, STRIP)
            for j in range(0, end, STRIP):
                cells = load_strip(rows, first + j)
                ask_ahead(rows, first + j, STRIP)
                if checked and c == 0:
                    peak = larger_bits(cells, mask, peak)
                weight = load_strip(weights, c * length + j)
                total = multiply_add_strips(weight, _amounts(cells, threshold), total)
            sums[c, row] = strip_sum(total)
    store_strip(spare, 0, peak)
    return _add_if_clean(spare, rule, sums, scores)


@inner_kernel
def _add_five(cells: Any, weights: Floats, starts: Any, j: int, totals: Any) -> Any:
    return (
        multiply_add_strips(load_lines(weights, starts[0] + j, 0), cells, totals[0]),
        multiply_add_strips(load_lines(weights, starts[1] + j, 0), cells, totals[1]),
        multiply_add_strips(load_lines(weights, starts[2] + j, 0), cells, totals[2]),
        multiply_add_strips(load_lines(weights, starts[3] + j, 0), cells, totals[3]),
        multiply_add_strips(load_lines(weights, starts[4] + j, 0), cells, totals[4]),
    )


@steps(lambda rows, scores: 2 * (rows.shape[1] + 16) * scores.size)
@exact_kernel
def dot_by_lines(rows: Array, rule: Rule, weights: Floats, scores: Floats) -> bool:
    """As `dot_by_row`, for wide registers: five classes at a time, on a line of four rows each."""
    low, high, threshold, _, _ = rule
    (n_rows, n_columns), length = rows.shape, weights.shape[1]
    sums, spare = np.empty((len(scores) + 4, n_rows + LANES)), np.zeros((1, STRIP))
    mask, peak, zeros = bit_range(low, high)[0], spread_strip(0.0), spread_strip(0.0)
    top, end, final = 0, (n_columns - 1) // SQUARE * SQUARE, weights.size - length
    while top < n_rows:
        first, step = top * n_columns, n_columns
        if first + (LANES - 1) * step + end + SQUARE <= rows.size:
            last = load_lines(rows, first + end, step)
        else:
            # Near the array's end, rows go singly.
            for j in range(n_columns - end):
                spare[0, j] = rows[top, end + j]
            step, last = 0, load_lines(spare, 0, 0)
        peak, last = larger_bits(last, mask, peak), _amounts(last, threshold)
        for c in range(0, len(scores), 5):
            # Past the last class, it is taken again.
            at = c * length
            starts = (
                at,
                min(at + length, final),
                min(at + 2 * length, final),
                min(at + 3 * length, final),
                min(at + 4 * length, final),
            )
            totals = _add_five(last, weights, starts, end, (zeros, zeros, zeros, zeros, zeros))
            for j in range(0, end if c == 0 else 0, SQUARE):
                cells = load_lines(rows, first + j, step)
                peak = larger_bits(cells, mask, peak)
                ask_ahead(rows, first + LANES * (step + j), STRIP)
                totals = _add_five(_amounts(cells, threshold), weights, starts, j, totals)
            for j in range(0, end if c > 0 else 0, SQUARE):
                cells = load_lines(rows, first + j, step)
                totals = _add_five(_amounts(cells, threshold), weights, starts, j, totals)
            for n in range(5):
                store(sums, (c + n) * sums.shape[1] + top, line_sums(totals[n]))
        top += LANES if step else 1
    store_strip(spare, 0, peak)
    return _add_if_clean(spare, rule, sums, scores)


@steps(lambda columns, scores: len(columns) * len(scores) * (scores.shape[1] + 8))
@exact_kernel
def dot_by_block(
    columns: Array, start: int, rule: Rule, weights: Floats, offsets: Floats, scores: Floats
) -> Fault:
    """As `dot_by_row`, for any `columns[column, start + row]`. Missing cells lose their offsets."""
    n_rows = scores.shape[1]
    widest, tallest = block_shape(columns, n_rows)
    block, sums = aligned_zeros(widest + SQUARE, tallest), aligned_zeros(len(scores), tallest)
    for top in range(0, n_rows, tallest):
        height = min(tallest, n_rows - top)
        for first in range(0, len(columns), widest):
            width = min(widest, len(columns) - first)
            fill_block(columns, first, width, start + top, height, block)
            column, value = _read_block(block[:width], rule, offsets[first:], sums)
            if column >= 0:
                return first + column, value
            _add_products(block[:width], height, weights, first, sums)
        move_sums(sums, height, scores, top)
    return -1, 0.0


@subroutine
def _read_block(block: Floats, rule: Rule, offsets: Floats, sums: Floats) -> Fault:
    """Replace each cell by what it reads as, and take the offsets of missing ones from the sums."""
    low, high, threshold, binary, checked = rule
    unclean = checked and not surely_within(block, low, high)
    for j in range(len(block) if binary else 0):
        for i in range(block.shape[1]):
            unclean |= (block[j, i] != 0.0) & (block[j, i] != 1.0)
    for j in range(len(block) if unclean else 0):
        for i in range(block.shape[1]):
            x = block[j, i]
            if not _is_clean(x, rule):
                if not _is_missing(x, rule):
                    return j, x
                block[j, i] = 0.0 if threshold != threshold else -np.inf
                for c in range(offsets.shape[1]):
                    sums[c, i] -= offsets[j, c]
    if threshold == threshold:
        for at in range(0, block.size, STRIP):
            store_strip(block, at, ones_above(load_strip(block, at), threshold))
    return -1, 0.0


@subroutine
def _add_products(block: Floats, height: int, weights: Floats, first: int, sums: Floats) -> None:
    """Four classes share each load of a strip of cells, if their sums fit in registers."""
    n_classes, length = sums.shape
    n_shared = n_classes // 4 * 4 if holds_five_strips() else 0
    for c in range(0, n_shared, 4):
        for top in range(0, height, STRIP):
            at = c * length + top
            a0, a1 = load_strip(sums, at), load_strip(sums, at + length)
            a2, a3 = load_strip(sums, at + 2 * length), load_strip(sums, at + 3 * length)
            for j in range(len(block)):
                cells, column = load_strip(block, j * length + top), np.uint64(first + j)
                a0 = multiply_add_strips(spread_strip(weights[c, column]), cells, a0)
                a1 = multiply_add_strips(spread_strip(weights[c + 1, column]), cells, a1)
                a2 = multiply_add_strips(spread_strip(weights[c + 2, column]), cells, a2)
                a3 = multiply_add_strips(spread_strip(weights[c + 3, column]), cells, a3)
            store_strip(sums, at, a0)
            store_strip(sums, at + length, a1)
            store_strip(sums, at + 2 * length, a2)
            store_strip(sums, at + 3 * length, a3)
    for c in range(n_shared, n_classes):
        for top in range(0, height, STRIP):
            total = load_strip(sums, c * length + top)
            for j in range(len(block)):
                cells, column = load_strip(block, j * length + top), np.uint64(first + j)
                total = multiply_add_strips(spread_strip(weights[c, column]), cells, total)
            store_strip(sums, c * length + top, total)
