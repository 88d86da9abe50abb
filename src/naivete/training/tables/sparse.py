"""Wide sparse matrices, whose columns stay sparse and form one term."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from naivete.arrays import Floats
from naivete.core.data.blocks import Name
from naivete.core.data.schema import NUMBER, Schema
from naivete.core.data.sparse import checked_rows, is_sparse
from naivete.core.data.table import Table
from naivete.training.hashing import row_keys
from naivete.training.sample import MAX_DENSE_COLUMNS

# The fullest columns are binned, if this share of their cells is not zero.
MIN_DENSITY = 0.5
MAX_BINNED = 200


def with_sparse_kinds(schema: Schema, table: Table) -> Schema:
    """Take the mostly empty columns of a wide sparse matrix for counts, unless they go below 0."""
    if not is_sparse(table.matrix) or len(schema.names) <= MAX_DENSE_COLUMNS:
        return schema
    matrix, width = checked_rows(table.matrix), len(schema.names)
    filled = np.bincount(matrix.indices[matrix.data != 0], minlength=width)
    kinds = np.full(width, "counts", object)
    kinds[matrix.indices[matrix.data < 0]] = "gaussian"
    full = np.flatnonzero(filled >= MIN_DENSITY * len(table))
    kinds[full[np.argsort(-filled[full], kind="stable")[:MAX_BINNED]]] = NUMBER
    given = np.array(schema.kinds, object)
    return replace(schema, kinds=tuple(np.where(given == NUMBER, kinds, given).tolist()))


def row_digests(table: Table, names: Sequence[Name]) -> Floats:
    """Return a number for each row that only rows with the same cells in these columns share."""
    factors = row_keys(np.arange(len(names))) / 2.0**63 + 0.5
    with np.errstate(all="ignore"):
        if is_sparse(table.matrix):
            every = np.zeros(len(table.names))
            every[[table.positions[name] for name in names]] = factors
            return np.asarray(checked_rows(table.matrix) @ every)
        cells = table.numbers(sorted(names, key=str)).tile(0, len(table)).to_array()
        return np.asarray((np.nan_to_num(cells, nan=np.pi) * factors[:, np.newaxis]).sum(axis=0))
