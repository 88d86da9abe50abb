"""What a user may say about a file when the reader cannot tell."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from naivete.core.values.numbers import DecimalMark
from naivete.core.values.profile import Profile
from naivete.core.values.times import DateOrder
from naivete.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """The reading options of the command line. None leaves the choice to the reader."""

    encoding: str | None = None
    separator: str | None = None
    quotes: bool | None = None
    header: bool | None = None
    decimal: DecimalMark | None = None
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
            b"x".decode(self.encoding or "utf-8", "replace")
        except (LookupError, UnicodeError):
            raise InputError(
                f"{self.encoding!r} is not a known encoding. Examples: utf-8, cp1251, gbk."
            ) from None

    @cached_property
    def profile(self) -> Profile:
        """What the options say of every column."""
        missing, kept = tuple(map(str, self.missing)), tuple(self.not_missing)
        return Profile("empty", missing, kept, self.decimal, self.dates)

    def added_to(self, trained: Profile) -> Profile:
        """Return a model's profile with these spellings of missing too."""
        kept = [word for word in trained.not_missing if word not in self.missing]
        missing = tuple(dict.fromkeys((*trained.missing, *self.profile.missing)))
        return replace(trained, missing=missing, not_missing=(*kept, *self.not_missing))
