"""A few numbers in one register, and a hint to fetch memory early.

The compiler vectorises long loops well, but not sums over a handful of classes that should stay in
registers. These functions say in Python what their namesakes in `intrinsics` do in machine code.
"""

from typing import Any

import numpy as np

from naivete.arrays import Array
from naivete.kernels.jit import intrinsic
from naivete.kernels.scalars import fma

LANES = 4
ROW_LANES = 8


@intrinsic
def load(array: Array, index: Any) -> Any:
    """Read four float64 values. An index counts elements from the start of a C-ordered array."""
    return tuple(array.flat[index : index + LANES])


@intrinsic
def store(array: Array, index: Any, lanes: Any) -> None:
    array.flat[index : index + LANES] = lanes


@intrinsic
def spread(value: float) -> Any:
    return (np.float64(value),) * LANES


@intrinsic
def multiply_add(first: Any, second: Any, total: Any) -> Any:
    return tuple(map(fma, first, second, total))


@intrinsic
def unpack(lanes: Any) -> Any:
    """Return the four values as a tuple."""
    return lanes


@intrinsic
def prefetch(array: Array, index: Any) -> None:
    """Ask for memory that will soon be read. The index may lie outside the array."""


@intrinsic
def load_row(table: Array, row: Any) -> Any:
    """Read a row of eight float32 values."""
    return table[row].copy()


@intrinsic
def store_row(table: Array, row: Any, lanes: Any) -> None:
    table[row] = lanes


@intrinsic
def add_rows(first: Any, second: Any) -> Any:
    return first + second


@intrinsic
def multiply_rows(first: Any, second: Any) -> Any:
    return first * second
