"""The sum of each column in each class."""

from dataclasses import dataclass

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Sparse, Tile
from naivete.core.data.labels import Labels
from naivete.core.data.readings import Reading
from naivete.core.data.sparse_columns import SparseColumns
from naivete.core.statistics.fold import ROUNDING, difference, fold, placed, total
from naivete.errors import InputError
from naivete.kernels.linear import count_above, sum_by_column, sum_by_row
from naivete.kernels.sparse import scatter_entries
from naivete.kernels.sparse_columns import sum_columns
from naivete.records import record, require_array


@record("sums")
class Sums:
    """Arrays indexed [column, class]. `missing` is the weight of missing cells, if any."""

    sums: Floats
    missing: Floats | None = None

    def __post_init__(self) -> None:
        require_array(self.sums, (None, None))
        if self.missing is not None:
            require_array(self.missing, self.sums.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sums.shape

    @classmethod
    def of(cls, block: Block, labels: Labels, reading: Reading) -> "Sums":
        shape = (labels.n_classes, block.n_columns)

        def new_state() -> _State:
            return _State(reading, np.zeros(shape), np.zeros(shape))

        is_sparse = isinstance(block, Sparse)
        states = fold(block, labels, shape[0] * shape[1], new_state, _State.add, is_sparse)
        with np.errstate(over="ignore"):
            sums = total([state.sums for state in states])
        if sums.size and not sums.max() < np.inf:
            raise InputError("The counts are too large to add up.")
        missing = [s.missing for s in states if s.may_miss and s.missing.any()]
        return cls(sums.T, total(missing).T if missing else None)

    def observed(self, class_weights: Floats) -> Floats:
        """Return the weight of the cells that were not missing."""
        if self.missing is None:
            return np.broadcast_to(class_weights, self.shape)
        rest = class_weights - self.missing
        return np.where(rest > ROUNDING * class_weights, rest, 0.0)

    def merge(self, other: "Sums") -> "Sums":
        if self.missing is None or other.missing is None:
            missing = other.missing if self.missing is None else self.missing
        else:
            missing = self.missing + other.missing
        return Sums(self.sums + other.sums, missing)

    def subtract(self, other: "Sums") -> "Sums":
        missing = self.missing
        if other.missing is not None:
            missing = difference(
                np.zeros(self.shape) if missing is None else missing, other.missing
            )
        return Sums(difference(self.sums, other.sums), missing)

    def placed(self, places: Array, length: int, axis: int) -> "Sums":
        missing = None if self.missing is None else placed(self.missing, places, length, axis)
        return Sums(placed(self.sums, places, length, axis), missing)


@dataclass
class _State:
    """One thread's totals, indexed [class, column]."""

    reading: Reading
    sums: Floats
    missing: Floats
    # Pages of `missing` that nothing touches cost no memory, so it is read only if need be.
    may_miss: bool = False

    def add(self, tile: Tile | SparseColumns, labels: Labels) -> None:
        if isinstance(tile, SparseColumns):
            tile.run(sum_columns, self.reading, labels.codes, labels.weights, self.sums)
            return
        if isinstance(tile, Sparse):
            self._add_entries(tile, labels)
            return
        self.may_miss |= tile.values.dtype.kind == "f" or self.reading.binary
        codes, weights = labels.codes, labels.weights
        rest = self.reading.rule(tile.values), self.sums, self.missing
        if (pieces := tile.row_pieces()) is None:
            self.reading.refuse(tile, sum_by_column(tile.values, tile.start, codes, weights, *rest))
            return
        for piece, rows in pieces:
            if self._is_counting(rows, labels):
                counts = np.zeros(self.sums.shape, np.uint16)
                count_above(rows, codes[piece], np.uint8(self.reading.threshold or 0), counts)
                self.sums += counts
            else:
                self.reading.refuse(tile, sum_by_row(rows, codes[piece], weights[piece], *rest))

    def _is_counting(self, rows: Array, labels: Labels) -> bool:
        """Tell whether 16-bit counts of bytes will do, which are four times as quick to add."""
        threshold = self.reading.threshold
        fits = len(self.sums) < len(rows) < 1 << 16 and not len(labels.weights)
        return fits and rows.dtype == np.uint8 and threshold is not None and 0 <= threshold < 255

    def _add_entries(self, tile: Sparse, labels: Labels) -> None:
        entries = self.reading.entries(tile)
        where = (entries.columns, entries.bounds, labels.codes, labels.weights)
        scatter_entries(entries.values, *where, self.sums)
        if entries.missing is not None:
            self.may_miss = True
            scatter_entries(entries.missing, *where, self.missing)
