"""Terms whose evidence is the log of a p-value."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Block, Name, densified
from naivete.core.data.table import Table
from naivete.core.encoders.columns import Numbers
from naivete.core.forms.scorer import Scorer
from naivete.core.forms.tails import Tails
from naivete.core.part import TermTable
from naivete.core.statistics.comoments import Comoments
from naivete.core.statistics.moments import Moments, share
from naivete.core.terms import Terms, places_among, unite_names
from naivete.records import record, require
from naivete.terms.gaussian import GaussianPart, pooled_gaussians
from naivete.terms.numbers import NumberPart

# Correlations are kept for this many columns, which stand in for the rest.
MAX_PAIRED = 128
# A reason gives the p-values of this many of the row's best classes.
CLASSES_IN_A_REASON = 3


def paired_columns(names: Sequence[Name]) -> Array:
    """Draw columns by a hash of their names, so that all parts of the data draw the same ones."""
    if len(names) <= MAX_PAIRED:
        return np.arange(len(names))
    keys = [hashlib.sha256(ascii(name).encode()).digest() for name in names]
    return np.array(sorted(range(len(names)), key=keys.__getitem__)[:MAX_PAIRED])


@record("p-value-terms")
class PValueTerms(Terms):
    """`moments` covers all `columns`, and `comoments` their `paired_columns`."""

    columns: tuple[Name, ...]
    moments: Moments
    comoments: Comoments

    def __post_init__(self) -> None:
        n_columns, n_classes = self.moments.shape
        require(n_columns == len(self.columns), "columns do not match their statistics")
        paired_shape = (min(n_columns, MAX_PAIRED), n_classes)
        require(self.comoments.centre.shape == paired_shape, "its correlations do not match")

    @classmethod
    def of(cls, batch: Batch, names: tuple[Name, ...]) -> "PValueTerms":
        table, labels = batch.data, batch.labels
        moments, paired = Moments.of(table.numbers(names), labels), paired_columns(names)
        block = densified(table.numbers([names[j] for j in paired]))
        return cls(names, moments, Comoments.of(block, labels, moments.mean[paired]))

    @cached_property
    def paired(self) -> Array:
        return paired_columns(self.columns)

    def with_classes(self, places: Array, n_classes: int) -> "PValueTerms":
        moments = self.moments.placed(places, n_classes, axis=1)
        return PValueTerms(self.columns, moments, self.comoments.with_classes(places, n_classes))

    def merge(self, other: "PValueTerms") -> "PValueTerms":
        names = tuple(unite_names(self.columns, other.columns))
        (mine, my_pairs), (theirs, their_pairs) = self._among(names), other._among(names)
        moments = mine.merge(theirs)
        centre = moments.mean[paired_columns(names)]
        return PValueTerms(names, moments, my_pairs.merge(their_pairs, centre))

    def _among(self, names: tuple[Name, ...]) -> tuple[Moments, Comoments]:
        if names == self.columns:
            return self.moments, self.comoments
        own = {self.columns[j]: place for place, j in enumerate(self.paired)}
        columns = np.array([own.get(names[j], -1) for j in paired_columns(names)], np.intp)
        moments = self.moments.placed(places_among(self.columns, names), len(names), axis=0)
        return moments, self.comoments.select(columns)

    @cached_property
    def tails(self) -> Tails:
        """A new value from a Gaussian that was fitted to n values follows this t."""
        (mean, variance), weight = pooled_gaussians(self.moments), self.moments.weight
        # A class that lacks a column was given the Gaussian of all classes together.
        n = np.maximum(np.where(weight > 0, weight, weight.sum(axis=1, keepdims=True)), 2.0)
        return Tails(mean, share(np.sqrt((n - 1) / (n + 1)), np.sqrt(variance)), n - 1)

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

    @property
    def name(self) -> str:
        return "p-values"

    def summarize(self, batch: Batch) -> "PValueTerms":
        return self.of(batch, self.columns)

    def parts(self, alpha: float, class_weights: Floats) -> list["PValuePart"]:
        variance = pooled_gaussians(self.moments)[1]
        return [PValuePart(Numbers(self.columns), self.tails, self.moments.weight, variance)]


@record("p-values")
class PValuePart(NumberPart):
    """A reason names the best classes of its row, which takes the model's `base` and `classes`."""

    encoder: Numbers
    form: Tails
    rows: Floats
    variance: Floats
    base: Any = None
    classes: Any = None

    def block(self, data: Table) -> Block:
        return densified(super().block(data))

    def values(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        chosen, form = data.take(rows), self.form
        scores = Scorer(self.base, [form]).scores([self.block(chosen)], len(rows))
        best = np.argsort(-scores, axis=1, kind="stable")[:, :CLASSES_IN_A_REASON]
        column = Tails(form.mean[[term]], form.scale[[term]], form.freedom[[term]])
        cells = chosen.numbers([self.terms[term]]).tile(0, len(rows))
        p_values = np.exp(np.take_along_axis(column.evidence(cells)[:, 0], best, axis=1))
        described = zip(super().values(data, term, rows), p_values, best, strict=True)
        return [f"{value} (p = {self._listed(*found)})" for value, *found in described]

    def _listed(self, p_values: Floats, classes: Array) -> str:
        pairs = zip(p_values.tolist(), classes.tolist(), strict=True)
        return ", ".join(f"{p:.2g} in {self.classes[code]}" for p, code in pairs)

    def tables(self, class_weights: Floats) -> list[TermTable]:
        tails = self.form
        gaussians = GaussianPart.of(self.terms, self.rows, tails.mean, self.variance)
        tables = gaussians.tables(class_weights)
        scales = share(np.ones_like(tails.scale), tails.scale)
        return [
            replace(table, parameters={**table.parameters, "t scale": s, "degrees of freedom": f})
            for table, s, f in zip(tables, scales, tails.freedom, strict=True)
        ]
