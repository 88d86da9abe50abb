"""How the linear families read a cell."""

import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Sparse, Tile, bad_cell
from naivete.kernels.linear import Fault, Rule, read_cells
from naivete.records import record, require

LARGEST = sys.float_info.max


@dataclass(frozen=True)
class Entries:
    """A sparse tile as the kernels take it. A missing entry has 0 in `values`, 1 in `missing`."""

    values: Floats
    columns: Array
    bounds: Array
    missing: Floats | None


@record("reading")
class Reading:
    """NaN is missing, and a cell outside `low` to `high` is an error.

    With a `threshold`, a cell reads as 1 above it and as 0 otherwise. If `binary`, a finite cell
    other than 0 and 1 is missing too: like a new category, it gives no evidence.
    """

    expected: str
    low: float = -LARGEST
    high: float = LARGEST
    threshold: float | None = None
    binary: bool = False

    def __post_init__(self) -> None:
        require(self.low <= 0 <= self.high, "a column does not allow 0")

    def rule(self, cells: Array) -> Rule:
        return _rule(self.low, self.high, self.threshold, self.binary, cells.dtype)

    def values(self, cells: Array) -> Floats:
        """Return what valid cells read as, with NaN for missing."""
        missing = (cells != 0) & (cells != 1) if self.binary else np.isnan(cells)
        read = cells if self.threshold is None else cells > self.rule(cells)[2]
        return np.where(missing, np.nan, read.astype(np.float64))

    def refuse(self, tile: Tile, fault: Fault) -> None:
        if fault[0] >= 0:
            raise bad_cell(tile, fault[0], fault[1], self.expected)

    def entries(self, tile: Sparse) -> Entries:
        (data, columns), bounds = tile.entries(), tile.bounds()
        values = np.empty(len(data))
        if read_cells(data, self.rule(data), values):
            return Entries(values, columns, bounds, None)
        # As in the kernel, float32 cells meet float64 bounds, which overflow no cast.
        outside = (data < np.float64(self.low)) | (data > np.float64(self.high)) | np.isinf(data)
        if outside.any():
            entry = outside.argmax()
            raise bad_cell(tile, int(columns[entry]), data[entry], self.expected)
        return Entries(values, columns, bounds, np.isnan(self.values(data)).astype(np.float64))


@lru_cache(maxsize=256)
def _rule(low: float, high: float, threshold: float | None, binary: bool, dtype: Any) -> Rule:
    checked = binary or dtype.kind == "f" or low > np.iinfo(dtype).min or high < np.iinfo(dtype).max
    if threshold is not None and dtype == np.float32:
        # NumPy compares float32 cells with a float32 threshold, so 0.1 is not above 0.1.
        threshold = float(np.float32(min(threshold, 3e38)))
    cut = np.nan if threshold is None else float(threshold)
    return float(low), float(high), cut, bool(binary), bool(checked)


NUMBERS = Reading("numbers")
COUNTS = Reading("counts, which are never negative", low=0.0)
FRACTIONS = Reading("values from 0 to 1", low=0.0, high=1.0)
ZERO_OR_ONE = Reading("0 or 1", binary=True)


def above(threshold: float) -> Reading:
    return Reading("numbers", threshold=threshold)
