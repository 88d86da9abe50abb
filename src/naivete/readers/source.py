"""What every file format offers the reader: named columns, in pieces that parse independently."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.readers.options import Decimal

WORDS = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class Request:
    """The columns to parse, by position, each with the Arrow type that would save work later.

    A format may answer with any other type. With `share` below 1, it may leave out the rows
    that `Cells.draw` would.
    """

    types: Mapping[int, pa.DataType]
    decimal: Decimal = "."
    keep_empty_rows: bool = False
    share: float = 1.0


@dataclass(frozen=True)
class Cells:
    """Some rows of a file, not yet cleaned."""

    columns: Mapping[int, pa.Array]
    lines: Sequence[int]
    progress: float
    notes: Sequence[str] = ()
    drawn: bool = False

    def draw(self, share: float) -> "Cells":
        """Return about `share` of the rows."""
        if share >= 1 or self.drawn or not self.lines:
            return self
        rows = draw_rows(self.lines[0], len(self.lines), share)
        columns = {place: cells.take(rows) for place, cells in self.columns.items()}
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows.tolist()])


def draw_rows(first_line: int, count: int, share: float) -> Array:
    """Return about `share` of `range(count)`, by a hash of each row's line number."""
    mixed = np.arange(first_line, first_line + count, dtype=np.uint64)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        mixed *= np.uint64(factor)
        mixed ^= mixed >> np.uint64(31)
    return np.flatnonzero(mixed < np.uint64(share * (2**64 - 2048)))


Piece = Callable[[], Cells]


class Source(Protocol):
    """One file, or one folder of texts."""

    name: str
    names: list[str]
    # What `Cells.lines` counts: "line", "row" or "file".
    unit: str
    # Whether the format stores numbers as such, so that a string of digits is meant as a string.
    typed: bool
    # The positions of columns that it stores as numbers or dates, which have no spelling to learn.
    stored: Collection[int]
    # The decimal mark that the format implies if the cells leave it open.
    decimal: Decimal | None

    @property
    def notes(self) -> Sequence[str]:
        """What the user should know about how the file is read."""

    def pieces(self, request: Request) -> Iterator[Piece]:
        """Yield the file's rows in order, as calls that any thread may make."""
