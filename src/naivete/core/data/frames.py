"""Any kind of frame, array or list as a `Table`, without copying it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.core.data.arrow import POLARS_ONLY, to_arrow, value_type
from naivete.core.data.blocks import TILE_CELLS, Name
from naivete.core.data.sparse import checked_rows, is_sparse
from naivete.core.data.table import Table, unmasked
from naivete.core.values.profile import Profile
from naivete.errors import InputError

# Where in its `attrs` a frame from `read_table` or `read_mail` says how its file was written.
READING = "naivete"
# The name of the only column of a bare list of texts.
TEXT_COLUMN = "text"
# From this many columns, and up to this many rows, a pandas frame is copied a type at a time.
WIDE, SHORT = 50, 5000
# The types that Arrow turns into one float64 tensor.
_WIDE_TYPES = {pa.float64().id, pa.int64().id}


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
        table, reading = _from_pandas(data), data.attrs.get(READING)
        if reading is None:
            return table
        if isinstance(reading, str):  # pandas copies anything else for each column that is taken.
            return replace(table, kinds=json.loads(reading))
        spellings: Any = {key: tuple(reading[key]) for key in ("missing", "not_missing")}
        profile = Profile(**reading | spellings)
        return replace(table, profiles=dict.fromkeys(table.names, profile))
    if isinstance(data, pa.Table | pa.RecordBatch):
        return _from_columns(data.schema.names, data.columns, data.num_rows)
    if hasattr(data, "get_columns") and any(str(kind) in POLARS_ONLY for kind in data.dtypes):
        return _from_columns(data.columns, data.get_columns(), len(data))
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


def small_matrix(frame: Any) -> Table | None:
    """Return a small frame of numbers as one matrix: taking it apart costs more than a copy.

    Integers may become floats, so this is only for models that read every cell as a number.
    """
    if frame.shape[0] * frame.shape[1] > TILE_CELLS:
        return None
    if hasattr(type(frame), "iloc"):
        labels, matrix = frame.columns.tolist(), frame.to_numpy()
    elif isinstance(frame, pa.Table) and all(t.id in _WIDE_TYPES for t in frame.schema.types):
        (batch,) = frame.combine_chunks().to_batches()
        labels, matrix = frame.schema.names, batch.to_tensor(null_to_nan=True).to_numpy()
    elif hasattr(frame, "to_arrow") and all(kind.is_numeric() for kind in frame.dtypes):
        labels, matrix = frame.columns, frame.to_numpy()
    else:
        return None
    is_numeric = matrix.dtype.kind in "biuf"
    return Table(column_names(labels), len(matrix), matrix=matrix) if is_numeric else None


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
    may_be_numbers = frame.size and not isinstance(frame.iat[0, 0], str)
    first_row = frame.iloc[:1].to_numpy() if may_be_numbers else np.empty(0, object)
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
