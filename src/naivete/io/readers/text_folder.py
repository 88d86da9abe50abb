"""A folder of text files, with one sub-folder for each class."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa

from naivete.core.values.words import WORDS
from naivete.errors import InputError
from naivete.io.readers.streams import BLOCK_BYTES, MAX_ROW_BYTES, decode
from naivete.io.readers.table_file import Piece, RawRows, Request, TableFile

TEXT, CLASS, FILE = "text", "class", "file"


class TextFolder(TableFile):
    """A table with a row for each file: its text, its sub-folder and its path."""

    unit, target, typed = "file", CLASS, True

    def __init__(self, folder: Path, files: Sequence[Path], encoding: str | None) -> None:
        self.name, self._folder, self._files, self._encoding = str(folder), folder, files, encoding
        self.names = [TEXT, CLASS, FILE]

    def pieces(self, request: Request) -> Iterator[Piece]:
        """Yield the files in order of their paths, as calls that any thread may make."""
        start = size = 0
        for stop, file in enumerate(self._files, 1):
            size += file.stat().st_size
            if size >= BLOCK_BYTES or stop == len(self._files):
                yield partial(self._read, start, stop, request)
                start, size = stop, 0

    def _read(self, start: int, stop: int, request: Request) -> RawRows:
        readers = (self._text, self._class, path_text)
        types = (pa.string(), WORDS, pa.string())
        columns = {
            column: pa.array(map(readers[column], self._files[start:stop]), types[column])
            for column in request.types
        }
        return RawRows(columns, range(start + 1, stop + 1), stop / len(self._files))

    def _text(self, file: Path) -> str:
        if file.stat().st_size > MAX_ROW_BYTES:
            raise InputError(f"{file} is over the limit of 64 MB for one text.")
        return decode(file.read_bytes(), self._encoding, str(file)).replace("\r\n", "\n")

    def _class(self, file: Path) -> str | None:
        folders = file.relative_to(self._folder).parts[:-1]
        return path_text(folders[0]) if folders else None


def path_text(path: Path | str) -> str:
    """Return a name as valid Unicode, which a file system does not promise."""
    return str(path).encode(errors="surrogateescape").decode(errors="replace")
