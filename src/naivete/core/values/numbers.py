"""Numbers as people and spreadsheets write them."""

from typing import Literal, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

DecimalMark: TypeAlias = Literal[".", ","]

_CURRENCY = r"\p{Sc}"


def _pattern(decimal: str, groups: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{groups}]\d{{2,3}})*[{groups}]\d{{3}})"
    digits = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"
    amount = rf"({_CURRENCY} *-?)?{digits}( ?({_CURRENCY}|%))?"
    return rf"^([-+]?{amount}|({_CURRENCY} *)?\({amount}\)|{digits}-|[-+]?(?i:inf|infinity|nan))$"


# Without a known decimal mark, 1,234 could mean two things, and so means neither.
_PATTERNS = {".": _pattern(".", ", '"), ",": _pattern(",", ". '"), None: _pattern(".", " '")}


def parse_numbers(cells: pa.Array, decimal: DecimalMark | None) -> pa.Array:
    """Return trimmed strings as float64, with null for each that is not a number."""
    if decimal != "," and (plain := try_cast(cells, pa.float64())) is not None:
        return plain
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), "[−–]", "-")
        cells = pc.replace_substring(cells, "’", "'")
    cells = pc.if_else(pc.match_substring_regex(cells, _PATTERNS[decimal]), cells, None)
    if pc.all(cells.is_null()).as_py():
        return cells.cast(pa.float64())
    marks = "[. ']" if decimal == "," else "[, ']"
    bare = pc.replace_substring_regex(cells, rf"{marks}|{_CURRENCY}", "")
    negative = pc.match_substring_regex(bare, r"^[-(]|-$")
    values = pc.replace_substring(pc.utf8_trim(bare, "-+()%"), ",", ".").cast(pa.float64())
    values = pc.if_else(pc.ends_with(bare, "%"), pc.divide(values, 100.0), values)
    return pc.if_else(negative, pc.negate(values), values)


def try_cast(cells: pa.Array, type_: pa.DataType) -> pa.Array | None:
    """Return the cells as `type_`, or None if one of them is not."""
    try:
        cells[:20].cast(type_)  # Arrow goes on after a failure, and slowly.
        return cells.cast(type_)
    except pa.ArrowInvalid:
        return None
