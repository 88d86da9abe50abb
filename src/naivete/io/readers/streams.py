"""Bytes from a file, decompressed and decoded, in blocks of whole rows."""

import codecs
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import IO, Any

import numpy as np
from xopen import xopen

from naivete.errors import InputError
from naivete.io.paths import is_visible
from naivete.wording import listing, quote

BLOCK_BYTES = 8 << 20
HEAD_BYTES = 1 << 16
MAX_ROW_BYTES = 64 << 20
COMPRESSED = rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd"
# What comes with a table in an archive.
_ABOUT = re.compile(r"(?i)(^|/)(readme|licen[cs]e)[^/]*$|\.(md|names|pdf)$")
_NOT_ASCII = re.compile(rb"\w{0,12}[\x80-\xff][\w\x80-\xff]{0,20}")

# Given some lines and whether they start inside a quoted cell, says whether they end inside one.
QuoteTracker = Callable[[bytes, bool], bool]


@dataclass(frozen=True)
class TextBlock:
    """Whole rows in UTF-8, and the share of the file that has been read with them."""

    data: bytes
    first_line: int
    line_count: int
    progress: float

    def text(self, name: str) -> str:
        """Return the rows as a string."""
        return decode(self.data, "utf-8", name, self.first_line)


@contextmanager
def unpacked(path: Path, name: str) -> Iterator[tuple[Any, IO[bytes]]]:
    """Yield a file's content without its compression or archive, and the file itself."""
    # Opened by number, so that xopen goes by the content and not by the name.
    with os.fdopen(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb") as raw:
        try:
            is_zip = raw.peek(4).startswith(b"PK\x03\x04")
            yield _only_member(raw, name) if is_zip else xopen(raw, "rb", threads=0), raw
        except InputError:
            raise
        except UnicodeError as error:
            raise InputError(f"{name}: {error}. Name its encoding with --encoding.") from None
        except Exception as error:  # Each format's library has errors of its own.
            raise InputError(
                f"{name} cannot be read, and may be damaged, or truncated by a copy that was cut "
                f"short: {error}"
            ) from None


def _only_member(raw: IO[bytes], name: str) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    members = [m for m in archive.namelist() if all(map(is_visible, m.split("/")))]
    if {"[Content_Types].xml", "mimetype"}.intersection(members):  # A workbook.
        raw.seek(0)
        return raw
    members = list(filterfalse(_ABOUT.search, members)) or members
    if len(members) != 1:
        raise InputError(
            f"{name} is a ZIP archive of {len(members):,} files: {listing(members, 5)}. "
            "Unpack it, and name the table."
        )
    return archive.open(members[0])


def _detected_encoding(data: bytes) -> str:
    """Tell UTF-8, UTF-16 and Windows-1252 apart."""
    if data.isascii():
        return "utf-8"
    import chardet  # Most files never need it.

    # Unrestricted, it would take some Western text for other code pages, and change letters.
    found = chardet.detect(
        data,
        max_bytes=len(data),
        include_encodings=["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"],
        no_match_encoding="utf-8",
    )
    return codecs.lookup(found["encoding"] or "utf-8").name.removesuffix("-sig")


def decode(data: bytes, encoding: str | None, name: str, first_line: int = 1) -> str:
    """Return `data` as a string, or say on which line it is not in `encoding`."""
    encoding = encoding or _detected_encoding(data)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(
            f"{name}, line {line}: the text is not in {encoding}. "
            "Name the file's encoding with --encoding, such as cp1251, gbk or shift_jis."
        ) from None


class _Recoded(io.RawIOBase):
    """A stream in another encoding, and with a line feed at the end of each line."""

    def __init__(self, stream: IO[bytes], source: str, target: str) -> None:
        self._text, self._target = io.TextIOWrapper(stream, source), target
        self._pending = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pending or self._text.read(HEAD_BYTES).encode(self._target)
        size = min(len(data), len(buffer))
        buffer[:size], self._pending = data[:size], data[size:]
        return size


class TextFile:
    """A text file that starts with `head`, and can be read any number of times."""

    def __init__(self, path: Path, name: str, encoding: str | None, head: bytes) -> None:
        self.path, self.name, self._encoding = path, name, encoding
        # What the user should know about the encoding.
        self.notes: list[str] = []
        encoding = self._settle_encoding(head)
        self.head = head.decode(encoding, "replace").removeprefix("\ufeff")
        # Blocks are cut at the byte of a line feed, so a file that has none is recoded first.
        self._recoding: tuple[str, str] | None = None
        if len("\n".encode(encoding).removeprefix(codecs.BOM_UTF8)) > 1:
            self._recoding, self._encoding = (encoding, "utf-8"), "utf-8"
        elif b"\r" in head and b"\n" not in head:
            self._recoding = ("latin-1", "latin-1")  # This changes only the line ends.

    def blocks(self, size: int, inside_quotes: QuoteTracker | None = None) -> Iterator[TextBlock]:
        """Yield blocks of about `size` bytes that end where a row does."""
        total, line = max(1, self.path.stat().st_size), 1
        with self._opened() as (stream, raw):
            while data := self._read_lines(stream, size, can_seek=stream is raw):
                if line == 1:
                    data = data.removeprefix(codecs.BOM_UTF8)
                if inside_quotes and inside_quotes(data, False):
                    data += self._rest_of_row(stream, inside_quotes, line + data.count(b"\n"))
                count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                if not data.endswith(b"\n"):
                    count += 1
                if (encoding := self._settle_encoding(data)) != "utf-8":
                    data = decode(data, encoding, self.name, line).encode()
                # An archive's index follows its file, and a decompressor reads ahead.
                progress = min(raw.tell() / total, 0.999) if stream.peek(1) else 1.0
                yield TextBlock(data, line, count, progress)
                line += count

    def text(self) -> str:
        """Return the whole file, however long its lines are."""
        with self._opened() as (stream, _):
            data = stream.read()
        return decode(data, self._settle_encoding(data), self.name)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, IO[bytes]]]:
        with unpacked(self.path, self.name) as (stream, raw):
            if self._recoding:
                stream = io.BufferedReader(_Recoded(stream, *self._recoding), HEAD_BYTES)
            yield stream, raw

    def _settle_encoding(self, data: bytes) -> str:
        """ASCII says nothing of the encoding, so the first other bytes decide it."""
        if self._encoding is None and not data.isascii():
            self._encoding = _detected_encoding(data)
            # Other code pages pass for this one, but a reader sees that at a glance.
            if self._encoding == "cp1252" and (word := _NOT_ASCII.search(data)):
                self.notes.append(
                    f"{self.name} was read as Windows-1252, which gives "
                    f"{quote(word[0].decode('cp1252', 'replace'))}. If that is wrong, pass "
                    "--encoding."
                )
        return self._encoding or "utf-8"

    def _read_lines(self, stream: IO[bytes], size: int, can_seek: bool = False) -> bytes:
        """Read `size` bytes, and on to the end of the line."""
        if can_seek:  # Finding the line's end first spares a copy of the whole block.
            start = stream.tell()
            stream.seek(start + size)
            size += len(stream.readline(HEAD_BYTES))
            stream.seek(start)
        data = stream.read(size)
        rest = b"" if data.endswith(b"\n") else stream.readline(MAX_ROW_BYTES)
        begun = len(data) - 1 - data.rfind(b"\n")
        if begun + len(rest) >= MAX_ROW_BYTES:
            raise InputError(f"{self.name} has a line over the limit of 64 MB.")
        return data + rest

    def _rest_of_row(self, stream: IO[bytes], inside: QuoteTracker, line: int) -> bytes:
        rest = bytearray()
        while more := self._read_lines(stream, 0):
            rest += more
            if not inside(more, True):
                break
            if len(rest) > MAX_ROW_BYTES:
                raise InputError(
                    f"{self.name}: a quote that opens before line {line} is not closed within the "
                    "limit of 64 MB for a row. Pass --no-quotes if quotes are ordinary characters."
                )
        return bytes(rest)
