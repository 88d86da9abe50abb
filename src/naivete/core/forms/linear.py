"""Evidence that grows in proportion to a cell: counts, words, and yes or no."""

from typing import Any

import numpy as np

from naivete.arrays import Floats
from naivete.core.data.blocks import Block, Dense, Sparse, Tile, kernel_ready, tile_rows_for
from naivete.core.data.readings import NUMBERS, Reading
from naivete.core.data.sparse_columns import SparseColumns
from naivete.core.forms.form import Form, check_shapes, padded
from naivete.kernels.linear import dot_by_column, dot_by_row, read_cells
from naivete.kernels.sparse import gather_entries, gather_wide
from naivete.kernels.sparse_columns import dot_columns
from naivete.parallel import shared_property, tiles
from naivete.records import record, require_array

NO_OFFSETS = np.empty((0, 0))
# With this many classes and columns, BLAS makes up for a pass to convert and check the cells.
BLAS_SIZE = 48
MIN_BLAS_ROWS = 32
WIDE_CLASSES = 48


@record("linear")
class Linear(Form):
    """A cell that reads as x scores `offsets + x * weights`, and a missing cell nothing.

    Both arrays are indexed [column, class].
    """

    weights: Floats
    offsets: Floats | None = None
    reading: Reading = NUMBERS

    def __post_init__(self) -> None:
        require_array(self.weights, (None, None))
        if self.offsets is not None:
            require_array(self.offsets, self.weights.shape)

    @property
    def n_classes(self) -> int:
        return int(self.weights.shape[1])

    @shared_property
    def constant(self) -> Floats | float:
        return 0.0 if self.offsets is None else np.asarray(self.offsets.sum(axis=0))

    @shared_property
    def _by_column(self) -> Floats:
        return padded(self.weights)

    @shared_property
    def _by_class(self) -> Floats:
        return padded(self.weights.T)

    @shared_property
    def _offsets(self) -> Floats:
        return NO_OFFSETS if self.offsets is None else np.ascontiguousarray(self.offsets)

    @shared_property
    def _padded_offsets(self) -> Floats:
        return padded(self._offsets)

    @property
    def additive(self) -> bool:
        return self.offsets is None

    def scaled(self, weight: float) -> "Linear":
        offsets = None if self.offsets is None else self.offsets * weight
        return Linear(self.weights * weight, offsets, self.reading)

    def relative(self) -> "Linear":
        offsets = None if self.offsets is None else self.offsets[:, 1:] - self.offsets[:, :1]
        return Linear(self.weights[:, 1:] - self.weights[:, :1], offsets, self.reading)

    def add(self, tile: Tile | SparseColumns, scores: Floats) -> None:
        check_shapes(tile, len(self.weights), scores, self.n_classes)
        if isinstance(tile, SparseColumns):
            totals = np.zeros((tile.n_rows, self._by_column.shape[1]))
            tile.run(dot_columns, self.reading, self._by_column, totals)
            scores += totals.T[: len(scores)]
        elif isinstance(tile, Sparse):
            self._add_entries(tile, scores)
        else:
            self._add_dense(tile, scores)

    def calls_blas(self, block: Block) -> bool:
        is_large = min(self.weights.shape) >= BLAS_SIZE and block.n_rows > 1
        return is_large and isinstance(block.tile(0, 0), Dense)

    def _add_dense(self, tile: Dense, scores: Floats) -> None:
        rule, offsets = self.reading.rule(tile.values), self._offsets
        if self.calls_blas(tile) and self._multiply(tile, scores):
            return
        if (rows := tile.by_row()) is not None:
            fault = dot_by_row(rows, rule, self._by_class, offsets, scores)
        else:
            fault = dot_by_column(tile.values, tile.start, rule, self._by_column, offsets, scores)
        self.reading.refuse(tile, fault)

    def _multiply(self, tile: Dense, scores: Floats) -> bool:
        """Add through BLAS and return True, unless a cell needs more care."""
        product = np.empty_like(scores)
        for start, stop in tiles(
            0, tile.n_rows, max(MIN_BLAS_ROWS, 4 * tile_rows_for(tile.n_columns))
        ):
            window = tile.tile(start, stop).window()
            order: Any = "F" if window.flags.f_contiguous else "C"
            cells, values = kernel_ready(window.ravel(order)), np.empty(window.size)
            if not read_cells(cells, self.reading.rule(cells), values):
                return False
            np.matmul(
                self.weights.T,
                values.reshape(window.shape, order=order),
                out=product[:, start:stop],
            )
        scores += product
        return True

    def _add_entries(self, tile: Sparse, scores: Floats) -> None:
        entries = self.reading.entries(tile)
        gather = gather_wide if self.n_classes >= WIDE_CLASSES else gather_entries
        gather(entries.values, entries.columns, entries.bounds, self._by_column, scores)
        if entries.missing is not None and self.offsets is not None:
            gather(-entries.missing, entries.columns, entries.bounds, self._padded_offsets, scores)

    def evidence(self, tile: Tile) -> Floats:
        """Return each cell's scores, indexed [row, column, class]."""
        values = self.reading.values(tile.dense().window().T)[:, :, np.newaxis]
        scores = values * self.weights + (0.0 if self.offsets is None else self.offsets)
        return np.where(np.isnan(values), 0.0, scores)
