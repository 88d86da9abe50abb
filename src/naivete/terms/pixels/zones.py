"""Count and score pattern codes by zone. Tables are indexed [class, zone and code]."""

import math

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.forms.form import Form
from naivete.kernels.patterns import blur_zones, count_codes, score_codes
from naivete.parallel import shared_property
from naivete.records import record, require, require_array
from naivete.terms.discrete import positive


@record("zones")
class Zones:
    """Squares of positions that share a table, which acts like training on shifted copies."""

    grid: tuple[int, int]
    side: int
    levels: int

    @property
    def layout(self) -> tuple[int, int]:
        """How many zones there are down and across."""
        return -(-self.grid[0] // self.side), -(-self.grid[1] // self.side)

    @property
    def entries(self) -> int:
        """The length of all tables together, for one class."""
        return math.prod(self.layout) * self.levels

    @shared_property
    def starts(self) -> Array:
        """Where each position's table starts, in reading order."""
        (height, width), (down, across) = self.grid, self.layout
        rows, columns = np.arange(height) * down // height, np.arange(width) * across // width
        numbers = rows[:, np.newaxis] * across + columns
        return np.asarray(numbers.ravel() * self.levels, np.uint32)

    def count(self, codes: Array, labels: Codes, weights: Floats, counts: Floats) -> None:
        """Add `codes[image, position]` to the counts. Empty `weights` are all 1."""
        count_codes(codes, self.starts, labels, weights, counts)

    def log_likelihoods(self, counts: Floats, alpha: float, blur: float) -> Floats:
        """Return the log of each code's smoothed frequency in its zone.

        A zone gives the share `blur` of its counts to each side. A class's pseudo-count is in
        proportion to its size, with a mean of `alpha`, so a code never seen favours no class.
        """
        zoned = np.ascontiguousarray(counts).reshape(len(counts), *self.layout, self.levels)
        table = np.zeros(zoned.shape)
        blur_zones(zoned, float(blur), table)
        totals, pseudo = table.sum(axis=3, keepdims=True), positive(alpha)
        mean = totals.sum(axis=0) / np.count_nonzero(totals, axis=0).clip(1)
        table *= mean / np.where(totals > 0, totals, 1)
        table += pseudo
        table *= 1 / (mean * (totals > 0) + self.levels * pseudo)
        return np.asarray(np.log(table, out=table).reshape(counts.shape))


@record("zone-tables")
class ZoneTables(Form):
    """The form that scores `codes[image, position]`. Unlike `Lookup`, positions share tables."""

    zones: Zones
    table: Floats

    def __post_init__(self) -> None:
        require(min(*self.zones.grid, self.zones.side) > 0, "its pattern is larger than its images")
        require_array(self.table, (None, self.zones.entries))

    def scaled(self, weight: float) -> "ZoneTables":
        return ZoneTables(self.zones, self.table * weight)

    @property
    def n_classes(self) -> int:
        return len(self.table)

    def relative(self) -> "ZoneTables":
        return ZoneTables(self.zones, self.table[1:] - self.table[0])

    def add(self, codes: Array, scores: Floats, /) -> None:
        score_codes(codes, self.zones.starts, self.table, scores)

    def evidence(self, codes: Array) -> Floats:
        """Return scores indexed [image, position, class]."""
        return np.asarray(self.table.T[self.zones.starts + codes])
