"""Tables from files, with columns chosen by the user or by a model's schema."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from naivete.cli import labels
from naivete.cli.choices import ColumnChoices
from naivete.cli.data import Data, Rows
from naivete.data.arrow import as_text
from naivete.data.blocks import Name
from naivete.data.table import Table
from naivete.errors import InputError
from naivete.models.table_model import TableModel
from naivete.readers.columns import Column, ColumnType
from naivete.readers.files import Files
from naivete.readers.options import ReadOptions
from naivete.readers.reader import Reader
from naivete.readers.text_folder import CLASS, FILE, TextFolder
from naivete.wording import listing, quote

Result = TypeVar("Result")

_KIND_TYPES: dict[str, ColumnType] = {"categorical": "words", "text": "text"}
_VALUE_TYPES: dict[str, ColumnType] = {"bool": "boolean", "time": "date", "string": "words"}


@dataclass(frozen=True)
class Selection:
    """The columns to read. An input that is None is not read, and reaches the model empty."""

    inputs: Mapping[Name, Column | None]
    label: Column | None = None
    weight: str | None = None
    kept: Sequence[str] = ()
    kinds: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()


class TableData(Data):
    """Labels get the type of `classes` or, without those, are integers if all are spelled so."""

    def __init__(self, files: Files, selection: Selection, classes: list[Any] | None) -> None:
        self._selection, self._classes = selection, classes
        self.paths, self.kinds, self.kept_names = files.paths, selection.kinds, selection.kept
        self.target = selection.label.name if selection.label else None
        weight = Column(selection.weight, "number") if selection.weight else None
        kept = [Column(name, "raw") for name in selection.kept]
        columns = [*selection.inputs.values(), selection.label, weight, *kept]
        self.reader = Reader(files, list(filter(None, columns)), keep_empty_rows=not self.target)
        self._integer_labels: bool | None = None
        self._is_part = False

    @property
    def notes(self) -> Sequence[str]:
        return [*self.reader.notes, *self._selection.notes]

    @property
    def progress(self) -> float:
        return self.reader.progress

    def rows(self, share: float = 1.0) -> Iterator[Rows]:
        """Yield the rows in order: all of them, or a uniform draw of about `share` of them."""
        for batch, positions in self.reader.batches(share):
            yield self._split(batch)._replace(positions=positions)
        if self.target and share == 1 and not (self._is_part or self.reader.tally.rows):
            raise InputError(f"{self.reader.files.name} has no rows with a label.")

    def whole(self, share: float = 1.0) -> Rows:
        """Return all the rows at once, or a uniform draw of about `share` of them."""
        parts = self.retrying(lambda: list(self.with_bar(self.rows(share), "Reading")))
        first = parts[0]
        columns = zip(*(part.inputs.columns for part in parts), strict=True)
        n_rows = sum(len(part.inputs) for part in parts)
        return Rows(
            Table(first.inputs.names, n_rows, list(map(pa.chunked_array, columns))),
            first.labels and pa.chunked_array([part.labels for part in parts]),
            first.weights and pa.chunked_array([part.weights for part in parts]),
            list(map(pa.chunked_array, zip(*(part.kept for part in parts), strict=True))),
            np.concatenate([part.positions for part in parts]),
        )

    def only(self, place: int) -> "TableData":
        """Return the rows of just one of the files, for a worker to read. There may be none."""
        one = copy.copy(self)
        one.reader, one._is_part = self.reader.only(place), True
        one.paths = one.reader.files.paths
        return one

    def retrying(self, work: Callable[[], Result]) -> Result:
        """Return `work()`, begun again if a late label shows that not all are integers."""
        try:
            return work()
        except labels.NotWholeError:
            if self._classes is not None:
                raise
            self._integer_labels = False
            return work()

    def _split(self, batch: pa.RecordBatch) -> Rows:
        arrays, chosen = iter(batch.columns), self._selection
        empty = pa.nulls(batch.num_rows)
        inputs = [next(arrays) if column else empty for column in chosen.inputs.values()]
        found = self._typed(next(arrays)) if chosen.label else None
        weights = next(arrays) if chosen.weight else None
        if weights is not None and weights.null_count:
            raise InputError(f"Some rows have no weight in column {quote(chosen.weight)}.")
        return Rows(
            Table(tuple(chosen.inputs), batch.num_rows, inputs), found, weights, list(arrays)
        )

    def _typed(self, words: pa.DictionaryArray) -> pa.Array:
        if self._classes is not None:
            return labels.like_classes(words, self._classes)
        if self._integer_labels is None:
            labels.check_are_classes(words, str(self.target))
            self._integer_labels = labels.are_whole(words)
        return labels.as_integers(words) if self._integer_labels else words


def for_training(
    patterns: Sequence[str], choices: ColumnChoices, reading: ReadOptions, keep: Sequence[str] = ()
) -> TableData:
    """Return labelled rows whose cells decide the columns' types."""
    files = Files(patterns, reading, [choices.target] if choices.target else [])
    target = _find_target(files, choices.target)
    weight = choices.weight and files.find(choices.weight)
    kinds = {files.find(name): kind for name, kind in choices.kinds.items()}
    ignored = _find_all(files, choices.ignore) | {name for name in (weight,) if name}
    if choices.columns:
        ignored |= set(files.names) - _find_all(files, choices.columns) - {target}
    if isinstance(files.sources[0], TextFolder):
        kinds = {files.names[0]: "text", FILE: "ignore"} | kinds
    kinds |= dict.fromkeys(ignored, "ignore")
    if kinds.pop(target, None) == "ignore":
        raise InputError(f"{quote(target)} is the target, so it cannot be ignored or a weight.")
    inputs: dict[Name, Column | None] = {
        name: _column_of_kind(name, kinds.get(name)) for name in files.names if name != target
    }
    if not any(inputs.values()):
        raise InputError(
            f"There is no column to learn from besides {quote(target)}."
            + " If cells are not split, pass --separator." * (len(files.names) == 1)
        )
    label, kept = Column(target, "words", required=True), list(map(files.find, keep))
    return TableData(
        files, Selection(inputs, label, weight, kept, dict(sorted(kinds.items()))), None
    )


