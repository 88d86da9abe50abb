"""A column's profile: how its cells were read in training, and so how they are read ever after."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.core.data.arrow import (
    VALUE_TYPES,
    ValueType,
    as_text,
    decoded,
    factorize,
    is_missing,
    python_time,
    to_arrow,
    to_number,
    to_numbers,
    value_type,
)
from naivete.core.data.blocks import Name
from naivete.core.values.numbers import DecimalMark, parse_numbers, try_cast
from naivete.core.values.times import (
    FIRST_YEAR,
    TIME_TYPES,
    DateOrder,
    Style,
    parse_time,
    stored_style,
    style_of,
)
from naivete.core.values.words import MISSING_VALUES, MISSING_WORDS, TRUTHS, trimmed
from naivete.core.values.zones import local_time, local_times
from naivete.errors import InputError
from naivete.records import record, require
from naivete.wording import quote

Result = TypeVar("Result")

# For each type, and each style of time: its values in a message, one of them, and an example.
_WORDING = {
    "number": ("numbers", "a number", "1234.5"),
    "bool": ("true or false", "true or false", "true"),
    "moment": ("dates", "a date", "2024-01-31 18:30"),
    "clock": ("times of day", "a time of day", "18:30"),
    "duration": ("durations", "a duration", "1 day, 2:30:00"),
}
_FLOAT = pa.float64()
_EPOCH = datetime(1970, 1, 1)


class StrayCellError(Exception):
    """The first of `count` cells that do not fit their column's type."""

    def __init__(self, row: int, cell: Any, count: int) -> None:
        self.row, self.cell, self.count = row, cell, count


