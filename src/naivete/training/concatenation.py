"""Joining tables end to end, although batches may hold the same column in different types."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from naivete.core.data.arrow import decoded, to_arrow
from naivete.core.data.blocks import Name
from naivete.core.data.sparse import is_sparse
from naivete.core.data.table import Table
from naivete.errors import InputError


def concatenated(tables: Sequence[Any]) -> Any:
    """Join tables, or arrays of images."""
    first, n_rows = tables[0], sum(map(len, tables))
    if len(tables) == 1:
        return first
    if not isinstance(first, Table):
        return np.concatenate(tables)
    matrices = [table.matrix for table in tables if table.names == first.names]
    if sum(map(is_sparse, matrices)) == len(tables):
        from scipy.sparse import vstack

        return replace(first, n_rows=n_rows, matrix=vstack(matrices, format="csr"))
    if sum(isinstance(matrix, np.ndarray) for matrix in matrices) == len(tables):
        return replace(first, n_rows=n_rows, matrix=np.concatenate(matrices))
    columns = [_joined_column(tables, name) for name in first.names]
    return replace(first, n_rows=n_rows, columns=columns, matrix=None)


def _joined_column(tables: Sequence[Table], name: Name) -> Any:
    parts = [table.column(name) for table in tables]
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    # A part with no values has no type to speak of. Dictionaries of strings would only grow.
    for place, table in enumerate(tables):
        held, part = table.value_type(name), to_arrow(parts[place])
        parts[place] = (
            pa.nulls(len(table)) if held == "empty" else decoded(part) if held == "string" else part
        )
    try:
        frames = [pa.table({"cells": part}) for part in parts]
        return pa.concat_tables(frames, promote_options="permissive").column(0).combine_chunks()
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        types = sorted({str(part.type) for part in parts} - {"null"})
        raise InputError(
            f"Column {name!r} changes its type from one part of the data to another: "
            f"{', '.join(types)}. Give it one type throughout."
        ) from None
