"""What tuning knows about each source, and the axes it can make from one."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.encoders.grid import Bins
from naivete.core.statistics.levels import starts_of
from naivete.kernels.bins import cut_sorted, find_steps, group_bins
from naivete.parallel import map_items
from naivete.terms.binned.smoothing import Ruler
from naivete.training.config import Config
from naivete.training.targets import Targets

# Categories times classes. The rarest categories past this give no evidence.
MAX_CATEGORY_COUNTS = 2_000_000
EVERY_LEVEL = 1 << 30


class Scale(Protocol):
    def ruler(self, resolution: int) -> Ruler:
        """Return an axis with about this many levels."""


@dataclass(frozen=True)
class NumberScale:
    """Bins at `positions` from 0 to 1. The class shares change sharply at the bins in `steps`."""

    source: int
    positions: Floats
    steps: Array
    has_missing: bool
    _made: dict[int, Ruler] = field(default_factory=dict)

    def ruler(self, resolution: int) -> Ruler:
        if resolution not in self._made:
            n_bins, steps = len(self.positions), self.steps[: max(1, resolution // 3)]
            levels, gaps = np.empty(n_bins + 1, np.int32), np.empty(n_bins + 1)
            size = group_bins(self.positions, steps, resolution, levels, gaps)
            levels[-1], gaps[size] = size if self.has_missing else -1, np.inf
            gaps = gaps[: size + self.has_missing]
            self._made[resolution] = Ruler(
                self.source, levels, gaps if n_bins > 2 else np.zeros(len(gaps))
            )
        return self._made[resolution]


@dataclass(frozen=True)
class CategoryScale:
    """`ranks[code]` is 0 for the commonest category, and -1 for one that gives no evidence."""

    source: int
    ranks: Codes
    size: int

    def ruler(self, resolution: int) -> Ruler:
        # Rare categories share the last level. Grouping them by class would leak the labels.
        size = min(self.size, 2 * resolution)
        return Ruler(self.source, np.minimum(self.ranks, size - 1), np.zeros(size))


@dataclass(frozen=True)
class Binned:
    """Columns of numbers cut into bins. All but the tails of each lie within its `limits`.

    On scales from 0 to 1, `positions` places each bin mostly by rank, and `values` by value.
    """

    bins: Bins
    positions: list[Floats]
    values: list[Floats]
    limits: Floats
    codes: Codes


def cut_numbers(numbers: Floats, n_classes: int, config: Config) -> Binned:
    """Bin finite or missing `numbers[column, row]`, without looking at the labels."""
    limits = np.zeros((len(numbers), 2))
    most = min(
        config.max_bins,
        max(config.min_bins, config.binned_counts // max(1, len(numbers) * n_classes)),
    )

    def cut(column: int) -> tuple[Floats, Floats]:
        values = np.sort(numbers[column])
        present = values[: values.searchsorted(np.inf)]
        edges, positions = np.empty(most), np.zeros((2, most))
        n_bins = cut_sorted(present, edges, positions, limits[column]) if len(present) else 1
        return edges[: n_bins - 1], positions[:, :n_bins]

    cuts = map_items(cut, range(len(numbers)), _work(numbers))
    bins, codes = Bins.of([edges for edges, _ in cuts]), np.empty(numbers.shape, np.int32)
    bins.find(numbers, codes)
    return Binned(bins, [p[0] for _, p in cuts], [p[1] for _, p in cuts], limits, codes)


def _work(numbers: Floats) -> float:
    # Short columns spend their time in Python, where a second thread only waits.
    return 10 * numbers.size if numbers.shape[1] > 5000 else 0


def number_scales(binned: Binned, rows: Targets, first_source: int, config: Config) -> list[Scale]:
    starts = starts_of([len(positions) + 1 for positions in binned.positions])
    counts = rows.count(binned.codes, starts)
    running = np.concatenate([np.zeros((1, rows.n_classes)), counts.cumsum(axis=0)])
    scales: list[Scale] = []
    for column, positions in enumerate(binned.positions):
        steps = np.empty(config.max_steps, np.int64)
        window = running[starts[column] : starts[column + 1]]
        found = find_steps(window, config.step_gain + rows.n_classes, steps)
        missing = np.count_nonzero(binned.codes[column] < 0)
        has_missing = bool(missing >= config.min_missing)
        scales.append(NumberScale(first_source + column, positions, steps[:found], has_missing))
    return scales


def category_scale(
    source: int, codes: Codes, n_categories: int, n_classes: int, config: Config
) -> Scale:
    counts = np.roll(np.bincount(codes + 1, minlength=n_categories + 1), -1)
    if counts[-1] < config.min_missing:
        counts[-1] = 0
    size = min(int(np.count_nonzero(counts)), MAX_CATEGORY_COUNTS // n_classes)
    ranks = np.full(len(counts), -1, np.int32)
    ranks[np.argsort(-counts, kind="stable")[:size]] = np.arange(size)
    return CategoryScale(source, ranks, max(1, size))
