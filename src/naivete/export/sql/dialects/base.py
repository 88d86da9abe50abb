"""What a query needs of a database."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import ClassVar, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlglot
from sqlglot import exp

from naivete.arrays import Array, Floats
from naivete.export.sql import syntax
from naivete.export.sql.syntax import Sql, call, case, integer

# Makes a value a step with this role, and returns its column.
Define: TypeAlias = Callable[[str, Sql], Sql]

# A query cannot hold NUL, and whatever reads it from a file may drop a carriage return.
UNWRITABLE = re.compile("([\0\r])")
# Up to this many keys, trying each in turn is quick, and easier to read.
FEW_KEYS = 48


class Dialect(ABC):
    """The `read_` templates turn the column `:x` into a double or text, with NULL for missing."""

    name: ClassVar[str]
    title: ClassVar[str]
    max_columns: ClassVar[int]
    max_name_bytes: ClassVar[int | None] = None
    raises_on_underflow: ClassVar[bool] = False
    few_words: ClassVar[int] = FEW_KEYS

    # Ends a stage, so that the planner does not paste its expressions into each place of use.
    fence: ClassVar[str] = ""
    double_type: ClassVar[str]
    whole_type: ClassVar[str] = "DECIMAL(20, 0)"
    # The type in which comparisons are added up to a cell's number.
    cell_type: ClassVar[str] = "INT"
    exact_collation: ClassVar[str]
    greatest: ClassVar[str] = "GREATEST"
    least: ClassVar[str] = "LEAST"
    character: ClassVar[str] = "CHR"
    trim: ClassVar[str] = "TRIM"

    read_number: ClassVar[str]
    read_number_or_boolean: ClassVar[str]
    read_seconds: ClassVar[str]
    read_text: ClassVar[str]
    has_thousands_point: ClassVar[str]
    # "local" or "zoned" for a date, "span" for a time of day or a duration, "number" for seconds
    # since 1970, and "unclear" for what has no one reading, such as an interval of months.
    time_sort: ClassVar[str]

    @abstractmethod
    def element(self, table: Array, position: Sql) -> Sql:
        """The integer or double at a position from 0, or NULL if the position is."""

    @abstractmethod
    def find_among_many(self, text: Sql, codes: Mapping[str, int]) -> Sql:
        """Do what `find` does, without trying every key."""

    def fill(self, template: str, column: Sql, **others: Sql) -> Sql:
        return exp.replace_placeholders(_parsed(template, self.name), x=column, **others)

    def name_key(self, name: str) -> bytes:
        """Names with the same key are one name to the database."""
        return name.encode().lower()

    def double(self, value: float) -> Sql:
        """A literal that gives exactly this value when it meets a double."""
        return exp.Literal(this=self.digits(float(value)), is_string=False)

    def digits(self, value: float) -> str:
        return repr(value)

    def text(self, text: str) -> Sql:
        pieces = [
            call(self.character, integer(ord(piece))) if place % 2 else syntax.string(piece)
            for place, piece in enumerate(UNWRITABLE.split(text))
        ]
        return syntax.joined(pieces)

    def translate(self, text: Sql, letters: Mapping[str, str]) -> Sql:
        """The text with each of these characters replaced. LOWER would depend on the locale."""
        old, new = self.text("".join(letters)), self.text("".join(letters.values()))
        return call("TRANSLATE", text, old, new)

    def level(self, levels: Array, position: Sql) -> Sql:
        """As `element`, with NULL for -1."""
        return call("NULLIF", self.element(levels, position), integer(-1))

    def largest(self, values: Sequence[Sql]) -> Sql:
        return syntax.grouped(lambda group: call(self.greatest, *group), values)

    def square(self, value: Sql) -> Sql:
        return call("POWER", value, integer(2))

    def bin(self, value: Sql, edges: Floats, define: Define) -> Sql:
        """The number of edges strictly below a value, or NULL if the value is."""
        cuts = list(map(self.double, edges))
        found = syntax.search(value, cuts, list(map(integer, range(len(cuts) + 1))))
        return case([(syntax.is_null(value), syntax.NULL)], found)

    def find(self, text: Sql, keys: Sequence[str]) -> Sql:
        """The position of the key with exactly these characters, or NULL."""
        codes = {key: code for code, key in enumerate(keys)}
        is_long = len(keys) > self.few_words
        many = {key: code for key, code in codes.items() if is_long and not UNWRITABLE.search(key)}
        few = [(self.text(key), integer(code)) for key, code in codes.items() if key not in many]
        rest = self.find_among_many(text, many) if many else None
        return case(few, rest, of=collated(text, self.exact_collation))


def collated(text: Sql, collation: str) -> Sql:
    return exp.Collate(this=text, expression=exp.Var(this=collation))


@cache
def _parsed(template: str, dialect: str) -> Sql:
    return sqlglot.parse_one(template, dialect)


def spelled(values: Array) -> pa.Array:
    """Return the shortest digits that give each value back."""
    return pa.array(values).cast(pa.string())


def element_type(table: Array) -> str:
    """A sum of up to `GROUP` whole elements must fit the type too."""
    if table.dtype.kind == "f":
        return "DOUBLE PRECISION"
    return "INT" if np.abs(table).max(initial=0) < 2**31 // syntax.GROUP else "BIGINT"


def packed(opening: str, numbers: pa.Array, separator: str, closing: str) -> Sql:
    """Digits need no escaping, and sqlglot would look at each of their millions."""
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(numbers)], numbers), separator)[0]
    return exp.Var(this=f"'{opening}{text.as_py()}{closing}'")
