"""LIBSVM's sparse lines, as in `+1 3:0.5 7:2`."""

import re
from array import array
from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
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
        self.name, self._labels, self._lines = file.name, [], []
        indices, values, self._starts = array("I"), array("d"), [0]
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
                    self._starts.append(len(values))
        wanted = [int(name[1:]) for name in expected if re.fullmatch(r"f\d+", name)]
        first = min(1, min(indices, default=1), *wanted)
        last = max(0, max(indices, default=0), *wanted)
        check_row_cells(self.name, last - first + 2)
        self._places, self._values = np.asarray(indices) - first, np.asarray(values)
        self.names = [f"f{index}" for index in range(first, last + 1)] + ["label"]
        self.stored = range(len(self.names) - 1)

    def pieces(self, request: Request) -> Iterator[Piece]:
        # Each column of each piece costs some Python, so a piece has a fair number of rows.
        for start, stop in tiles(0, len(self._lines), max(200, PIECE_CELLS // len(self.names))):
            yield partial(self._fill, start, stop, request)

    def _fill(self, start: int, stop: int, request: Request) -> RawRows:
        bounds = self._starts[start : stop + 1]
        entries, dense = slice(bounds[0], bounds[-1]), np.zeros((len(self.stored), stop - start))
        rows = np.repeat(np.arange(stop - start), np.diff(bounds))
        dense[self._places[entries], rows] = self._values[entries]
        columns = [*dense, self._labels[start:stop]]
        chosen = {place: pa.array(columns[place]) for place in request.types}
        return RawRows(chosen, self._lines[start:stop], stop / len(self._lines))
