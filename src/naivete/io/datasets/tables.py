"""Rows of tables from files, split into inputs, labels, weights and kept columns."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.core.data.blocks import Name
from naivete.core.data.table import Table
from naivete.core.values.profile import Profile
from naivete.errors import InputError
from naivete.io.datasets import labels
from naivete.io.datasets.base import Chunk, Data
from naivete.io.readers.columns import Column, LateCodesError
from naivete.io.readers.files import Files
from naivete.io.readers.reader import Reader
from naivete.kernels.jit import expect_long_job
from naivete.wording import quote

Result = TypeVar("Result")

# Files of more bytes than this are too much work for kernels that run as Python.
_LONG_JOB_BYTES = 8 << 20


@dataclass(frozen=True)
class Selection:
    """The columns to read. An input that is None is not read, and reaches the model empty."""

    inputs: Mapping[Name, Column | None]
    label: Column | None = None
    weight: str | None = None
    kept: Sequence[str] = ()
    kinds: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    group: str | None = None
    time: Column | None = None


class TableData(Data):
    """Labels get the type of `classes` or, without those, are integers if all are spelled so."""

    def __init__(self, files: Files, selection: Selection, classes: list[Any] | None) -> None:
        self._selection, self._classes = selection, classes
        self.paths, self.kinds, self.kept_names = files.paths, selection.kinds, selection.kept
        self.target = selection.label.name if selection.label else None
        weight = Column(selection.weight, "number") if selection.weight else None
        kept = [Column(name, "raw") for name in selection.kept]
        group = Column(selection.group, "raw") if selection.group else None
        columns = [
            *selection.inputs.values(),
            selection.label,
            weight,
            group,
            selection.time,
            *kept,
        ]
        self.reader = Reader(files, list(filter(None, columns)), keep_empty_rows=not self.target)
        self._integer_labels: bool | None = None
        self._is_part = False

    @property
    def notes(self) -> Sequence[str]:
        return [*self.reader.notes, *self._selection.notes]

    @property
    def progress(self) -> float:
        return self.reader.progress

    def rows(self, share: float = 1.0, ahead: bool = True) -> Iterator[Chunk]:
        """Yield the rows in order: all of them, or a uniform draw of about `share` of them."""
        is_large = sum(self.reader.files.sizes) > _LONG_JOB_BYTES
        for batch, positions in self.reader.batches(share, ahead):
            if is_large:
                expect_long_job()  # Here, so that threads parse the next pieces meanwhile.
            yield self._split(batch)._replace(positions=positions)
        if self.target and share == 1 and not (self._is_part or self.reader.account.rows):
            raise InputError(f"{self.reader.files.name} has no rows with a label.")

    def head(self) -> Table:
        """Return the inputs of the first batch, and parse no more."""
        table: Table = next(self.rows(ahead=False)).inputs
        return table

    def shown(self, title: str, share: float = 1.0) -> Iterator[Chunk]:
        return self.watcher(self.rows(share), title, lambda: self.progress)

    def whole(self, share: float = 1.0) -> Chunk:
        """Return all the rows at once, or a uniform draw of about `share` of them."""
        parts = self.retrying(lambda: list(self.shown("Reading", share)))
        first = parts[0]
        return Chunk(
            self._joined([part.inputs for part in parts]),
            first.labels and pa.chunked_array([part.labels for part in parts]),
            first.weights and pa.chunked_array([part.weights for part in parts]),
            list(map(pa.chunked_array, zip(*(part.kept for part in parts), strict=True))),
            np.concatenate([part.positions for part in parts]),
            first.groups and pa.chunked_array([part.groups for part in parts]),
            first.times and pa.chunked_array([part.times for part in parts]),
        )

    def only(self, place: int) -> "TableData":
        """Return the rows of just one of the files, for a worker to read. There may be none."""
        one = copy.copy(self)
        one.reader, one._is_part = self.reader.only(place), True
        one.paths = one.reader.files.paths
        return one

    def narrowed(self, texts: Sequence[Name]) -> "TableData":
        """Return the same labels and weights, with no inputs but these columns of text."""
        inputs = {name: Column(str(name), "text") for name in texts}
        narrow = TableData(
            self.reader.files, replace(self._selection, inputs=inputs), self._classes
        )
        narrow._integer_labels = self._integer_labels
        return narrow

    def settled_inputs(self) -> dict[Name, Column]:
        """Return the inputs that are read, so that other files can be read as these are."""
        names = [name for name, column in self._selection.inputs.items() if column]
        settled = zip(names, self.reader.types, self.reader.profiles, strict=False)
        return {name: Column(str(name), type_, trained=own) for name, type_, own in settled}

    def retrying(self, work: Callable[[], Result]) -> Result:
        """Return `work()`, begun again if a late cell shows that labels or codes are words."""
        try:
            return work()
        except LateCodesError as late:
            self.reader = self.reader.with_codes(*late.args)
        except labels.NotWholeError:
            if self._classes is not None:
                raise
            self._integer_labels = False
        return self.retrying(work)

    def _joined(self, tables: list[Table]) -> Table:
        columns = map(pa.chunked_array, zip(*(table.columns for table in tables), strict=True))
        return replace(tables[0], n_rows=sum(map(len, tables)), columns=list(columns))

    def _split(self, batch: pa.RecordBatch) -> Chunk:
        arrays, chosen = iter(batch.columns), self._selection
        empty = pa.nulls(batch.num_rows)
        inputs = [next(arrays) if column else empty for column in chosen.inputs.values()]
        found = self._typed(next(arrays)) if chosen.label else None
        weights = next(arrays) if chosen.weight else None
        groups = _group_names(next(arrays)) if chosen.group else None
        times = next(arrays) if chosen.time else None
        if weights is not None and weights.null_count:
            raise InputError(f"Some rows have no weight in column {quote(chosen.weight)}.")
        names, profiles = tuple(chosen.inputs), self._profiles()
        table = Table(names, batch.num_rows, inputs, from_file=True, profiles=profiles)
        return Chunk(table, found, weights, list(arrays), groups=groups, times=times)

    def _profiles(self) -> dict[Name, Profile]:
        """Return how the inputs were read. In a file, NA is missing in a text too."""
        names = [name for name, column in self._selection.inputs.items() if column]
        profiles = dict(zip(names, self.reader.profiles, strict=False))
        for name, type_ in zip(names, self.reader.types, strict=False):
            if type_ == "text":
                missing = tuple(profiles[name].missing_words)
                profiles[name] = replace(profiles[name], missing=missing)
        return profiles

    def _typed(self, words: pa.DictionaryArray) -> pa.Array:
        if self._classes is not None:
            return labels.like_classes(words, self._classes)
        if self._integer_labels is None:
            labels.check_are_classes(words, str(self.target))
            self._integer_labels = labels.are_whole(words)
        return labels.as_integers(words) if self._integer_labels else words


def _group_names(cells: pa.Array) -> pa.Array:
    """An empty cell is in no group."""
    names = pc.utf8_trim_whitespace(cells.cast(pa.large_string()))
    return pc.if_else(pc.equal(names, ""), None, names)
