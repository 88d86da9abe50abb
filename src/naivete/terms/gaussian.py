"""A Gaussian for each column and class."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.readings import ZERO_OR_ONE
from naivete.core.encoders.columns import Numbers
from naivete.core.encoders.measures import Measure
from naivete.core.forms.quadratic import Quadratic
from naivete.core.part import Part, TermTable, importance
from naivete.core.statistics.fold import placed
from naivete.core.statistics.moments import Moments, share
from naivete.core.statistics.sums import Sums
from naivete.core.terms import Terms, places_among, unite_names
from naivete.errors import InputError
from naivete.records import record, require, require_array
from naivete.terms.discrete import BernoulliPart
from naivete.terms.numbers import SAMPLED_CLASSES, NumberPart

# A standard deviation below this share of the mean is rounding, not spread.
RESOLUTION = 8 * np.finfo(np.float64).eps
# The share of a column's variance that classes take when none of them has any spread.
FALLBACK_SHARE = 0.01
# Stands in for var_smoothing=0 where a variance would be exactly zero.
MIN_SHARE = 1e-30
# Bins reach this many standard deviations from each mean.
REACH = 4.0
# The middles of the four quarters of a standard Gaussian.
QUARTERS = np.array([-1.15, -0.32, 0.32, 1.15])


@record("gaussian-terms")
class GaussianTerms(Terms):
    """Columns that are Gaussian once `varied`, and Bernoulli while they hold only 0 and 1.

    `var_smoothing` asks for scikit-learn's rule for small variances.
    """

    kind: str
    columns: Sequence[Name]
    moments: Moments
    varied: Array
    var_smoothing: float | None = None

    def __post_init__(self) -> None:
        require(self.moments.shape[0] == len(self.columns), "columns do not match their statistics")
        require_array(self.varied, (len(self.columns),), np.bool_)

    @classmethod
    def of(cls, batch: Batch, kind: str, names: Sequence[Name]) -> "GaussianTerms":
        table, labels = batch.data, batch.labels
        moments = Moments.of(table.numbers(names), labels)
        varied = np.ones(len(names), bool) if kind == "gaussian" else ~_fits_binary(moments)
        if not varied.all():
            # Other values can mimic the moments of 0 and 1, so the cells have the last word.
            suspects = np.flatnonzero(~varied)
            sums = Sums.of(
                table.numbers([names[j] for j in suspects.tolist()]), labels, ZERO_OR_ONE
            )
            others = moments.weight[suspects] - sums.observed(labels.class_weights)
            varied[suspects] = (others > 1e-10 * labels.class_weights).any(axis=1)
        if kind == "bernoulli" and varied.any():
            name = names[int(varied.argmax())]
            raise InputError(
                f"Column {name!r} has the kind 'bernoulli', but holds values "
                "other than 0 and 1. Give it the kind 'categorical' or 'gaussian'."
            )
        return cls(kind, names, moments, varied)

    @property
    def name(self) -> str:
        return self.kind

    def summarize(self, batch: Batch) -> "GaussianTerms":
        return replace(self.of(batch, self.kind, self.columns), var_smoothing=self.var_smoothing)

    def with_classes(self, places: Array, n_classes: int) -> "GaussianTerms":
        return replace(self, moments=self.moments.placed(places, n_classes, axis=1))

    def _among(self, names: Sequence[Name]) -> tuple[Moments, Array]:
        if names == self.columns:
            return self.moments, self.varied
        where = (places_among(self.columns, names), len(names), 0)
        return self.moments.placed(*where), placed(self.varied, *where)

    def merge(self, other: "GaussianTerms") -> "GaussianTerms":
        names = unite_names(self.columns, other.columns)
        (mine, varied), (theirs, also_varied) = self._among(names), other._among(names)
        return replace(self, columns=names, moments=mine.merge(theirs), varied=varied | also_varied)

    def subtract(self, other: "GaussianTerms") -> "GaussianTerms":
        theirs, took_others = other._among(self.columns)
        moments = self.moments.subtract(theirs)
        binary_again = took_others & _fits_binary(moments) & (self.kind != "gaussian")
        return replace(self, moments=moments, varied=self.varied & ~binary_again)

    def kinds(self) -> dict[Name, str]:
        kinds = np.where(self.varied, "gaussian", "bernoulli").tolist()
        return dict(zip(self.columns, kinds, strict=True))

    def _select(self, chosen: Array) -> tuple[Sequence[Name], Moments]:
        if chosen.all():
            return self.columns, self.moments
        return tuple(compress(self.columns, chosen)), self.moments.select(chosen)

    @property
    def epsilon(self) -> float:
        """What scikit-learn's rule adds to every variance."""
        return float((self.var_smoothing or 0.0) * self.moments.pooled().variance.max())

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        parts: list[Part] = []
        if self.varied.any():
            names, moments = self._select(self.varied)
            if self.var_smoothing is None:
                mean, variance = pooled_gaussians(moments)
            else:
                mean, variance = _smoothed_gaussians(moments, class_weights, self.epsilon)
            parts.append(GaussianPart.of(names, moments.weight, mean, variance))
        if not self.varied.all():
            names, moments = self._select(~self.varied)
            ones = np.clip(moments.mean, 0, 1) * moments.weight
            parts.append(BernoulliPart.of(names, ones, moments.weight, alpha, ZERO_OR_ONE))
        return parts


