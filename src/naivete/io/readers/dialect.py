"""How a delimited file separates and quotes its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from naivete.io.readers.options import ReadOptions
from naivete.io.readers.streams import MAX_ROW_BYTES
from naivete.io.readers.table_file import MAX_ROW_CELLS

# On a tie the earlier wins: commas are far more common inside cells than the others are.
_SEPARATORS = "\t;|,"
_BLANKS = re.compile(r'("[^"\n]*")|[ \t]+')
# A separator that no text holds.
ONE_COLUMN = "\x1f"
_QUOTE = ord('"')


@dataclass(frozen=True)
class CsvDialect:
    """A separator of " " stands for any run of spaces and tabs."""

    separator: str
    quotes: bool = True
    escape: str | None = None

    def rows(self, text: str) -> Iterator[tuple[int, int, list[str]]]:
        """Yield each row's first line, last line (both from 0) and cells."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))
        lines: Iterator[str] = io.StringIO(text, newline=None)
        if self.separator == " ":
            lines = map(_single_spaced, lines)
        quoting: Any = csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quoting=quoting,
            escapechar=self.escape,
            skipinitialspace=True,
        )
        first = 0
        for cells in reader:
            yield first, reader.line_num - 1, cells
            first = reader.line_num

    def quotes_pair_up(self, data: bytes, padded: bool = True) -> bool:
        """Return whether each cell that opens with a quote ends with one, if need be `padded`."""
        ends = rf"\x{ord(self.separator):02x}\r\n" + (r"\t" if self.separator == " " else "")
        inner = r'[^"\\]|\\.|""' if self.escape else '[^"]|""'
        padding = " *" if padded else ""
        cell = rf'({padding}"({inner})*" *| *([^" {ends}][^{ends}]*)?)'
        whole = pa.array([data], pa.binary())
        return bool(pc.match_substring_regex(whole, rf"(?s)^({cell}[{ends}])*{cell}$").true_count)

    def inside_quotes(self, data: bytes, inside: bool) -> bool:
        """Return whether whole lines end inside a quoted cell, given whether they start in one.

        An odd run of quotes at the start of a cell opens or closes one. Anywhere else it closes
        one or is an ordinary character, so nothing before it matters.
        """
        if not self.quotes:
            return False
        if self.escape:
            data = data.replace(b"\\\\", b"..").replace(b'\\"', b"..")
        flipped, end, starts = False, len(data), self.separator.encode() + b"\r\n"
        while (last := data.rfind(b'"', 0, end)) >= 0:
            end = last
            while end and data[end - 1] == _QUOTE:
                end -= 1
            if (last - end) % 2 == 0:
                before = data[max(0, end - 64) : end].rstrip(b" ")[-1:]
                if before not in starts and self.separator != " ":
                    return flipped
                flipped = not flipped
        return inside != flipped


def _single_spaced(line: str) -> str:
    # A line with more blanks than this is refused anyway.
    return _BLANKS.sub(lambda match: match[1] or " ", line.strip(), 2 * MAX_ROW_CELLS) + "\n"


def sniff(text: str, options: ReadOptions, cut: bool) -> CsvDialect:
    """Return the dialect of a file that is `text`, or that starts with it if it is `cut`."""
    quoted = CsvDialect(options.separator or _find_separator(text), options.quotes is not False)
    if not quoted.quotes or '"' not in text:
        return quoted
    escaped, bare = replace(quoted, escape="\\"), replace(quoted, quotes=False)
    data = text.encode()
    for dialect in [quoted, escaped] if '\\"' in text else [quoted]:
        if dialect.quotes_pair_up(data) or (cut and dialect.quotes_pair_up(data + b'"')):
            return dialect
    # Where few cells start with a quote and no separator hides in one, quotes are just text.
    opening = text.count(quoted.separator + '"') + text.count('\n"')
    rare = opening < max(3, text.count("\n") / 5)
    return bare if rare and not options.quotes and _evenness(bare, text, None) > 0.99 else quoted


def _find_separator(text: str) -> str:
    """Return the separator that cuts the first rows to the most even width."""
    evenness = {
        mark: max(_evenness(CsvDialect(mark, quotes), text) for quotes in (True, False))
        for mark in _SEPARATORS
        if mark in text[: 1 << 16]
    }
    best = max(evenness, key=lambda mark: evenness[mark], default=",")
    # Sentences also hold spaces, but not numbers and the same count on every line.
    numbers = re.findall(r"(?<!\S)-?[\d.]+(?!\S)", text[:4096])
    has_numbers = len(numbers) >= max(2, text.count("\n", 0, 4096) - 1)
    uncommented = re.sub(r"\A(#.*\n)+", "", text)
    if has_numbers and evenness.get(best, 0) < 0.99 <= _evenness(CsvDialect(" "), uncommented):
        return " "
    return best if evenness.get(best) else ONE_COLUMN


def _evenness(dialect: CsvDialect, text: str, limit: int | None = 200) -> float:
    """Return the share of rows that have the usual width, or 0 if that is one cell."""
    rows = islice(dialect.rows(text[: limit and limit * 1024]), limit)
    widths = Counter(len(cells) for _, _, cells in rows if "".join(cells).strip())
    if not widths:
        return 0.0
    width = max(widths, key=lambda width: (widths[width], width))
    return widths[width] / widths.total() if width > 1 else 0.0
