"""What tuning knows about each source, and the axes it can make from one."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.encoders.grid import Axis
from naivete.kernels.bins import cut_sorted, group_bins
from naivete.kernels.cells import find_bins
from naivete.parallel import map_columns
from naivete.training.config import Config

# Categories times classes. The rarest categories past this share one level.
MAX_CATEGORY_COUNTS = 1_000_000
EVERY_LEVEL = 1 << 30


@dataclass(frozen=True)
class Ruler:
    """An axis, with each level's distance from the one before: all 0 if they have no order."""

    axis: Axis
    gaps: Floats


class Scale(Protocol):
    def ruler(self, resolution: int) -> Ruler:
        """Return an axis with about this many levels."""


@dataclass(frozen=True)
class NumberScale:
    """Bins at `positions` from 0 to 1."""

    source: int
    positions: Floats
    has_missing: bool
    _made: dict[int, Ruler] = field(default_factory=dict)

    def ruler(self, resolution: int) -> Ruler:
        n_bins = len(self.positions)
        resolution = min(resolution, n_bins)
        if resolution not in self._made:
            levels, gaps = np.empty(n_bins + 1, np.int32), np.empty(n_bins + 1)
            size = group_bins(self.positions, resolution, levels, gaps)
            levels[-1], gaps[size] = size if self.has_missing else -1, np.inf
            gaps = gaps[: size + self.has_missing]
            axis = Axis.of(self.source, levels)
            self._made[resolution] = Ruler(axis, gaps if n_bins > 2 else np.zeros(len(gaps)))
        return self._made[resolution]


@dataclass(frozen=True)
class CategoryScale:
    """`ranks[code]` is 0 for the commonest category, and -1 for one that is unknown.

    If `expects_new`, so many categories were seen once that a new one is just another rare one.
    """

    source: int
    ranks: Codes
    size: int
    expects_new: bool
    _made: dict[int, Ruler] = field(default_factory=dict)

    def ruler(self, resolution: int) -> Ruler:
        # Rare categories share the last level. Grouping them by class would leak the labels.
        size = min(self.size + self.expects_new, 2 * resolution)
        if size not in self._made:
            unseen = size - 1 if self.expects_new else -1
            axis = Axis.of(self.source, np.minimum(self.ranks, size - 1), unseen)
            self._made[size] = Ruler(axis, np.zeros(size))
        return self._made[size]


@dataclass(frozen=True)
class Binned:
    """Columns of numbers cut into bins. All but the outliers of each lie within its `limits`.

    On scales from 0 to 1, `positions` places each bin mostly by rank, and `values` by value.
    """

    edges: list[Floats]
    positions: list[Floats]
    values: list[Floats]
    limits: Floats
    codes: Codes

    def take(self, columns: Array) -> "Binned":
        lists = self.edges, self.positions, self.values
        edges, positions, values = ([own[j] for j in columns] for own in lists)
        return Binned(edges, positions, values, self.limits[columns], self.codes[columns])

    def joined(self, other: "Binned") -> "Binned":
        if not other.edges:
            return self
        return Binned(
            self.edges + other.edges,
            self.positions + other.positions,
            self.values + other.values,
            np.concatenate([self.limits, other.limits]),
            np.concatenate([self.codes, other.codes]),
        )


def cut_numbers(columns: list[Floats], n_rows: int, n_classes: int, config: Config) -> Binned:
    """Bin columns of finite or missing numbers, without looking at the labels."""
    limits, codes = np.zeros((len(columns), 2)), np.empty((len(columns), n_rows), np.int32)
    affordable = config.binned_counts // max(1, len(columns) * n_classes)
    most = min(config.max_bins, max(config.min_bins, affordable))

    def cut(column: int) -> tuple[Floats, ...]:
        values = np.sort(columns[column])
        present = values[: values.searchsorted(np.inf)]
        edges, positions = np.empty(most), np.zeros((2, most))
        n_bins = cut_sorted(present, edges, positions, limits[column]) if len(present) else 1
        edges, starts = edges[: n_bins - 1], np.array([0, n_bins - 1])
        find_bins(columns[column][np.newaxis], edges, starts, codes[column : column + 1])
        return edges, *positions[:, :n_bins]

    cuts = map_columns(cut, range(len(columns)), n_rows)
    edges, positions, values = ([own[field] for own in cuts] for field in range(3))
    return Binned(edges, positions, values, limits, codes)


def category_scale(source: int, counts: Array, n_classes: int, config: Config) -> Scale:
    """`counts` has the rows of each category, and then of the missing cells."""
    if counts[-1] < config.min_missing:
        counts = np.append(counts[:-1], 0)
    n_seen = int(np.count_nonzero(counts))
    size = min(n_seen, MAX_CATEGORY_COUNTS // n_classes)
    ranks = np.full(len(counts), -1, np.int32)
    ranks[np.argsort(-counts, kind="stable")[:n_seen]] = np.arange(n_seen).clip(max=size)
    n_rare = np.count_nonzero((counts > 0) & (counts < 1.5))
    expects_new = bool(n_rare >= config.min_missing or size < n_seen)
    return CategoryScale(source, ranks, max(1, size), expects_new)
