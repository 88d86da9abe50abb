"""Rows that give a model nothing to go by."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.arrays import Array
from naivete.io.readers.columns import Column


def blank_rows(columns: Sequence[Column], arrays: Sequence[pa.Array]) -> Array:
    """Return the rows with nothing but missing cells, and dashes that are no known category."""
    read = [pair for pair in zip(columns, arrays, strict=True) if pair[0].type != "raw"]
    blank = np.full(len(arrays[0]), bool(read))
    # The fullest column seldom leaves a row in question.
    for column, cells in sorted(read, key=lambda pair: pair[1].null_count):
        blank &= _blank_cells(column, cells).to_numpy(zero_copy_only=False)
        if not blank.any():
            break
    return np.flatnonzero(blank)


def _blank_cells(column: Column, cells: pa.Array) -> pa.Array:
    if column.type == "words":
        dashes = pc.match_substring_regex(cells.dictionary, "^[-–—]+$")
        if dashes.true_count:
            known = pc.is_in(cells.dictionary, pa.array(column.known, pa.string()))
            return pc.and_not(dashes, known).take(cells.indices).fill_null(True)
    return cells.is_null()
