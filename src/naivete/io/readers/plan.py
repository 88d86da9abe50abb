"""Settle each column's type, and how each file spells it, before any row is handed on."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress

import pyarrow as pa

from naivete.core.values.free_text import looks_like_text
from naivete.core.values.inference import Inference, Verdict, stored_profile
from naivete.core.values.names import Names
from naivete.core.values.numbers import DecimalMark
from naivete.core.values.profile import Profile
from naivete.core.values.words import WORDS, trimmed
from naivete.errors import InputError
from naivete.io.readers.columns import COLUMN_TYPES, Column, are_too_long, is_stored, unusable
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.table_file import Request, TableFile
from naivete.wording import quote

_VALUE_TYPES = {type_: held for held, type_ in COLUMN_TYPES.items()}

# The columns of a wide table share a few profiles.
_changed: Callable[..., Profile] = lru_cache(maxsize=64)(replace)


@dataclass(frozen=True)
class FilePlan:
    """Where one file has each column, and how it spells it. Each column has its type."""

    source: TableFile
    columns: Sequence[Column]
    places: Sequence[int]
    profiles: Sequence[Profile]
    # The positions of columns that passed for numbers, but have shown only bare digits.
    maybe_codes: Set[int]

    def request(self) -> Request:
        """Return the parse that leaves least to do afterwards."""
        marks = [profile.decimal for profile in self.profiles]
        decimal: DecimalMark = "," if marks.count(",") > marks.count(".") else "."
        types: dict[int, pa.DataType] = {}
        for place, column, mark in zip(self.places, self.columns, marks, strict=True):
            is_number = column.type == "number" and (mark or ".") == decimal
            wanted = pa.float64() if is_number else WORDS if column.type == "words" else pa.string()
            types[place] = wanted if types.get(place, wanted) == wanted else pa.string()
        return Request(types, decimal, maybe_codes=self.maybe_codes)


def make_plans(
    sources: Sequence[TableFile], columns: Sequence[Column], options: ReadOptions
) -> tuple[list[FilePlan], list[str]]:
    """Return a plan for each file, all with the same types, and notes for the user."""
    notes: list[str] = []
    places = [_locate(source, columns, notes) for source in sources]
    typed = list(columns)
    verdicts = [_examine(*file, typed, options) for file in zip(sources, places, strict=True)]
    typed = [column if column.type else replace(column, type="number") for column in typed]
    by_column = [list(filter(None, found)) for found in zip(*verdicts, strict=True)]
    notes += [verdict.note for found in by_column for verdict in found if verdict.note]
    digits = [
        column.is_open and any(verdict.digits for verdict in found)
        for column, found in zip(columns, by_column, strict=True)
    ]
    plans = []
    for source, where, found in zip(sources, places, verdicts, strict=True):
        marks = {verdict.profile.decimal for verdict in found if verdict} - {None}
        shown = options.decimal or (marks.pop() if len(marks) == 1 else None)
        profiles = [
            _settle(source, shown, *each, options, notes)
            for each in zip(typed, found, by_column, strict=True)
        ]
        plans.append(FilePlan(source, typed, where, profiles, set(compress(where, digits))))
    return plans, notes


def _settle(
    source: TableFile,
    decimal: DecimalMark | None,
    column: Column,
    own: Verdict | None,
    all_files: Sequence[Verdict],
    options: ReadOptions,
    notes: list[str],
) -> Profile:
    """What a column leaves open follows the file's other columns, other files, and the model."""
    held = _VALUE_TYPES.get(column.type or "number", "string")
    if column.trained:
        common = options.added_to(column.trained)
    else:
        common = all_files[0].profile if all_files else options.profile
    own = own or Verdict(options.profile)
    shown = next((v.profile for v in (own, *all_files) if v.shows_spelling), common)
    if held != "number":
        decimal = None
    elif own.doubt:  # Separators and formats tell what a point means, but less surely a comma.
        decimal = decimal or shown.decimal or source.decimal
    elif column.trained and not source.spells_numbers:
        decimal = own.profile.decimal or options.decimal or shown.decimal or source.decimal
    else:
        decimal = own.profile.decimal or decimal or source.decimal or shown.decimal
    dates = options.dates or shown.dates if held == "time" else None
    if not (decimal or dates):
        if own.doubt:
            raise InputError(f"{source.name}: {own.doubt}")
        notes += [own.guess] if own.guess else []
    return _changed(common, holds=held, decimal=decimal, dates=dates)


def _locate(source: TableFile, columns: Sequence[Column], notes: list[str]) -> list[int]:
    names = Names(source.names, "column", source.name)
    places = [names.find(column.name) for column in columns]
    claimed = {
        source.names[p] for p, c in zip(places, columns, strict=True) if source.names[p] == c.name
    }
    for place, column in zip(places, columns, strict=True):
        if (name := source.names[place]) != column.name:
            if name in claimed:
                raise InputError(f"{source.name} has no column {quote(column.name)}.")
            notes.append(f"Read the column {quote(name)} of {source.name} as {quote(column.name)}.")
    return places


def _examine(
    source: TableFile, places: Sequence[int], columns: list[Column], options: ReadOptions
) -> list[Verdict | None]:
    """Read on until each column has shown its type and spelling, and put the type in `columns`."""
    verdicts: list[Verdict | None] = [None] * len(columns)
    open_ = [
        index
        for index, column in enumerate(columns)
        if column.type in (None, "number", "date")
        and not (column.trained and places[index] in source.stored)
    ]

    def stays_open(column: Column, verdict: Verdict | None) -> bool:
        if verdict is None:
            return column.type != "number"
        return bool(verdict.doubt) and not (column.type == "number" and source.decimal)

    if not open_:
        return verdicts
    wanted = {places[index]: pa.string() for index in open_}
    for piece in source.pieces(Request(wanted, is_a_look=True)):
        found = piece().columns
        for index in open_:
            column, cells = columns[index], found[places[index]]
            try:
                verdict = _infer(column, cells, options)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise unusable(source.name, column.name, cells) from None
            if verdict and (verdicts[index] is None or verdict.shows_spelling):
                verdicts[index], type_ = verdict, column.type or COLUMN_TYPES[verdict.profile.holds]
                is_text = type_ == "words" and looks_like_text(
                    trimmed(cells, options.profile.missing_values)
                )
                columns[index] = replace(column, type="text" if is_text else type_)
        open_ = [index for index in open_ if stays_open(columns[index], verdicts[index])]
        if not open_:
            break
        for place in wanted.keys() - {places[index] for index in open_}:
            del wanted[place]  # Later pieces parse only what is still in question.
    return verdicts


def _infer(column: Column, cells: pa.Array, options: ReadOptions) -> Verdict | None:
    given = options.profile
    are_codes = pa.types.is_integer(cells.type) and are_too_long(cells)
    if column.is_open and (are_codes or pa.types.is_dictionary(cells.type)):
        return Verdict(replace(given, holds="string", decimal=None))
    if is_stored(cells.type):
        return Verdict(stored_profile(cells.type, column.name, given))
    if column.trained:
        given = replace(options.added_to(column.trained), decimal=given.decimal, dates=given.dates)
    if column.type:
        given = replace(given, holds=_VALUE_TYPES[column.type])
    return Inference(column.name, given, in_file=True).verdict(cells, column.is_numeric)
