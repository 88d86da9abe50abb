"""Bytes from a file, decompressed and decoded, in blocks of whole rows."""

import codecs
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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
_NOT_ASCII = re.compile(rb"\w{0,12}[\x80-\xff][\w\x80-\xff]{0,20}")

# Given some lines and whether they start inside a quoted cell, says whether they end inside one.
QuoteTracker = Callable[[bytes, bool], bool]


@dataclass(frozen=True)
class Block:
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
        except zipfile.BadZipFile as error:
            raise InputError(
                f"{name} is not a workbook or a ZIP archive that can be read, and may be "
                f"truncated: {error}"
            ) from None
        except UnicodeError as error:
            raise InputError(f"{name}: {error}. Name its encoding with --encoding.") from None
        except Exception as error:  # Each format's library has errors of its own.
            raise InputError(
                f"{name} is damaged, or truncated by a copy that was cut short: {error}"
            ) from None


def _only_member(raw: IO[bytes], name: str) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    members = [m for m in archive.namelist() if all(map(is_visible, m.split("/")))]
    if {"[Content_Types].xml", "mimetype"}.intersection(members):  # A workbook.
        raw.seek(0)
        return raw
    if len(members) != 1:
        raise InputError(
            f"{name} is a ZIP archive of {len(members):,} files: {listing(members, 5)}. "
            "Unpack it, and name the table."
        )
    return archive.open(members[0])


def detect_encoding(sample: bytes) -> str:
    """Return the encoding of text that is not all ASCII."""
    import chardet

    # Unrestricted, it would take some Western text for other code pages, and change letters.
    found = chardet.detect(
        sample,
        max_bytes=len(sample),
        include_encodings=["utf-8", "utf-8-sig", "utf-16", "cp1252"],
        no_match_encoding="utf-8",
    )
    return codecs.lookup(found["encoding"] or "utf-8").name.removesuffix("-sig")


def decode(data: bytes, encoding: str, name: str, first_line: int = 1) -> str:
    """Return `data` as a string, or say on which line it is not in `encoding`."""
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(
            f"{name}, line {line}: the text is not in {encoding}. "
            "Name the file's encoding with --encoding, such as cp1251, gbk or shift_jis."
        ) from None


class TextFile:
    """A text file that starts with `head`, and can be read any number of times."""

    def __init__(self, path: Path, name: str, encoding: str | None, head: bytes) -> None:
        self.path, self.name = path, name
        self._encoding = encoding
        self._example: str | None = None
        line_end = "\n".encode(self._encoding_of(head))
        self._is_wide = len(line_end.removeprefix(codecs.BOM_UTF8)) > 1
        self._has_mac_line_ends = b"\r" in head and b"\n" not in head
        self.head = head.decode(self._encoding_of(head), "replace").removeprefix("\ufeff")

    @property
    def notes(self) -> list[str]:
        """What the user should know about the encoding."""
        if self._example is None:
            return []
        how = f"as Windows-1252, which gives {quote(self._example)}"
        return [f"{self.name} was read {how}. If that is wrong, pass --encoding."]

    def blocks(self, size: int, inside_quotes: QuoteTracker | None = None) -> Iterator[Block]:
        """Yield blocks of about `size` bytes that end where a row does."""
        total, line = max(1, self.path.stat().st_size), 1
        with unpacked(self.path, self.name) as (stream, raw):
            read = self._line_reader(stream, stream is raw)
            while data := read(size):
                if line == 1:
                    data = data.removeprefix(codecs.BOM_UTF8)
                if inside_quotes and inside_quotes(data, False):
                    data += self._rest_of_row(read, inside_quotes, line + data.count(b"\n"))
                count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                count += not data.endswith(b"\n")
                if not self._is_wide and (encoding := self._encoding_of(data)) != "utf-8":
                    data = decode(data, encoding, self.name, line).encode()
                # An archive's index follows its file, and a decompressor reads ahead.
                progress = min(raw.tell() / total, 0.999) if stream.peek(1) else 1.0
                yield Block(data, line, count, progress)
                line += count

    def text(self) -> str:
        """Return the whole file, however long its lines are."""
        with unpacked(self.path, self.name) as (stream, _):
            data = stream.read()
        return decode(data, self._encoding_of(data), self.name)

    def _encoding_of(self, data: bytes) -> str:
        """ASCII says nothing of the encoding, so the first other bytes decide it."""
        if self._encoding is None and not data.isascii():
            self._encoding = detect_encoding(data)
            # Other code pages pass for this one, but a reader sees that at a glance.
            if self._encoding == "cp1252" and (word := _NOT_ASCII.search(data)):
                self._example = word[0].decode("cp1252", "replace")
        return self._encoding or "utf-8"

    def _line_reader(self, stream: IO[bytes], is_plain: bool) -> Callable[[int], bytes]:
        """Return a function that reads so many bytes, and on to the end of the line."""
        lines: IO[Any] = stream
        if self._is_wide or self._has_mac_line_ends:
            # Latin-1 hands the bytes on as they are, with only the line ends changed.
            lines = io.TextIOWrapper(stream, self._encoding if self._is_wide else "latin-1")

        def read(size: int) -> bytes:
            if size and is_plain and lines is stream:
                # Finding the line's end first spares a copy of the whole block.
                start = lines.tell()
                lines.seek(start + size)
                size += len(lines.readline(HEAD_BYTES))
                lines.seek(start)
                data: Any = lines.read(size)
                rest = b"" if data.endswith(b"\n") else lines.readline(MAX_ROW_BYTES)
            else:
                data, rest = lines.read(size), lines.readline(MAX_ROW_BYTES)
            begun = len(data) - 1 - data.rfind(b"\n" if isinstance(data, bytes) else "\n")
            if begun + len(rest) >= MAX_ROW_BYTES:
                raise InputError(f"{self.name} has a line over the limit of 64 MB.")
            data += rest
            if isinstance(data, bytes):
                return data
            return str(data).encode("utf-8" if self._is_wide else "latin-1")

        return read

    def _rest_of_row(self, read: Callable[[int], bytes], inside: QuoteTracker, line: int) -> bytes:
        rest = bytearray()
        while more := read(0):
            rest += more
            if not inside(more, True):
                break
            if len(rest) > MAX_ROW_BYTES:
                raise InputError(
                    f"{self.name}: a quote that opens before line {line} is not closed within the "
                    "limit of 64 MB for a row. Pass --no-quotes if quotes are ordinary characters."
                )
        return bytes(rest)
