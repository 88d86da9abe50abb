"""Read whole files into memory."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from naivete.errors import InputError
from naivete.io.readers.codes import LateCodesError
from naivete.io.readers.columns import ARROW_TYPES, Column, ColumnType
from naivete.io.readers.dates import TIMESTAMP
from naivete.io.readers.files import Files, PathLike
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.reader import Reader
from naivete.io.readers.source import WORDS
from naivete.wording import listing, quote

if TYPE_CHECKING:
    import pandas


def read_table(
    source: PathLike | Sequence[PathLike],
    *,
    types: Mapping[str, ColumnType] | None = None,
    **options: Any,
) -> "pandas.DataFrame":
    """Read CSV, TSV, Parquet, JSON Lines or Excel files, or a folder of texts, as one frame.

    `source` is a path or a pattern, or a list of them. `types` forces columns to be "number",
    "boolean", "date", "words" or "raw". The `options` are those of the command line: `encoding`,
    `separator`, `quotes`, `header`, `decimal`, `dates`, `sheet`, `skip`, `missing` and
    `not_missing`. The frame's `attrs["notes"]` lists what was left out or assumed.
    """
    sources = [source] if isinstance(source, str | os.PathLike) else source
    files = Files(sources, ReadOptions(**options))
    forced = {files.find(name): type_ for name, type_ in (types or {}).items()}
    for type_ in set(forced.values()) - set(ARROW_TYPES):
        raise InputError(f"{quote(type_)} is not a type. Choose from {listing(list(ARROW_TYPES))}.")
    reader = Reader(files, [Column(name, forced.get(name)) for name in files.names])
    table = None
    while table is None:
        try:
            table = pa.Table.from_batches(reader, reader.schema)
        except LateCodesError as late:
            reader = reader.with_codes(*late.args)
    frame = pa.table(list(map(_natural, table.columns)), names=table.column_names).to_pandas()
    frame.attrs["notes"] = reader.notes
    return frame


def _natural(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return words as plain strings, whole numbers as integers, and times of day as such."""
    if column.type == WORDS:
        return column.cast(pa.large_string())
    if column.type == pa.float64() and not column.null_count:
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        if pc.all(whole).as_py():
            return column.cast(pa.int64())
    if (
        column.type == TIMESTAMP
        and pc.all(pc.equal(column.cast(pa.date32()), pa.scalar(0, pa.date32()))).as_py()
    ):
        return column.cast(pa.time64("us"))
    return column
