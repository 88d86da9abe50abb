"""Draw the tuning sample from partitions, and tune on it.

A first pass counts the rows of each class. That sets every row's chance beforehand, so that
workers send little more than the sample that one machine would draw, however many they are.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.core.data.arrow import decoded
from naivete.core.data.blocks import Name
from naivete.core.data.labels import Labels
from naivete.core.data.schema import infer_schema
from naivete.core.data.table import Table
from naivete.distributed.partitions import Partitions, call, no_rows
from naivete.models.table_model import Batch, TableSettings
from naivete.models.tuned_training import Draft
from naivete.training.sample import EVERY_KEY, QUOTA, Piece, Sample, capacity, row_keys

# Workers draw more rows than are wanted, by this many standard deviations of their number.
MARGIN = 6


class _Headcount(NamedTuple):
    """One partition's size. `by_class` leaves out the rows that weigh nothing."""

    n_rows: int
    text_bytes: int
    by_class: Counter[Any]


@dataclass(frozen=True)
class _Draw:
    """A row is drawn if its key is below `threshold`, or below that of its class if it is `rare`.

    `starts` are the positions of the partitions' first rows.
    """

    kinds: Mapping[Name, str]
    starts: Sequence[int]
    threshold: int
    rare: Mapping[Any, int]

    def __call__(self, batches: Iterable[Batch], number: int) -> list[Piece]:
        pieces, start = [], self.starts[number]
        for table, labels in batches:
            positions = np.arange(start, start + len(table))
            limits = [self.rare.get(label, self.threshold) for label in labels.classes.tolist()]
            is_drawn = row_keys(positions) < np.array(limits, np.uint64)[labels.codes]
            piece = Piece(self._blanked(table), labels, positions)
            piece = piece.take(np.flatnonzero(is_drawn & _has_weight(labels)))
            pieces.append(replace(piece, table=_compact(piece.table)))
            start += len(table)
        return pieces

    def _blanked(self, table: Table) -> Table:
        """Return the table without the cells of the columns that the user left out."""
        if table.matrix is not None:
            return table
        pairs, blank = zip(table.names, table.columns, strict=True), pa.nulls(len(table))
        columns = [blank if self.kinds.get(name) == "ignore" else cells for name, cells in pairs]
        return replace(table, columns=columns)


def tune(rows: Partitions, settings: TableSettings) -> Draft:
    """Return the draft that one worker makes of the sample."""
    draw = _plan(rows)
    draft: Draft = rows.compute(call(partial(_tune, settings, draw), rows.map(draw)), "Sampling")
    return draft


def _plan(rows: Partitions) -> _Draw:
    texts = [name for name, kind in rows.kinds.items() if kind == "text"]
    counts = rows.compute(call(list, rows.map(partial(_count, texts), texts)), "Surveying")
    *starts, n_rows = accumulate((count.n_rows for count in counts), initial=0)
    if not n_rows:
        raise no_rows()
    by_class: Counter[Any] = Counter()
    for count in counts:
        by_class.update(count.by_class)
    wanted = capacity(len(rows.names), sum(count.text_bytes for count in counts) / n_rows)
    threshold, quota = _threshold(wanted, by_class.total()), min(QUOTA, wanted // len(by_class))
    limits = {label: _threshold(quota, size) for label, size in by_class.items()}
    rare = {label: limit for label, limit in limits.items() if limit > threshold}
    return _Draw(rows.kinds, starts, threshold, rare)


def _threshold(wanted: int, n_rows: int) -> int:
    """Return a key that at least `wanted` of `n_rows` keys lie below."""
    share = (wanted + MARGIN * math.sqrt(wanted)) / max(1, n_rows)
    return min(EVERY_KEY, int(share * EVERY_KEY))


def _count(texts: Sequence[Name], batches: Iterable[Batch], _: int) -> _Headcount:
    n_rows, text_bytes, by_class = 0, 0, Counter[Any]()
    for table, labels in batches:
        n_rows += len(table)
        text_bytes += sum(table.arrow(name).nbytes for name in texts)
        sizes = np.bincount(labels.codes, _has_weight(labels), labels.n_classes).astype(int)
        by_class.update(dict(zip(labels.classes.tolist(), sizes.tolist(), strict=True)))
    return _Headcount(n_rows, text_bytes, by_class)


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


def _tune(settings: TableSettings, draw: _Draw, drawn: Sequence[Sequence[Piece]]) -> Draft:
    pieces = tuple(piece for partition in drawn for piece in partition)
    schema = infer_schema(pieces[0].table, draw.kinds)
    return Draft.of(Sample(schema, pieces, draw.threshold), settings)
