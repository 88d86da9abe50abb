"""The labels, weights and folds of the rows that tuning sees."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.smoothing import count_cells

FEW_CLASSES = 4


@dataclass(frozen=True)
class Targets:
    """A weight of 1 is one independent row. Each row lies in one of `n_folds` folds, if any."""

    labels: Codes
    weights: Floats
    n_classes: int
    folds: Codes = field(default_factory=lambda: np.empty(0, np.int32))
    n_folds: int = 0

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Array | slice) -> "Targets":
        labels, weights, folds = self.labels[rows], self.weights[rows], self.folds[rows]
        return Targets(labels, weights, self.n_classes, folds, self.n_folds)

    @cached_property
    def totals(self) -> Floats:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)

    @cached_property
    def priors(self) -> Floats:
        """The classes' shares. One with no row among these still has a small one."""
        totals = np.where(self.totals > 0, self.totals, 0.5)
        return totals / float(totals.sum())

    def are_in(self, folds: Sequence[int]) -> Array:
        is_chosen = np.zeros(self.n_folds, bool)
        is_chosen[list(folds)] = True
        return is_chosen.take(self.folds)

    def count(self, cells: Codes, starts: Array) -> Floats:
        """Return the weight in each cell and class."""
        return _count(cells, starts, self.labels, self.weights, self.n_classes)

    def count_by_fold(self, cells: Codes, starts: Array) -> Array:
        """Return the weight in each cell, fold and class. An empty fold comes last."""
        columns = self.folds * np.int32(self.n_classes) + self.labels
        counts = _count(cells, starts, columns, self.weights, (self.n_folds + 1) * self.n_classes)
        return counts.astype(np.float32).reshape(-1, self.n_folds + 1, self.n_classes)

    @cached_property
    def fold_totals(self) -> Array:
        """The weight in each fold and class."""
        return np.asarray(self.count_by_fold(np.zeros((1, len(self)), np.int32), np.arange(2))[0])

    @cached_property
    def totals_without(self) -> Array:
        """Each class's weight outside each fold."""
        return other_folds(self.fold_totals)

    def losses(self, scores: Array) -> Floats:
        """Return each row's log-loss, given `scores[row, class]`."""
        by_class = np.array(scores.T, np.float32, order="C")
        by_class -= by_class.max(axis=0)
        own = by_class[self.labels, np.arange(len(self))]
        return np.asarray(np.log(np.exp(by_class, out=by_class).sum(axis=0)) - own, np.float64)


def _count(cells: Codes, starts: Array, columns: Codes, weights: Floats, width: int) -> Floats:
    counts = np.zeros((starts[-1], width))
    if len(cells):
        count_cells(np.ascontiguousarray(cells), starts, columns, weights, counts)
    return counts


def other_folds(counts: Array, hidden: Sequence[int] = ()) -> Array:
    """Turn `counts[..., fold, class]` into those of all other folds.

    Only the `hidden` folds themselves, and the last, get the counts of those.
    """
    others = 1 - np.eye(counts.shape[-2], dtype=counts.dtype)
    for fold in set(range(len(others) - 1)) - set(hidden) if len(hidden) else ():
        others[fold, hidden] = 0
    out = np.zeros(counts.shape, counts.dtype)
    size = others.shape[0] * counts.shape[-1]
    if counts.shape[-1] > FEW_CLASSES:
        return np.matmul(others, counts, out=out)
    # One product is quicker than a small one for each cell.
    same = np.eye(counts.shape[-1], dtype=counts.dtype)
    mixing = (others.T[:, None, :, None] * same[:, None]).reshape(size, size)
    np.matmul(counts.reshape(-1, size), mixing, out=out.reshape(-1, size))
    return out
