"""The known values of a categorical column, matched by value and never by code."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.arrays import Codes
from naivete.core.data.arrow import as_text, factorize, is_missing, to_number, value_type
from naivete.core.data.blocks import Block, Dense, Lazy, Name
from naivete.core.data.table import Table
from naivete.core.values.times import parse_time
from naivete.core.values.words import MISSING_WORDS, PADDING, TRUTHS, fold, match_key
from naivete.core.values.zones import local_time
from naivete.errors import InputError
from naivete.parallel import shared_property
from naivete.records import record, require
from naivete.wording import counted, quote

Category: TypeAlias = str | int | float | bool

MAX_CATEGORIES = 2_000_000
MISSING = -1
UNSEEN = -2
# Some new values are normal. From this share of the rows on, the data is probably not the model's.
MANY_NEW = 0.05
# Up to here, a dictionary in Python is quicker than a call to Arrow.
FEW_VALUES = 200


@record("categories")
class Categories:
    """Distinct values in code order: all strings, or all numbers."""

    values: tuple[Category, ...]

    def __post_init__(self) -> None:
        types = set(map(type, self.values))
        require(types <= {str} or types <= {int, float, bool}, "categories are of mixed types")

    @classmethod
    def of(cls, values: Iterable[Category | None], name: Name) -> "Categories":
        """Return the distinct values, sorted. If some are strings, all become strings."""
        distinct: set[Any] = set(values) - {None}
        if {str} < set(map(type, distinct)):
            distinct = {as_text(value) for value in distinct}
        if len(distinct) > MAX_CATEGORIES:
            raise InputError(
                f"Column {name!r} has more than {MAX_CATEGORIES:,} categories. Give it the kind "
                "'ignore' if it is an identifier, or 'text' if it is free text."
            )
        return cls(tuple(sorted(distinct)))

    def __len__(self) -> int:
        return len(self.values)

    @shared_property
    def codes(self) -> dict[Any, int]:
        return {value: code for code, value in enumerate(self.values)}

    @shared_property
    def are_strings(self) -> bool:
        return bool(self.values) and isinstance(self.values[0], str)

    @shared_property
    def strings(self) -> Any:
        return pa.array(self.values, pa.large_string())

    @shared_property
    def aliases(self) -> dict[Any, int]:
        """The codes of other forms of the values, by `match_key` or by number.

        A form that two values share is UNSEEN.
        """
        keyed = [(key, code) for code, value in enumerate(self.values) for key in _keys(value)]
        aliases: dict[Any, int] = {}
        for key, code in keyed:
            aliases[key] = code if aliases.get(key, code) == code else UNSEEN
        return self._truths() | aliases

    def _truths(self) -> dict[str, int]:
        """Match true to yes, and so on. Among other values, F or 1 need not be a truth value."""
        words = [fold(as_text(value)) for value in self.values[:FEW_VALUES]]
        is_pair = len(words) <= 2 and all(word in TRUTHS for word in words)
        taken = TRUTHS if is_pair else ("true", "false", "yes", "no")
        found = [(TRUTHS[word], code) for code, word in enumerate(words) if word in taken]
        codes = dict(found)
        if len(codes) < len(found) or not (is_pair or len(codes) == 2):
            return {}
        # Where the values are single letters, another letter is another value.
        are_letters = all(len(word) == 1 and word.isalpha() for word in words)
        skipped = ("t", "f", "y", "n") if are_letters else ()
        matched = (word for word in TRUTHS if TRUTHS[word] in codes and word not in skipped)
        return {match_key(word): codes[TRUTHS[word]] for word in matched}

    def code(self, value: Any) -> int:
        """Return the code of one value, MISSING or UNSEEN.

        An exact match comes first, and then the one value that a person would call the same.
        """
        try:
            return self.codes[value]
        except KeyError:
            if is_missing(value):
                return MISSING
        except TypeError:
            raise InputError(f"{value!r} cannot be a category.") from None
        if isinstance(value, float) and math.isinf(value):
            raise InputError("A categorical column contains infinity, which is not a category.")
        text = as_text(value).strip(PADDING)
        if text in self.codes:
            return self.codes[text]
        if text in MISSING_WORDS:
            return MISSING
        if not self.are_strings:
            with suppress(ValueError):
                # As a float, a long whole number could equal its neighbour.
                number = int(text) if text.lstrip("-").isdecimal() else float(text)
                return self.codes.get(number, self.aliases.get(number, UNSEEN))
        return self.aliases.get(match_key(text), UNSEEN)

    def encode(self, column: Any) -> Codes:
        """Return `code` of each cell of an Arrow chunked array."""
        distinct, places = factorize(column)
        return np.append(self.encode_distinct(distinct), np.int32(MISSING)).take(places)

    def respell(self, column: Any) -> Any:
        """Return a column of another type as strings: the known ones, where cells match them."""
        distinct, places = factorize(column)
        values = [None if is_missing(value) else as_text(value) for value in distinct.to_pylist()]
        pairs = zip(values, self.encode_distinct(distinct).tolist(), strict=True)
        words = pa.array([v if code < 0 else self.values[code] for v, code in pairs], pa.string())
        return pa.chunked_array([words.take(pa.array(places, mask=places < 0))])

    def as_known(self, written: Any, cleaned: Any) -> tuple[Any, Codes]:
        """Return a file's distinct words as the model spells them, or else `cleaned`; and codes."""
        codes = self.encode_distinct(written)
        # A spelling of missing is a category only if it is known exactly as it is written.
        for place in np.flatnonzero(cleaned.is_null().to_numpy(zero_copy_only=False)).tolist():
            codes[place] = self.codes.get((written[place].as_py() or "").strip(PADDING), MISSING)
        if not self.are_strings:
            return cleaned, codes
        spelled = self.strings.take(pa.array(codes, mask=codes < 0)).cast(pa.string())
        return pc.coalesce(spelled, cleaned), codes

    def encode_distinct(self, values: Any) -> Codes:
        """Do the same for an array in which few values repeat."""
        is_text = pa.types.is_string(values.type) or pa.types.is_large_string(values.type)
        if not (is_text and self.are_strings and len(values) > max(FEW_VALUES, len(self) // 8)):
            return np.array(list(map(self.code, values.to_pylist())), np.int32)
        values = values.cast(pa.large_string())
        codes = np.array(pc.index_in(values, self.strings).fill_null(UNSEEN))
        if len(rows := np.flatnonzero(codes == UNSEEN)):
            # A plain word's key is just its lower case, so Arrow can rule out most that are new.
            rest = values.take(rows)
            is_plain = pc.match_substring_regex(rest, "^([!-~]+ +)*[!-~]*[A-Za-z][ -~]*[!-~]$")
            is_new = pc.and_not(is_plain, pc.is_in(pc.ascii_lower(rest), self._arrow_keys))
            rows = rows[~is_new.fill_null(False).to_numpy(zero_copy_only=False)]
            codes[rows] = list(map(self.code, values.take(rows).to_pylist()))
        return codes

    @shared_property
    def _arrow_keys(self) -> Any:
        return pa.array([*self.aliases, *map(str.lower, MISSING_WORDS)], pa.large_string())


def _keys(value: Category) -> Iterable[Any]:
    """Yield what a value is looked up by: also at another width, or as another type of time."""
    if not isinstance(value, str):
        yield from _widths(value) if isinstance(value, float) else ()
        return
    yield match_key(value)
    if not value[:1].isdecimal() or value.isdecimal():
        return
    with suppress(ValueError):
        yield from (match_key(repr(number)) for number in _widths(float(value)))
    if (found := parse_time(value, None)) is None:
        return
    if isinstance(found, datetime):
        found = local_time(found, None)
        forms: list[Any] = [
            found,
            found.isoformat(),
            found.date() if found.time() == time() else found,
        ]
    else:  # Files were once read as if such times were on the first day of 1970.
        forms = [found, datetime(1970, 1, 1) + timedelta(seconds=to_number(found, ""))]
    yield from (match_key(str(form)) for form in forms)


def _widths(number: float) -> list[float]:
    """Return what a fraction becomes as a float32, or what it was before that."""
    if number.is_integer() or not 1e-30 < abs(number) < 1e6:
        return []
    single = np.float32(number)
    return [float(str(single)) if float(single) == number else float(single)]


def new_values_note(name: Name, count: int, n_rows: int, example: str) -> str:
    return (
        f"Column {quote(name)}: {count:,} of {counted(n_rows, 'row')} had a value that is new to "
        f"the model, such as {quote(example)}."
    )


def _refuse_infinity(column: Any, name: Name) -> None:
    if pa.types.is_floating(column.type) and pc.any(pc.is_inf(column)).as_py():
        raise InputError(f"Column {name!r} contains infinity, which is not a category.")


def distinct_values(column: Any, name: Name) -> tuple[list[Category | None], Codes]:
    """Return an Arrow column's values, None for NaN, and each cell's position or -1."""
    distinct, places = factorize(column)
    kind = value_type(distinct.type, name)
    if kind == "time" or pa.types.is_decimal(distinct.type):
        convert = as_text if kind == "time" else _exact
        return [None if v is None else convert(v) for v in distinct.to_pylist()], places
    values = distinct.to_pylist()
    if pa.types.is_floating(distinct.type):
        _refuse_infinity(distinct, name)
        values = [None if is_missing(v) else int(v) if v.is_integer() else v for v in values]
    return values, places


def _exact(number: Any) -> int | float:
    return int(number) if number == int(number) else float(number)


def codes_block(table: Table, names: Sequence[Name], known: Sequence[Categories]) -> Block:
    """Return the category codes of these columns, negative where missing or unseen."""
    columns = [table.arrow(name) for name in names]
    for column, name in zip(columns, names, strict=True):
        _refuse_infinity(column, name)

    def encode(start: int, stop: int) -> Dense:
        codes = np.empty((len(columns), stop - start), np.int32)
        for line, column, categories in zip(codes, columns, known, strict=True):
            line[:] = categories.encode(column[start:stop])
        if table.unseen is not None and codes.min(initial=0) == UNSEEN:
            for name, is_new in zip(names, codes == UNSEEN, strict=True):
                if count := int(np.count_nonzero(is_new)):
                    table.unseen.setdefault(name, {})[start] = count
        return Dense.of(codes, names)

    tile_rows = min(1 << 16, max(1 << 12, (1 << 20) // max(1, len(names))))
    return Lazy(encode, table.n_rows, len(names), 10 * len(names), tile_rows)
