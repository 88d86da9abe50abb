"""The sampler: a bounded uniform sample of a stream of batches.

Each row gets a key from its position, and the sample is all rows whose key is below a threshold.
A class that this would leave with few rows keeps a quota of its lowest keys instead.
So the sample does not depend on how the rows were split into batches.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.labels import UNWEIGHTED, Labels, unite_classes
from naivete.core.data.schema import ChosenKinds, Schema, infer_schema
from naivete.core.data.sparse import is_sparse
from naivete.core.data.table import Table
from naivete.core.statistics.levels import starts_of
from naivete.errors import InputError
from naivete.training.concatenation import concatenated
from naivete.training.config import Config
from naivete.training.hashing import row_keys

# Cutting copies the sample, so it waits until it holds this many times the rows that it wants.
SLACK = 1.5
EVERY_KEY = 2**63
# A sparse matrix with no more columns than this is treated as a dense one.
MAX_DENSE_COLUMNS = 500


class Sample(NamedTuple):
    """Rows in their first order, whether they are all there were, and any `unlabeled` ones.

    `schema` is that of just these rows, if it is known already.
    """

    batch: Batch
    is_whole: bool
    unlabeled: Table | None = None
    schema: Schema | None = None


def draw(
    batches: Iterable[Batch],
    capacity: Callable[[Sequence[Batch]], int],
    quota: int,
    threshold: int = EVERY_KEY,
) -> Sample:
    """Sample the batches. `capacity` says how many rows like those given the sample may hold.

    A source that has dropped rows already gives the `threshold` that it went by.
    """
    held: list[Batch] = []
    n_seen = 0
    for batch in batches:
        if batch.positions is None:
            batch = replace(batch, positions=batch.rows + n_seen)
        n_seen += len(batch)
        wanted = capacity([*held, batch])
        rows, threshold = sampled(batch.labels, batch.rows, wanted, quota, threshold)
        held.append(batch if len(rows) == len(batch) else batch.take(rows))
        if sum(map(len, held)) > SLACK * wanted:
            held[:], threshold = _cut(held, wanted, quota, threshold)
    if not held:
        raise no_rows()
    (batch,), threshold = _cut(held, capacity(held), quota, threshold)
    if not len(batch):
        raise InputError("Nothing was learned: the sample weights are all zero.")
    return Sample(batch, threshold == EVERY_KEY)


def draw_table(
    batches: Iterable[Batch], chosen: ChosenKinds, config: Config, threshold: int = EVERY_KEY
) -> Sample:
    """Sample a table, without the cells of the columns that the user left out."""
    schema: Any = None  # A first guess, which sets the size.
    n_first = 0

    def aligned() -> Iterator[Batch]:
        nonlocal schema, n_first
        for batch in batches:
            n_first = n_first or len(batch)
            table = batch.data if schema is None else schema.match(batch.data)
            schema = infer_schema(table, chosen, schema)
            yield replace(batch, data=_in_order(schema.align(table), schema))

    def capacity(held: Sequence[Batch]) -> int:
        texts = schema.of_kind("text")
        size = sum(batch.data.arrow(name).nbytes for batch in held for name in texts)
        return config.capacity(row_width(held[-1].data), size / max(1, sum(map(len, held))))

    sample = draw(aligned(), capacity, config.class_quota, threshold)
    rows = sample.batch.rows
    return sample._replace(schema=schema) if len(rows) == n_first == rows[-1] + 1 else sample


def draw_unlabeled(tables: Iterable[Table], config: Config) -> Table | None:
    """Sample rows that have no labels. There may be none."""

    def capacity(held: Sequence[Batch]) -> int:
        table = held[-1].data
        size = sum(table.column(name).nbytes for name in table.names) if table.matrix is None else 0
        return min(config.sample_rows, config.capacity(row_width(table), size / len(table)))

    batches = (
        Batch(table, Labels(np.zeros(1), np.zeros(len(table), np.int32), UNWEIGHTED))
        for table in tables
        if len(table)
    )
    first = next(batches, None)
    return None if first is None else draw(chain([first], batches), capacity, 1).batch.data


def gathered(batches: Iterable[Batch], config: Config) -> Iterator[Batch]:
    """Join batches of a table up to the size of a sample, so that sorted classes come together."""
    held: list[Batch] = []
    n_bytes = 0
    for batch in batches:
        held.append(batch)
        n_bytes += sum(column.nbytes for column in batch.data.columns)
        if sum(map(len, held)) >= config.sample_rows or n_bytes >= config.text_bytes:
            yield Batch(concatenated([own.data for own in held]), _joined_labels(held))
            held, n_bytes = [], 0
    if held:
        yield Batch(concatenated([own.data for own in held]), _joined_labels(held))


def row_width(table: Table) -> int:
    """Return how many cells a row holds: those that are not zero, if it stays sparse."""
    if is_sparse(table.matrix) and len(table.names) > MAX_DENSE_COLUMNS:
        return int(table.matrix.nnz // max(1, len(table)))
    return len(table.names)


def sampling_rates(batch: Batch) -> Floats:
    """Return about what share of each class a sample holds, as a part of the largest share."""
    codes, highest = batch.labels.codes, np.zeros(batch.labels.n_classes)
    np.maximum.at(highest, codes, row_keys(batch.rows).astype(np.float64))
    rates = highest * (1 + 1 / np.bincount(codes))
    return np.asarray(rates / rates.max())


def no_rows() -> InputError:
    return InputError("There are no rows to learn from.")


def sampled(
    labels: Labels, positions: Array, most: int, quota: int, threshold: int = EVERY_KEY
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
    kept, quota = keys < threshold, max(1, min(quota, most // 4 // n_classes))
    is_short = np.bincount(codes[kept], minlength=n_classes) < quota
    short = np.flatnonzero(is_short[codes]) if is_short.any() else rows[:0]
    by_class = codes[short].astype(np.uint64) << np.uint64(47) | keys[short] >> np.uint64(16)
    short = short[by_class.argsort()]
    ranks = np.arange(len(short)) - codes[short].searchsorted(codes[short])
    kept[short[ranks < quota]] = True
    return rows[kept], threshold


def _cut(held: list[Batch], most: int, quota: int, threshold: int) -> tuple[list[Batch], int]:
    """Return the sample at its size, as one batch, and its threshold."""
    labels, positions = _joined_labels(held), np.concatenate([batch.rows for batch in held])
    rows, threshold = sampled(labels, positions, most, quota, threshold)
    starts = starts_of(list(map(len, held)))[:-1]
    shares = zip(held, starts, np.split(rows, rows.searchsorted(starts[1:])), strict=True)
    kept = [b if len(own) == len(b) else b.take(own - at) for b, at, own in shares if len(own)]
    data = concatenated([batch.data for batch in kept]) if kept else held[0].take(rows).data
    return [Batch(data, labels.take(rows), positions[rows])], threshold


def _in_order(table: Table, schema: Schema) -> Table:
    """Return the schema's columns, with those that it ignores left blank."""
    if table.names == schema.names and table.matrix is not None:
        return table
    used, blank = set(schema.used), pa.chunked_array([pa.nulls(len(table))])
    columns = [table.column(name) if name in used else blank for name in schema.names]
    return replace(table, names=schema.names, columns=columns, matrix=None)


def _joined_labels(batches: Sequence[Batch]) -> Labels:
    every = [batch.labels for batch in batches]
    classes = reduce(lambda a, b: unite_classes(a, b)[0], [labels.classes for labels in every])
    codes, weights = np.concatenate([labels.among(classes).codes for labels in every]), UNWEIGHTED
    if any(len(labels.weights) for labels in every):
        weights = np.concatenate([batch.weights for batch in batches])
    return Labels(classes, codes, weights, np.concatenate([labels.groups for labels in every]))
