"""Digits that are codes: as numbers, they would lose their leading zeros or their last places."""

import shlex

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.errors import InputError
from naivete.parallel import tiles
from naivete.wording import quote

# float64 holds this many exactly.
EXACT_DIGITS = 15
_CACHED_BYTES = 1 << 17


class LateCodesError(InputError):
    """Codes in a column whose first cells passed for numbers. Its argument is the column."""

    def __str__(self) -> str:
        kind = shlex.quote(f"{self.args[0]}=categorical")
        return f"Column {quote(self.args[0])} holds codes such as 007. Train with --kind {kind}."


def codes_note(name: str) -> str:
    """Return what the user is told about a column of codes."""
    return f"Column {quote(name)} was read as codes, because of leading zeros or over 15 digits."


def look_like_codes(cells: pa.Array) -> bool:
    """Return whether strings of digits would lose something as numbers, as 007 would."""
    if not len(cells) or pc.ascii_is_decimal(cells).false_count:
        return False
    lengths = pc.binary_length(cells)
    shortest, longest = (length.as_py() for length in pc.min_max(lengths).values())
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(lengths, 1)).true_count
    # One padded cell among many is a slip of the pen.
    allowed = 0 if shortest == longest else len(cells) // 20
    return bool(longest > EXACT_DIGITS or padded > allowed)


def are_too_long(numbers: pa.Array) -> bool:
    """Return whether some whole number has more digits than float64 keeps."""
    return bool((pc.max(numbers).as_py() or 0) >= 10**EXACT_DIGITS)


def may_have_leading_zeros(data: bytes, separator: str) -> bool:
    """Return whether a cell of these lines may start as 007 does, far faster than a parse would."""
    whole = np.frombuffer(data, np.uint8)
    for start, stop in tiles(0, len(whole), _CACHED_BYTES):
        part = whole[start : stop + 2]
        # Line ends, tabs, spaces and quotes all come before "#".
        opens = (part[:-2] < ord("#")) | (part[:-2] == ord(separator))
        if (opens & (part[1:-1] == ord("0")) & (part[2:] - np.uint8(ord("0")) < 10)).any():
            return True
    return data[:1] == b"0" and data[1:2].isdigit()
