"""What a user may say about a file when the reader cannot tell."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from naivete.errors import InputError

Decimal = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]

_MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
# Among words these may be categories; among numbers, dates or truth values they cannot be.
_MISSING_VALUE = (
    *("None", "none", "na", "N.A.", "n.a.", "NaT", "-", "--", "–", "—", ".", ".."),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)


@dataclass(frozen=True)
class ReadOptions:
    """The reading options of the command line. None leaves the choice to the reader."""

    encoding: str | None = None
    separator: str | None = None
    quotes: bool | None = None
    header: bool | None = None
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    sheet: str | None = None
    skip: Collection[int] = ()
    missing: Collection[str] = ()
    not_missing: Collection[str] = ()

    def __post_init__(self) -> None:
        if self.separator is not None and not (
            len(self.separator.encode()) == 1 and self.separator not in '"\r\n'
        ):
            raise InputError(f"The separator must be one ASCII character, not {self.separator!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.dates not in (None, "day-first", "month-first"):
            raise InputError(f"Dates are 'day-first' or 'month-first', not {self.dates!r}.")
        if isinstance(self.missing, str) or isinstance(self.not_missing, str):
            raise InputError("Give `missing` and `not_missing` as lists of spellings.")
        try:
            "x".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"{self.encoding!r} is not a known encoding. Examples: utf-8, cp1251, gbk."
            ) from None

    @property
    def missing_words(self) -> list[str]:
        """The spellings of a missing cell in a column of words."""
        return [word for word in (*_MISSING, *self.missing) if word not in self.not_missing]

    @property
    def missing_values(self) -> list[str]:
        """The spellings of a missing cell among numbers, dates or truth values."""
        return [*_MISSING, *_MISSING_VALUE, *self.missing]
