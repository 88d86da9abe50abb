"""Bytes from a file, decompressed and decoded, in blocks of whole rows."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from naivete.errors import InputError

BLOCK_BYTES = 8 << 20
MAX_ROW_BYTES = 64 << 20

_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}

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


def detect_encoding(sample: bytes, name: str) -> str:
    """Return the encoding of whole lines of text: UTF-8, UTF-16 or Windows-1252."""
    # The detector judges by looks, and would take a valid "£4" in UTF-8 for "Â£4".
    with suppress(UnicodeDecodeError):
        sample.decode()
        return "utf-8"
    from charset_normalizer import from_bytes

    # Unrestricted, it would also take Western text for other code pages, and change letters.
    best = from_bytes(sample, cp_isolation=["utf_16", "cp1252"], threshold=1.0).best()
    if best is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. "
            "Name its encoding with --encoding, such as cp1251, gbk or shift_jis."
        )
    return best.encoding


def decode(data: bytes, encoding: str, name: str, first_line: int = 1) -> str:
    """Return `data` as a string, or say on which line it is not in `encoding`."""
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(
            f"{name}, line {line}: the text is not in {encoding}. "
            "Name the file's encoding with --encoding."
        ) from None


class TextFile:
    """A text file, perhaps compressed, that can be read any number of times."""

    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        self.path = path
        self.name = name
        # Stays None while all is ASCII: the first other byte may come late.
        self.encoding = encoding
        with self._open() as (stream, _):
            head = stream.read(1 << 16)
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            self.encoding = encoding or "utf-16"
        elif encoding is None and head.count(0) > len(head) // 8:
            raise InputError(
                f"{name} is not a table that naivete reads (CSV, Parquet, JSON Lines or Excel). "
                "If it is text, name its encoding with --encoding, such as utf-16-le."
            )
        self._wide = len("\n".encode(self.encoding or "ascii").removeprefix(codecs.BOM_UTF8)) > 1
        self._mac_line_ends = b"\r" in head and b"\n" not in head

    def blocks(self, size: int, inside_quotes: QuoteTracker | None = None) -> Iterator[Block]:
        """Yield blocks of about `size` bytes that end where a row does."""
        total, line = max(1, self.path.stat().st_size), 1
        with self._open() as (stream, raw):
            read = self._line_reader(stream)
            while data := read(size):
                if line == 1:
                    data = data.removeprefix(codecs.BOM_UTF8)
                if inside_quotes and inside_quotes(data, False):
                    data += self._rest_of_row(read, inside_quotes, line + data.count(b"\n"))
                count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                count += not data.endswith(b"\n")
                yield Block(self._to_utf8(data, line), line, count, raw.tell() / total)
                line += count

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self.path.open("rb") as raw:
            start = raw.peek(8)
            opener = next((_OPENERS[magic] for magic in _OPENERS if start.startswith(magic)), None)
            try:
                yield opener(raw) if opener else raw, raw
            except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                raise InputError(f"{self.name} is damaged or cut short: {error}") from None
            except UnicodeError:
                raise InputError(
                    f"{self.name} is not in {self.encoding}. Name its encoding with --encoding."
                ) from None

    def _line_reader(self, stream: IO[bytes]) -> Callable[[int], bytes]:
        """Return a function that reads so many bytes, and on to the end of the line."""
        lines: IO[Any] = stream
        if self._wide or self._mac_line_ends:
            # Latin-1 hands the bytes on as they are, with only the line ends changed.
            lines = io.TextIOWrapper(stream, self.encoding if self._wide else "latin-1")

        def read(size: int) -> bytes:
            if size and isinstance(lines, io.BufferedReader):
                # Finding the line's end first spares a copy of the whole block.
                start = lines.tell()
                lines.seek(start + size)
                size += len(lines.readline(1 << 16))
                lines.seek(start)
                data = lines.read(size)
                rest = b"" if data.endswith(b"\n") else lines.readline(MAX_ROW_BYTES)
            else:
                data, rest = lines.read(size), lines.readline(MAX_ROW_BYTES)
            if len(rest) == MAX_ROW_BYTES:
                raise InputError(f"{self.name} has a line over the limit of 64 MB.")
            data += rest
            if isinstance(data, bytes):
                return data
            return str(data).encode("utf-8" if self._wide else "latin-1")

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

    def _to_utf8(self, data: bytes, line: int) -> bytes:
        if self.encoding is None and not data.isascii():
            self.encoding = detect_encoding(data, self.name)
        if self.encoding is None or self._wide or codecs.lookup(self.encoding).name == "utf-8":
            return data
        return decode(data, self.encoding, self.name, line).encode()