@record("profile")
class Profile:
    """A column that `holds` "empty" is still open. So is any field that is None.

    `missing` adds to the usual spellings of missing, and `not_missing` takes from them. A year of
    two digits lies in the century from `first_year`. Times count by the clocks of `zone`, or UTC.
    `note` is what the user should know about how the type was decided.
    """

    holds: ValueType = "empty"
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    first_year: int = FIRST_YEAR
    style: Style | None = None
    zone: str | None = None
    note: str | None = None

    def __post_init__(self) -> None:
        is_known = (
            self.holds in VALUE_TYPES
            and self.decimal in (None, ".", ",")
            and self.dates in (None, "day-first", "month-first")
            and self.style in (None, *TIME_TYPES)
        )
        require(is_known, "a column is read in an unknown way")

    @cached_property
    def missing_words(self) -> list[str]:
        """The spellings of a missing cell among words."""
        return [word for word in (*MISSING_WORDS, *self.missing) if word not in self.not_missing]

    @cached_property
    def missing_values(self) -> list[str]:
        """The spellings of a missing cell among numbers, times or truth values."""
        return [*MISSING_WORDS, *MISSING_VALUES, *self.missing]

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The numbers, or the seconds, that mean missing however they are written."""
        if not self.missing or self.holds not in ("number", "time"):
            return []
        marks = to_numbers(pa.chunked_array([self._parse(pa.array(self.missing))]), "")
        marks = marks[np.isfinite(marks)]
        # A column of float32 holds -99.9 as another number.
        singles = marks[marks % 1 != 0].astype(np.float32) if self.holds == "number" else []
        return list(np.union1d(marks, singles).tolist())

    @property
    def arrow_type(self) -> pa.DataType:
        if self.holds == "time":
            return TIME_TYPES[self.style or "moment"]
        return pa.bool_() if self.holds == "bool" else pa.float64()

    @property
    def wording(self) -> tuple[str, str, str]:
        return _WORDING[(self.style or "moment") if self.holds == "time" else self.holds]

    def convert(self, cells: pa.Array) -> pa.Array:
        """Return cells as numbers, truth values or times, or raise `StrayCellError`."""
        if cells.type == _FLOAT and self.holds == "number" and not self.missing:
            return cells
        held = value_type(cells.type, "")
        if held == self.holds == "time" and self._takes(stored_style(cells.type)):
            values = self._stored_times(decoded(cells))
        elif held in (self.holds, "bool") and "time" not in (held, self.holds):
            values = decoded(cells).cast(self.arrow_type, safe=False)
        else:
            strings = trimmed(decoded(cells), self.missing_values)
            values = self._parse(strings) if held != "time" else pa.nulls(len(cells))
            if strays := values.null_count - strings.null_count:
                row = pc.index(pc.and_(values.is_null(), strings.is_valid()), True).as_py()
                cell = strings[row] if held == "string" else cells[row]
                raise StrayCellError(row, cell.as_py(), strays)
        if self.missing_numbers:
            is_mark = np.isin(to_numbers(pa.chunked_array([values]), ""), self.missing_numbers)
            values = pc.if_else(is_mark, None, values)
        return values

    def _parse(self, strings: pa.Array) -> pa.Array:
        """Return the value of each trimmed string, or null if it has none."""
        if self.holds == "time":
            return self._parse_times(strings)
        if self.holds == "bool":
            return _truths(strings, TRUTHS)
        numbers = parse_numbers(strings, self.decimal)
        if numbers.null_count == strings.null_count:
            return numbers
        # A model keeps true and false as 1 and 0.
        return pc.coalesce(numbers, _truths(strings, ("true", "false")).cast(pa.float64()))

    def _parse_times(self, strings: pa.Array) -> pa.Array:
        if self._takes("moment"):
            for iso in (pa.timestamp("us"), pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
                if (stamps := try_cast(strings, iso)) is not None:
                    return local_times(stamps, self.zone)
            if pc.ends_with(strings[:20], " UTC").true_count:  # As BigQuery writes them.
                stamps = try_cast(
                    pc.replace_substring(strings, " UTC", "Z"), pa.timestamp("us", "UTC")
                )
                if stamps is not None:
                    return local_times(stamps, self.zone)
        coded = strings.dictionary_encode()
        times = list(map(self._time, coded.dictionary.to_pylist()))
        return pa.array(times, self.arrow_type).take(coded.indices)

    def _takes(self, style: Style) -> bool:
        """A time of day is a duration from midnight."""
        return self.style is None or (self.style == "moment") == (style == "moment")

    def _stored_times(self, cells: pa.Array) -> pa.Array:
        style = stored_style(cells.type)
        if style == "moment":
            return local_times(cells, self.zone)
        return cells.cast(TIME_TYPES[style], safe=False).view(self.arrow_type)

    def _time(self, value: Any) -> Any:
        """Return one value as a time of the column's style, or None if it is not one."""
        if isinstance(value, str):
            value = parse_time(value, self.dates, self.first_year)
        else:
            value = python_time(value)
        if (style := style_of(value)) is None or not self._takes(style):
            return None
        if isinstance(value, datetime):
            return local_time(value, self.zone)
        if isinstance(value, date):
            return datetime.combine(value, time())
        span = value if style == "duration" else timedelta(seconds=to_number(value, ""))
        if self.style == "clock":
            return (_EPOCH + span).time() if span.days == 0 else None
        return span if self.style else _EPOCH + span

    def read(self, column: Any, name: Name, is_category: bool = False) -> Any:
        """Return a table's column as the model takes it: the same object, if it is so already."""
        if isinstance(column, np.ndarray):
            if self.holds != "time" and not self.missing:
                return column
            column = to_arrow(column)
        if self.holds == "string":
            return self._without_missing(column) if self.missing else column
        held = value_type(column.type, name)
        is_day = column.type == pa.date32() and self.style == "moment"
        if held == "empty" or is_day or (held in ("number", "bool") and self.holds != "time"):
            if held == "empty" or not self.missing_numbers:
                return column
            return _blanked(column, np.isin(to_numbers(column, name), self.missing_numbers))
        if is_category and held == "string" and self.holds != "time":
            distinct, places = factorize(column)
            values = to_arrow([self.read_one(cell, name, True) for cell in distinct.to_pylist()])
            return values.take(pa.array(places, mask=places < 0))
        cells = decoded(column).combine_chunks()
        values = self._in_any_spelling(lambda profile: profile.convert(cells), name)
        # Whole numbers may be an identifier, and floats may not.
        if values.type == _FLOAT and (whole := try_cast(values, pa.int64())) is not None:
            values = whole
        if is_category and pa.types.is_dictionary(column.type):
            values = values.dictionary_encode()
        return pa.chunked_array([values])

    def read_one(self, value: Any, name: Name, is_category: bool = False) -> Any:
        """Do the same for one cell. A time that is no category becomes its seconds."""
        if isinstance(value, str):
            if self.holds == "string":
                return None if value.strip() in self.missing else value
            if value.strip() in self._missing_set:
                return None
        elif is_missing(value):
            return None
        elif self.holds == "string":
            return None if as_text(value) in self.missing else value
        if self.holds == "time":
            value = value.strip() if isinstance(value, str) else value
            value = self._in_any_spelling(lambda profile: profile._one_time(value), name)
        elif isinstance(value, str):
            try:
                value = self._one_number(value, name)
            except InputError:
                if is_category:  # It is new, like any other value that training lacked.
                    return value
                raise
        elif style_of(python_time(value)):
            raise self._refusal(name, value)
        number = to_number(value, name)
        if number in self.missing_numbers:
            return None
        return value if is_category else number

    @cached_property
    def _missing_set(self) -> frozenset[str]:
        return frozenset(self.missing_values)

    def _one_time(self, value: Any) -> Any:
        if (found := self._time(value)) is None:
            raise StrayCellError(0, value, 1)
        return found

    def _one_number(self, text: str, name: Name) -> Any:
        """Python reads the plain spellings as Arrow does, in a fraction of the time."""
        if self.holds == "bool":
            if (truth := TRUTHS.get(text.strip().lower())) is not None:
                return truth
        elif text.isascii() and "_" not in text:
            if text.removeprefix("-").isdecimal() and len(text) <= 40:
                return int(text)
            if self.decimal != ",":
                with suppress(ValueError):
                    return float(text)
        cells = pa.array([text])
        return self._in_any_spelling(lambda profile: profile.convert(cells), name)[0].as_py()

    def _in_any_spelling(self, read: Callable[["Profile"], Result], name: Name) -> Result:
        """Read as in training, unless the cells can only be written in one other way."""
        try:
            return read(self)
        except StrayCellError as error:
            cell = error.cell
        others = [replace(self, decimal="."), replace(self, decimal=",")]
        if self.holds == "time":
            others = [replace(self, dates="day-first"), replace(self, dates="month-first")]
        results = []
        for other in others:
            with suppress(StrayCellError):
                results.append(read(other))
        if len(results) == 1 or (results and results[0] == results[1]):
            return results[0]
        raise self._refusal(name, cell, is_ambiguous=bool(results))

    def _refusal(self, name: Name, cell: Any, is_ambiguous: bool = False) -> InputError:
        values, _, example = self.wording
        shown = quote(cell) if isinstance(cell, str) else as_text(cell)
        cause = ", which can be read in two ways" if is_ambiguous else ""
        return InputError(
            f"Column {name!r} must hold {values}, but got {shown}{cause}. "
            f"It takes values like {example}."
        )

    def _without_missing(self, column: Any) -> Any:
        if pa.types.is_dictionary(column.type) or value_type(column.type, "") != "string":
            distinct, places = factorize(column)
            is_absent = trimmed(distinct, self.missing).is_null().to_numpy(zero_copy_only=False)
            return _blanked(column, np.append(is_absent, False)[places])
        # Only short cells can be missing, and texts are long.
        column, longest = decoded(column), 40 + 4 * max(map(len, self.missing))
        is_absent = pc.less(pc.binary_length(column), longest).fill_null(False).to_numpy()
        short = trimmed(column.filter(is_absent).combine_chunks(), self.missing)
        is_absent[is_absent] = short.is_null().to_numpy(zero_copy_only=False)
        return _blanked(column, is_absent)


def _blanked(column: Any, is_absent: Any) -> Any:
    if not is_absent.any():
        return column
    if pa.types.is_dictionary(column.type):
        return pc.dictionary_encode(_blanked(decoded(column), is_absent))
    return pc.if_else(is_absent, None, column)


def _truths(strings: pa.Array, words: Any) -> pa.Array:
    places = pc.index_in(pc.utf8_lower(strings), pa.array(list(words)))
    return pa.array([TRUTHS[word] for word in words]).take(places)
