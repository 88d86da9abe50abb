"""The forms under which an export must know a category."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from typing import cast

from naivete.core.data.arrow import to_number
from naivete.core.data.blocks import Name
from naivete.core.data.categories import Categories
from naivete.errors import InputError
from naivete.wording import quote


def word_forms(word: str) -> Iterator[str]:
    """Yield the word in its usual cases and Unicode forms."""
    for cased in (word, word.lower(), word.upper(), word.title()):
        yield from (cased, unicodedata.normalize("NFC", cased), unicodedata.normalize("NFD", cased))


def number_codes(known: Categories) -> dict[float, int]:
    """Return the code of each number, also at the other width of a float."""
    widths = {x: code for x, code in known.aliases.items() if type(x) is float and code >= 0}
    return widths | known.codes


def time_codes(known: Categories, name: Name) -> dict[float, int]:
    """Return the codes by seconds. Categories of times are kept as they are spelled."""
    return {_seconds(cast(str, text), name): code for code, text in enumerate(known.values)}


def _seconds(text: str, name: Name) -> float:
    for kind in (datetime, time):
        with suppress(ValueError, TypeError):
            return to_number(kind.fromisoformat(text), name)
    raise InputError(
        f"Column {quote(name)} cannot be exported: its category {quote(text)} is not a date or a "
        "time of day that an export could match. Give it the kind 'binned'."
    )
