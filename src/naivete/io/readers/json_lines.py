"""JSON objects as rows: one to a line, or all in one array."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.json as arrow_json

from naivete.errors import InputError
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.streams import BLOCK_BYTES, TextBlock, TextFile
from naivete.io.readers.table_file import (
    MAX_CELLS,
    MIN_FILLED,
    ArrowFile,
    Piece,
    RawRows,
    Request,
    TableFile,
    check_row_cells,
)
from naivete.wording import quote


class JsonLinesFile(TableFile):
    """A file whose columns are the keys of its first objects."""

    unit = "line"

    def __init__(self, file: TextFile, options: ReadOptions) -> None:
        self.name, self._file, self._skip = file.name, file, options.skip
        head = self._objects(next(file.blocks(BLOCK_BYTES))).values()
        self.names = _keys(self.name, head)
        # Left to itself, Arrow would turn some strings into dates and lose their spelling.
        strings = {key for row in head for key, value in row.items() if isinstance(value, str)}
        self._strings = pa.schema([(key, pa.string()) for key in strings])

    def pieces(self, request: Request) -> Iterator[Piece]:
        """Yield the file's rows in order, as calls that any thread may make."""
        for block in self._file.blocks(BLOCK_BYTES):
            yield partial(self._parse, block, request)

    def _parse(self, block: TextBlock, request: Request) -> RawRows:
        names = {column: self.names[column] for column in request.types}
        lines: Any = range(block.first_line, block.first_line + block.line_count)
        table = None if self._skip else self._parse_quickly(block)
        if table is not None and set(names.values()) <= set(table.column_names):
            keys = set(table.column_names)
            columns = {column: table[name].combine_chunks() for column, name in names.items()}
        else:
            rows = self._objects(block)
            keys, lines = {key for row in rows.values() for key in row}, list(rows)
            columns = {
                column: _column([row.get(name) for row in rows.values()])
                for column, name in names.items()
            }
        notes = [
            f"The key {quote(key)} is not in the first 8 MB of {self.name}, and was left out."
            for key in sorted(keys.difference(self.names))
        ]
        return RawRows(columns, lines, block.progress, [*notes, *self._file.notes])

    def _parse_quickly(self, block: TextBlock) -> pa.Table | None:
        """Return the block's table if each line is a row and each key holds one simple type."""
        try:
            table = arrow_json.read_json(
                pa.BufferReader(block.data),
                arrow_json.ReadOptions(use_threads=False, block_size=len(block.data) + 1),
                arrow_json.ParseOptions(explicit_schema=self._strings),
            )
            table.validate(full=True)
        except pa.ArrowInvalid:
            return None
        nested = any(map(pa.types.is_nested, table.schema.types))
        return None if nested or table.num_rows != block.line_count else table

    def _objects(self, block: TextBlock) -> dict[int, dict[str, Any]]:
        rows = {}
        for line, text in enumerate(block.text(self.name).split("\n"), block.first_line):
            if text.strip() and line not in self._skip:
                try:
                    rows[line] = json.loads(text)
                except (ValueError, RecursionError):
                    rows[line] = None
                if not isinstance(rows[line], dict):
                    raise InputError(
                        f"{self.name}, line {line} is not one whole JSON object: {quote(text)}. "
                        "JSON Lines has an object on each line, with no brackets or commas between."
                    )
        return rows


def read_whole(file: TextFile) -> TableFile:
    """Return a JSON array of objects, whose columns are all of their keys, or one object."""
    text = file.text()
    try:
        rows = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not one whole JSON array or object: {error}.") from None
    if isinstance(rows, dict):
        rows = [rows]
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(f"{file.name}, row {number} is not a JSON object: {quote(row)}.")
    columns = {name: _column([row.get(name) for row in rows]) for name in _keys(file.name, rows)}
    return ArrowFile.holding(file.name, pa.table(columns))


def _keys(name: str, rows: Collection[dict[str, Any]]) -> list[str]:
    cells = list(next(iter(rows)).values()) if len(rows) == 1 else []
    if cells and all(isinstance(cell, list | dict) for cell in cells):
        raise InputError(
            f"{name} is one JSON object of lists or objects, and not rows. Save an array with an "
            'object for each row, as pandas does with to_json(orient="records").'
        )
    keys = list({key: None for row in rows for key in row})
    check_row_cells(name, len(keys))
    if len(rows) * len(keys) > max(MAX_CELLS, sum(map(len, rows)) / MIN_FILLED):
        raise InputError(
            f"{name} has {len(keys):,} keys in {len(rows):,} objects, which is over the limit of "
            f"{MAX_CELLS:,} mostly empty cells. Save sparse data as LIBSVM."
        )
    for key in keys:
        if _spell(key) != key:
            raise InputError(f"{name} has a key that is not valid Unicode: {key[:60]!a}.")
    return keys


def _column(values: list[Any]) -> pa.Array:
    """Fractions stay numbers, so that no decimal mark has a say in them."""
    types = set(map(type, values)) - {type(None)}
    if float in types and types <= {int, float}:
        with suppress(pa.ArrowInvalid, OverflowError):
            return pa.array(values, pa.float64())
    return pa.array(map(_spell, values), pa.string())


def _spell(value: object) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, as where an emoji was cut off. UTF-8 cannot.
    return text.encode(errors="replace").decode()
