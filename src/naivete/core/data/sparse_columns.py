"""A large CSC matrix, which the linear families read where it lies."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from naivete.arrays import Array
from naivete.core.data.blocks import TILE_CELLS, kernel_ready
from naivete.core.data.readings import Reading
from naivete.core.data.sparse import check_columns

# Each tile visits every column, which pays only if columns have many entries.
MIN_PER_COLUMN = 16


@dataclass(frozen=True)
class SparseColumns:
    """A block and its own tile. `matrix` is the data, indices and pointers of all rows."""

    matrix: tuple[Array, Array, Array]
    start: int
    n_rows: int
    n_columns: int
    row_cost: float
    # Where one tile ended in each column, the next begins.
    _ends: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, matrix: Any, reading: Reading) -> "SparseColumns | None":
        """Return None if the matrix is better turned into rows, as for a missing or bad cell."""
        n_rows, n_columns = matrix.shape
        if matrix.format != "csc" or matrix.nnz < max(TILE_CELLS, MIN_PER_COLUMN * n_columns):
            return None
        check_columns(matrix)
        is_clean = (
            reading.low <= float(matrix.data.min()) <= float(matrix.data.max()) <= reading.high
        )
        if not (is_clean and matrix.has_canonical_format):
            return None
        data, indices, indptr = map(kernel_ready, (matrix.data, matrix.indices, matrix.indptr))
        return cls((data, indices, indptr), 0, n_rows, n_columns, 4 * matrix.nnz / n_rows)

    @property
    def tile_rows(self) -> int:
        return self.n_rows

    @property
    def max_threads(self) -> int:
        """Each thread has a cursor for each column, which together must stay small."""
        return max(2, len(self.matrix[0]) // (MIN_PER_COLUMN * self.n_columns))

    def tile(self, start: int, stop: int) -> Any:
        return replace(self, start=self.start + start, n_rows=stop - start)

    def run(self, kernel: Any, reading: Reading, *arguments: Array) -> None:
        """Call a kernel of `kernels.sparse_columns` on this tile."""
        cursors = self._ends.pop(self.start, None)
        if cursors is None:
            cursors = self.matrix[2][:-1].astype(np.int64)
        kernel(self.matrix, cursors, self.start, reading.rule(self.matrix[0])[2], *arguments)
        self._ends[self.start + self.n_rows] = cursors
