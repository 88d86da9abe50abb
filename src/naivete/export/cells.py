"""Reading the table's columns as Python reads them."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time
from typing import Any

from naivete.core.data.arrow import to_number
from naivete.core.data.blocks import Name
from naivete.core.data.categories import Categories
from naivete.core.scoring import Scoring
from naivete.errors import InputError
from naivete.export import syntax
from naivete.export.dialects.base import FEW_KEYS
from naivete.export.query import Query
from naivete.export.syntax import NULL, Sql, above, below, call, case, cast, integer, is_null
from naivete.wording import quote

LARGEST = sys.float_info.max
TRUTHS = {word: word[0] in "ty" for word in ("true", "t", "yes", "y", "false", "f", "no", "n")}


class Cells:
    """`faults` collects the conditions under which Python would refuse a row."""

    def __init__(self, query: Query, scoring: Scoring) -> None:
        self.query, self.dialect = query, query.dialect
        self.faults: list[Sql] = []
        # A drop-in does not record which of its columns held booleans.
        schema = scoring.schema
        self._types = dict(zip(schema.names, schema.types, strict=True)) if schema else {}

    def number(self, name: Name, low: float = -LARGEST, high: float = LARGEST) -> Sql:
        """The column as a double, NULL where it is missing. A value out of range is a fault."""
        dialect, kind = self.dialect, self._types.get(name, "bool")
        if kind == "time":
            template = dialect.read_seconds
        elif kind == "bool":
            template = dialect.read_number_or_boolean
        else:
            template = dialect.read_number
        value = self.query.define(name, "value", self._read(template, name))
        if low == -high:
            self.faults.append(above(call("ABS", value), dialect.double(high)))
        else:
            self.faults += [below(value, dialect.double(low)), above(value, dialect.double(high))]
        return value

    def factor(self, name: Name, low: float, high: float, tiny: float) -> Sql:
        """A `number` to multiply, which counts as 0 below `tiny` if underflow is an error."""
        value = self.number(name, low, high)
        if not self.dialect.raises_on_underflow:
            return value
        is_tiny = below(call("ABS", value), self.dialect.double(tiny))
        return self.query.define(name, "factor", case([(is_tiny, integer(0))], value))

    def code(self, name: Name, known: Categories, missing: int | None = None) -> Sql:
        """The position of the column's value among the known ones; NULL if it is not there."""
        values: Sequence[Any] = known.values
        if self._types[name] == "time":
            value = self.number(name)
            code = self._match(value, [_seconds(text, name) for text in values])
        elif known.are_strings or not values:
            value = self.query.define(name, "text", self._text(name, values))
            code = self.dialect.find(value, values)
        else:
            value = self.number(name)
            code = self._number_code(name, value, values)
        if missing is not None:
            code = case([(is_null(value), integer(missing))], code)
        return self.query.define(name, "code", code)

    def _read(self, template: str, name: Name) -> Sql:
        return self.dialect.fill(template, self.query.source(str(name)))

    def _text(self, name: Name, known: Sequence[str]) -> Sql:
        """A database that loads a column of yes and no may well have made booleans of it."""
        text = self._read(self.dialect.read_text, name)
        words = {TRUTHS.get(word.lower()): word for word in known[:3]}
        if not words or None in words or len(words) < len(known):
            return text
        answers = [
            (syntax.string(spelling), syntax.string(word))
            for truth, word in words.items()
            for spelling in (("true", "1") if truth else ("false", "0"))
        ]
        is_boolean = self._read(self.dialect.is_boolean, name)
        return case([(is_boolean, case(answers, text, of=text))], text)

    def _number_code(self, name: Name, value: Sql, known: Sequence[float]) -> Sql:
        """Integers go by their digits if they are many, or too long for a double."""
        largest = max(map(abs, known))
        are_integers = set(map(type, known)) == {int} and largest < 2**64
        if not (are_integers and (len(known) > FEW_KEYS or largest >= 2**53)):
            return self._match(value, known)
        dialect, number = self.dialect, self._read(self.dialect.read_number, name)
        digits = cast(cast(self.query.source(str(name)), dialect.whole_type), "TEXT")
        is_long = above(call("ABS", number), dialect.double(2**64))
        is_whole = syntax.equal(number, call("FLOOR", number))
        text = self.query.define(name, "digits", case([(is_long, NULL), (is_whole, digits)]))
        return dialect.find(text, list(map(str, known)))

    def _match(self, value: Sql, known: Sequence[float]) -> Sql:
        order = sorted(range(len(known)), key=known.__getitem__)
        branches = [(self.dialect.double(known[code]), integer(code)) for code in order]
        lists = [branches[start : start + FEW_KEYS] for start in range(0, len(order), FEW_KEYS)]
        found = [case(some, of=value) for some in lists] or [NULL]
        return syntax.search(value, [some[-1][0] for some in lists[:-1]], found)


def _seconds(text: str, name: Name) -> float:
    """Categories of times are kept as they are spelled."""
    for kind in (datetime, time):
        with suppress(ValueError, TypeError):
            return to_number(kind.fromisoformat(text), name)
    raise InputError(
        f"Column {quote(name)} cannot be exported: its category {quote(text)} is not a date or a "
        "time of day that SQL could match. Give it the kind 'binned'."
    )
