"""Blocks: columns of one type, handed to the kernels a tile of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

from naivete.arrays import Array, Floats
from naivete.errors import InputError, NegativeValueError
from naivete.kernels.strips import SQUARE, copy_rows

Name: TypeAlias = str | int

# A tile of this many cells stays in cache, yet outlasts the Python code around its kernel.
TILE_CELLS = 1 << 18
SPARSE_TILE_ENTRIES = 1 << 16
MIN_TILE_ROWS = 64
MIN_BY_ROW = 8
MAX_FEW_ROWS = 6
TURNED_CELLS = 1 << 16

# Each further type would be another compile of every kernel.
KERNEL_TYPES = frozenset(np.dtype(code) for code in ("f8", "f4", "i8", "i4", "u1"))
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


class Block(Protocol):
    @property
    def n_rows(self) -> int: ...

    @property
    def n_columns(self) -> int: ...

    @property
    def row_cost(self) -> float:
        """About how many cells or simple operations a row takes."""

    @property
    def tile_rows(self) -> int:
        """The most rows to ask for at once."""

    def tile(self, start: int, stop: int) -> "Tile": ...


@dataclass(slots=True)
class Dense:
    """Columns in memory. NaN is a missing number, and a negative code a missing category.

    `values` is read-only, indexed [column, row], and in C or F order. The block's rows begin at
    `start`, because a slice of whole columns would not be contiguous.
    """

    values: Array
    start: int
    n_rows: int
    names: Sequence[Name] | None = None

    @classmethod
    def of(cls, columns: Array, names: Sequence[Name] | None = None) -> Self:
        """Wrap an array indexed [column, row], without a copy if the kernels can read it."""
        return cls(kernel_ready(columns), 0, columns.shape[1], names)

    @property
    def n_columns(self) -> int:
        return len(self.values)

    @property
    def row_cost(self) -> float:
        return len(self.values)

    @property
    def tile_rows(self) -> int:
        # Nothing is copied, so tiles only need to outlast the Python code around them.
        return 60_000

    def tile(self, start: int, stop: int) -> "Dense":
        if stop - start == self.n_rows:
            return self
        return Dense(self.values, self.start + start, stop - start, self.names)

    def window(self) -> Array:
        """Return a view of this block's rows, indexed [column, row]."""
        return self.values[:, self.start : self.start + self.n_rows]

    def by_row(self) -> Array | None:
        """Return a view indexed [row, column] if rows are contiguous, and long enough to gain."""
        if len(self.values) >= MIN_BY_ROW and self.values.flags.f_contiguous:
            return self.values.T[self.start : self.start + self.n_rows]
        return None

    def row_pieces(self) -> Iterator[tuple[slice, Array]] | None:
        """Return the rows in pieces indexed [row, column], turned if need be, unless too small."""
        if (rows := self.by_row()) is not None:
            return iter([(slice(None), rows)])
        return self._turned() if min(self.n_columns, self.n_rows) >= SQUARE else None

    def _turned(self) -> Iterator[tuple[slice, Array]]:
        count = max(1, self.n_rows // max(SQUARE, TURNED_CELLS // self.n_columns))
        memory = np.empty((-(-self.n_rows // count), self.n_columns))
        for first, last in pairwise(self.n_rows * n // count for n in range(count + 1)):
            copy_rows(self.values, self.start + first, memory[: last - first])
            yield slice(first, last), kernel_ready(memory[: last - first])

    def few_rows(self) -> Array | None:
        """Return the cells indexed [row, column] in C order, if the rows are best taken singly."""
        if self.n_rows > MAX_FEW_ROWS:
            return None
        rows = self.values.T if self.n_rows == self.values.shape[1] else self.window().T
        return rows if rows.flags.c_contiguous else kernel_ready(rows.copy())

    def to_array(self) -> Floats:
        """Return a float64 copy indexed [column, row]."""
        return self.window().astype(np.float64)

    def dense(self) -> "Dense":
        return self


@dataclass(slots=True)
class Sparse:
    """Compressed sparse rows. Row i holds the entries from `indptr[i]` to `indptr[i + 1]`."""

    data: Array
    indices: Array
    indptr: Array
    n_columns: int
    names: Sequence[Name] | None = None

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    @property
    def row_cost(self) -> float:
        return 4 + 4 * float(self.indptr[-1] - self.indptr[0]) / max(1, self.n_rows)

    @property
    def tile_rows(self) -> int:
        return max(MIN_TILE_ROWS, int(4 * SPARSE_TILE_ENTRIES / self.row_cost))

    def tile(self, start: int, stop: int) -> "Sparse":
        indptr = self.indptr[start : stop + 1]
        return Sparse(self.data, self.indices, indptr, self.n_columns, self.names)

    def entries(self) -> tuple[Array, Array]:
        """Return the values of this block's entries, and their columns, checked and unsigned."""
        window = slice(self.indptr[0], self.indptr[-1])
        columns = self.indices[window]
        check_indices(columns, self.n_columns)
        unsigned = columns.view(np.uint32) if columns.itemsize == 4 else columns.astype(np.uint32)
        unsigned.setflags(write=False)
        return kernel_ready(self.data[window]), np.ascontiguousarray(unsigned)

    def bounds(self) -> Array:
        """Return `indptr` counted from the first of `entries`."""
        return np.asarray(np.subtract(self.indptr, self.indptr[0], dtype=np.int64))

    def entry_rows(self) -> Array:
        return np.repeat(np.arange(self.n_rows), np.diff(self.indptr))

    def to_array(self) -> Floats:
        """Return a float64 copy indexed [column, row]."""
        values, columns = self.entries()
        array = np.zeros((self.n_columns, self.n_rows))
        np.add.at(array, (columns, self.entry_rows()), values)
        return array

    def dense(self) -> Dense:
        return Dense.of(self.to_array(), self.names)


Tile: TypeAlias = Dense | Sparse


@dataclass(slots=True)
class Lazy:
    """A block whose tiles are made when asked for, so that a whole copy never exists."""

    make: Callable[[int, int], Tile]
    n_rows: int
    n_columns: int
    row_cost: float
    tile_rows: int

    def tile(self, start: int, stop: int) -> Tile:
        return self.make(start, stop)


def damaged() -> InputError:
    return InputError("The sparse matrix is damaged: its indices point outside it.")


def check_indices(indices: Array, length: int) -> None:
    # Read as unsigned, a negative index is too large as well.
    if indices.size and indices.view(_UNSIGNED[indices.itemsize]).max() >= length:
        raise damaged()


def tile_rows_for(n_columns: int) -> int:
    """Return how many rows of this width make a tile that is worth copying."""
    return max(1, TILE_CELLS // max(1, n_columns))


def kernel_ready(values: Array) -> Array:
    """Return `values` read-only, contiguous and of a type that the kernels are compiled for."""
    if values.dtype not in KERNEL_TYPES:
        if values.dtype.kind == "b":
            values = values.view(np.uint8)
        else:
            small_integer = values.dtype.kind in "iu" and values.dtype.itemsize < 4
            values = values.astype(np.int32 if small_integer else np.float64)
    flags = values.flags
    if not (flags.forc and flags.aligned):
        values = values.copy(order="K")
    elif not flags.writeable:
        return values
    view = values.view()
    view.setflags(write=False)
    return view


def array_block(matrix: Array, names: Sequence[Name] | None = None) -> Block:
    """Return a block for a 2-D array of numbers, indexed [row, column]."""
    if matrix.size <= TILE_CELLS:
        return Dense(kernel_ready(matrix.T), 0, len(matrix), names)
    readable = matrix.dtype in KERNEL_TYPES or matrix.dtype.kind == "b"
    if readable and matrix.flags.forc and matrix.flags.aligned:
        return Dense.of(matrix.T, names)
    n_rows, n_columns = matrix.shape

    def convert(start: int, stop: int) -> Dense:
        return Dense.of(matrix[start:stop].T, names)

    return Lazy(convert, n_rows, n_columns, n_columns, max(16, tile_rows_for(n_columns)))


def densified(block: Block) -> Block:
    """Return a block with dense tiles of a bounded size, for kernels with no sparse form."""
    if isinstance(block, Dense) or not isinstance(block.tile(0, 0), Sparse):
        return block
    width = block.n_columns

    def convert(start: int, stop: int) -> Dense:
        return block.tile(start, stop).dense()

    return Lazy(convert, block.n_rows, width, width, tile_rows_for(width))


def column_name(names: Sequence[Name] | None, column: int) -> str:
    return repr(names[column]) if names is not None else str(column)


def bad_cell(tile: Tile, column: int, value: Any, expected: str) -> InputError:
    """Return the error for a cell that a kernel refused."""
    name = column_name(tile.names, column)
    if np.isinf(value):
        return InputError(
            f"Column {name} contains infinity. Use a finite number, or NaN for a missing cell."
        )
    kind = NegativeValueError if value < 0 else InputError
    return kind(f"Column {name} contains {value:g}, but must hold {expected}.")


def bad_code(tile: Dense) -> InputError:
    """Return the error for the first cell that is neither a category code nor missing."""
    cells = tile.to_array()
    faults = cells < 0 if (cells < 0).any() else np.isinf(cells) | (cells > np.floor(cells))
    column, row = np.argwhere(faults)[0]
    return bad_cell(tile, int(column), cells[column, row], "category codes: whole numbers from 0")


def windows(block: Block) -> Iterator[tuple[slice, Array]]:
    """Yield the rows of each tile, and its cells, indexed [column, row]."""
    for start in range(0, block.n_rows, block.tile_rows):
        stop = min(start + block.tile_rows, block.n_rows)
        yield slice(start, stop), block.tile(start, stop).dense().window()


def all_cells(block: Block) -> Array:
    """Return the cells of a block that fits in memory, indexed [column, row]."""
    return block.tile(0, block.n_rows).dense().window()
