"""Columns that a person would leave out, or would read as codes."""

import re

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.labels import Labels
from naivete.training.config import Config
from naivete.training.targets import Targets

# With fewer rows, distinct values may be chance, and so may equal columns.
MIN_ROWS = 20
MIN_COPIED_ROWS = 10
# A key has a value of its own in this share of the rows.
MIN_DISTINCT_NUMBERS, MIN_DISTINCT = 0.75, 0.97
# Whole numbers are keys if random draws would repeat more often, by this many standard deviations.
MIN_DEVIATIONS = 3.0
MAX_CODE_COUNTS = 5_000_000
MIN_ROWS_PER_CODE = 3
KEY_NAME = re.compile(r"(^|[^A-Za-z])(id|Id|ID)$|[a-z](Id|ID)$")


def is_constant(values: Array) -> bool:
    """One value together with missing cells is not constant."""
    return bool(values[0] == values[-1] and (values == values[0]).all())


def is_whole(values: Floats) -> bool:
    """Tell whether all values that are present are whole numbers."""
    return not ((values[:32] > np.floor(values[:32])).any() or (values > np.floor(values)).any())


def is_numeric_key(name: str, values: Floats, sizes: Array) -> bool:
    """Tell whether whole numbers mostly differ, and count rows or are named as a key.

    Each value stands for `sizes` rows.
    """
    ordered = np.sort(values[~np.isnan(values)])
    n_values, n_rows = np.count_nonzero(np.diff(ordered)) + 1, sizes @ ~np.isnan(values)
    if n_values < max(MIN_ROWS, MIN_DISTINCT_NUMBERS * n_rows):
        return False
    # Independent draws repeat least often if they are even over their range.
    span = min(float(ordered[-1]) - float(ordered[0]) + 1, 2.0**64)
    by_chance = n_rows + span * np.expm1(-n_rows / span)
    most = by_chance - MIN_DEVIATIONS * np.sqrt(by_chance)
    return bool(n_rows - n_values <= min(most, by_chance / 1.5) or KEY_NAME.search(name))


def is_key(codes: Codes, n_categories: int, sizes: Array) -> bool:
    if n_categories < MIN_ROWS:
        return False
    return bool(n_categories >= MIN_DISTINCT * (sizes @ (codes >= 0)))


def is_numeric_code(values: Floats, labels: Labels, config: Config) -> bool:
    """Tell whether whole numbers, too many for a bin each, say far more by value than by size."""
    ordered = np.sort(values[~np.isnan(values)])
    firsts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    if not config.max_bins < len(firsts) <= len(ordered) / MIN_ROWS_PER_CODE:
        return False
    if np.diff(firsts, append=len(ordered)).max() > len(ordered) / 2:  # An amount, mostly zero.
        return False
    if len(firsts) * labels.n_classes > MAX_CODE_COUNTS:
        return False
    exact = np.where(np.isnan(values), -1, ordered[firsts].searchsorted(values))
    codes = np.array([exact, exact * (config.max_bins // 2) // len(firsts)], np.int32)
    rows = Targets(labels.codes, np.ones(len(exact)), labels.n_classes)
    counts = rows.count(codes, np.arange(3) * len(firsts))
    by_value, by_size = (_gain(own, rows.priors) for own in np.split(counts, 2))
    return by_value > 2 * max(by_size, 0) + 10


def _gain(counts: Floats, priors: Floats) -> float:
    """Return by how much `counts[cell, class]` beat the priors in leave-one-out log-likelihood."""
    cells, classes = np.nonzero(counts)
    own, near = counts[cells, classes], counts.sum(axis=1)[cells]
    return max(
        float(own @ np.log(((own - 1) / priors[classes] + pseudo) / (near - 1 + pseudo)))
        for pseudo in (0.5, 2.0, 8.0, 32.0)
    )
