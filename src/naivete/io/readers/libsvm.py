"""LIBSVM's sparse lines, as in `+1 3:0.5 7:2`."""

import re
from array import array
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from naivete.errors import InputError
from naivete.io.readers.streams import BLOCK_BYTES, TextFile
from naivete.io.readers.table_file import (
    PIECE_CELLS,
    Piece,
    RawRows,
    Request,
    TableFile,
    check_row_cells,
)
from naivete.parallel import tiles
from naivete.wording import quote

_UNUSED = re.compile(r"#.*|qid:\S+")


class LibsvmFile(TableFile):
    """Index 7 is the column `f7`. A file cannot list columns of zeros, so all `expected` exist."""

    unit, target = "line", "label"

    def __init__(self, file: TextFile, expected: Collection[str]) -> None:
        from scipy.sparse import csr_array  # Other formats start sooner without it.

        self.name, self._labels, self._lines = file.name, [], []
        indices, values, starts = array("I"), array("d"), [0]
        for block in file.blocks(BLOCK_BYTES):
            text = _UNUSED.sub("", block.text(file.name))
            for line, words in enumerate(map(str.split, text.split("\n")), block.first_line):
                try:
                    for index, value in (word.split(":") for word in words[1:]):
                        indices.append(int(index))
                        values.append(float(value))
                except (ValueError, OverflowError):
                    raise InputError(
                        f"{self.name}, line {line} is not a LIBSVM label followed by INDEX:VALUE "
                        f"pairs: {quote(' '.join(words))}."
                    ) from None
                if words:
                    self._labels.append(words[0])
                    self._lines.append(line)
                    starts.append(len(values))
        wanted = [int(name[1:]) for name in expected if re.fullmatch(r"f\d+", name)]
        first = min(1, min(indices, default=1), *wanted)
        last = max(0, max(indices, default=0), *wanted)
        check_row_cells(self.name, last - first + 2)
        self._matrix = csr_array((values, indices, starts), (len(self._lines), last + 1))
        self.names = [f"f{index}" for index in range(first, last + 1)] + ["label"]
        self.stored = range(len(self.names) - 1)

    def matrix(self, names: Sequence[str], rows: slice = slice(None)) -> Any:
        """Return some of the numbered columns as a sparse matrix."""
        return self._matrix[rows][:, [int(name[1:]) for name in names]]

    def pieces(self, request: Request) -> Iterator[Piece]:
        # Each column of each piece costs some Python, so a piece has a fair number of rows.
        for start, stop in tiles(0, len(self._lines), max(200, PIECE_CELLS // len(request.types))):
            yield partial(self._fill, slice(start, stop), request)

    def _fill(self, rows: slice, request: Request) -> RawRows:
        places = [place for place in request.types if place in self.stored]
        dense = self.matrix([self.names[place] for place in places], rows).T.toarray("C")
        columns = dict(zip(places, map(pa.array, dense), strict=True))
        columns[len(self.stored)] = pa.array(self._labels[rows])
        return RawRows(columns, self._lines[rows], rows.stop / len(self._lines))
