"""A bounded uniform sample of a stream of batches.

Each row gets a key from its position, and the sample is all rows whose key is below a threshold.
A class that this would leave with few rows keeps a quota of its lowest keys instead.
So the sample does not depend on how the rows were split into batches, and samples merge.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.core.data.labels import UNWEIGHTED, Labels, unite_classes
from naivete.core.data.schema import ChosenKinds, Schema, infer_schema
from naivete.core.data.table import Table
from naivete.core.statistics.levels import starts_of
from naivete.errors import InputError
from naivete.training.stacking import stacked

MAX_ROWS = 100_000
MAX_CELLS = 20_000_000
MIN_ROWS = 1000
# Text has no second pass, so its sample is as large as a text term can use.
MAX_TEXT_ROWS, MAX_TEXT_BYTES = 1_000_000, 128_000_000
QUOTA = 1000
SLACK, TEXT_SLACK = 2.0, 1.25
EVERY_KEY = 2**63


@dataclass(frozen=True)
class Piece:
    table: Table
    labels: Labels
    positions: Array

    def take(self, rows: Array) -> "Piece":
        if len(rows) == len(self.positions):
            return self
        return Piece(self.table.take(rows), self.labels.take(rows), self.positions[rows])

    def merged(self, originals: Array) -> "Piece":
        """Keep only the rows named in `originals`, each with the weight of all that name it."""
        kept, weights = np.unique(originals), self.labels.weights
        totals = np.bincount(originals, weights if len(weights) else None).astype(np.float64)
        return replace(self, labels=replace(self.labels, weights=totals)).take(kept)


def sampled(
    labels: Labels, positions: Array, most: int, threshold: int = EVERY_KEY
) -> tuple[Array, int]:
    """Return the rows in a sample of about `most`, and its threshold, at most the one given."""
    weights, codes, n_classes = labels.weights, labels.codes, labels.n_classes
    rows = np.flatnonzero(weights) if len(weights) else np.arange(len(codes))
    if threshold == EVERY_KEY and len(rows) <= most:
        return rows, threshold
    if len(rows) < len(codes):
        codes = codes[rows]
    keys = row_keys(positions[rows])
    if len(keys) > most:
        threshold = min(threshold, int(np.partition(keys, most)[most]))
    kept, quota = keys < threshold, min(QUOTA, most // 4 // n_classes)
    is_short = np.bincount(codes[kept], minlength=n_classes) < quota
    short = np.flatnonzero(is_short[codes]) if is_short.any() else rows[:0]
    by_class = codes[short].astype(np.uint64) << np.uint64(47) | keys[short] >> np.uint64(16)
    short = short[by_class.argsort()]
    ranks = np.arange(len(short)) - codes[short].searchsorted(codes[short])
    kept[short[ranks < quota]] = True
    return rows[kept], threshold


@dataclass(frozen=True)
class Sample:
    """`schema` is a first guess, which sets the size: text is learned from the sample alone."""

    schema: Schema
    pieces: tuple[Piece, ...]
    threshold: int

    @classmethod
    def of(
        cls,
        batch: tuple[Table, Labels],
        chosen: ChosenKinds,
        first_row: int = 0,
        earlier: "Sample | None" = None,
    ) -> "Sample":
        """Sample a batch whose first row stands at `first_row` among all rows.

        With the sample of `earlier` batches, the result holds those too.
        """
        table, labels = batch
        table = table if earlier is None else earlier.schema.align(table)
        schema = infer_schema(table, chosen, earlier.schema if earlier else None)
        piece = Piece(_in_order(table, schema), labels, np.arange(len(table)) + first_row)
        most = _capacity(schema)
        rows, threshold = sampled(
            labels, piece.positions, most, earlier.threshold if earlier else EVERY_KEY
        )
        pieces = (*(earlier.pieces if earlier else ()), piece.take(rows))
        return cls(schema, pieces, threshold)._bounded()

    def merge(self, other: "Sample") -> "Sample":
        """Return the sample of the rows of both, whose positions must differ."""
        if set(self.schema.names) != set(other.schema.names):
            raise InputError("The parts of the data have different columns.")
        schema = max(self.schema, other.schema, key=_capacity)
        threshold = min(self.threshold, other.threshold)
        return Sample(schema, self.pieces + other.pieces, threshold)._bounded()

    def _sizes(self) -> tuple[int, int]:
        """Return the rows held, and the rows wanted."""
        n_rows, texts = sum(len(piece.table) for piece in self.pieces), self.schema.of_kind("text")
        size = sum(piece.table.arrow(name).nbytes for piece in self.pieces for name in texts)
        return n_rows, capacity(len(self.schema.names), size / max(1, n_rows))

    def _bounded(self) -> "Sample":
        """Cutting copies the sample, so it waits until there is a fair amount to drop."""
        held, wanted = self._sizes()
        slack = TEXT_SLACK if self.schema.of_kind("text") else SLACK
        return self.cut() if held > slack * wanted else self

    def cut(self) -> "Sample":
        """Return the sample at its size, in one piece."""
        labels, positions = _joined_labels(self.pieces)
        rows, threshold = sampled(labels, positions, self._sizes()[1], self.threshold)
        starts = starts_of([len(piece.table) for piece in self.pieces])[:-1]
        shares = zip(
            self.pieces, starts, np.split(rows, rows.searchsorted(starts[1:])), strict=True
        )
        tables = [piece.take(own - start).table for piece, start, own in shares if len(own)]
        table = stacked(tables) if tables else self.pieces[0].table.take(rows)
        labels, positions = labels.take(rows), positions[rows]
        if (np.diff(positions) < 0).any():
            order = positions.argsort(kind="stable")
            table, labels, positions = table.take(order), labels.take(order), positions[order]
        return Sample(self.schema, (Piece(table, labels, positions),), threshold)

    def drawn(self) -> tuple[Piece, bool]:
        """Return the rows in their first order, and whether they are all there were."""
        sample = self.cut()
        return sample.pieces[0], sample.threshold == EVERY_KEY


def capacity(n_columns: int, text_bytes: float = 0.0) -> int:
    """Return how many rows a sample holds, if a row has `text_bytes` of text on average."""
    most = min(MAX_TEXT_ROWS, int(MAX_TEXT_BYTES / text_bytes)) if text_bytes else MAX_ROWS
    return min(most, max(MIN_ROWS, MAX_CELLS // max(1, n_columns)))


def _capacity(schema: Schema) -> int:
    """The capacity before any text has been measured."""
    return capacity(len(schema.names), len(schema.of_kind("text")))


def row_keys(positions: Array) -> Array:
    """Scramble positions as SplitMix64 does, so that no pattern in the rows survives."""
    keys = (positions + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    keys >>= np.uint64(1)
    return keys


def _in_order(table: Table, schema: Schema) -> Table:
    """Return the schema's columns, with those that it ignores left blank."""
    if table.names == schema.names and table.matrix is not None:
        return table
    used, blank = set(schema.used), pa.chunked_array([pa.nulls(len(table))])
    columns = [table.column(name) if name in used else blank for name in schema.names]
    return replace(table, names=schema.names, columns=columns, matrix=None)


def _joined_labels(pieces: Sequence[Piece]) -> tuple[Labels, Array]:
    every = [piece.labels for piece in pieces]
    classes = reduce(lambda a, b: unite_classes(a, b)[0], [labels.classes for labels in every])
    codes, weights = np.concatenate([labels.among(classes).codes for labels in every]), UNWEIGHTED
    if any(len(labels.weights) for labels in every):
        weights = np.concatenate(
            [e.weights if len(e.weights) else np.ones(len(e.codes)) for e in every]
        )
    return Labels(classes, codes, weights), np.concatenate([piece.positions for piece in pieces])
