"""Tell from a column's first cells what it holds and how it is written."""

import re
import shlex
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.core.data.free_text import looks_like_text
from naivete.io.readers.codes import are_too_long, codes_note, look_like_codes
from naivete.io.readers.columns import ColumnType, Spelling, stored_type
from naivete.io.readers.dates import parse_dates, shaped_like_dates
from naivete.io.readers.numbers import parse_numbers, try_cast
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.words import trimmed
from naivete.wording import quote

# Cells of more bytes than this, on average, are neither numbers nor dates.
_LONG = 48
_FEW_VALUES = 20
_DIGIT_FIRST = re.compile(r"\W*\d")
_AMOUNT = r"^(-?\d[\d.,]* ?[\pL°][\pL/²³.]{0,7}|'-?\d[\d.,]*')$"
# 1.5 shows the decimal mark; 15 and 1.500 do not.
_SHOWS_POINT = re.compile(r"\.(\d\d?|\d{4,})$|^-?(0|\d{4,})\.")


@dataclass(frozen=True)
class Verdict:
    """What some cells show.

    Unless other cells settle the spelling, a `guess` is told to the user and a `doubt` is an error.
    """

    spelling: Spelling
    note: str | None = None
    guess: str | None = None
    doubt: str | None = None
    # Numbers in bare digits, which later cells may show to be codes.
    digits: bool = False


def infer(
    name: str, cells: pa.Array, forced: ColumnType | None, options: ReadOptions
) -> Verdict | None:
    """Return how to read a column, or None if these cells are all missing."""
    stored = stored_type(cells.type)
    if stored:
        too_long = pa.types.is_integer(cells.type) and are_too_long(cells)
        return Verdict(Spelling(forced or ("words" if too_long else stored)))
    values = trimmed(cells, options.missing_values).drop_null()
    if len(values) == 0:
        has_words = trimmed(cells, options.missing_words).null_count < len(cells)
        return Verdict(Spelling("words")) if has_words and not forced else None
    if forced == "number":
        return _number_spelling(name, values, options)[0]
    if forced == "date":
        return _date_spelling(name, values, options)[0]
    if values.nbytes > _LONG * len(values) or pa.types.is_dictionary(cells.type):
        return _as_words(values)
    if verdict := _as_numbers(name, values, options) or _as_truths(values):
        return verdict
    if shaped_like_dates(values).true_count >= 0.9 * len(values):
        verdict, dates = _date_spelling(name, values, options)
        if dates.null_count <= 0.1 * len(values):
            return verdict
    return _as_words(values)


def _glimpse(values: pa.Array) -> list[str]:
    """Return a few values from all over, to spare most columns a closer look."""
    rows = np.linspace(0, len(values) - 1, min(len(values), 60), dtype=np.int64)
    return list(values.take(rows).to_pylist())


def _as_words(values: pa.Array) -> Verdict:
    return Verdict(Spelling("text" if looks_like_text(values) else "words"))


def _as_truths(values: pa.Array) -> Verdict | None:
    truths = pc.is_in(pc.utf8_lower(values), pa.array(["true", "false"]))
    return None if truths.false_count else Verdict(Spelling("boolean"))


def _as_numbers(name: str, values: pa.Array, options: ReadOptions) -> Verdict | None:
    """Return a verdict on a column that is largely numbers."""
    if look_like_codes(values):
        return Verdict(Spelling("words"), codes_note(name))
    glimpse = _glimpse(values)
    if sum(map(bool, map(_DIGIT_FIRST.match, glimpse))) < 0.1 * len(glimpse):
        return None
    verdict, numbers = _number_spelling(name, values, options)
    if numbers.null_count == 0:
        return replace(verdict, digits=not pc.ascii_is_decimal(values).false_count)
    strays = values.filter(numbers.is_null())
    if _are_slips(strays, numbers.drop_null()):
        return verdict  # Reading the column then stops at the first, and names its line.
    if len(strays) > 0.7 * len(values):
        return _as_amounts(name, values)
    word = pc.value_counts(strays).sort("descending", by="counts")[0]["values"].as_py()
    return Verdict(
        Spelling("words"),
        f"Column {quote(name)} mixes numbers with words such as {quote(word)}, and was read as "
        f"words. If that means missing, pass --missing {shlex.quote(word)}.",
    )


