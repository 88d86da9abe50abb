"""CSV and its relatives.

Arrow parses each block that holds nothing but rows of data, one to a line. Any other block goes
through Python's slower `csv` module, which knows each row's line.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from naivete.errors import InputError
from naivete.readers.dialect import ONE_COLUMN, sniff
from naivete.readers.layout import Row, find_layout
from naivete.readers.names import fold
from naivete.readers.options import Decimal, ReadOptions
from naivete.readers.source import Cells, Piece, Request, draw_rows
from naivete.readers.streams import BLOCK_BYTES, Block, TextFile

# Each column of each block costs some Python, so wide tables get larger blocks.
_BYTES_PER_COLUMN = 4096


class DelimitedFile:
    """A text file with one row of cells to a line."""

    unit = "line"
    typed = False

    def __init__(self, file: TextFile, options: ReadOptions, expected: Collection[str]) -> None:
        self.name, self._file, self._options = file.name, file, options
        head = next(file.blocks(BLOCK_BYTES), Block(b"", 1, 0, 1.0))
        text = head.text(self.name)
        if len(expected) == 1 and fold(text[:500].partition("\n")[0]) in map(fold, expected):
            options = replace(options, separator=options.separator or ONE_COLUMN)
        self._dialect = sniff(text, options, cut=len(head.data) >= BLOCK_BYTES)
        rows = ((first + 1, cells) for first, _, cells in self._dialect.rows(text))
        self._layout = find_layout(rows, self.name, self.unit, options, expected)
        self._places = list(self._layout.names)
        self.names = list(self._layout.names.values())
        self.decimal: Decimal | None = "." if self._dialect.separator == "," else None

    @property
    def notes(self) -> list[str]:
        """What the user should know about how the file is read."""
        guessed = self._file.encoding == "cp1252" and not self._options.encoding
        note = f"{self.name} was read as Windows-1252. If it is not, pass --encoding."
        return [*self._layout.notes, *[note] * guessed]

    def pieces(self, request: Request) -> Iterator[Piece]:
        """Yield the file's rows in order, as calls that any thread may make."""
        size = max(BLOCK_BYTES, _BYTES_PER_COLUMN * min(self._layout.width, 8192))
        for block in self._file.blocks(size, self._dialect.inside_quotes):
            yield partial(self._parse, block, request)

    def _parse(self, block: Block, request: Request) -> Cells:
        block = self._body(block)
        if request.share < 1 and (drawn := self._parse_draw(block, request)):
            return drawn
        cells = self._parse_quickly(block, request)
        return cells or self._layout.tidy(self._rows(block), request, block.progress)

    def _parse_draw(self, block: Block, request: Request) -> Cells | None:
        """Parse only the drawn lines. That fails if a row spans several."""
        ends = np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord("\n")) + 1
        bounds = pa.py_buffer(np.append(0, ends))
        lines = pa.Array.from_buffers(
            pa.large_binary(), len(ends), [None, bounds, pa.py_buffer(block.data)]
        )
        rows = draw_rows(block.first_line, len(ends), request.share)
        data = b"".join(lines.take(rows).to_pylist())
        if self._options.skip or not len(rows):
            return None
        cells = self._parse_quickly(Block(data, 1, len(rows), block.progress), request)
        return cells and replace(cells, lines=(rows + block.first_line).tolist(), drawn=True)

    def _body(self, block: Block) -> Block:
        """Return the block without the lines above the data, or the empty ones that end a file."""
        above = self._layout.first_line - block.first_line
        if above <= 0 and block.progress < 1:
            return block
        above = max(above, 0)
        data = b"".join(block.data.split(b"\n", above)[above:])
        if block.progress == 1:
            end = len(data.rstrip(b" \r\n\x1a" + self._dialect.separator.encode()))
            data = (
                data[:end] + data[end:].split(b"\n", 1)[0].rstrip(b"\x1a") + b"\n" if end else b""
            )
        return Block(data, block.first_line + above, data.count(b"\n"), block.progress)

    def _parse_quickly(self, block: Block, request: Request) -> Cells | None:
        lines = range(block.first_line, block.first_line + block.line_count)
        if self._dialect.separator == " " or any(line in lines for line in self._options.skip):
            return None
        if b'"' in block.data and self._dialect.quotes and self._has_odd_quotes(block.data):
            return None
        strings = replace(request, types=dict.fromkeys(request.types, pa.string()))
        for attempt in (request, strings):
            try:
                table = self._read(block.data, attempt)
            except pa.ArrowInvalid:
                continue
            columns = dict(zip(request.types, (c.chunk(0) for c in table.columns), strict=True))
            if table.num_rows == len(lines) and not self._may_hold_other_rows(columns):
                return Cells(columns, lines, block.progress)
            break
        return None

    def _has_odd_quotes(self, data: bytes) -> bool:
        """Return whether a quote follows a space or stays open, which Arrow would misread."""
        spaced = b" " in data and self._dialect.separator.encode() + b' "' in data
        return spaced or self._dialect.inside_quotes(data, False)

    def _read(self, data: bytes, request: Request) -> pa.Table:
        types = {str(self._places[column]): type_ for column, type_ in request.types.items()}
        missing = self._options.missing_values
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=[str(place) for place in range(self._layout.width)],
                block_size=len(data) + 1,
                use_threads=False,
            ),
            arrow_csv.ParseOptions(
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

    def _rows(self, block: Block) -> Iterator[Row]:
        text = block.text(self.name)
        lines: list[str] = []
        sound = self._dialect.quotes_pair_up(text) if '"' in text else True
        for first, last, cells in self._dialect.rows(text):
            line = block.first_line + first
            # A stray quote would swallow the rows after it, up to the next quote.
            if not sound and any("\n" in cell for cell in cells):
                lines = lines or text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
                if not self._dialect.quotes_pair_up("\n".join(lines[first : last + 1])):
                    raise InputError(
                        f"{self.name}, line {line}: a quote opens and is not closed. Correct it, "
                        "or pass --no-quotes if quotes are ordinary characters in this file."
                    )
            yield line, cells
