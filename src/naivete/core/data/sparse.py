"""SciPy's sparse matrices as blocks."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from naivete.core.data.blocks import (
    Block,
    Name,
    Sparse,
    check_indices,
    damaged,
    kernel_ready,
)
from naivete.kernels.sparse import has_repeats
from naivete.parallel import map_ranges


def is_sparse(value: object) -> bool:
    # A sparse matrix cannot exist before SciPy is loaded, and loading it takes a while.
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(value))


def _check_pointers(matrix: Any, n_lines: int) -> None:
    pointers, n_entries = matrix.indptr, min(len(matrix.indices), len(matrix.data))
    if (
        len(pointers) != n_lines + 1
        or pointers[0] < 0
        or pointers[-1] > n_entries
        or (pointers[1:] < pointers[:-1]).any()
    ):
        raise damaged()


def check_columns(matrix: Any) -> None:
    _check_pointers(matrix, matrix.shape[1])
    check_indices(matrix.indices, matrix.shape[0])


def _to_rows(matrix: Any) -> Any:
    """Return the matrix in CSR format. Its column indices are checked as they are read."""
    if matrix.format == "csc":
        check_columns(matrix)
    matrix = matrix.tocsr()
    _check_pointers(matrix, matrix.shape[0])
    return matrix


def checked_rows(matrix: Any) -> Any:
    """Return the matrix in CSR format, fit for SciPy's own routines, which check no index."""
    matrix = _to_rows(matrix)
    check_indices(matrix.indices, matrix.shape[1])
    return matrix


def sparse_block(matrix: Any, names: Sequence[Name] | None, *, additive: bool = False) -> Block:
    """Return a block for a sparse matrix.

    SciPy lets several entries stand for one cell, their sum. They are added up first unless the
    model is `additive`, and so gives the same answer either way.
    """
    matrix = _to_rows(matrix)
    if not additive and _may_repeat(matrix):
        matrix = checked_rows(matrix).copy()
        matrix.sum_duplicates()
    return Sparse(matrix.data, matrix.indices, matrix.indptr, matrix.shape[1], names)


def _may_repeat(matrix: Any) -> bool:
    """Sorted rows are cleared on threads, with no scratch that would grow with their number."""
    indices, indptr = kernel_ready(matrix.indices), kernel_ready(matrix.indptr)

    def check(start: int, stop: int, n_seen: int = 0) -> bool:
        return has_repeats(indices, indptr[start : stop + 1], np.empty(n_seen, np.int64))

    n_rows, n_columns = matrix.shape
    if not any(map_ranges(check, n_rows, len(indices))):
        return False
    return len(indices) <= n_columns // 8 or check(0, n_rows, n_columns)