@record("gaussian")
class GaussianPart(NumberPart):
    """Arrays are indexed [column, class]. A column with a variance of 0 gives no evidence."""

    encoder: Numbers
    form: Quadratic
    rows: Floats
    variance: Floats

    @classmethod
    def of(
        cls, names: Sequence[Name], rows: Floats, mean: Floats, variance: Floats
    ) -> "GaussianPart":
        spread = variance > 0
        safe = np.where(spread, variance, 1.0)
        scale, offset = (2 * safe) ** -0.5, -0.5 * np.log(2 * np.pi * safe)
        return cls(Numbers(names), Quadratic(mean, scale * spread, offset * spread), rows, variance)

    def tables(self, class_weights: Floats) -> list[TermTable]:
        form, weight, spread = self.form, self.rows, np.sqrt(self.variance)
        step = -(-weight.shape[1] // SAMPLED_CLASSES)
        tables = []
        for j, name in enumerate(self.terms):
            typical = (form.mean[j, ::step] + QUARTERS[:, np.newaxis] * spread[j, ::step]).ravel()
            evidence = (
                form.offset[j] - ((typical[:, np.newaxis] - form.mean[j]) * form.scale[j]) ** 2
            )
            frequencies = np.tile(weight[j, ::step], len(QUARTERS))
            rank = importance(evidence, frequencies, weight[j]) if weight[j].any() else 0.0
            parameters = {"rows": weight[j], "mean": form.mean[j], "standard deviation": spread[j]}
            tables.append(TermTable(name, "gaussian", rank, parameters=parameters))
        return tables

    def binned(self, term: Name, style: str, class_weights: Floats, n_bins: int) -> TermTable:
        """The counts are those that the Gaussians expect, and the evidence that of the middles."""
        from scipy.special import ndtr  # It is slow to import.

        place, form = self.terms.index(term), self.form
        mean, rows, variance = form.mean[place], self.rows[place], self.variance[place]
        spread = np.where(variance > 0, np.sqrt(variance), 1.0)
        # Each class has its share of the edges, so that a narrow one is not lost in a bin.
        points = np.unique(mean + np.outer(np.linspace(-REACH, REACH, n_bins + 1), spread))
        edges = np.unique(np.quantile(points, np.linspace(0, 1, n_bins + 1)))
        if len(edges) < 2:
            edges = np.append(edges, np.nextafter(edges, np.inf))
        counts = np.diff(ndtr((edges[:, np.newaxis] - mean) / spread), axis=0) * rows
        gaps = (edges[1:] + edges[:-1])[:, np.newaxis] / 2 - mean
        evidence = form.offset[place] - (gaps * form.scale[place]) ** 2
        # By the delta method, for an estimated mean and variance.
        weight, squares = 2 * variance * form.scale[place] ** 2, (gaps / spread) ** 2
        variances = weight**2 * (squares + (squares - 1) ** 2 / 2) / np.maximum(rows, 1)
        values = Measure(term, style, float(edges[0]), float(edges[-1])).ranges(edges[1:-1])
        table = TermTable(term, "gaussian", 0.0, values, counts, evidence=evidence)
        return replace(table, edges=edges, cuts=edges[1:-1], variances=variances)


def _smoothed_gaussians(
    moments: Moments, class_weights: Floats, epsilon: float
) -> tuple[Floats, Floats]:
    """scikit-learn's rule: add the same `epsilon` to every variance."""
    column = moments.pooled()
    unobserved = (moments.weight == 0) & (class_weights > 0)
    mean = np.where(unobserved, column.mean, moments.mean)
    variance = np.where(unobserved, column.variance, moments.variance) + epsilon
    return (mean, np.where(variance > 0, variance, MIN_SHARE * column.variance))


def pooled_gaussians(moments: Moments) -> tuple[Floats, Floats]:
    """Return means and variances, whatever the units: a class with no spread borrows some."""
    column = moments.pooled()
    own = _beyond_rounding(moments)
    within = share((own * moments.weight).sum(axis=1, keepdims=True), column.weight)
    borrowed = np.where(within > 0, within, FALLBACK_SHARE * column.variance)
    unobserved = moments.weight == 0
    variance = np.where(unobserved, column.variance, np.where(own > 0, own, borrowed))
    mean = np.where(unobserved, column.mean, moments.mean)
    return (mean, variance * (_beyond_rounding(column) > 0))


def _beyond_rounding(moments: Moments) -> Floats:
    variance = moments.variance
    return np.where(np.sqrt(variance) > RESOLUTION * np.abs(moments.mean), variance, 0.0)


def _fits_binary(moments: Moments) -> Array:
    """Tell for each column whether, as for 0 and 1, x and its square have the same sum."""
    sums = moments.weight * moments.mean
    gap = np.abs(moments.squares - sums * (1 - moments.mean))
    return np.asarray((gap <= 1e-9 * sums).all(axis=1))
