"""Evidence that grows in proportion to a cell: counts, words, and yes or no."""

import numpy as np

from naivete.arrays import Floats
from naivete.core.data.blocks import Dense, Sparse, Tile
from naivete.core.data.readings import NUMBERS, Reading
from naivete.core.data.sparse_columns import SparseColumns
from naivete.core.forms.form import Form, check_shapes, padded
from naivete.kernels.linear import dot_by_block, dot_by_lines, dot_by_row
from naivete.kernels.sparse import gather_entries, gather_wide
from naivete.kernels.sparse_columns import dot_columns
from naivete.kernels.strips import STRIP, holds_five_strips
from naivete.parallel import shared_property
from naivete.records import record, require_array

NO_OFFSETS = np.empty((0, 0))
WIDE_CLASSES = 48
MIN_LONG_ROW, FEW_CLASSES = 64, 16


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
        return padded(self.weights.T, lanes=STRIP)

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

    def _add_dense(self, tile: Dense, scores: Floats) -> None:
        rule, weights = self.reading.rule(tile.values), self._by_class
        dot, rows = dot_by_row, tile.few_rows()
        if rows is None and self._suits_rows:
            dot, rows = dot_by_lines if len(scores) > 1 else dot_by_row, tile.by_row()
        needs_blocks = self.reading.binary or not len(scores)
        if needs_blocks or rows is None or not dot(rows, rule, weights, scores):
            fault = dot_by_block(tile.values, tile.start, rule, weights, self._offsets, scores)
            self.reading.refuse(tile, fault)

    @shared_property
    def _suits_rows(self) -> bool:
        """Tell whether reading the rows as they lie costs less than turning them."""
        n_columns, n_classes = self.weights.shape
        return n_columns >= MIN_LONG_ROW and n_classes <= FEW_CLASSES and holds_five_strips()

    def _add_entries(self, tile: Sparse, scores: Floats) -> None:
        entries = self.reading.entries(tile)
        if not self.n_classes:  # A model of one class has nothing relative to the first.
            return
        gather = gather_wide if self.n_classes >= WIDE_CLASSES else gather_entries
        gather(entries.values, entries.columns, entries.bounds, self._by_column, scores)
        if entries.missing is not None and self.offsets is not None:
            gather(-entries.missing, entries.columns, entries.bounds, self._padded_offsets, scores)

    def evidence(self, tile: Tile) -> Floats:
        """Return each cell's scores, indexed [row, column, class]."""
        values = self.reading.values(tile.dense().window().T)[:, :, np.newaxis]
        scores = values * self.weights + (0.0 if self.offsets is None else self.offsets)
        return np.where(np.isnan(values), 0.0, scores)
