"""Strips: 32 doubles that stay in registers, and the copy that lines cells up for them.

A dense form is scored a block at a time. The block's cells are copied as doubles, with each
column's rows side by side, so that one strip holds a class's scores in 32 rows. As in `lanes`, an
intrinsic says in Python what its namesake does in machine code.
"""

import os
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inner_kernel, intrinsic, steps, subroutine
from naivete.kernels.lanes import LANES, prefetch
from naivete.kernels.scalars import fma

STRIP = 32
SQUARE = 8
# A block stays in the nearest cache, beside the input that streams through it.
BLOCK_CELLS = 2048
TALLEST_BLOCK = 256
CACHE_LINE = 64
AHEAD_BYTES = 4096
ALL_BITS, ALL_BUT_SIGN = np.uint64(2**64 - 1), np.uint64(2**63 - 1)


@intrinsic
def holds_five_strips() -> bool:
    """Tell whether the processor's registers do. In a kernel, that must change no result."""
    found = np.show_config(mode="dicts")["SIMD Extensions"].get("found", ())
    return "NUMBA_CPU_NAME" not in os.environ and not {"AVX512F", "X86_V4"}.isdisjoint(found)


@intrinsic
def load_strip(array: Array, index: Any) -> Any:
    """Read numbers of any type. An index counts elements in the order of memory."""
    return array.ravel("K")[index : index + STRIP].astype(np.float64)


@intrinsic
def store_strip(array: Floats, index: Any, strip: Any) -> None:
    array.flat[index : index + STRIP] = strip


@intrinsic
def spread_strip(value: float) -> Any:
    return np.full(STRIP, value)


@intrinsic
def add_strips(first: Any, second: Any) -> Any:
    return first + second


@intrinsic
def multiply_add_strips(first: Any, second: Any, total: Any) -> Any:
    """A product with a zero is exact, and most of a short strip is zeros."""
    result = first * second + total
    for lane in np.flatnonzero(np.logical_and(first, second)):
        result[lane] = fma(first[lane], second[lane], total[lane])
    return result


@intrinsic
def less_square(cells: Any, mean: float, scale: float, total: Any) -> Any:
    distance = (cells - mean) * scale
    return total - distance * distance


@intrinsic
def larger_bits(strip: Any, mask: np.uint64, peak: Any) -> Any:
    return np.maximum(strip.view(np.uint64) & mask, peak.view(np.uint64)).view(np.float64)


@intrinsic
def ones_above(strip: Any, threshold: float) -> Any:
    return (strip > threshold).astype(np.float64)


@intrinsic
def load_lines(array: Array, index: Any, step: Any) -> Any:
    """Read `LANES` lines of `SQUARE` numbers, whose starts are `step` apart."""
    places = index + step * np.arange(LANES)[:, np.newaxis] + np.arange(SQUARE)
    return array.ravel("K")[places.ravel()].astype(np.float64)


@intrinsic
def line_sums(strip: Any) -> Any:
    """Add neighbours, until one number is left of each line."""
    while len(strip) > LANES:
        strip = strip[::2] + strip[1::2]
    return tuple(strip)


