"""Reading the table's columns as Python reads them."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sqlglot import exp

from naivete.core.data.blocks import Name
from naivete.core.data.categories import Categories
from naivete.core.scoring import Scoring
from naivete.core.values.profile import Profile
from naivete.core.values.zones import offsets
from naivete.export.categories import number_codes, time_codes
from naivete.export.sql import syntax
from naivete.export.sql.dialects.base import FEW_KEYS
from naivete.export.sql.query import Query
from naivete.export.sql.syntax import NULL, Sql, above, below, call, case, cast, integer, is_null
from naivete.export.sql.words import word_code

MAX_DOUBLE = sys.float_info.max


class SourceColumns:
    """`faults` collects the conditions under which Python would refuse a row.

    `counted` has the columns of counts, which are a reason only where they are not zero.
    """

    def __init__(self, query: Query, scoring: Scoring) -> None:
        self.query, self.dialect = query, query.dialect
        self.faults: list[Sql] = []
        self.counted: dict[Name, Sql] = {}
        # A drop-in does not record which of its columns held booleans.
        schema = scoring.schema
        self._profiles = schema.all_profiles if schema else {}
        self._unknown = schema.unknown if schema else ()

    def number(self, name: Name, low: float = -MAX_DOUBLE, high: float = MAX_DOUBLE) -> Sql:
        """The column as a double, NULL where it is missing. A value out of range is a fault."""
        dialect, profile = self.dialect, self._profiles.get(name) or Profile("bool")
        if name in self._unknown:
            return self.query.define(name, "value", cast(NULL, dialect.double_type))
        if profile.holds == "time":
            value = self._seconds(name, profile)
        elif profile.holds == "bool":
            value = self._read(dialect.read_number_or_boolean, name)
        else:
            value = self._read(dialect.read_number, name)
        if profile.decimal == ",":  # To this model, the text 1.234 is over a thousand.
            self._refuse(name, self._read(dialect.has_thousands_point, name))
        for mark in profile.missing_numbers:
            value = call("NULLIF", value, dialect.double(mark))
        value = self.query.define(name, "value", value)
        if low == -high:
            self.faults.append(above(call("ABS", value), dialect.double(high)))
        else:
            self.faults += [below(value, dialect.double(low)), above(value, dialect.double(high))]
        return value

    def _seconds(self, name: Name, profile: Profile) -> Sql:
        """Seconds by the clocks of the model's zone. A time of the wrong sort is a fault."""
        dialect, define = self.dialect, self.query.define
        seconds = define(name, "seconds", self._read(dialect.read_seconds, name))
        sort = define(name, "sort", self._read(dialect.time_sort, name))

        def is_one_of(*sorts: str) -> Sql:
            return exp.In(this=sort, expressions=list(map(syntax.string, sorts)))

        wrong = {None: (), "moment": ("span",)}.get(profile.style, ("local", "zoned"))
        self.faults.append(is_one_of("unclear", *wrong))
        if profile.zone is None:
            return seconds
        changes, shifts = offsets(profile.zone)
        # A change holds from its very second on, and a bin only from above its edge.
        edges = np.nextafter(np.array(changes, np.float64), -np.inf)
        shift = integer(shifts[0])
        if changes:
            period = dialect.bin(seconds, edges, partial(define, name))
            shift = dialect.element(np.array(shifts), define(name, "period", period))
        return case([(is_one_of("zoned", "number"), syntax.plus(seconds, shift))], seconds)

    def _refuse(self, name: Name, condition: Sql) -> None:
        flag = self.query.define(name, "unclear", case([(condition, integer(1))]))
        self.faults.append(syntax.equal(flag, integer(1)))

    def code(self, name: Name, known: Categories, missing: int | None = None) -> Sql:
        """The position of the column's value among the known ones; NULL if it is not there."""
        if name in self._unknown:
            code = NULL if missing is None else integer(missing)
            return self.query.define(name, "code", cast(code, "INT"))
        values: Sequence[Any] = known.values
        profile = self._profiles[name]
        if profile.holds == "time":
            value = self.number(name)
            code = self._match(value, time_codes(known, name))
        elif known.are_strings or not values:
            text = self.query.define(name, "text", self._read(self.dialect.read_text, name))
            code = word_code(self.query, name, text, known, profile.missing, missing)
            return self.query.define(name, "code", code)
        else:
            value = self.number(name)
            code = self._number_code(name, value, known)
        if missing is not None:
            code = case([(is_null(value), integer(missing))], code)
        return self.query.define(name, "code", code)

    def factor(self, name: Name, low: float, high: float, tiny: float) -> Sql:
        """A `number` to multiply, which counts as 0 below `tiny` if underflow is an error."""
        value = self.number(name, low, high)
        if not self.dialect.raises_on_underflow:
            return value
        is_tiny = below(call("ABS", value), self.dialect.double(tiny))
        return self.query.define(name, "factor", case([(is_tiny, integer(0))], value))

    def _read(self, template: str, name: Name) -> Sql:
        return self.dialect.fill(template, self.query.source(str(name)))

    def _number_code(self, name: Name, value: Sql, categories: Categories) -> Sql:
        """Integers go by their digits if they are many, or too long for a double."""
        known: Sequence[Any] = categories.values
        largest = max(map(abs, known))
        are_integers = set(map(type, known)) == {int} and largest < 2**64
        if not (are_integers and (len(known) > FEW_KEYS or largest >= 2**53)):
            return self._match(value, number_codes(categories))
        dialect, number = self.dialect, self._read(self.dialect.read_number, name)
        digits = cast(cast(self.query.source(str(name)), dialect.whole_type), "TEXT")
        is_long = above(call("ABS", number), dialect.double(2**64))
        is_whole = syntax.equal(number, call("FLOOR", number))
        text = self.query.define(name, "digits", case([(is_long, NULL), (is_whole, digits)]))
        return dialect.find(text, list(map(str, known)))

    def _match(self, value: Sql, codes: Mapping[float, int]) -> Sql:
        branches = [(self.dialect.double(x), integer(codes[x])) for x in sorted(codes)]
        lists = [branches[start : start + FEW_KEYS] for start in range(0, len(codes), FEW_KEYS)]
        found = [case(some, of=value) for some in lists] or [NULL]
        return syntax.search(value, [some[-1][0] for some in lists[:-1]], found)
