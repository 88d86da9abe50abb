"""What every file format offers the reader: named columns, in pieces that parse independently."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.io.readers.options import Decimal

WORDS = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class Draw:
    """A uniform draw of about `share` of a file's rows. Each `file` draws other lines."""

    share: float
    file: int

    def rows(self, first_line: int, count: int) -> Array:
        """Return the drawn part of `range(count)`, by a hash of each row's line number."""
        start = (self.file << 40) + first_line
        mixed = np.arange(start, start + count, dtype=np.uint64)
        for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
            mixed *= np.uint64(factor)
            mixed ^= mixed >> np.uint64(31)
        return np.flatnonzero(mixed < np.uint64(self.share * (2**64 - 2048)))


@dataclass(frozen=True)
class Request:
    """The columns to parse, by position, each with the Arrow type that would save work later.

    A format may answer with any other type. It may also apply the `draw` itself.
    """

    types: Mapping[int, pa.DataType]
    decimal: Decimal = "."
    keep_empty_rows: bool = False
    draw: Draw | None = None
    # Columns of numbers that must stay as written wherever they could be codes.
    maybe_codes: Set[int] = frozenset()


@dataclass(frozen=True)
class Cells:
    """Some rows of a file, not yet cleaned."""

    columns: Mapping[int, pa.Array]
    lines: Sequence[int]
    progress: float
    notes: Sequence[str] = ()
    drawn: bool = False

    def only(self, draw: Draw | None) -> "Cells":
        """Return the drawn rows."""
        if draw is None or self.drawn or not self.lines:
            return self
        rows = draw.rows(self.lines[0], len(self.lines))
        columns = {place: cells.take(rows) for place, cells in self.columns.items()}
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows.tolist()])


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
