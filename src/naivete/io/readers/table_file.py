"""What every file format offers the reader: named columns, in pieces that parse independently."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.core.data.arrow import to_arrow
from naivete.core.values.numbers import DecimalMark
from naivete.errors import InputError
from naivete.parallel import tiles

PIECE_CELLS = 1 << 20
MAX_ROW_CELLS = 100_000
# For what is laid out whole in memory; and the share of cells below which that is mostly empty.
MAX_CELLS, MIN_FILLED = 50_000_000, 0.05


@dataclass(frozen=True)
class LineSampler:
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
    decimal: DecimalMark = "."
    keep_empty_rows: bool = False
    draw: LineSampler | None = None
    # Columns of numbers that must stay as written wherever they could be codes.
    maybe_codes: Set[int] = frozenset()
    # Whether the first piece may be all that is wanted.
    is_a_look: bool = False


@dataclass(frozen=True)
class RawRows:
    """Some rows of a file, not yet cleaned."""

    columns: Mapping[int, pa.Array]
    lines: Sequence[int]
    progress: float
    notes: Sequence[str] = ()
    drawn: bool = False

    def only(self, draw: LineSampler | None) -> "RawRows":
        """Return the drawn rows."""
        if draw is None or self.drawn or not self.lines:
            return self
        rows = draw.rows(self.lines[0], len(self.lines))
        columns = {place: cells.take(rows) for place, cells in self.columns.items()}
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows.tolist()])


Piece = Callable[[], RawRows]


class TableFile(ABC):
    """One file, or one folder of texts or mail, as a table."""

    name: str
    names: list[str]
    # What `RawRows.lines` counts: "line", "row", "file" or "message".
    unit = "row"
    # The column of labels, if the format has a place for them.
    target: str | None = None
    # Whether the format has a type for each column, so that rows have no lines to skip.
    typed = False
    # The positions of columns that it stores as numbers or dates, which have no spelling to learn.
    stored: Collection[int] = ()
    # The decimal mark that the format implies if the cells leave it open.
    decimal: DecimalMark | None = "."
    # Whether it writes numbers as strings. If not, a model knows better what a string's mark is.
    spells_numbers = False
    # What the user should know about how the file is read.
    notes: Sequence[str] = ()

    @abstractmethod
    def pieces(self, request: Request) -> Iterator[Piece]:
        """Yield the file's rows in order, as calls that any thread may make."""


class ArrowFile(TableFile):
    """Arrow tables that `read` yields, each with the share of the file that has been read."""

    typed = True

    def __init__(
        self, name: str, read: Callable[[], Iterator[tuple[pa.Table, float]]], labelled: bool
    ) -> None:
        self.name, self._read = name, read
        self.names = stored_names(next(read())[0].schema, name)
        self.target = self.names[-1] if labelled else None

    @classmethod
    def holding(cls, name: str, table: pa.Table) -> "ArrowFile":
        return cls(name, partial(_slices, table), labelled=False)

    def pieces(self, request: Request) -> Iterator[Piece]:
        done = 0
        for table, progress in self._read():
            columns = {place: stored_cells(table[self.names[place]]) for place in request.types}
            if len(table):
                yield partial(RawRows, columns, range(done + 1, done + 1 + len(table)), progress)
            done += len(table)


def _slices(table: pa.Table) -> Iterator[tuple[pa.Table, float]]:
    n_rows = max(1, len(table))
    for start, stop in tiles(0, n_rows, max(1000, PIECE_CELLS // max(1, table.num_columns))):
        yield table[start:stop], stop / n_rows


def stored_names(schema: pa.Schema, name: str) -> list[str]:
    """Return the names in a file's schema, but for that of a pandas index without one."""
    names = [column for column in schema.names if not column.startswith("__index_level_")]
    if len(set(names)) < len(names):
        raise InputError(f"{name} has several columns of one name. Rename them.")
    return names


def stored_cells(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return a typed column as one array. Arrow's functions do not take a UUID."""
    cells = to_arrow(column) if column.type == pa.uuid() else column
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def check_row_cells(where: str, n_cells: int) -> None:
    if n_cells > MAX_ROW_CELLS:
        raise InputError(f"{where} has more than the limit of {MAX_ROW_CELLS:,} cells in a row.")