@intrinsic
def strip_sum(strip: Any) -> Any:
    """Add the halves, until one number is left."""
    while len(strip) > 1:
        strip = strip[: len(strip) // 2] + strip[len(strip) // 2 :]
    return strip[0]


@intrinsic
def copy_square(columns: Array, column: Any, row: Any, block: Floats, j: Any, i: Any) -> None:
    """Copy eight rows of eight columns to `block[j:, i:]`, from an array of contiguous rows.

    Columns past the last are read from the next rows.
    """
    places = column + np.arange(SQUARE)[:, np.newaxis] + (row + np.arange(SQUARE)) * len(columns)
    block[j : j + SQUARE, i : i + SQUARE] = columns.T.reshape(-1)[places]


@inner_kernel
def ask_ahead(array: Array, first: int, count: int) -> None:
    """Prefetch what follows these elements a page later: the processor stops at a page's end."""
    for at in range(first, first + count, CACHE_LINE // array.itemsize):
        prefetch(array, at + AHEAD_BYTES // array.itemsize)


@subroutine
def aligned_zeros(n_lines: int, length: int) -> Floats:
    """A strip that straddled cache lines would take twice as long to read."""
    memory = np.zeros(n_lines * length + CACHE_LINE // 8)
    first = -np.int64(memory.ctypes.data) % CACHE_LINE // 8
    return memory[first : first + n_lines * length].reshape((n_lines, length))


@inner_kernel
def block_shape(columns: Array, n_rows: int) -> tuple[int, int]:
    """Return a block's columns and rows, so that each piece of memory that it reads is long."""
    height, width = TALLEST_BLOCK, max(1, len(columns))
    if columns.strides[0] < columns.strides[1]:
        height = min(height, max(STRIP, BLOCK_CELLS // width // STRIP * STRIP))
    height = min(height, max(1, (n_rows + STRIP - 1) // STRIP) * STRIP)
    return min(width, BLOCK_CELLS // height), height


@subroutine
def fill_block(
    columns: Array, first: int, width: int, top: int, height: int, block: Floats
) -> None:
    """Copy `columns[first:, top:]` to a block with `SQUARE` spare lines, and pad it with zeros.

    The processor cannot foresee the next block's many short pieces, so they are asked for.
    """
    n_columns, n_rows = columns.shape
    if columns.strides[0] < columns.strides[1]:
        ahead = height * n_columns - first if first + width == n_columns else width
        # A square may read on into the next rows, but not past the end of the array.
        whole = min(height, n_rows - top - SQUARE // n_columns - 1) // SQUARE * SQUARE
        for i in range(0, whole, SQUARE):
            for j in range(0, width, SQUARE):
                copy_square(columns, first + j, top + i, block, j, i)
                if (j * columns.itemsize) & (CACHE_LINE - 1) == 0:
                    for row in range(SQUARE):
                        prefetch(columns, (top + i + row) * n_columns + first + j + ahead)
        for i in range(max(whole, 0), height):
            for j in range(width):
                block[j, i] = columns[np.uint64(first + j), np.uint64(top + i)]
    else:
        ahead = height - first * n_rows if first + width == n_columns else width * n_rows
        for j in range(width):
            line = (first + j) * n_rows + top
            for i in range(0, height - STRIP + 1, STRIP):
                for cell in range(0, STRIP, CACHE_LINE // columns.itemsize):
                    prefetch(columns, line + i + cell + ahead)
                store_strip(block, j * block.shape[1] + i, load_strip(columns, line + i))
            for i in range(height // STRIP * STRIP, height):
                block[j, i] = columns[np.uint64(first + j), np.uint64(top + i)]
    if height < block.shape[1]:
        for j in range(width):
            for i in range(height, block.shape[1]):
                block[j, i] = 0.0


@inner_kernel
def bit_range(low: float, high: float) -> tuple[np.uint64, np.uint64]:
    """Return a mask and a limit: a double whose masked bits are at most that lies from low to high.

    The range must hold 0. The test is far quicker than comparing, and fails NaN and perhaps -0.0.
    """
    if low == 0:
        return ALL_BITS, np.float64(high).view(np.uint64)
    return ALL_BUT_SIGN, np.float64(min(high, -low)).view(np.uint64)


@inner_kernel
def surely_within(block: Floats, low: float, high: float) -> bool:
    mask, limit = bit_range(low, high)
    bits, peak = block.reshape(block.size).view(np.uint64), np.uint64(0)
    for at in range(len(bits)):
        peak = max(peak, bits[at] & mask)
    return bool(peak <= limit)


@subroutine
def move_sums(sums: Floats, height: int, scores: Floats, top: int) -> None:
    """Add a block's sums to the scores, and clear them."""
    for c in range(len(scores)):
        for i in range(height):
            scores[c, np.uint64(top + i)] += sums[c, i]
        for i in range(sums.shape[1]):
            sums[c, i] = 0.0


@steps(lambda rows: rows.size // 8)
@exact_kernel
def copy_rows(columns: Array, start: int, rows: Floats) -> None:
    """Copy from `columns[column, start + row]`, in C order. Both sides are at least a square."""
    height, width = rows.shape
    turned = columns.T
    for first in range(0, width, SQUARE):
        j = min(first, width - SQUARE)
        for top in range(0, height, SQUARE):
            i = min(top, height - SQUARE)
            copy_square(turned, start + i, j, rows, i, j)
