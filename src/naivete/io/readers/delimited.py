"""CSV and its relatives.

Arrow parses each block that holds nothing but rows of data. Any other block goes
through Python's slower `csv` module, which knows each row's line.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from naivete.core.values.names import fold_name
from naivete.errors import InputError
from naivete.io.readers.dialect import ONE_COLUMN, sniff
from naivete.io.readers.layout import Row, find_layout
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.streams import BLOCK_BYTES, TextBlock, TextFile
from naivete.io.readers.table_file import (
    LineSampler,
    Piece,
    RawRows,
    Request,
    TableFile,
    check_row_cells,
)
from naivete.parallel import tiles
from naivete.wording import counted

# Each column of each block costs some Python, so wide tables get larger blocks.
_BYTES_PER_COLUMN = 4096
_CACHED_BYTES = 1 << 17
# Lines at the top that start with "# " or "##", if something follows. "#1" or "#ff0000" is a value.
_COMMENTS = re.compile(r"(?:#(?:[# \t\r].*)?\n)++(?=\S)")


class _LateLines(Sequence[int]):
    """The lines of rows that are not one to a line, found only if a message needs one."""

    def __init__(self, count: int, parse: Callable[[], RawRows]) -> None:
        self._count, self._parse = count, parse

    @cached_property
    def _lines(self) -> Sequence[int]:
        return self._parse().lines

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, row: Any) -> Any:
        return self._lines[row]


class DelimitedFile(TableFile):
    """A text file with one row of cells to a line."""

    unit, spells_numbers = "line", True

    def __init__(self, file: TextFile, options: ReadOptions, expected: Collection[str]) -> None:
        self.name, self._file, self._options = file.name, file, options
        head = next(file.blocks(BLOCK_BYTES), TextBlock(b"", 1, 0, 1.0))
        text = head.text(self.name)
        first_line = fold_name(text[:500].partition("\n")[0])
        if [fold_name(name) for name in expected] == [first_line]:
            options = replace(options, separator=options.separator or ONE_COLUMN)
        comments = found[0] if (found := _COMMENTS.match(text)) else ""
        below = text.removeprefix(comments)
        self._dialect = sniff(below, options, cut=len(head.data) >= BLOCK_BYTES)
        n_comments = self._count_comments(comments, below)
        text = "\n" * n_comments + text.split("\n", n_comments)[-1]
        rows = ((first + 1, cells) for first, _, cells in self._split(text, 1))
        self._layout = find_layout(rows, self.name, self.unit, options, expected)
        self._places = list(self._layout.names)
        self.names = list(self._layout.names.values())
        self.decimal = "." if self._dialect.separator == "," else None
        self.notes = list(self._layout.notes)
        if n_comments:
            self.notes.append(f"{self.name}: left out {counted(n_comments, 'line')} of comments.")

    def _count_comments(self, comments: str, below: str) -> int:
        """Lines that all fit the table are rows, and a last one that fits may name the columns."""
        if not comments or self._dialect.separator == ONE_COLUMN:
            return 0
        lines = [*comments.split("\n")[:-1], below]
        *widths, width = (len(next(self._dialect.rows(line))[2]) for line in lines)
        if set(widths) == {width}:
            return 0
        return len(widths) - 1 if widths[-1] >= width else len(widths)

    def pieces(self, request: Request) -> Iterator[Piece]:
        """Yield the file's rows in order, as calls that any thread may make."""
        width = 0 if request.is_a_look else min(self._layout.width, 8192)
        size = max(BLOCK_BYTES, _BYTES_PER_COLUMN * width)
        for block in self._file.blocks(size, self._dialect.inside_quotes):
            yield partial(self._parse, block, request)

    def _parse(self, block: TextBlock, request: Request) -> RawRows:
        block, notes = self._body(block)
        cells = self._parse_draw(block, request, request.draw) if request.draw else None
        cells = cells or self._parse_quickly(block, request) or self._parse_slowly(block, request)
        if not request.keep_empty_rows:
            notes = []
        return replace(cells, notes=[*self._file.notes, *cells.notes, *notes])

    def _body(self, block: TextBlock) -> tuple[TextBlock, list[str]]:
        """Return the block without the lines above the data, or the empty ones that end a file."""
        above, notes = max(0, self._layout.first_line - block.first_line), []
        if not above and block.progress < 1:
            return block, []
        data = b"".join(block.data.split(b"\n", above)[above:])
        if block.progress == 1:
            separator = self._dialect.separator.encode()
            end = len(data.rstrip(b" \r\n\x1a" + separator))
            last, _, empty = data[end:].partition(b"\n") if end else (b"", b"", data)
            data = data[:end] + last.rstrip(b"\x1a") + b"\n" if end else b""
            if separator in empty:
                notes.append(f"The empty rows at the end of {self.name} were left out.")
        return TextBlock(data, block.first_line + above, data.count(b"\n"), block.progress), notes

    def _parse_draw(self, block: TextBlock, request: Request, draw: LineSampler) -> RawRows | None:
        """Parse only the drawn lines. That fails if a row spans several."""
        ends = np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord("\n")) + 1
        rows = draw.rows(block.first_line, len(ends))
        if self._options.skip or not len(rows):
            return None
        buffers = [None, pa.py_buffer(np.append(0, ends)), pa.py_buffer(block.data)]
        drawn = pa.Array.from_buffers(pa.large_binary(), len(ends), buffers).take(rows)
        data = drawn.buffers()[2][: drawn.total_values_length].to_pybytes()
        cells = self._parse_quickly(TextBlock(data, 1, len(rows), block.progress), request)
        if not cells or len(cells.lines) != len(rows):
            return None
        return replace(cells, lines=(rows + block.first_line).tolist(), drawn=True)

    def _parse_quickly(self, block: TextBlock, request: Request) -> RawRows | None:
        data, dialect = block.data, self._dialect
        lines: Sequence[int] = range(block.first_line, block.first_line + block.line_count)
        if dialect.separator == " " or any(line in lines for line in self._options.skip):
            return None
        columns = self._read_either(data, request)
        if columns is None or self._may_hold_other_rows(columns):
            return None
        count = len(next(iter(columns.values())))
        has_quotes = dialect.quotes and b'"' in data
        if has_quotes and not self._quotes_are_plain(data, count == len(lines)):
            return None
        if count == len(lines):
            return RawRows(columns, lines, block.progress)
        if request.keep_empty_rows and self._layout.width == 1:
            return None
        if b"\r\n" in data:  # A line break inside a cell must not depend on the system.
            return self._parse_quickly(replace(block, data=data.replace(b"\r\n", b"\n")), request)
        lines = _LateLines(count, partial(self._parse_slowly, block, request))
        return RawRows(columns, lines, block.progress)

    def _quotes_are_plain(self, data: bytes, row_a_line: bool) -> bool:
        """Return whether no quote follows a space or is left open, which Arrow would misread."""
        dialect = self._dialect
        spaced = b" " in data and dialect.separator.encode() + b' "' in data
        if row_a_line and not spaced and not dialect.inside_quotes(data, False):
            return True
        return dialect.quotes_pair_up(data, padded=False)

    def _parse_slowly(self, block: TextBlock, request: Request) -> RawRows:
        return self._layout.tidy(self._rows(block), request, block.progress)

    def _read_either(self, data: bytes, request: Request) -> dict[int, pa.Array] | None:
        """Return the columns as the requested types or, failing that, as strings."""
        if request.maybe_codes and _may_have_leading_zeros(data, self._dialect.separator):
            written = dict.fromkeys(request.maybe_codes & request.types.keys(), pa.string())
            request = replace(request, types={**request.types, **written})
        strings = replace(request, types=dict.fromkeys(request.types, pa.string()))
        for attempt in (request, strings):
            with suppress(pa.ArrowInvalid):
                arrays = (column.chunk(0) for column in self._read(data, attempt).combine_chunks())
                return dict(zip(request.types, arrays, strict=True))
        return None

    def _read(self, data: bytes, request: Request) -> pa.Table:
        types = {str(self._places[column]): type_ for column, type_ in request.types.items()}
        missing = self._options.profile.missing_values
        if len(types) > 1000:  # Arrow builds a table of these spellings for each column.
            missing = [word for word in missing if word.encode() in data]
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=[str(place) for place in range(self._layout.width)],
                block_size=len(data) + 1,
                use_threads=False,
            ),
            arrow_csv.ParseOptions(
                newlines_in_values=True,
                delimiter=self._dialect.separator,
                quote_char='"' if self._dialect.quotes else False,
                escape_char=self._dialect.escape or False,
            ),
            arrow_csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=missing + [f" {word}" for word in missing],
                decimal_point=request.decimal,
            ),
        )

    def _may_hold_other_rows(self, columns: dict[int, pa.Array]) -> bool:
        """Return whether some row is empty or repeats the header, as far as `columns` show."""
        suspects = np.True_
        for column, cells in sorted(columns.items(), key=lambda item: item[1].type != pa.float64()):
            if pa.types.is_floating(cells.type):
                found = cells.is_null()
            else:
                words = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
                found = pc.is_in(
                    pc.utf8_trim(words, " \t\ufeff"), pa.array(["", self.names[column]])
                )
                found = found if words is cells else found.take(cells.indices)
            suspects = suspects & found.to_numpy(zero_copy_only=False)
            if not suspects.any():
                return False
        return True

    def _split(self, text: str, first_line: int) -> Iterator[tuple[int, int, list[str]]]:
        for first, last, cells in self._dialect.rows(text):
            check_row_cells(f"{self.name}, line {first_line + first}", len(cells))
            yield first, last, cells

    def _rows(self, block: TextBlock) -> Iterator[Row]:
        text = block.text(self.name)
        lines: list[str] = []
        sound = not self._dialect.quotes or self._dialect.quotes_pair_up(block.data)
        for first, last, cells in self._split(text, block.first_line):
            line = block.first_line + first
            # A stray quote would swallow the rows after it, up to the next quote.
            if not sound and any("\n" in cell for cell in cells):
                lines = lines or text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
                if not self._dialect.quotes_pair_up("\n".join(lines[first : last + 1]).encode()):
                    raise InputError(
                        f"{self.name}, line {line}: a quote opens and is not closed. Correct it, "
                        "or pass --no-quotes if quotes are ordinary characters in this file."
                    )
            yield line, cells


def _may_have_leading_zeros(data: bytes, separator: str) -> bool:
    """Return whether a cell of these lines may start as 007 does, far faster than a parse would."""
    whole = np.frombuffer(data, np.uint8)
    for start, stop in tiles(0, len(whole), _CACHED_BYTES):
        part = whole[start : stop + 2]
        # Line ends, tabs, spaces and quotes all come before "#".
        opens = (part[:-2] < ord("#")) | (part[:-2] == ord(separator))
        if (opens & (part[1:-1] == ord("0")) & (part[2:] - np.uint8(ord("0")) < 10)).any():
            return True
    return data[:1] == b"0" and data[1:2].isdigit()
