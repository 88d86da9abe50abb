"""Users' text, counts and shares, spelled for a reader."""

import re
from collections.abc import Iterable, Sequence

# Control characters, and those that reorder the text around them.
CONTROLS = "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def printable(text: object) -> str:
    """Return one line of text, with each control character spelled out."""
    return re.sub(CONTROLS, lambda match: ascii(match[0])[1:-1], str(text))


def shortened(text: object, limit: int) -> str:
    """Return `printable` text of at most `limit` characters."""
    line = printable(str(text)[: limit + 1])
    return line if len(line) <= limit else line[: limit - 1] + "…"


def abridged(text: object, limit: int) -> str:
    """Shorten a name in its middle, since long names often differ only at their ends."""
    whole = str(text)
    line = printable(whole if len(whole) <= 2 * limit else whole[:limit] + whole[-limit:])
    head = (limit - 1) // 2
    return line if len(line) <= limit else f"{line[:head]}…{line[head + 1 - limit :]}"


def term_name(term: object, limit: int) -> str:
    """Return a term's name. A bare number, which a file without a header gives, is a column's."""
    return abridged(f"column {term}" if str(term).isdecimal() else term, limit)


def quote(text: object) -> str:
    """Return a user's text for a message: quoted, short, and without control characters."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(texts: Sequence[object], limit: int = 12) -> str:
    """Return the first few texts, quoted, for a message."""
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(map(quote, texts[:limit])) + more


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def amount(value: float) -> str:
    """Spell a count, which row weights may have made fractional."""
    return f"{value:,.0f}" if value >= 1000 or value == round(value) else f"{value:.4g}"


def percent(share: float | None, digits: int = 1) -> str:
    """Spell a share, which is never rounded to none or all."""
    if share is None:
        return "-"
    step = 10.0 ** -(digits + 2)
    if 0 < share < step / 2:
        return f"<{step:.{digits}%}"
    return f">{1 - step:.{digits}%}" if 1 - step / 2 <= share < 1 else f"{share:.{digits}%}"


def aligned(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> list[str]:
    """Return a table's lines, with its first `left` columns flush left and the rest flush right."""
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - cell_len(cell))
        return cell + gap if place < left else gap + cell

    return ["  " + "  ".join(map(padded, range(len(line)), line)).rstrip() for line in lines]
