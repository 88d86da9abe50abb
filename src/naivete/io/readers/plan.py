"""Settle each column's type, and how each file spells it, before any row is handed on."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from itertools import compress

import pyarrow as pa

from naivete.errors import InputError
from naivete.io.readers.columns import Column, Spelling
from naivete.io.readers.inference import Verdict, infer
from naivete.io.readers.names import Names
from naivete.io.readers.options import Decimal, ReadOptions
from naivete.io.readers.source import WORDS, Request, Source
from naivete.wording import quote


@dataclass(frozen=True)
class FilePlan:
    """Where one file has each column, and how it spells it."""

    source: Source
    places: Sequence[int]
    spellings: Sequence[Spelling]
    # The positions of columns that passed for numbers, but have shown only bare digits.
    maybe_codes: Set[int]

    def request(self) -> Request:
        """Return the parse that leaves least to do afterwards."""
        marks = [spelling.decimal for spelling in self.spellings]
        decimal: Decimal = "," if marks.count(",") > marks.count(".") else "."
        types: dict[int, pa.DataType] = {}
        for place, spelling in zip(self.places, self.spellings, strict=True):
            is_number = spelling.type == "number" and (spelling.decimal or ".") == decimal
            wanted = (
                pa.float64() if is_number else WORDS if spelling.type == "words" else pa.string()
            )
            types[place] = wanted if types.get(place, wanted) == wanted else pa.string()
        return Request(types, decimal, maybe_codes=self.maybe_codes)


def make_plans(
    sources: Sequence[Source], columns: Sequence[Column], options: ReadOptions
) -> tuple[list[FilePlan], list[str]]:
    """Return a plan for each file, all with the same types, and notes for the user."""
    notes: list[str] = []
    places = [_locate(source, columns, notes) for source in sources]
    verdicts = []
    for source, where in zip(sources, places, strict=True):
        found = _examine(source, where, columns, options)
        verdicts.append(found)
        columns = [
            replace(column, type=verdict.spelling.type) if verdict else column
            for column, verdict in zip(columns, found, strict=True)
        ]
        notes += [verdict.note for verdict in found if verdict and verdict.note]
    # A file that leaves a spelling open follows one that shows it.
    shown = [next(filter(_is_shown, found), None) for found in zip(*verdicts, strict=True)]
    digits = [any(v and v.digits for v in found) for found in zip(*verdicts, strict=True)]
    plans = []
    for source, where, found in zip(sources, places, verdicts, strict=True):
        marks = {verdict.spelling.decimal for verdict in found if verdict} - {None}
        decimal = options.decimal or (marks.pop() if len(marks) == 1 else source.decimal)
        spellings = []
        for column, own, other in zip(columns, found, shown, strict=True):
            verdict = own or Verdict(Spelling(column.type or "number", dates=options.dates))
            if decimal and verdict.spelling == Spelling("number"):
                verdict = Verdict(Spelling("number", decimal))
            verdict = other if other and not _is_shown(verdict) else verdict
            if verdict.doubt:
                raise InputError(f"{source.name}: {verdict.doubt}")
            notes += [verdict.guess] if verdict.guess else []
            spellings.append(verdict.spelling)
        plans.append(FilePlan(source, where, spellings, set(compress(where, digits))))
    return plans, notes


def _is_shown(verdict: Verdict | None) -> bool:
    return bool(verdict and (verdict.spelling.decimal or verdict.spelling.dates))


def _locate(source: Source, columns: Sequence[Column], notes: list[str]) -> list[int]:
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
    source: Source, places: Sequence[int], columns: Sequence[Column], options: ReadOptions
) -> list[Verdict | None]:
    """Read on until each column has shown its type and spelling. Most do in the first piece."""
    verdicts: list[Verdict | None] = [None] * len(columns)
    types = [column.type for column in columns]
    open_ = [
        index
        for index, type_ in enumerate(types)
        if type_ is None or (type_ in ("number", "date") and places[index] not in source.stored)
    ]
    wanted = {places[index]: pa.string() for index in open_}
    for piece in source.pieces(Request(wanted)) if open_ else ():
        cells = piece().columns
        for index in open_:
            name = columns[index].name
            try:
                verdict = infer(name, cells[places[index]], types[index], options)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise unusable(source, name, cells[places[index]]) from None
            if verdict and (verdicts[index] is None or _is_shown(verdict)):
                verdicts[index], types[index] = verdict, verdict.spelling.type
        open_ = [index for index in open_ if _stays_open(verdicts[index], types[index], source)]
        if not open_:
            break
        for place in wanted.keys() - {places[index] for index in open_}:
            del wanted[place]  # Later pieces parse only what is still in question.
    return verdicts


def _stays_open(verdict: Verdict | None, type_: str | None, source: Source) -> bool:
    if verdict is None:
        return type_ != "number"
    return bool(verdict.doubt) and not (type_ == "number" and source.decimal)


def unusable(source: Source, name: str, cells: pa.Array) -> InputError:
    """Return the error for a column of lists, bytes or the like."""
    return InputError(
        f"Column {quote(name)} of {source.name} holds values of type {cells.type}, which are not "
        "numbers, words or dates. Leave it out with --ignore."
    )
