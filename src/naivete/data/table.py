"""A table of named columns, from any kind of frame or array, without copying it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.data.arrow import ValueType, decoded, to_arrow, to_numbers, value_type
from naivete.data.blocks import (
    TILE_CELLS,
    Block,
    Dense,
    Lazy,
    Name,
    array_block,
    tile_rows_for,
)
from naivete.data.sparse import checked_rows, is_sparse, sparse_block
from naivete.errors import InputError

# The name of the only column of a bare list of texts.
TEXT_COLUMN = "text"
# Columns are read one by one, so their tiles must be long to outlast the Python code.
COLUMN_TILE_ROWS = 4000
WIDE, SHORT = 50, 5000


@dataclass(frozen=True, eq=False)
class Table:
    """Either one `matrix` of numbers, dense or CSR, or separate `columns` of any library.

    `positional` says that the names were made up, and `bare_texts` that a list of texts was given.
    """

    names: tuple[Name, ...]
    n_rows: int
    columns: Sequence[Any] = ()
    matrix: Any = None
    positional: bool = False
    bare_texts: bool = False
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
            column = to_numbers(column if not _starts_finite(column) else column[:1], name)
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
        return replace(self, names=names, positional=False)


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
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return values.to_numpy() if hasattr(values, "iloc") else unmasked(values)
    return to_arrow(values)


def _columns_block(columns: list[Any], names: Sequence[Name], n_rows: int) -> Block:
    def convert(start: int, stop: int) -> Dense:
        numbers = np.empty((len(columns), stop - start))
        for place, column in enumerate(columns):
            cells = column[start:stop]
            is_plain = isinstance(cells, np.ndarray)
            numbers[place] = cells if is_plain else to_numbers(cells, names[place])
        return Dense.of(numbers, names)

    width = len(columns)
    return Lazy(convert, n_rows, width, width, max(COLUMN_TILE_ROWS, 2 * tile_rows_for(width)))


def as_table(data: Any) -> Table:
    """Accept a pandas, polars or Arrow frame, a 2-D array, a list of texts, rows or columns."""
    if isinstance(data, Table):
        return data
    if hasattr(type(data), "__dask_graph__") or hasattr(type(data), "collect"):
        raise InputError(
            f"This {type(data).__name__} has not been computed. Compute or collect it first, or "
            "use naivete.distributed for Dask."
        )
    if is_sparse(data) and data.ndim == 2:
        return _from_matrix(checked_rows(data))
    if hasattr(type(data), "iloc") and data.ndim == 2:
        return _from_pandas(data)
    if isinstance(data, pa.Table | pa.RecordBatch):
        return _from_columns(data.schema.names, data.columns, data.num_rows)
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        return as_table(pa.table(data))
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        names = dict.fromkeys(name for row in data for name in row)
        return _from_mapping({name: [row.get(name) for row in data] for name in names})
    if isinstance(data, str | bytes):
        raise InputError("Expected a table or a list of texts. For one text, use predict_one.")
    if isinstance(data, list | tuple):
        is_flat = not data or np.ndim(data[0]) == 0
        return _from_texts(data) if is_flat else _from_array(np.array(data, dtype=object))
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return _from_texts(data)
    return _from_array(unmasked(data))


def unmasked(data: Any) -> Array:
    """Return a plain array, in which masked cells are missing."""
    if isinstance(data, np.ndarray) and hasattr(data, "mask") and np.ma.is_masked(data):
        is_numeric = data.dtype.kind in "biuf"
        return np.where(data.mask, np.nan, np.asarray(data, None if is_numeric else object))
    return np.asarray(data)


def _from_columns(labels: Sequence[Any], columns: Sequence[Any], n_rows: int) -> Table:
    return Table(column_names(labels), n_rows, columns)


def column_names(labels: Sequence[Any]) -> tuple[Name, ...]:
    names = tuple(n if type(n) is str else _as_name(n) for n in labels)
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise InputError(f"Column names must differ, but these repeat: {repeated[:5]}.")
    return names


def _as_name(label: Any) -> Name:
    return int(label) if isinstance(label, int | np.integer) else str(label)


def _from_mapping(columns: Mapping[Any, Any]) -> Table:
    if any(isinstance(c, str) or not hasattr(c, "__len__") for c in columns.values()):
        raise InputError("Expected a list of values for each column. For one row, use predict_one.")
    lengths = {len(column) for column in columns.values()}
    if len(lengths) > 1:
        raise InputError(f"The columns differ in length: {sorted(lengths)}.")
    return _from_columns(list(columns), list(columns.values()), max(lengths, default=0))


def _from_pandas(frame: Any) -> Table:
    labels = frame.columns.tolist()
    first_row = frame.iloc[:1].to_numpy() if len(frame) else np.empty(0, object)
    if first_row.dtype.kind in "biuf" and first_row.size and len(set(frame.dtypes)) == 1:
        is_plain = isinstance(frame.dtypes.iloc[0], np.dtype)
        if is_plain and (
            frame.size <= TILE_CELLS or np.may_share_memory(first_row, frame.iloc[:, 0].to_numpy())
        ):
            return Table(column_names(labels), len(frame), matrix=frame.to_numpy())
    if len(labels) < WIDE or len(frame) > SHORT:
        return _from_columns(labels, [column for _, column in frame.items()], len(frame))
    # pandas takes longer to hand over a short column than to copy it with others of its type.
    columns: dict[int, Any] = {}
    places: dict[Any, list[int]] = {}
    for place, dtype in enumerate(frame.dtypes.tolist()):
        places.setdefault(dtype if isinstance(dtype, np.dtype) else None, []).append(place)
    for dtype, alike in places.items():
        part = frame.iloc[:, alike]
        is_plain = dtype is not None and dtype.kind in "biuf"
        found = part.to_numpy().T if is_plain else [column for _, column in part.items()]
        columns.update(zip(alike, found, strict=True))
    return _from_columns(labels, [columns[place] for place in range(len(labels))], len(frame))


def _from_matrix(matrix: Any) -> Table:
    if matrix.dtype.kind == "c":
        raise InputError("Complex data not supported.")
    return Table(tuple(range(matrix.shape[1])), matrix.shape[0], matrix=matrix, positional=True)


def _from_array(array: Array) -> Table:
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim == 1:
        return _from_texts(array)
    if array.ndim != 2:
        raise InputError(f"Expected a table of rows and columns, but got the shape {array.shape}.")
    if array.dtype.kind in "biufc":
        return _from_matrix(array)
    return Table(tuple(range(array.shape[1])), len(array), list(array.T), positional=True)


def _from_texts(values: Any) -> Table:
    column = to_arrow(values)
    if pa.types.is_struct(column.type):
        return as_table(pa.Table.from_struct_array(column))
    if column.null_count < len(column) and value_type(column.type, TEXT_COLUMN) != "string":
        raise InputError(
            "Expected a table or a list of texts, but got a 1D array of other values. Reshape "
            "your data with reshape(-1, 1) if it is one column, or reshape(1, -1) if it is one row."
        )
    return Table((TEXT_COLUMN,), len(column), [column], positional=True, bare_texts=True)
