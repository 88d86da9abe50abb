"""Columns that Spark, Hive and pandas keep in the names of folders, as in `year=2024/`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from naivete.core.values.names import fold_name
from naivete.io.readers.table_file import Piece, RawRows, Request, TableFile
from naivete.wording import quote

_MISSING = "__HIVE_DEFAULT_PARTITION__"


def folder_cells(file: Path) -> dict[str, str]:
    """Return the value of each column that the folders above a file name."""
    pairs = (part.partition("=") for part in file.parent.parts)
    return {
        unquote(key): "" if value == _MISSING else unquote(value)
        for key, sign, value in pairs
        if key and sign
    }


def with_folder_columns(sources: Sequence[TableFile], wanted: Collection[str]) -> list[TableFile]:
    """Add the folders' columns that are `wanted` or that differ between the files.

    Any other is just a part of the place where the table is kept.
    """
    rows = [folder_cells(Path(source.name)) for source in sources]
    folded = set(map(fold_name, wanted))
    keys = [
        key
        for key in {key: None for row in rows for key in row}
        if fold_name(key) in folded or len({row.get(key) for row in rows}) > 1
    ]
    widened = []
    for source, row in zip(sources, rows, strict=True):
        cells = {
            key: row.get(key, "")
            for key in keys
            if fold_name(key) not in map(fold_name, source.names)
        }
        widened.append(_Partition(source, cells) if cells else source)
    return widened


class _Partition(TableFile):
    """A file with more columns, each of one value, after its own."""

    def __init__(self, file: TableFile, cells: Mapping[str, str]) -> None:
        self._file, self._cells = file, cells
        self.name, self.names = file.name, [*file.names, *cells]
        self.unit, self.typed, self.spells_numbers = file.unit, file.typed, file.spells_numbers
        self.stored, self.decimal = file.stored, file.decimal
        own = [f"Read the column {quote(key)} from the folders' names." for key in cells]
        self.notes, self.target = [*file.notes, *own], file.target

    def pieces(self, request: Request) -> Iterator[Piece]:
        inside = {p: type_ for p, type_ in request.types.items() if p < len(self._file.names)}
        # Some column must be read, to count the rows.
        for piece in self._file.pieces(replace(request, types=inside or {0: pa.string()})):
            yield partial(self._widen, piece)

    def _widen(self, piece: Piece) -> RawRows:
        cells = piece()
        values = enumerate(self._cells.values(), len(self._file.names))
        added = {place: pa.repeat(value, len(cells.lines)) for place, value in values}
        return replace(cells, columns={**cells.columns, **added})
