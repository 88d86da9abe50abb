"""A bounded uniform sample of a stream of batches.

Each row gets a key from its position, and the sample is all rows whose key is below a threshold.
So it does not depend on how the rows were split into batches, and samples of parts merge.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.data.arrow import decoded, to_arrow
from naivete.data.blocks import Name
from naivete.data.labels import Labels, unite_classes
from naivete.data.schema import ChosenKinds, Schema, infer_schema
from naivete.data.sparse import is_sparse
from naivete.data.table import Table
from naivete.errors import InputError
from naivete.text.training import MAX_BYTES, MAX_ROWS

MOST_ROWS = 100_000
MOST_CELLS = 20_000_000
FEWEST_ROWS = 1000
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

    def below(self, threshold: int) -> "Piece":
        return self.take(np.flatnonzero(_keys(self.positions) < threshold))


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
        schema = infer_schema(table, chosen, earlier and earlier.schema)
        rows = np.flatnonzero(labels.weights) if len(labels.weights) else np.arange(len(table))
        threshold = EVERY_KEY if earlier is None else earlier.threshold
        if threshold < EVERY_KEY or len(rows) > _capacity(schema):
            keys = _keys(rows + first_row)
            threshold = min(threshold, _threshold(keys, _capacity(schema)))
            rows = rows[keys < threshold]
        piece = Piece(_in_order(table, schema), labels, np.arange(len(table)) + first_row)
        pieces = (*(earlier.pieces if earlier else ()), piece.take(rows))
        return cls(schema, pieces, threshold)._bounded(slack=2)

    def merge(self, other: "Sample") -> "Sample":
        """Return the sample of the rows of both, whose positions must differ."""
        if set(self.schema.names) != set(other.schema.names):
            raise InputError("The parts of the data have different columns.")
        schema = max(self.schema, other.schema, key=_capacity)
        threshold = min(self.threshold, other.threshold)
        return Sample(schema, self.pieces + other.pieces, threshold)._bounded(slack=2)

    def _bounded(self, slack: int) -> "Sample":
        """Cut the sample to size if it holds `slack` times too much."""
        n_rows = sum(len(piece.table) for piece in self.pieces)
        texts = self.schema.of_kind("text")
        size = sum(piece.table.arrow(name).nbytes for piece in self.pieces for name in texts)
        most = capacity(len(self.schema.names), size / max(1, n_rows))
        if slack > 1 and n_rows <= slack * most:
            return self
        whole, threshold = _joined(self.pieces), self.threshold
        if n_rows > most or threshold < EVERY_KEY:
            threshold = min(threshold, _threshold(_keys(whole.positions), most))
            whole = whole.below(threshold)
        return Sample(self.schema, (whole,), threshold)

    def drawn(self) -> tuple[Piece, bool]:
        """Return the rows in their first order, and whether they are all there were."""
        sample = self._bounded(slack=1)
        return sample.pieces[0], sample.threshold == EVERY_KEY


def tuning_rows(piece: Piece, most: int) -> Array:
    """Return the positions in a piece of a uniform sample of at most `most` of its rows."""
    if len(piece.positions) <= most:
        return np.arange(len(piece.positions))
    keys = _keys(piece.positions)
    return np.flatnonzero(keys < _threshold(keys, most))


def capacity(n_columns: int, text_bytes: float = 0.0) -> int:
    """Return how many rows a sample holds, if a row has `text_bytes` of text on average."""
    most = min(MAX_ROWS, int(MAX_BYTES / text_bytes)) if text_bytes else MOST_ROWS
    return min(most, max(FEWEST_ROWS, MOST_CELLS // max(1, n_columns)))


def _capacity(schema: Schema) -> int:
    """The capacity before any text has been measured."""
    return capacity(len(schema.names), len(schema.of_kind("text")))


def _keys(positions: Array) -> Array:
    """Scramble positions as SplitMix64 does, so that no pattern in the rows survives."""
    keys = (positions + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    keys >>= np.uint64(1)
    return keys


def _threshold(keys: Array, most: int) -> int:
    return EVERY_KEY if len(keys) <= most else int(np.partition(keys, most)[most])


def _in_order(table: Table, schema: Schema) -> Table:
    """Return the schema's columns, with those that it ignores left blank."""
    if table.names == schema.names and table.matrix is not None:
        return table
    used, blank = set(schema.used), pa.chunked_array([pa.nulls(len(table))])
    columns = [table.column(name) if name in used else blank for name in schema.names]
    return replace(table, names=schema.names, columns=columns, matrix=None)


def _joined(pieces: Sequence[Piece]) -> Piece:
    classes = reduce(lambda a, b: unite_classes(a, b)[0], [p.labels.classes for p in pieces])
    filled = sorted([p for p in pieces if len(p.table)], key=lambda piece: piece.positions[0])
    if len(filled) <= 1:
        only = (filled or pieces)[0]
        return replace(only, labels=only.labels.among(classes))
    codes = np.concatenate([piece.labels.among(classes).codes for piece in filled])
    weights = filled[0].labels.weights
    if any(len(piece.labels.weights) for piece in filled):
        each = [
            p.labels.weights if len(p.labels.weights) else np.ones(len(p.table)) for p in filled
        ]
        weights = np.concatenate(each)
    positions = np.concatenate([piece.positions for piece in filled])
    table, labels = _stacked([piece.table for piece in filled]), Labels(classes, codes, weights)
    if (np.diff(positions) > 0).all():
        return Piece(table, labels, positions)
    order = positions.argsort(kind="stable")
    return Piece(table.take(order), labels.take(order), positions[order])


def _stacked(tables: Sequence[Table]) -> Table:
    first, n_rows = tables[0], sum(map(len, tables))
    matrices = [table.matrix for table in tables if table.names == first.names]
    if sum(map(is_sparse, matrices)) == len(tables):
        from scipy.sparse import vstack

        return replace(first, n_rows=n_rows, matrix=vstack(matrices, format="csr"))
    if sum(isinstance(matrix, np.ndarray) for matrix in matrices) == len(tables):
        return replace(first, n_rows=n_rows, matrix=np.concatenate(matrices))
    columns = [_stacked_column(tables, name) for name in first.names]
    return replace(first, n_rows=n_rows, columns=columns, matrix=None)


def _stacked_column(tables: Sequence[Table], name: Name) -> Any:
    parts = [table.column(name) for table in tables]
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    # A part with no values has no type to speak of. Dictionaries of strings would only grow.
    for place, table in enumerate(tables):
        held, part = table.value_type(name), to_arrow(parts[place])
        parts[place] = (
            pa.nulls(len(table)) if held == "empty" else decoded(part) if held == "string" else part
        )
    try:
        frames = [pa.table({"cells": part}) for part in parts]
        return pa.concat_tables(frames, promote_options="permissive").column(0).combine_chunks()
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        held = sorted({str(part.type) for part in parts} - {"null"})
        raise InputError(
            f"Column {name!r} changes its type from one part of the data to another: "
            f"{', '.join(held)}. Give it one type throughout."
        ) from None
