"""Wide sparse matrices, whose columns stay sparse and form one term."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from naivete.arrays import Floats
from naivete.core.data.blocks import Name
from naivete.core.data.schema import NUMBER, Schema
from naivete.core.data.sparse import checked_rows, is_sparse
from naivete.core.data.table import Table
from naivete.core.terms import Terms
from naivete.terms.gaussian import GaussianTerms
from naivete.training.hashing import row_keys
from naivete.training.sample import MAX_DENSE_COLUMNS

# The fullest columns are binned, if this share of their cells is not zero.
MIN_DENSITY = 0.5
MAX_BINNED = 200
MAX_SIGNED = 0.3
# The share of the largest variance that is added to those of sparse Gaussian columns.
VAR_SMOOTHING = 0.1


def with_sparse_kinds(schema: Schema, table: Table) -> Schema:
    """Take the mostly empty columns of a wide sparse matrix for counts, unless they go below 0."""
    if not _is_wide(table):
        return schema
    matrix, width = checked_rows(table.matrix), len(schema.names)
    filled = np.bincount(matrix.indices[matrix.data != 0], minlength=width)
    kinds = np.full(width, "counts", object)
    signed = np.unique(matrix.indices[matrix.data < 0])
    # If many do, as with hashed words, the others will too in later rows.
    is_signed = len(signed) > MAX_SIGNED * np.count_nonzero(filled)
    kinds[slice(None) if is_signed else signed] = "gaussian"
    full = np.flatnonzero(filled >= MIN_DENSITY * len(table))
    kinds[full[np.argsort(-filled[full], kind="stable")[:MAX_BINNED]]] = NUMBER
    given = np.array(schema.kinds, object)
    return replace(schema, kinds=tuple(np.where(given == NUMBER, kinds, given).tolist()))


def steadied(terms: Terms, table: Table) -> Terms:
    """A sparse column has hardly any spread in most classes, so one cell could rule those out."""
    if isinstance(terms, GaussianTerms) and terms.kind == "gaussian" and _is_wide(table):
        return replace(terms, var_smoothing=VAR_SMOOTHING)
    return terms


def _is_wide(table: Table) -> bool:
    return is_sparse(table.matrix) and len(table.names) > MAX_DENSE_COLUMNS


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
