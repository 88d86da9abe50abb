"""Turn paths, patterns and `-` into the sources of one table."""

import copy
import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO, cast

from naivete.core.values.names import Names
from naivete.errors import InputError
from naivete.io.paths import PathLike, expand, find_files
from naivete.io.readers import mail
from naivete.io.readers.formats import open_file
from naivete.io.readers.libsvm import LibsvmFile
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.partitions import folder_cells, with_folder_columns
from naivete.io.readers.table_file import TableFile, check_row_cells
from naivete.io.readers.text_folder import TEXT, TextFolder

TABLE_NAME = re.compile(
    r".*\.(csv|tsv|parquet|feather|arff|jsonl|ndjson|xlsx)(\.(gz|bz2|xz|zst|zip))?", re.IGNORECASE
)


class Files:
    """The files that make up one table. `expected` are column names that help find the header.

    With `are_mail`, no file is taken for anything else.
    """

    def __init__(
        self,
        patterns: PathLike | Sequence[PathLike],
        options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
        expected: Collection[str] = (),
        are_mail: bool = False,
    ) -> None:
        self.options, self._expected, self._are_mail = options, expected, are_mail
        self.paths: list[Path] = []
        self.sources: list[TableFile] = []
        self.sizes: list[int] = []
        self._folder_columns: set[str] = set()
        given = expand([patterns] if isinstance(patterns, str | os.PathLike) else patterns)
        self._is_alone = len(given) == 1
        for path in given:
            if str(path) == "-":
                self._add(self._spool(sys.stdin.buffer), "standard input")
            elif path.is_dir():
                self._add_folder(path)
            elif path.is_file():
                self._add(path, str(path))
            else:
                with path.open("rb") as pipe:
                    self._add(self._spool(pipe), str(path))
        if not self.sources:
            raise InputError("No file was given.")
        self.sources = with_folder_columns(self.sources, {*expected, *self._folder_columns})
        self.name, self.names = self.sources[0].name, self.sources[0].names
        self._names = Names(self.names, "column", self.name)

    def find(self, name: str) -> str:
        """Return the first file's name for a column given by name or by position from 1."""
        is_position = re.fullmatch(r"\d{1,9}", name) and 0 < int(name) <= len(self.names)
        if is_position and self._names.get(name) is None:
            return self.names[int(name) - 1]
        return self.names[self._names.find(name)]

    def has(self, name: str) -> bool:
        """Return whether the first file has a column of that name, case and padding apart."""
        return self._names.get(name) is not None

    def only(self, place: int) -> "Files":
        """Return just one of the files."""
        one, chosen = copy.copy(self), slice(place, place + 1)
        one.paths, one.sources = self.paths[chosen], self.sources[chosen]
        one.sizes = self.sizes[chosen]
        return one

    def _spool(self, pipe: IO[bytes]) -> Path:
        """Copy a pipe to a private temporary file, since most work reads its input twice."""
        folder = Path(tempfile.mkdtemp(prefix="naivete-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        with (folder / "input").open("wb") as copy:
            shutil.copyfileobj(pipe, copy, 1 << 20)
        return folder / "input"

    def _add_folder(self, folder: Path) -> None:
        files = find_files(folder)
        if not (files or (folder / "cur").is_dir()):
            raise InputError(f"The folder {folder} holds no files.")
        parts = [file for file in files if not file.name.startswith("_")]
        if parts and all(TABLE_NAME.fullmatch(file.name) for file in parts):
            for file in parts:
                self._add(file, str(file))
                self._folder_columns.update(folder_cells(file.relative_to(folder)))
        elif (messages := self._mail_in(folder, files)) is not None:
            self._add_mail(str(folder), messages)
        else:
            self.paths += files
            self.sources.append(TextFolder(folder, files, self.options.encoding))
            self.sizes.append(sum(file.stat().st_size for file in files))

    def _mail_in(self, folder: Path, files: list[Path]) -> list[mail.MailFile] | None:
        if list(self._expected) == [TEXT]:  # A model of whole texts reads messages as such.
            return None
        found = mail.folder_files(folder, files, self._is_alone)
        is_sure = self._are_mail or mail.expects_mail(self._expected) or not files
        return found if is_sure or mail.holds_mail([file.path for file in found]) else None

    def _is_mail(self, path: Path, name: str) -> bool:
        if self.options.separator or self.options.skip:
            return False
        if self._are_mail or mail.is_mail(path):
            return True
        # A filter must answer for whatever is delivered to it, however malformed.
        if not mail.expects_mail(self._expected) or TABLE_NAME.fullmatch(name):
            return False
        try:
            return "headers" not in open_file(path, name, self.options, self._expected).names
        except InputError:
            return True

    def _add_mail(self, name: str, files: list[mail.MailFile]) -> None:
        """Many small files are read far sooner as one source."""
        if not (self.sources and isinstance(self.sources[-1], mail.Mail)):
            self.sources.append(mail.Mail(name, []))
            self.sizes.append(0)
        cast(mail.Mail, self.sources[-1]).files += files
        self.paths += [file.path for file in files]
        self.sizes[-1] += sum(file.path.stat().st_size for file in files)

    def _add(self, path: Path, name: str) -> None:
        if self._is_mail(path, name):
            self._add_mail(name, [mail.given_file(path, name)])
            return
        # A LIBSVM file has whichever columns the first one has.
        expected = self._expected
        if self.sources and isinstance(self.sources[0], LibsvmFile):
            expected = self.sources[0].names
        self.sources.append(open_file(path, name, self.options, expected))
        check_row_cells(name, len(self.sources[-1].names))
        self.paths.append(path)
        self.sizes.append(path.stat().st_size)
