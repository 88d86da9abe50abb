"""Tell from a column's cells what it holds and how it is written."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.core.data.arrow import decoded, value_type
from naivete.core.data.blocks import Name
from naivete.core.values.free_text import sampled_rows
from naivete.core.values.numbers import parse_numbers, try_cast
from naivete.core.values.profile import Profile
from naivete.core.values.times import FIRST_YEAR, match_moment, parse_time, stored_style, style_of
from naivete.core.values.words import TRUTHS, trimmed
from naivete.core.values.zones import zone_name
from naivete.errors import InputError
from naivete.wording import quote

# float64 holds this many exactly.
EXACT_DIGITS = 15
# Cells of more bytes than this, on average, are neither numbers nor times.
_LONG = 48
_FEW_VALUES = 20
_GLIMPSE, _SHORT = 60, 1000
_DIGIT_FIRST = re.compile(r"\W*\d")
_AMOUNT = r"^(-?\d[\d.,]* ?[\pL°][\pL/²³.]{0,7}|'-?\d[\d.,]*')$"
# 1.5 shows the decimal mark; 15 and 1.500 do not.
_SHOWS_POINT = re.compile(r"\.(\d\d?|\d{4,})$|^-?(0|\d{4,})\.", re.MULTILINE)
_PLAIN_NUMBERS = re.compile(r"(?:-?(?:0|[1-9]\d{0,14})(?:\.\d+(?:e-?\d+)?)?\n)*+", re.ASCII)
_OPEN_ORDER = re.compile(r"\d\d?[-/]\d")
_SHOWS_ORDER = (r"^(1[3-9]|[23]\d)[-/]\d", r"^\d\d?[-/](1[3-9]|[23]\d)[-/]")
_SHORT_YEAR = re.compile(r"\d\d?[-/. ]\w+[-/. ](\d\d)\b")
_FULL_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")

# The columns of a wide table share a few profiles.
_shared = lru_cache(maxsize=64)(Profile)


@dataclass(frozen=True)
class Verdict:
    """What some cells show.

    Unless other cells settle the spelling, a `guess` is told to the user and a `doubt` is an error.
    """

    profile: Profile
    note: str | None = None
    guess: str | None = None
    doubt: str | None = None
    # Numbers in bare digits, which later cells may show to be codes.
    digits: bool = False
    # Words such as "-", which would mean missing beside numbers or times.
    only_marks: bool = False

    @property
    def shows_spelling(self) -> bool:
        return bool(self.profile.decimal or self.profile.dates)


def stored_profile(arrow_type: pa.DataType, name: Name, given: Profile) -> Profile:
    """Return the profile of a column whose type says what it holds."""
    held = value_type(arrow_type, name)
    if held != "time":
        return given if given.holds == held else replace(given, holds=held)
    try:
        zone = getattr(getattr(arrow_type, "value_type", arrow_type), "tz", None)
        return replace(
            given, holds=held, style=stored_style(arrow_type), zone=zone and zone_name(zone)
        )
    except ValueError as error:
        raise InputError(f"Column {name!r}: {error}") from None


def agreed(verdicts: Iterable[Verdict | None]) -> Verdict | None:
    """Return the verdict on a column from those on its parts: words, if any part has words."""
    found = list(filter(None, verdicts))
    found = [verdict for verdict in found if not verdict.only_marks] or found
    if len({verdict.profile.holds for verdict in found}) > 1:
        return Verdict(Profile("string"))
    # A duration of under a day passes for a time of day.
    return max(
        found,
        key=lambda v: (v.shows_spelling, bool(v.doubt), v.profile.style == "duration"),
        default=None,
    )


class Inference:
    """Looks at one column of strings. What is `given` holds: a type, or how values are written.

    In a file, messages name the command line's options. There, too, a few words among numbers are
    taken for slips. In a frame, whole numbers that come as strings may well be meant as codes.
    """

    def __init__(self, name: Name, given: Profile, in_file: bool) -> None:
        self._name, self._given, self._in_file = quote(name), given, in_file

    def verdict(self, cells: Any, is_numeric: bool = False) -> Verdict | None:
        """Return how to read the column, or None if these cells are all missing.

        A column that `is_numeric` may hold numbers, truth values or times, but not words.
        """
        verdict = self._verdict(cells)
        if not (is_numeric and verdict and verdict.profile.holds == "string"):
            return verdict
        words = trimmed(decoded(cells), self._given.missing_values).drop_null()
        if pc.all(pc.is_in(pc.utf8_lower(words), pa.array(list(TRUTHS)))).as_py():
            return self._with("bool")
        self._given = replace(self._given, holds="number")
        return self._verdict(cells)

    def _verdict(self, cells: Any) -> Verdict | None:
        given = self._given
        if len(cells) <= _SHORT and given.holds != "time" and (plain := self._as_plain(cells)):
            return plain
        if len(cells) > _GLIMPSE and given.holds == "empty" and self._are_surely_words(cells):
            return self._words()
        cells = decoded(cells)
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        values = trimmed(cells, given.missing_values).drop_null()
        if len(values) == 0:
            has_words = trimmed(cells, given.missing_words).null_count < len(cells)
            is_open = has_words and given.holds == "empty"
            return replace(self._words(), only_marks=True) if is_open else None
        if given.holds == "number":
            return self._number_spelling(values)[0]
        if given.holds == "time":
            return self._as_times(values) or self._with("time", dates=given.dates)
        if values.nbytes > _LONG * len(values):
            return self._words()
        return self._as_times(values) or self._as_numbers(values) or self._as_truths(values)

    def _as_plain(self, cells: Any) -> Verdict | None:
        """Spare the many short columns of a wide table a dozen calls to Arrow each."""
        try:
            text = "\n".join(filter(None, cells.to_pylist()))
        except TypeError:
            return None
        if not text or self._given.decimal or not _PLAIN_NUMBERS.fullmatch(text + "\n"):
            return None
        if self._given.missing and set(text.split()) <= set(self._given.missing):
            return None
        if "." in text:
            return self._with("number", decimal=".") if _SHOWS_POINT.search(text) else None
        return Verdict(self._with("number").profile, digits="-" not in text)

    def _are_surely_words(self, cells: Any) -> bool:
        """Spare a column of categories or texts a closer look."""
        held = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
        if held not in (pa.string(), pa.large_string(), pa.string_view()):
            return False
        if cells.nbytes > 4 * _LONG * len(cells):
            return True
        rows = np.linspace(0, len(cells) - 1, _GLIMPSE, dtype=np.int64).tolist()
        counts = Counter((cells[row].as_py() or "").strip() for row in rows)
        for word in ("", *self._given.missing_values):
            counts.pop(word, None)
        n_values = sum(count for word, count in counts.items() if _may_be_a_value(word))
        return counts.total() >= 10 and n_values < 0.25 * counts.total()

    def _with(self, type_: Any, **fields: Any) -> Verdict:
        """Only what bears on the type is kept."""
        given = self._given
        return Verdict(_shared(type_, given.missing, given.not_missing, **fields))

    def _words(self, note: str | None = None) -> Verdict:
        return replace(self._with("string"), note=note)

    def _as_truths(self, values: pa.Array) -> Verdict:
        truths = pc.is_in(pc.utf8_lower(values), pa.array(["true", "false"]))
        return self._words() if truths.false_count else self._with("bool")

    def _as_numbers(self, values: pa.Array) -> Verdict | None:
        """Return a verdict on a column that is largely numbers."""
        if look_like_codes(values):
            return self._words(f"Column {self._name} {CODES_NOTE}" if self._in_file else None)
        glimpse = _glimpse(values)
        if sum(map(bool, map(_DIGIT_FIRST.match, glimpse))) < 0.1 * len(glimpse):
            return None
        verdict, numbers = self._number_spelling(values)
        if numbers.null_count == 0:
            return replace(verdict, digits=not pc.ascii_is_decimal(values).false_count)
        strays = values.filter(numbers.is_null())
        if self._are_slips(strays, numbers.drop_null()):
            return verdict  # Reading the column then stops at the first, and names it.
        if len(strays) > 0.7 * len(values):
            return self._as_amounts(values)
        word = pc.value_counts(strays).sort("descending", by="counts")[0]["values"].as_py()
        remedy = f"pass --missing {shlex.quote(word)}" if self._in_file else "replace it by None"
        return self._words(
            f"Column {self._name} mixes numbers with words such as {quote(word)}, and was read as "
            f"words. If that means missing, {remedy}."
        )

    def _as_amounts(self, values: pa.Array) -> Verdict | None:
        """Point out measurements that a unit or quotes make into words, as in 70 kg."""
        if pc.count_distinct(values).as_py() <= _FEW_VALUES:
            return None
        if pc.match_substring_regex(values, _AMOUNT).true_count < 0.9 * len(values):
            return None
        return self._words(
            f"Column {self._name} was read as words, because its numbers have text around them, as "
            f"in {quote(values[0])}. Remove the text to have them read as numbers."
        )

    def _are_slips(self, strays: pa.Array, numbers: pa.Array) -> bool:
        """Return whether words among numbers are mistakes, and not levels as in 1, 2, 3, more."""
        has_many_values = pc.count_distinct(numbers).as_py() > _FEW_VALUES
        has_few_words = pc.count_distinct(strays).as_py() <= 3
        if not self._in_file:
            are_whole = not pc.equal(pc.floor(numbers), numbers).false_count
            return bool(has_many_values and has_few_words and not are_whole)
        codes = strays.filter(pc.match_substring_regex(strays, r"^\pL+-?\d"))
        if pc.count_distinct(codes).as_py() > 3:  # Such as V57 and E812 among diagnoses.
            return False
        if has_many_values:
            return bool(len(strays) <= 0.1 * len(numbers) or has_few_words)
        return len(strays) <= 0.01 * len(numbers) or (len(strays) == 1 and len(numbers) > 1)

    def _number_spelling(self, values: pa.Array) -> tuple[Verdict, pa.Array]:
        if decimal := self._given.decimal:
            return self._with("number", decimal=decimal), parse_numbers(values, decimal)
        with_point = try_cast(values, pa.float64())
        if with_point is None:
            with_point = parse_numbers(values, ".")
        elif any(map(_SHOWS_POINT.search, _glimpse(values))):
            return self._with("number", decimal="."), with_point
        elif not pc.match_substring(values, ".").true_count:
            return self._with("number"), with_point
        with_comma = parse_numbers(values, ",")
        if with_comma.null_count < with_point.null_count:
            return self._with("number", decimal=","), with_comma
        if with_comma.null_count > with_point.null_count:
            return self._with("number", decimal="."), with_point
        both, verdict = values.filter(pc.not_equal(with_point, with_comma)), self._with("number")
        if not len(both):
            return verdict, with_point
        cell = f"{quote(both[0])} in column {self._name}"
        if "," in both[0].as_py():
            remedy = "Name the decimal mark with --decimal , or --decimal ."
            doubt = f"{cell} may have a decimal comma or a thousands comma. {self._advice(remedy)}"
            return replace(verdict, doubt=doubt), with_point
        guess = f"{cell} was read with a decimal point. If it marks thousands, pass --decimal ,"
        return replace(verdict, guess=guess if self._in_file else None), with_point

    def _advice(self, option: str) -> str:
        return option if self._in_file else "Convert the column, or give it the kind 'categorical'."

    def _as_times(self, values: pa.Array) -> Verdict | None:
        """Return a verdict on a column that is largely dates, or wholly other times."""
        given, glimpse = self._given, _glimpse(values)
        if 2 * sum(map(bool, map(match_moment, glimpse))) >= len(glimpse):
            return self._as_moments(values)
        if any(parse_time(text, None) is None for text in glimpse):
            return None
        distinct = values.unique()
        texts = distinct.take(sampled_rows(len(distinct))).to_pylist()
        styles = {style_of(parse_time(text, None)) for text in texts}
        # 3:10 alone may be a score or a verse.
        is_clear = given.holds == "time" or any(len(text) > 4 for text in texts)
        if not (is_clear and styles <= {"clock", "duration"}):
            return None
        return self._with("time", style="duration" if "duration" in styles else "clock")

    def _as_moments(self, values: pa.Array) -> Verdict | None:
        order, texts = self._given.dates, values.take(sampled_rows(len(values))).to_pylist()
        is_forced, doubt = self._given.holds == "time", None
        if not order and (open_ := next(filter(_OPEN_ORDER.match, texts), None)):
            first, second = (pc.match_substring_regex(values, p).true_count for p in _SHOWS_ORDER)
            if first == second:
                remedy = self._advice("Pass --dates day-first or --dates month-first.")
                cell = f"{quote(open_)} in column {self._name}"
                doubt = f"{cell} may have the day or the month first. {remedy}"
            else:
                order = "day-first" if first > second else "month-first"
        years = [int(found[1]) for found in map(_SHORT_YEAR.match, texts) if found]
        first_year = _first_year(years)
        times = [parse_time(text, order or "day-first", first_year) for text in texts]
        moments = [time for time in times if isinstance(time, datetime)]
        # An impossible date with a likely year is a slip, at which reading then stops.
        slips = [text for text, time in zip(texts, times, strict=True) if time is None]
        slips = [text for text in slips if match_moment(text) and _FULL_YEAR.search(text)]
        if not is_forced and (not moments or len(moments) + len(slips) < 0.9 * len(texts)):
            note = f"Column {self._name} was read as words, because not all of its cells are dates."
            return self._words(note) if moments or slips else None
        verdict = self._with(
            "time", dates=order, first_year=first_year, style="moment", zone=_usual_zone(moments)
        )
        if any(30 <= year < 70 for year in years):
            century = f"{first_year} to {first_year + 99}"
            verdict = replace(
                verdict, note=f"Column {self._name} has short years, read as {century}."
            )
        return replace(verdict, doubt=doubt)


CODES_NOTE = "was read as codes, because of leading zeros or over 15 digits."


def look_like_codes(cells: pa.Array) -> bool:
    """Return whether strings of digits would lose something as numbers, as 007 would."""
    if not len(cells) or pc.ascii_is_decimal(digits := pc.ascii_ltrim(cells, "-")).false_count:
        return False
    lengths = pc.binary_length(digits)
    shortest, longest = (length.as_py() for length in pc.min_max(lengths).values())
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(lengths, 1)).true_count
    # One padded cell among many is a slip of the pen.
    allowed = 0 if shortest == longest else len(cells) // 20
    return bool(longest > EXACT_DIGITS or (padded > allowed and digits.equals(cells)))


def merge_as_floats(column: Any) -> bool:
    """Return whether whole numbers are so long and so close that floats would make them equal."""
    is_plain = isinstance(column, np.ndarray)
    if is_plain:
        is_wide = column.dtype.kind in "iu" and column.itemsize == 8
    else:
        is_wide = column.type in (pa.int64(), pa.uint64()) or pa.types.is_decimal(column.type)
    if not (is_wide and len(column)):
        return False
    cells = column.take(sampled_rows(len(column)))
    if is_plain and -(2**53) <= cells.min() <= cells.max() <= 2**53:
        return False
    distinct = set(cells.tolist() if is_plain else cells.drop_null().unique().to_pylist())
    return len(set(map(float, distinct))) < 0.99 * len(distinct) and max(map(abs, distinct)) > 2**53


def _may_be_a_value(word: str) -> bool:
    is_truth = word.lower() in ("true", "false")
    return is_truth or bool(_DIGIT_FIRST.match(word)) or parse_time(word, None) is not None


def _glimpse(values: pa.Array) -> list[str]:
    """Return a few values from all over, to spare most columns a closer look."""
    if len(values) > _GLIMPSE:
        values = values.take(np.linspace(0, len(values) - 1, _GLIMPSE, dtype=np.int64))
    return list(values.to_pylist())


def _first_year(years: list[int]) -> int:
    """Start the century early enough that a run of years, such as 38 to 62, is not cut in two."""
    seen = sorted({-1, *years})
    if not (any(40 <= year < 50 for year in seen) and any(50 <= year < 60 for year in seen)):
        return FIRST_YEAR
    gaps = [(low, high) for low, high in pairwise(seen) if high < 50]
    low, high = max(gaps, key=lambda gap: gap[1] - gap[0])
    return 1900 + max(low + 1, high - 10)


def _usual_zone(moments: list[datetime]) -> str | None:
    """Return the zone that most are written in. On a tie, the nearest to UTC."""
    zones = Counter(moment.tzinfo for moment in moments if moment.tzinfo)
    if not zones:
        return None
    return zone_name(max(zones, key=lambda z: (zones[z], -abs(z.utcoffset(None) or timedelta()))))
