"""The statistics of the p-value classifier, which merge exactly."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Name, densified
from naivete.core.data.labels import Labels
from naivete.core.data.table import Table
from naivete.core.forms.tails import Tails
from naivete.core.statistics.comoments import Comoments
from naivete.core.statistics.moments import Moments, share
from naivete.families.gaussian import pooled_bells
from naivete.models.summary import places_among, unite_names
from naivete.records import record, require

# Correlations are kept for this many columns, which stand in for the rest.
MAX_PAIRED = 128


def paired_columns(names: Sequence[Name]) -> Array:
    """Draw columns by a hash of their names, so that all parts of the data draw the same ones."""
    if len(names) <= MAX_PAIRED:
        return np.arange(len(names))
    keys = [hashlib.sha256(ascii(name).encode()).digest() for name in names]
    return np.array(sorted(range(len(names)), key=keys.__getitem__)[:MAX_PAIRED])


@record("p-value-summary")
class PValueSummary:
    """`moments` covers all of `names`, and `comoments` their `paired_columns`."""

    names: tuple[Name, ...]
    moments: Moments
    comoments: Comoments

    def __post_init__(self) -> None:
        n_columns, n_classes = self.moments.shape
        require(n_columns == len(self.names), "columns do not match their statistics")
        paired_shape = (min(n_columns, MAX_PAIRED), n_classes)
        require(self.comoments.centre.shape == paired_shape, "its correlations do not match")

    @classmethod
    def of(cls, table: Table, names: tuple[Name, ...], labels: Labels) -> "PValueSummary":
        moments, paired = Moments.of(table.numbers(names), labels), paired_columns(names)
        block = densified(table.numbers([names[j] for j in paired]))
        return cls(names, moments, Comoments.of(block, labels, moments.mean[paired]))

    @cached_property
    def paired(self) -> Array:
        return paired_columns(self.names)

    def with_classes(self, places: Array, n_classes: int) -> "PValueSummary":
        moments = self.moments.placed(places, n_classes, axis=1)
        return PValueSummary(self.names, moments, self.comoments.with_classes(places, n_classes))

    def merge(self, other: "PValueSummary") -> "PValueSummary":
        names = unite_names(self.names, other.names)
        (mine, my_pairs), (theirs, their_pairs) = self._among(names), other._among(names)
        moments = mine.merge(theirs)
        centre = moments.mean[paired_columns(names)]
        return PValueSummary(names, moments, my_pairs.merge(their_pairs, centre))

    def _among(self, names: tuple[Name, ...]) -> tuple[Moments, Comoments]:
        if names == self.names:
            return self.moments, self.comoments
        own = {self.names[j]: place for place, j in enumerate(self.paired)}
        columns = np.array([own.get(names[j], -1) for j in paired_columns(names)], np.intp)
        moments = self.moments.placed(places_among(self.names, names), len(names), axis=0)
        return moments, self.comoments.select(columns)

    @cached_property
    def tails(self) -> Tails:
        """A new value from a bell curve that was fitted to n values follows this t."""
        bells, weight = pooled_bells(self.moments), self.moments.weight
        # A class that lacks a column was given the bell curve of all classes together.
        n = np.maximum(np.where(weight > 0, weight, weight.sum(axis=1, keepdims=True)), 2.0)
        return Tails(bells.mean, share(np.sqrt((n - 1) / (n + 1)), np.sqrt(bells.variance)), n - 1)

    @cached_property
    def _squared_correlations(self) -> Floats:
        return self.comoments.squared_correlations(self.moments.select(self.paired))

    def overlap(self, seen: Array) -> Floats:
        """Return how many times each row's columns, `seen[row, column]`, say the same thing.

        It is the variance of Fisher's sum over that for independent columns, indexed [row, class].
        Two-sided tests of columns with correlation r have a correlation of about r^2, never more.
        """
        paired = seen[:, self.paired].astype(np.float64)
        sums = [((paired @ square) * paired).sum(axis=1) for square in self._squared_correlations]
        n_paired, n_seen = paired.sum(axis=1, keepdims=True), seen.sum(axis=1, keepdims=True)
        mean = share(np.stack(sums, axis=1), n_paired * (n_paired - 1))
        return np.asarray(1 + np.maximum(mean, 0.0) * np.maximum(n_seen - 1, 0))
