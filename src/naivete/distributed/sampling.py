"""Drop, on the workers, the rows that the sampler would not keep.

A first pass counts the rows of each class. That sets every row's chance beforehand, so that
workers send little more than the sample that one machine would draw, however many they are.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.core.batch import Batch
from naivete.core.data.arrow import decoded
from naivete.core.data.blocks import Name
from naivete.core.data.labels import Labels
from naivete.core.data.table import Table
from naivete.training.config import Config
from naivete.training.hashing import row_keys
from naivete.training.sample import EVERY_KEY, no_rows

# Workers draw more rows than are wanted, by this many standard deviations of their number.
MARGIN = 6


class Size(NamedTuple):
    """One partition's size. `by_class` leaves out the rows that weigh nothing."""

    n_rows: int
    text_bytes: int
    by_class: Counter[Any]


@dataclass(frozen=True)
class PartitionSampler:
    """A row is drawn if its key is below `threshold`, or below that of its class if it is `rare`.

    `starts` are the positions of the partitions' first rows.
    """

    kinds: Mapping[Name, str]
    starts: Sequence[int]
    threshold: int
    rare: Mapping[Any, int]

    @classmethod
    def of(
        cls, counts: Sequence[Size], kinds: Mapping[Name, str], n_columns: int, config: Config
    ) -> "PartitionSampler":
        *starts, n_rows = accumulate((count.n_rows for count in counts), initial=0)
        if not n_rows:
            raise no_rows()
        by_class: Counter[Any] = Counter()
        for count in counts:
            by_class.update(count.by_class)
        wanted = config.capacity(n_columns, sum(count.text_bytes for count in counts) / n_rows)
        threshold = _threshold(wanted, by_class.total())
        quota = max(1, min(config.class_quota, wanted // len(by_class)))
        limits = {label: _threshold(quota, size) for label, size in by_class.items()}
        rare = {label: limit for label, limit in limits.items() if limit > threshold}
        return cls(kinds, starts, threshold, rare)

    def __call__(self, batches: Iterable[Batch], number: int) -> list[Batch]:
        pieces, start = [], self.starts[number]
        for batch in batches:
            table, labels = batch.data, batch.labels
            positions = np.arange(start, start + len(table))
            limits = [self.rare.get(label, self.threshold) for label in labels.classes.tolist()]
            is_drawn = row_keys(positions) < np.array(limits, np.uint64)[labels.codes]
            piece = Batch(self._blanked(table), labels, positions)
            piece = piece.take(np.flatnonzero(is_drawn & _has_weight(labels)))
            pieces.append(replace(piece, data=_compact(piece.data)))
            start += len(table)
        return pieces

    def _blanked(self, table: Table) -> Table:
        """Return the table without the cells of the columns that the user left out."""
        if table.matrix is not None:
            return table
        pairs, blank = zip(table.names, table.columns, strict=True), pa.nulls(len(table))
        columns = [blank if self.kinds.get(name) == "ignore" else cells for name, cells in pairs]
        return replace(table, columns=columns)


def _threshold(wanted: int, n_rows: int) -> int:
    """Return a key that at least `wanted` of `n_rows` keys lie below."""
    share = (wanted + MARGIN * math.sqrt(wanted)) / max(1, n_rows)
    return min(EVERY_KEY, int(share * EVERY_KEY))


def measure(texts: Sequence[Name], batches: Iterable[Batch], _: int) -> Size:
    n_rows, text_bytes, by_class = 0, 0, Counter[Any]()
    for batch in batches:
        table, labels = batch.data, batch.labels
        n_rows += len(table)
        text_bytes += sum(table.arrow(name).nbytes for name in texts)
        sizes = np.bincount(labels.codes, _has_weight(labels), labels.n_classes).astype(int)
        by_class.update(dict(zip(labels.classes.tolist(), sizes.tolist(), strict=True)))
    return Size(n_rows, text_bytes, by_class)


def _has_weight(labels: Labels) -> Any:
    return labels.weights > 0 if len(labels.weights) else np.ones(len(labels.codes), bool)


def _compact(table: Table) -> Table:
    """Return the table without dictionary entries that none of its rows has."""
    if table.matrix is not None:
        return table
    columns = list(map(table.column, table.names))
    for place, cells in enumerate(columns):
        if isinstance(cells, pa.ChunkedArray) and pa.types.is_dictionary(cells.type):
            columns[place] = pc.dictionary_encode(decoded(cells))
    return replace(table, columns=columns)