def _as_amounts(name: str, values: pa.Array) -> Verdict | None:
    """Point out measurements that a unit or quotes make into words, as in 70 kg."""
    amounts = pc.match_substring_regex(values, _AMOUNT).true_count
    if amounts < 0.9 * len(values) or pc.count_distinct(values).as_py() <= _FEW_VALUES:
        return None
    return Verdict(
        Spelling("words"),
        f"Column {quote(name)} was read as words, because its numbers have text around them, as "
        f"in {quote(values[0])}. Remove the text to have them read as numbers.",
    )


def _are_slips(strays: pa.Array, numbers: pa.Array) -> bool:
    """Return whether words among numbers are mistakes rather than levels, as in 1, 2, 3, more."""
    if pc.count_distinct(numbers).as_py() > _FEW_VALUES:
        return bool(len(strays) <= 0.1 * len(numbers) or pc.count_distinct(strays).as_py() <= 3)
    return len(strays) <= 0.01 * len(numbers) or (len(strays) == 1 and len(numbers) > 1)


def _number_spelling(name: str, values: pa.Array, options: ReadOptions) -> tuple[Verdict, pa.Array]:
    if options.decimal:
        return Verdict(Spelling("number", options.decimal)), parse_numbers(values, options.decimal)
    with_point = try_cast(values, pa.float64())
    if with_point is None:
        with_point = parse_numbers(values, ".")
    elif any(map(_SHOWS_POINT.search, _glimpse(values))):
        return Verdict(Spelling("number", ".")), with_point
    elif not pc.match_substring(values, ".").true_count:
        return Verdict(Spelling("number")), with_point
    with_comma = parse_numbers(values, ",")
    if with_comma.null_count < with_point.null_count:
        return Verdict(Spelling("number", ",")), with_comma
    if with_comma.null_count > with_point.null_count:
        return Verdict(Spelling("number", ".")), with_point
    both = values.filter(pc.not_equal(with_point, with_comma))
    if not len(both):
        return Verdict(Spelling("number")), with_point
    cell = f"{quote(both[0])} in column {quote(name)}"
    if "," in both[0].as_py():
        doubt = (
            f"{cell} may have a decimal comma or a thousands comma. "
            "Name the decimal mark with --decimal , or --decimal ."
        )
        return Verdict(Spelling("number"), doubt=doubt), with_point
    guess = f"{cell} was read with a decimal point. If it marks thousands, pass --decimal ,"
    return Verdict(Spelling("number"), guess=guess), with_point


def _date_spelling(name: str, values: pa.Array, options: ReadOptions) -> tuple[Verdict, pa.Array]:
    # Nobody writes the month first between dots.
    dotted = pc.match_substring_regex(values[:1], r"^\d\d?\.").true_count
    order = options.dates or ("day-first" if dotted else None)
    if order:
        return Verdict(Spelling("date", dates=order)), parse_dates(values, order)
    day_first, month_first = parse_dates(values, "day-first"), parse_dates(values, "month-first")
    if day_first.null_count < month_first.null_count:
        return Verdict(Spelling("date", dates="day-first")), day_first
    if day_first.null_count > month_first.null_count:
        return Verdict(Spelling("date", dates="month-first")), month_first
    open_ = values.filter(pc.match_substring_regex(values, r"^\d\d?[-/]\d"))
    if not len(open_):
        return Verdict(Spelling("date")), day_first
    doubt = (
        f"{quote(open_[0])} in column {quote(name)} may have the day or the month first. "
        "Pass --dates day-first or --dates month-first."
    )
    return Verdict(Spelling("date"), doubt=doubt), day_first
