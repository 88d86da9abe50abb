"""How often each level of each column occurs in each class."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Tile, bad_code
from naivete.core.data.labels import Labels
from naivete.core.statistics.fold import MAX_CELLS, fold, placed, total
from naivete.errors import InputError
from naivete.kernels.levels import count_by_column, count_by_row, highest_by_column, highest_by_row
from naivete.parallel import map_ranges, tiles
from naivete.records import record, require, require_array


def starts_of(sizes: Sequence[int] | Array) -> Array:
    """Return where each column's levels begin in a shared table, and lastly the table's length."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def require_starts(starts: Array, n_levels: int) -> None:
    require_array(starts, (None,), np.int64)
    is_sorted = len(starts) and starts[0] == 0 and (starts[1:] >= starts[:-1]).all()
    require(is_sorted and starts[-1] == n_levels < 2**31, "levels do not match their table")


@record("level-counts")
class LevelCounts:
    """`counts[starts[column] + code, class]`."""

    counts: Floats
    starts: Array

    def __post_init__(self) -> None:
        require_array(self.counts, (None, None))
        require_starts(self.starts, len(self.counts))

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of columns and of classes."""
        return len(self.starts) - 1, self.counts.shape[1]

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    @classmethod
    def of(cls, block: Block, labels: Labels, sizes: Sequence[int] | Array) -> "LevelCounts":
        """Count the codes below each column's size. Other cells are skipped."""
        require(len(sizes) == block.n_columns, "there is not one size for each column")
        starts = starts_of(sizes)
        shape = (labels.n_classes, int(starts[-1]) + 1)

        def add(counts: Floats, tile: Tile, part: Labels) -> None:
            dense = tile.dense()
            if (rows := dense.by_row()) is not None:
                count_by_row(rows, part.codes, part.weights, starts, counts)
            else:
                count_by_column(dense.values, dense.start, part.codes, part.weights, starts, counts)

        counts = total(fold(block, labels, shape[0] * shape[1], lambda: np.zeros(shape), add))
        return cls(counts[:, :-1].T, starts)

    @classmethod
    def joined(cls, tables: Sequence[Floats]) -> "LevelCounts":
        return cls(np.concatenate(tables), starts_of([len(table) for table in tables]))

    def split(self) -> list[Floats]:
        """Return each column's counts, indexed [code, class]."""
        return [self.counts[start:stop] for start, stop in pairwise(self.starts.tolist())]

    def column_totals(self) -> Floats:
        """Return the weight of the counted cells, indexed [column, class]."""
        totals, filled = np.zeros(self.shape), self.sizes > 0
        totals[filled] = np.add.reduceat(self.counts, self.starts[:-1][filled])
        return totals

    def widened(self, sizes: Array) -> "LevelCounts":
        """Return the counts with empty levels added to reach `sizes`."""
        starts = starts_of(sizes)
        if starts[-1] == self.starts[-1]:
            return self
        if sizes.max() > MAX_CELLS or starts[-1] * self.shape[1] > MAX_CELLS:
            raise InputError(f"The counts of {sizes.max():,} categories would not fit in memory.")
        places = np.arange(len(self.counts)) + np.repeat((starts - self.starts)[:-1], self.sizes)
        return LevelCounts(placed(self.counts, places, starts[-1], axis=0), starts)

    def trimmed(self) -> "LevelCounts":
        """Return the counts without each column's trailing levels that have no weight."""
        if self.counts[self.starts[1:][self.sizes > 0] - 1].any(axis=1).all():
            return self
        ends = [np.nonzero(table)[0].max(initial=-1) + 1 for table in self.split()]
        return self.joined([table[:end] for table, end in zip(self.split(), ends, strict=True)])

    def merge(self, other: "LevelCounts") -> "LevelCounts":
        sizes = np.maximum(self.sizes, other.sizes)
        mine, theirs = self.widened(sizes), other.widened(sizes)
        return LevelCounts(mine.counts + theirs.counts, mine.starts)

    def placed(self, places: Array, length: int, axis: int) -> "LevelCounts":
        """Move the classes, which are axis 1."""
        return LevelCounts(placed(self.counts, places, length, axis), self.starts)


def code_sizes(block: Block) -> Array:
    """Return one more than each column's highest code, and refuse a cell that is not a code."""

    def run(start: int, stop: int) -> Array:
        highest = np.zeros(block.n_columns)
        for first, last in tiles(start, stop, block.tile_rows):
            tile = block.tile(first, last).dense()
            found = np.zeros(block.n_columns, tile.values.dtype)
            if (rows := tile.by_row()) is not None:
                has_fault = highest_by_row(rows, found)
            else:
                has_fault = highest_by_column(tile.values, tile.start, tile.n_rows, found)
            if has_fault:
                raise bad_code(tile)
            np.maximum(highest, found, out=highest)
        return highest

    highest = np.max(map_ranges(run, block.n_rows, block.n_rows * block.row_cost / 4), axis=0)
    return np.asarray(np.minimum(highest, 2**40).astype(np.int64) + 1)
