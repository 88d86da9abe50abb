"""Read whole files into memory."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, get_args

import pyarrow as pa

from naivete.core.data.frames import READING
from naivete.core.values.profile import Profile
from naivete.core.values.words import WORDS
from naivete.errors import InputError
from naivete.io.paths import PathLike
from naivete.io.readers import mail
from naivete.io.readers.columns import Column, ColumnType, LateCodesError
from naivete.io.readers.files import Files
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.reader import Reader
from naivete.io.readers.text_folder import CLASS
from naivete.wording import listing, quote

if TYPE_CHECKING:
    import pandas


def read_table(
    source: PathLike | Sequence[PathLike],
    *,
    types: Mapping[str, ColumnType] | None = None,
    **options: Any,
) -> "pandas.DataFrame":
    """Read CSV, Parquet, JSON, Excel, ARFF or other files, or a folder of texts, as one frame.

    `source` is a path or a pattern, or a list of them. `types` forces columns to be "number",
    "boolean", "date", "words" or "raw". The `options` are those of the command line: `encoding`,
    `separator`, `quotes`, `header`, `decimal`, `dates`, `sheet`, `skip`, `missing` and
    `not_missing`. The frame's `attrs["notes"]` lists what was left out or assumed.
    """
    files = Files(source, ReadOptions(**options))
    forced = {files.find(name): type_ for name, type_ in (types or {}).items()}
    if wrong := [type_ for type_ in forced.values() if type_ not in get_args(ColumnType)]:
        raise InputError(
            f"{quote(wrong[0])} is not a type. Choose from {listing(get_args(ColumnType))}."
        )
    reader = Reader(files, [Column(name, forced.get(name)) for name in files.names])
    table = None
    while table is None:
        try:
            reader.in_utc()
            table = pa.Table.from_batches(reader, reader.schema)
        except LateCodesError as late:
            reader = reader.with_codes(*late.args)
    columns = list(map(_natural, table.columns, reader.profiles))
    frame = pa.table(columns, names=table.column_names).to_pandas()
    frame.attrs["notes"] = reader.notes
    # A model that is fitted on the frame then reads later cells as these were read.
    orders = {profile.dates for profile in reader.profiles} - {None}
    reading = {
        "missing": list(files.options.profile.missing),
        "not_missing": list(files.options.not_missing),
        "decimal": "," if any(profile.decimal == "," for profile in reader.profiles) else None,
        "dates": orders.pop() if len(orders) == 1 else None,
    }
    if any(reading.values()):
        frame.attrs[READING] = reading
    return frame


def read_mail(source: PathLike | Sequence[PathLike]) -> "pandas.DataFrame":
    """Read messages, mbox files, Maildirs or folders of them, as a frame with a row for each.

    The columns subject, sender, headers, body, links and attachments are what a
    model learns from. It leaves out `class`, which is the sub-folder or mailbox, and `file`.
    """
    files = Files(source, are_mail=True)
    reader = Reader(files, [Column(name, "raw") for name in files.names])
    frame = pa.Table.from_batches(reader, reader.schema).to_pandas()
    frame.attrs[READING] = json.dumps(mail.KINDS | {CLASS: "ignore"})
    return frame


def _natural(column: pa.ChunkedArray, profile: Profile) -> pa.ChunkedArray:
    """Return words as plain strings, whole numbers as integers, and times in their zone."""
    if column.type == WORDS:
        return column.cast(pa.large_string())
    if column.type == pa.float64() and not column.null_count:
        with suppress(pa.ArrowInvalid):  # Arrow refuses to cut off a fraction.
            return column.cast(pa.int64())
    return column.cast(pa.timestamp("us", profile.zone)) if profile.zone else column
