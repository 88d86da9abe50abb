"""A table of named columns, which are converted only when they are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.core.data.arrow import ValueType, decoded, to_arrow, to_numbers, value_type
from naivete.core.data.blocks import (
    Block,
    Dense,
    Lazy,
    Name,
    array_block,
    tile_rows_for,
)
from naivete.core.data.sparse import is_sparse, sparse_block
from naivete.core.values.profile import Profile
from naivete.errors import InputError

# Columns are read one by one, so their tiles must be long to outlast the Python code.
COLUMN_TILE_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Table:
    """Either one `matrix` of numbers, dense or CSR, or separate `columns` of any library.

    `positional` says that the names were made up, and `bare_texts` that a list of texts was given.
    `from_file` says that whole numbers may have been read as floats. `profiles` are what is known
    of how columns are written, and `aligned_to` is the schema that has read them already.
    `kinds` are what its reader knows some columns to be.
    Scoring counts in `unseen`, if it is given, each column's new values in the tile from each row.
    """

    names: tuple[Name, ...]
    n_rows: int
    columns: Sequence[Any] = ()
    matrix: Any = None
    positional: bool = False
    bare_texts: bool = False
    from_file: bool = False
    profiles: Mapping[Name, Profile] = field(default_factory=dict)
    kinds: Mapping[Name, str] = field(default_factory=dict)
    aligned_to: object = None
    unseen: dict[Name, dict[int, int]] | None = None
    _converted: dict[int, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def positions(self) -> dict[Name, int]:
        return {name: position for position, name in enumerate(self.names)}

    def __len__(self) -> int:
        return self.n_rows

    def _position(self, name: Name) -> int:
        if name not in self.positions:
            raise InputError(f"The data has no column named {name!r}.")
        return self.positions[name]

    def column(self, name: Name) -> Any:
        """Return a NumPy array if the column is plain numbers, and else an Arrow chunked array."""
        position = self._position(name)
        if is_sparse(self.matrix):
            return self.matrix[:, [position]].toarray().ravel()
        if self.matrix is not None:
            return self.matrix[:, position]
        if position not in self._converted:
            self._converted[position] = _as_column(self.columns[position], name)
        return self._converted[position]

    def arrow(self, name: Name) -> Any:
        """Return the column as an Arrow chunked array, which may have a dictionary."""
        return to_arrow(self.column(name))

    def strings(self, name: Name) -> Any:
        """Return the column as an Arrow chunked array of `string` or `large_string`."""
        column = decoded(self.arrow(name))
        return column if column.type == pa.string() else column.cast(pa.large_string())

    def cells(self, name: Name, rows: Array) -> Any:
        """Return some rows of a column as an Arrow chunked array."""
        return to_arrow(_take(self.column(name), rows))

    def value_type(self, name: Name) -> ValueType:
        """Return what the column holds: "empty" if every cell is missing."""
        column = self.column(name) if not is_sparse(self.matrix) else self.matrix.data[:0]
        if not isinstance(column, np.ndarray):
            if column.null_count == len(column):
                return "empty"
            if not pa.types.is_floating(column.type):
                return value_type(column.type, name)
            if _starts_finite(column):
                return "number"
            column = to_numbers(column, name)
        if column.dtype.kind == "f" and len(column) and np.isnan(column[0]):
            return "empty" if np.isnan(column).all() else "number"
        return "bool" if column.dtype.kind == "b" else "number"

    def numbers(self, names: Sequence[Name], *, additive: bool = False) -> Block:
        """Return these columns as a block of numbers. See `sparse_block` for `additive`."""
        if self.matrix is None:
            return _columns_block([self.column(name) for name in names], names, self.n_rows)
        matrix, whole = self.matrix, names is self.names or tuple(names) == self.names
        if whole and not is_sparse(matrix):
            return array_block(matrix, names)
        chosen = [] if whole else list(map(self._position, names))
        if is_sparse(matrix):
            return sparse_block(matrix if whole else matrix[:, chosen], names, additive=additive)

        def choose(start: int, stop: int) -> Dense:
            return Dense.of(matrix[start:stop, places].T, names)

        places, width = np.array(chosen, np.intp), len(chosen)
        return Lazy(choose, self.n_rows, width, width, max(16, tile_rows_for(width)))

    def take(self, rows: Array | slice) -> "Table":
        """Return the rows of a slice, which copies nothing, or of an array of positions."""
        n_rows = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        if self.matrix is not None:
            return replace(self, n_rows=n_rows, matrix=self.matrix[rows])
        columns = [_take(self.column(name), rows) for name in self.names]
        return replace(self, n_rows=n_rows, columns=columns)

    def renamed(self, names: tuple[Name, ...]) -> "Table":
        pairs = zip(self.names, names, strict=True) if self.profiles else ()
        profiles = {new: self.profiles[old] for old, new in pairs if old in self.profiles}
        return replace(self, names=names, positional=False, profiles=profiles)

    def blanked(self, names: Sequence[Name]) -> "Table":
        """Return the table with every cell missing in these columns, which it may have lacked."""
        kept = [name for name in self.names if name not in names]
        if is_sparse(self.matrix):
            from scipy.sparse import csr_array, hstack

            blank = csr_array(np.full((self.n_rows, len(names)), np.nan))
            matrix = hstack([self.matrix[:, list(map(self._position, kept))], blank], "csr")
            return replace(self, names=(*kept, *names), matrix=matrix)
        if self.matrix is None:
            columns = [self.columns[self.positions[name]] for name in kept]
        else:
            columns = list(map(self.column, kept))
        columns += [pa.chunked_array([pa.nulls(self.n_rows)])] * len(names)
        return replace(self, names=(*kept, *names), columns=columns, matrix=None)

    def with_columns(self, changed: Mapping[Name, Any], **fields: Any) -> "Table":
        """Return the table with other cells in some columns, and none converted twice."""
        if changed and self.matrix is not None:
            fields |= {
                "matrix": None,
                "columns": [changed[n] if n in changed else self.column(n) for n in self.names],
            }
        elif self.matrix is None:
            known = self._converted | {self.positions[name]: changed[name] for name in changed}
            fields["columns"] = [
                known.get(place, cells) for place, cells in enumerate(self.columns)
            ]
        return replace(self, **fields)


def _starts_finite(column: Any) -> bool:
    first = column[0].as_py()
    return first is not None and first == first


def _take(column: Any, rows: Array | slice) -> Any:
    if isinstance(column, np.ndarray) or isinstance(rows, slice):
        return column[rows]
    if pa.types.is_dictionary(column.type) and column.type.value_type != pa.string_view():
        return column.take(rows)
    return decoded(column).take(rows)


def _as_column(values: Any, name: Name) -> Any:
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind == "c":
        raise InputError(f"Complex data not supported, in column {name!r}.")
    if isinstance(dtype, np.dtype) and dtype.char == "g":  # Arrow has no long double.
        return unmasked(values).astype(np.float64)
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return values.to_numpy() if hasattr(values, "iloc") else unmasked(values)
    try:
        return to_arrow(values)
    except InputError as error:
        raise InputError(f"Column {name!r}: {error}") from None


def _is_float32(column: Any) -> bool:
    is_plain = isinstance(column, np.ndarray)
    return bool(column.dtype == np.float32 if is_plain else column.type == pa.float32())


def _columns_block(columns: list[Any], names: Sequence[Name], n_rows: int) -> Block:
    # A threshold is compared in the cells' own type, so float32 must stay float32.
    is_single = all(map(_is_float32, columns))

    def convert(start: int, stop: int) -> Dense:
        numbers = np.empty((len(columns), stop - start), np.float32 if is_single else np.float64)
        for place, column in enumerate(columns):
            cells = column[start:stop]
            is_plain = isinstance(cells, np.ndarray)
            numbers[place] = cells if is_plain else to_numbers(cells, names[place])
        return Dense.of(numbers, names)

    width = len(columns)
    return Lazy(convert, n_rows, width, width, max(COLUMN_TILE_ROWS, 2 * tile_rows_for(width)))


def unmasked(data: Any) -> Array:
    """Return a plain array, in which masked cells are missing."""
    if isinstance(data, np.ndarray) and hasattr(data, "mask") and np.ma.is_masked(data):
        is_numeric = data.dtype.kind in "biuf"
        return np.where(data.mask, np.nan, np.asarray(data, None if is_numeric else object))
    return np.asarray(data)
