"""The labels and weights of the rows that tuning sees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.labels import Labels
from naivete.kernels.smoothing import count_cells


@dataclass(frozen=True)
class Targets:
    """Every class has a row, and every row a positive weight."""

    labels: Codes
    weights: Floats
    n_classes: int

    @classmethod
    def of(cls, labels: Labels) -> "Targets":
        """Leave out the classes with no row, and scale the weights so that they count rows."""
        is_present = labels.class_weights > 0
        codes = (is_present.cumsum() - 1).astype(np.int32)[labels.codes]
        weights = labels.weights if len(labels.weights) else np.ones(len(codes))
        return cls(codes, weights / weight_unit(weights), int(is_present.sum()))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def totals(self) -> Floats:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)

    @cached_property
    def priors(self) -> Floats:
        return self.totals / float(self.totals.sum())

    @cached_property
    def are_equal(self) -> bool:
        return bool((self.weights == 1).all())

    def count(self, cells: Codes, starts: Array, power: int = 1) -> Floats:
        """Return the sum of `weights ** power` for each cell and class."""
        counts = np.zeros((starts[-1], self.n_classes))
        weights = self.weights if power == 1 else self.weights**power
        if len(cells):
            count_cells(cells, starts, self.labels, weights, counts)
        return counts


def weight_unit(weights: Floats) -> float:
    """Return the weight that counts as one row, so that the total is the effective sample size."""
    if not len(weights):
        return 1.0
    largest = weights.max()
    relative = weights / largest
    return float(largest * (relative @ relative) / relative.sum())


def some_rows(n_rows: int, most: int, random: np.random.Generator) -> Array:
    """Return all positions, or `most` of them at random, in order."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(random.choice(n_rows, most, replace=False, shuffle=False))
