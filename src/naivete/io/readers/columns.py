"""The columns that a caller asks for, and what is said when a file's cells do not fit them."""

import shlex
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from naivete.core.data.arrow import ValueType, value_type
from naivete.core.data.categories import Categories
from naivete.core.values.inference import EXACT_DIGITS
from naivete.core.values.profile import Profile, StrayCellError
from naivete.errors import InputError
from naivete.wording import quote

# "words" are categories or labels, "text" is long and seldom repeats, "raw" is left as written.
ColumnType = Literal["number", "boolean", "date", "words", "text", "raw"]

COLUMN_TYPES: dict[ValueType, ColumnType] = {
    "number": "number",
    "bool": "boolean",
    "time": "date",
    "string": "words",
}


@dataclass(frozen=True)
class Column:
    """A column to read. Without a `type`, its cells decide, though not on words if `is_numeric`.

    A model has the categories that are `known`, and the profile that it was `trained` with. Rows
    in which a `required` column is missing are left out and counted.
    """

    name: str
    type: ColumnType | None = None
    known: Categories | None = None
    trained: Profile | None = None
    required: bool = False
    is_numeric: bool = False

    @property
    def is_open(self) -> bool:
        """Whether its cells alone decide what it holds."""
        return not (self.type or self.is_numeric)


class LateCodesError(InputError):
    """Codes in a column whose first cells passed for numbers. Its argument is the column."""

    def __str__(self) -> str:
        kind = shlex.quote(f"{self.args[0]}=categorical")
        return f"Column {quote(self.args[0])} holds codes such as 007. Train with --kind {kind}."


def is_stored(type_: pa.DataType) -> bool:
    """Return whether a type says what its cells are, as strings and dictionaries do not."""
    try:
        return not pa.types.is_dictionary(type_) and value_type(type_, "") not in (
            "string",
            "empty",
        )
    except InputError:
        return False


def are_too_long(numbers: pa.Array) -> bool:
    """Return whether some whole number has more digits than float64 keeps."""
    is_number = pa.types.is_integer(numbers.type) or pa.types.is_floating(numbers.type)
    ends = pc.min_max(numbers).as_py().values() if is_number else ()
    return any(abs(end or 0) >= 10**EXACT_DIGITS for end in ends)


def stray_message(stray: StrayCellError, column: Column, profile: Profile, line: int | None) -> str:
    """Return why a cell cannot be read, and the remedies."""
    cell, name, remedies = str(stray.cell), column.name, ["Correct it"]
    expected = f"a {profile.dates} date" if profile.dates else profile.wording[1]
    more = f" (nor are {stray.count - 1:,} more cells nearby)" if stray.count > 1 else ""
    if cell.isprintable() and len(cell) <= 40:
        remedies.append(f"read it as missing with --missing {shlex.quote(cell)}")
    if profile.holds == "number" and cell.strip("0123456789-+.,") == "":
        remedies.append("name the decimal mark with --decimal")
    if line and stray.count == 1:
        remedies.append(f"leave the row out with --skip {line}")
    if column.is_open:
        remedies.append(
            f"read the column as words with --kind {shlex.quote(name + '=categorical')}"
        )
    if len(remedies) > 1:
        remedies[-1] = f"or {remedies[-1]}"
    advice = ", ".join(remedies)
    return f"{quote(cell)} in column {quote(name)} is not {expected}{more}. {advice}."


def unusable(where: str, name: str, cells: pa.Array) -> InputError:
    """Return the error for a column of lists, bytes or the like."""
    return InputError(
        f"Column {quote(name)} of {where} holds values of type {cells.type}, which are not "
        "numbers, words or dates. Leave it out with --ignore."
    )
