"""Columns that a person would leave out, or would read as codes."""

import re

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.terms.binned.smoothing import Layout
from naivete.training.config import Config
from naivete.training.tables.scales import EVERY_LEVEL, category_scale
from naivete.training.tables.smoothing import CellCounts, smooth_singles
from naivete.training.targets import Targets

# With fewer rows, distinct or equal values may be chance.
MIN_ROWS = 20
# Whole numbers are keys if none repeats although random draws would repeat this often.
EXPECTED_REPEATS = 10
MIN_ROWS_PER_CODE = 3
KEY_NAME = re.compile(r"(^|[^A-Za-z])(id|Id|ID)$|[a-z](Id|ID)$")


def is_constant(values: Array) -> bool:
    """One value together with missing cells is not constant."""
    return bool(values[0] == values[-1] and (values == values[0]).all())


def is_whole(values: Floats) -> bool:
    """Tell whether all values that are present are whole numbers."""
    return not ((values[:32] > np.floor(values[:32])).any() or (values > np.floor(values)).any())


def is_numeric_key(name: str, ordered: Floats) -> bool:
    """Tell whether sorted whole numbers all differ, and count rows or are named as a key."""
    if len(ordered) < MIN_ROWS or (ordered[1:] == ordered[:-1]).any():
        return False
    span = float(ordered[-1]) - float(ordered[0])
    return len(ordered) ** 2 / 2 >= EXPECTED_REPEATS * span or bool(KEY_NAME.search(name))


def is_key(codes: Codes, n_categories: int) -> bool:
    return n_categories >= MIN_ROWS and n_categories == np.count_nonzero(codes >= 0)


def is_numeric_code(values: Floats, ordered: Floats, rows: Targets, config: Config) -> bool:
    """Tell whether whole numbers, too many for a bin each, say far more by value than by size."""
    firsts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    if not config.max_bins < len(firsts) <= len(ordered) / MIN_ROWS_PER_CODE:
        return False
    if np.diff(firsts, append=len(ordered)).max() > len(ordered) / 2:  # An amount, mostly zero.
        return False
    exact = np.where(np.isnan(values), -1, ordered[firsts].searchsorted(values))
    codes = np.array([exact, exact * (config.max_bins // 2) // len(firsts)], np.int32)
    scales = [
        category_scale(j, line, len(firsts), rows.n_classes, config) for j, line in enumerate(codes)
    ]
    layout = Layout.of([[scale.ruler(EVERY_LEVEL)] for scale in scales])
    by_value, by_size = smooth_singles(CellCounts.of(layout, codes, rows), 1.0, config)[1]
    return bool(by_value > 2 * max(by_size, 0) + 10)
