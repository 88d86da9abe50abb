"""How to read one column, and the reading itself."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from naivete.io.readers import words
from naivete.io.readers.dates import TIMESTAMP, parse_dates
from naivete.io.readers.numbers import parse_numbers
from naivete.io.readers.options import DateOrder, Decimal, ReadOptions
from naivete.io.readers.source import WORDS
from naivete.wording import quote

# "words" are categories or labels, "text" is long and seldom repeats, "raw" is left as written.
ColumnType = Literal["number", "boolean", "date", "words", "text", "raw"]

ARROW_TYPES: dict[ColumnType, pa.DataType] = {
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "date": TIMESTAMP,
    "words": WORDS,
    "text": pa.string(),
    "raw": pa.string(),
}
_TRUTHS = ["false", "true", "0", "1", "0.0", "1.0"]


@dataclass(frozen=True)
class Column:
    """A column to read. Without a `type`, its cells decide.

    `known` are the categories that a model has for it. Rows in which a `required` column is missing
    are left out and counted.
    """

    name: str
    type: ColumnType | None = None
    known: Sequence[Any] = ()
    required: bool = False


@dataclass(frozen=True)
class Spelling:
    """A column's type, and how one file writes it."""

    type: ColumnType
    decimal: Decimal | None = None
    dates: DateOrder | None = None


class StrayCellError(Exception):
    """A cell that does not fit its column's type."""

    def __init__(self, row: int, cell: str, count: int) -> None:
        self.row, self.cell, self.count = row, cell, count

    def explain(self, name: str, spelling: Spelling, forced: bool, line: int | None) -> str:
        """Return the cause and its remedies."""
        expected = {"number": "a number", "date": "a date"}.get(spelling.type, "true or false")
        more = f" (nor are {self.count - 1:,} more cells nearby)" if self.count > 1 else ""
        remedies = ["Correct it"]
        if self.cell.isprintable() and len(self.cell) <= 40:
            remedies.append(f"read it as missing with --missing {shlex.quote(self.cell)}")
        if spelling.type == "number" and self.cell.strip("0123456789-+.,") == "":
            remedies.append("name the decimal mark with --decimal")
        if line and self.count == 1:
            remedies.append(f"leave the row out with --skip {line}")
        if spelling.dates:
            expected = f"a {spelling.dates} date"
        if not forced:
            remedies.append(
                f"read the column as words with --kind {shlex.quote(name + '=categorical')}"
            )
        advice = ", ".join(remedies[:-1]) + ", or " * (len(remedies) > 1) + remedies[-1]
        return f"{quote(self.cell)} in column {quote(name)} is not {expected}{more}. {advice}."


def _parse(cells: pa.Array, spelling: Spelling) -> pa.Array:
    """Return trimmed strings as numbers, dates or truth values, with null for each that is not."""
    if spelling.type == "number":
        return parse_numbers(cells, spelling.decimal)
    if spelling.type == "date":
        return parse_dates(cells, spelling.dates)
    places = pc.index_in(pc.utf8_lower(cells), pa.array(_TRUTHS))
    return pc.bit_wise_and(places, 1).cast(pa.bool_())


def convert(cells: pa.Array, spelling: Spelling, options: ReadOptions) -> pa.Array:
    """Return cells as their column's Arrow type, for any type but words."""
    wanted = ARROW_TYPES[spelling.type]
    if spelling.type == "raw":
        return cells.cast(wanted)
    if spelling.type == "text":
        return words.trimmed(cells, options.missing_words)
    stored = stored_type(cells.type)
    if stored == spelling.type or (stored, spelling.type) == ("boolean", "number"):
        values = cells.cast(wanted, safe=False)
    else:
        spelling = Spelling(spelling.type, ".") if stored == "number" else spelling
        values = _parse_all(words.trimmed(cells, options.missing_values), spelling)
    if options.missing and spelling.type == "number":  # --missing -999 also means -999.0.
        marks = parse_numbers(pa.array(options.missing, pa.string()), spelling.decimal)
        values = pc.if_else(pc.is_in(values, marks), None, values)
    return values


def _parse_all(strings: pa.Array, spelling: Spelling) -> pa.Array:
    values = _parse(strings, spelling)
    if values.null_count > strings.null_count and spelling.type == "number":
        # A model keeps true and false as 1 and 0.
        values = pc.coalesce(values, _parse(strings, Spelling("boolean")).cast(values.type))
    if values.null_count > strings.null_count:
        row = pc.index(pc.and_(values.is_null(), strings.is_valid()), True).as_py()
        raise StrayCellError(row, strings[row].as_py(), values.null_count - strings.null_count)
    return values


def stored_type(type_: pa.DataType) -> ColumnType | None:
    """Return the column type that an Arrow type settles, or None if the cells must."""
    if pa.types.is_integer(type_) or pa.types.is_floating(type_) or pa.types.is_decimal(type_):
        return "number"
    if pa.types.is_timestamp(type_) or pa.types.is_date(type_):
        return "date"
    return "boolean" if pa.types.is_boolean(type_) else None