def for_model(
    patterns: Sequence[str],
    model: TableModel,
    choices: ColumnChoices | None,
    reading: ReadOptions,
    keep: Sequence[str] = (),
) -> TableData:
    """Return rows read as the model's schema says: with labels, unless `choices` is None."""
    schema = model.schema
    files = Files(patterns, reading, [str(name) for name in schema.used])
    selection = Selection({}, kept=[name for text in keep for name in _split_names(files, text)])
    if choices is not None:
        named = choices.target or (None if model.target is None else str(model.target))
        target = _find_target(files, named)
        label = Column(target, "words", list(map(as_text, model.labels)), required=True)
        selection = replace(
            selection, label=label, weight=choices.weight and files.find(choices.weight)
        )
    sources, notes = _match_columns(files, model, selection.label)
    inputs: dict[Name, Column | None] = dict.fromkeys(schema.names)
    for name, kind, held in zip(schema.names, schema.kinds, schema.types, strict=True):
        if kind != "ignore":
            inputs[name] = Column(sources[name], column_type(kind, held), model.known_values(name))
        elif held == "empty" and choices is not None and files.has(str(name)):
            inputs[name] = Column(str(name))  # It may get its first values now.
    if not any(inputs.values()):
        selection = replace(
            selection, inputs={**inputs, schema.names[0]: Column(files.names[0], "raw")}
        )
    else:
        selection = replace(selection, inputs=inputs)
    return TableData(files, replace(selection, notes=notes), model.labels)


def column_type(kind: str, held: str) -> ColumnType:
    """Return how to read a model's column of this kind and type of value."""
    return "text" if kind == "text" else _VALUE_TYPES.get(held, "number")


def _match_columns(
    files: Files, model: TableModel, label: Column | None
) -> tuple[dict[Name, str], list[str]]:
    """Return the file's column for each of the model's: by name, or in order if one has none."""
    schema, names = model.schema, files.names
    by_name = {name: str(name) for name in schema.used}
    is_numbered = names == [str(place + 1) for place in range(len(names))]
    absent = [name for name in by_name.values() if not files.has(name)]
    if is_numbered and len(names) == len(schema.names) + 1 and not (absent or schema.positional):
        return by_name, []
    if is_numbered or (schema.positional and absent):
        free = [name for name in names if not (label and name == label.name)]
        for wanted in (schema.names, schema.used):
            if len(free) == len(wanted) and (is_numbered or len(wanted) > 1 or len(names) > 1):
                matched = dict(zip(wanted, free, strict=True))
                moved = any(str(name) != source for name, source in matched.items())
                return matched, [f"Matched the columns of {files.name} by their order."] * moved
        if len(free) > 1 or is_numbered:
            raise InputError(
                f"The columns must be matched by order, but {files.name} has {len(free)} and the "
                f"model was trained on {len(schema.names)}: {listing(schema.names)}."
                + " If each line is one cell, pass --separator tab."
                * (len(schema.names) == 1)
            )
    if absent:
        hint = " If its first line is data, pass --no-header." * (len(names) == len(absent))
        raise InputError(
            f"{files.name} lacks the model's column{'s' * (len(absent) > 1)} {listing(absent)}. "
            f"It has {listing(names, 20)}.{hint}"
        )
    return by_name, []


def _find_target(files: Files, name: str | None) -> str:
    if isinstance(files.sources[0], TextFolder) and not (name and files.has(name)):
        return CLASS
    if name is None:
        raise InputError(
            f"Name the column of labels with --target. {files.name} has {listing(files.names, 20)}."
            + " For images, give --labels." * (len(files.names) == 1)
        )
    return files.find(name)


def _split_names(files: Files, text: str) -> list[str]:
    """Return the columns that A,B names, unless one column's name holds the comma."""
    return [files.find(name) for name in ([text] if files.has(text) else text.split(","))]


def _find_all(files: Files, texts: Sequence[str]) -> set[str]:
    return {name for text in texts for name in _split_names(files, text)}


def _column_of_kind(name: str, kind: str | None) -> Column | None:
    if kind == "ignore":
        return None
    return Column(name, _KIND_TYPES.get(kind, "number") if kind else None)
