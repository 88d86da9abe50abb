"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from naivete.core.values.words import WORDS
from naivete.errors import InputError
from naivete.io.readers.columns import is_stored
from naivete.io.readers.table_file import (
    Piece,
    RawRows,
    Request,
    TableFile,
    stored_cells,
    stored_names,
)
from naivete.parallel.allowance import allowed_threads

_BATCH_BYTES = 8 << 20
_MAX_BATCH_ROWS = 1 << 17


class ParquetFile(TableFile):
    """A Parquet file, decoded a batch at a time however large its row groups are."""

    typed = True

    def __init__(self, source: Path | bytes, name: str) -> None:
        self.name, self._source = name, source
        with self._open([]) as file:
            schema = file.schema_arrow
            self._rows = file.metadata.num_rows
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = sum(group.total_byte_size for group in groups)
        self.names = stored_names(schema, name)
        self.stored = {p for p, each in enumerate(self.names) if is_stored(schema.field(each).type)}
        row_bytes = max(size // max(self._rows, 1), 8 * len(self.names), 1)
        self._batch_rows = min(max(_BATCH_BYTES // row_bytes, 1024), _MAX_BATCH_ROWS)

    def pieces(self, request: Request) -> Iterator[Piece]:
        """Yield the file's rows in order. Arrow decodes them on its own threads."""
        names = {column: self.names[column] for column in request.types}
        words = [names[column] for column, type_ in request.types.items() if type_ == WORDS]
        done = 0
        with self._open(words) as file:
            for batch in file.iter_batches(
                self._batch_rows, columns=list(names.values()), use_threads=allowed_threads() > 1
            ):
                rows = range(done + 1, done + 1 + batch.num_rows)
                done += batch.num_rows
                columns = {column: stored_cells(batch[name]) for column, name in names.items()}
                yield partial(RawRows, columns, rows, done / self._rows)

    @contextmanager
    def _open(self, words: list[str]) -> Iterator[pq.ParquetFile]:
        source = pa.BufferReader(self._source) if isinstance(self._source, bytes) else self._source
        try:
            with pq.ParquetFile(
                source, read_dictionary=words, pre_buffer=False, buffer_size=1 << 20
            ) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{self.name} is a damaged Parquet file: {error}") from None
