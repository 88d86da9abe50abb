"""The plain model's statistics for columns of numbers."""

from dataclasses import replace
from functools import partial

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Name
from naivete.core.data.labels import Labels
from naivete.core.data.readings import COUNTS, ZERO_OR_ONE
from naivete.core.data.table import Table
from naivete.core.statistics.fold import placed
from naivete.core.statistics.moments import Moments
from naivete.core.statistics.sums import Sums
from naivete.errors import InputError
from naivete.families import discrete
from naivete.families.gaussian import pooled_bells
from naivete.models import textbook
from naivete.models.column_parts import CountsPart, NumberPart
from naivete.models.part import Part
from naivete.models.summary import places_among, unite_names
from naivete.records import record, require, require_array


@record("number-summary")
class NumberSummary:
    """Columns that are Gaussian once `varied`, and Bernoulli while they hold only 0 and 1."""

    kind: str
    names: tuple[Name, ...]
    moments: Moments
    varied: Array

    def __post_init__(self) -> None:
        require(self.moments.shape[0] == len(self.names), "columns do not match their statistics")
        require_array(self.varied, (len(self.names),), np.bool_)

    @classmethod
    def of(
        cls, table: Table, kind: str, names: tuple[Name, ...], labels: Labels
    ) -> "NumberSummary":
        moments = Moments.of(table.numbers(names), labels)
        varied = np.ones(len(names), bool) if kind == "gaussian" else ~_fits_binary(moments)
        if not varied.all():
            # Other values can mimic the moments of 0 and 1, so the cells have the last word.
            suspects = np.flatnonzero(~varied)
            sums = Sums.of(table.numbers([names[j] for j in suspects]), labels, ZERO_OR_ONE)
            others = moments.weight[suspects] - sums.observed(labels.class_weights)
            varied[suspects] = (others > 1e-10 * labels.class_weights).any(axis=1)
        if kind == "bernoulli" and varied.any():
            raise InputError(
                f"Column {names[varied.argmax()]!r} has the kind 'bernoulli', but holds values "
                "other than 0 and 1. Give it the kind 'categorical' or 'gaussian'."
            )
        return cls(kind, names, moments, varied)

    @property
    def group(self) -> tuple[Name, ...]:
        return (self.kind,)

    def with_classes(self, places: Array, n_classes: int) -> "NumberSummary":
        return replace(self, moments=self.moments.placed(places, n_classes, axis=1))

    def _among(self, names: tuple[Name, ...]) -> tuple[Moments, Array]:
        if names == self.names:
            return self.moments, self.varied
        where = (places_among(self.names, names), len(names), 0)
        return self.moments.placed(*where), placed(self.varied, *where)

    def merge(self, other: "NumberSummary") -> "NumberSummary":
        names = unite_names(self.names, other.names)
        (mine, varied), (theirs, also_varied) = self._among(names), other._among(names)
        return NumberSummary(self.kind, names, mine.merge(theirs), varied | also_varied)

    def subtract(self, other: "NumberSummary") -> "NumberSummary":
        theirs, took_others = other._among(self.names)
        moments = self.moments.subtract(theirs)
        binary_again = took_others & _fits_binary(moments) & (self.kind != "gaussian")
        return replace(self, moments=moments, varied=self.varied & ~binary_again)

    def kinds(self) -> dict[Name, str]:
        kinds = np.where(self.varied, "gaussian", "bernoulli").tolist()
        return dict(zip(self.names, kinds, strict=True))

    def _select(self, chosen: Array) -> tuple[tuple[Name, ...], Moments]:
        if chosen.all():
            return self.names, self.moments
        return tuple(self.names[j] for j in np.flatnonzero(chosen)), self.moments.select(chosen)

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        parts: list[Part] = []
        if self.varied.any():
            names, moments = self._select(self.varied)
            bells = pooled_bells(moments)
            tables = partial(textbook.gaussian_tables, names, bells, moments.weight)
            parts.append(NumberPart(bells.form(), names, tables))
        if not self.varied.all():
            names, moments = self._select(~self.varied)
            ones = np.clip(moments.mean, 0, 1) * moments.weight
            form = discrete.bernoulli(ones, moments.weight, alpha, ZERO_OR_ONE)
            tables = partial(textbook.bernoulli_tables, names, form, ones, moments.weight)
            parts.append(NumberPart(form, names, tables))
        return parts


def _fits_binary(moments: Moments) -> Array:
    """Tell for each column whether, as for 0 and 1, x and its square have the same sum."""
    sums = moments.weight * moments.mean
    gap = np.abs(moments.squares - sums * (1 - moments.mean))
    return np.asarray((gap <= 1e-9 * sums).all(axis=1))


@record("count-summary")
class CountSummary:
    """Columns that are each Poisson, or together one multinomial, as `kind` says."""

    kind: str
    names: tuple[Name, ...]
    sums: Sums

    def __post_init__(self) -> None:
        require(self.sums.shape[0] == len(self.names), "columns do not match their statistics")

    @classmethod
    def of(cls, table: Table, kind: str, names: tuple[Name, ...], labels: Labels) -> "CountSummary":
        block = table.numbers(names, additive=kind == "counts")
        return cls(kind, names, Sums.of(block, labels, COUNTS))

    @property
    def group(self) -> tuple[Name, ...]:
        return (self.kind,)

    def with_classes(self, places: Array, n_classes: int) -> "CountSummary":
        return replace(self, sums=self.sums.placed(places, n_classes, axis=1))

    def _among(self, names: tuple[Name, ...]) -> Sums:
        return self.sums.placed(places_among(self.names, names), len(names), axis=0)

    def merge(self, other: "CountSummary") -> "CountSummary":
        return replace(self, sums=self.sums.merge(other._among(self.names)))

    def subtract(self, other: "CountSummary") -> "CountSummary":
        return replace(self, sums=self.sums.subtract(other._among(self.names)))

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        names, counts = self.names, self.sums.sums
        if self.kind == "counts":
            form = discrete.multinomial(counts, alpha)
            table = partial(textbook.counts_table, "counts", names, counts, form.weights)
            return [CountsPart(form, names, lambda: [table(class_weights)])]
        observed = self.sums.observed(class_weights)
        rates = discrete.poisson_rates(counts, observed, alpha)
        tables = partial(textbook.poisson_tables, names, rates, observed)
        return [NumberPart(discrete.poisson(rates), names, tables)]
