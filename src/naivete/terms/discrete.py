"""Terms for columns that count: Bernoulli, multinomial, complement and Poisson.

Arrays are indexed [column, class]. `alpha` is a number, or a column of one for each column.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name, Sparse
from naivete.core.data.readings import COUNTS, Reading
from naivete.core.data.table import Table
from naivete.core.encoders.columns import Numbers
from naivete.core.forms.linear import Linear
from naivete.core.part import Items, Part, TermTable, importance, spreads
from naivete.core.statistics.fold import ROUNDING
from naivete.core.statistics.moments import share
from naivete.core.statistics.sums import Sums
from naivete.core.terms import Terms, places_among
from naivete.parallel import tiles
from naivete.records import record, require
from naivete.terms.numbers import SAMPLED_CLASSES, NumberPart, level_table

# No smoothing is scored as this much, which gives the limit as alpha falls instead of NaN.
TINY_ALPHA = 1e-100
# Bernoulli columns beyond this many are a bag of words, and explain themselves as one term.
MAX_BERNOULLI_TERMS = 10_000


def positive(alpha: Floats | float) -> Floats:
    return np.asarray(np.maximum(alpha, TINY_ALPHA))


@record("count-terms")
class CountTerms(Terms):
    """The sums of columns that are each "bernoulli" or "poisson", or together one term: "counts",
    "complement" or "normed complement".
    """

    kind: str
    columns: Sequence[Name]
    sums: Sums
    reading: Reading = COUNTS

    def __post_init__(self) -> None:
        require(self.sums.shape[0] == len(self.columns), "columns do not match their statistics")

    @classmethod
    def of(
        cls, batch: Batch, kind: str, names: Sequence[Name], reading: Reading = COUNTS
    ) -> "CountTerms":
        block = batch.data.numbers(names, additive=kind not in ("bernoulli", "poisson"))
        return cls(kind, names, Sums.of(block, batch.labels, reading), reading)

    @property
    def name(self) -> str:
        return "counts" if "complement" in self.kind else self.kind

    def summarize(self, batch: Batch) -> "CountTerms":
        return self.of(batch, self.kind, self.columns, self.reading)

    def with_classes(self, places: Array, n_classes: int) -> "CountTerms":
        return replace(self, sums=self.sums.placed(places, n_classes, axis=1))

    def _among(self, names: Sequence[Name]) -> Sums:
        if names == self.columns:
            return self.sums
        return self.sums.placed(places_among(self.columns, names), len(names), axis=0)

    def merge(self, other: "CountTerms") -> "CountTerms":
        return replace(self, sums=self.sums.merge(other._among(self.columns)))

    def subtract(self, other: "CountTerms") -> "CountTerms":
        return replace(self, sums=self.sums.subtract(other._among(self.columns)))

    def parts(self, alpha: Any, class_weights: Floats) -> list[Part]:
        names, counts, observed = self.columns, self.sums.sums, self.sums.observed(class_weights)
        if self.kind == "bernoulli":
            return [BernoulliPart.of(names, counts, observed, alpha, self.reading)]
        if self.kind == "poisson":
            return [PoissonPart.of(names, counts, observed, alpha)]
        if self.kind == "counts":
            weights = _log_shares(counts + positive(alpha))
        else:
            # A class scores by how badly all the others together fit (Rennie et al. 2003).
            weights = -_log_shares(counts.sum(axis=1, keepdims=True) - counts + positive(alpha))
        if self.kind == "normed complement":
            weights = share(weights, weights.sum(axis=0))
        return [CountsPart(Numbers(names), Linear(weights, reading=COUNTS), counts)]


def _log_shares(counts: Floats) -> Floats:
    """Overwrite the counts with the logs of their shares in each class."""
    counts *= 1 / counts.sum(axis=0)
    return np.log(counts, out=counts)


@record("counts")
class CountsPart(NumberPart):
    """Columns that form one term together, in which `top` names the columns that are not zero."""

    encoder: Numbers
    form: Linear
    counts: Floats

    @property
    def terms(self) -> Sequence[Name]:
        return ["counts"]

    def items(self, data: Table) -> Items:
        return _counted_items(self.encoder, self.form, data)

    def column_importances(self, class_weights: Floats) -> dict[Name, float]:
        per_row = self.counts.sum(axis=1) / class_weights.sum()
        moves = spreads(self.form.weights, class_weights) * per_row
        return dict(zip(self.encoder.columns, moves.tolist(), strict=True))

    def tables(self, class_weights: Floats) -> list[TermTable]:
        counts, logs = self.counts, self.form.weights
        per_row = counts.sum() / class_weights.sum()
        rank = float(per_row * importance(logs, counts.sum(axis=1), class_weights))
        likelihoods = np.exp(logs) if logs.max() <= 0 else None
        names = list(map(str, self.encoder.columns))
        return [TermTable("counts", "counts", rank, names, counts, likelihoods, logs)]


@record("bernoulli")
class BernoulliPart(NumberPart):
    encoder: Numbers
    form: Linear
    ones: Floats
    observed: Floats

    @classmethod
    def of(
        cls, names: Sequence[Name], ones: Floats, observed: Floats, alpha: Any, reading: Reading
    ) -> "BernoulliPart":
        return cls(Numbers(names), bernoulli(ones, observed, alpha, reading), ones, observed)

    @property
    def _is_bag(self) -> bool:
        return len(self.ones) > MAX_BERNOULLI_TERMS

    @property
    def terms(self) -> Sequence[Name]:
        return ["counts"] if self._is_bag else self.encoder.columns

    def items(self, data: Table) -> Items | None:
        return _counted_items(self.encoder, self.form, data) if self._is_bag else None

    def tables(self, class_weights: Floats) -> list[TermTable]:
        counts, logs = bernoulli_levels(self.form, self.ones, self.observed)
        return [
            level_table(name, "bernoulli", ["0", "1"], counts[j], logs[j])
            for j, name in enumerate(self.encoder.columns)
        ]


def bernoulli(ones: Floats, observed: Floats, alpha: Floats | float, reading: Reading) -> Linear:
    alpha = positive(alpha)
    zeros = observed - ones
    log_zeros = np.log(zeros * (zeros > ROUNDING * observed) + alpha)
    offsets = log_zeros - np.log(observed + 2 * alpha)
    return Linear(np.log(ones + alpha) - log_zeros, offsets, reading)


def bernoulli_levels(form: Linear, ones: Floats, observed: Floats) -> tuple[Floats, Floats]:
    """Return counts and log-likelihoods, indexed [column, 0 or 1, class]."""
    absent = np.zeros_like(ones) if form.offsets is None else form.offsets
    counts = np.stack([np.maximum(observed - ones, 0.0), ones], axis=1)
    return counts, np.stack([absent, absent + form.weights], axis=1)


@record("poisson")
class PoissonPart(NumberPart):
    """The factorial of the count is left out, because it is the same for every class."""

    encoder: Numbers
    form: Linear
    rates: Floats
    observed: Floats

    @classmethod
    def of(
        cls, names: Sequence[Name], sums: Floats, observed: Floats, alpha: float
    ) -> "PoissonPart":
        # A class with no event at all is granted up to half of one.
        events = np.where(sums > 0, sums, positive(min(alpha, 1.0) / 2))
        overall = share(sums.sum(axis=1, keepdims=True), observed.sum(axis=1, keepdims=True))
        rates = np.where(observed > 0, share(events, observed), overall)
        # A column with no event in any class gives no evidence.
        rates = np.where(overall > 0, rates, TINY_ALPHA)
        return cls(Numbers(names), Linear(np.log(rates), -rates, COUNTS), rates, observed)

    def tables(self, class_weights: Floats) -> list[TermTable]:
        step, tables = -(-len(class_weights) // SAMPLED_CLASSES), []
        for name, rate, weight in zip(self.terms, self.rates, self.observed, strict=True):
            evidence = rate[::step, np.newaxis] * np.log(rate) - rate
            rank = importance(evidence, weight[::step], weight) if weight.any() else 0.0
            parameters = {"rows": weight, "mean": rate}
            tables.append(TermTable(name, "poisson", rank, parameters=parameters))
        return tables


def _counted_items(encoder: Numbers, form: Linear, data: Table) -> Items:
    block = data.numbers(encoder.columns)
    found = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))]
    for start, stop in tiles(0, block.n_rows, block.tile_rows):
        tile = block.tile(start, stop)
        if isinstance(tile, Sparse):
            rows, (cells, columns) = tile.entry_rows(), tile.entries()
        else:
            rows, columns = np.nonzero(tile.window().T)
            cells = tile.window()[columns, rows]
        amounts = form.reading.values(cells)
        found.append(((rows + start)[amounts > 0], columns[amounts > 0], amounts[amounts > 0]))
    rows, columns, amounts = (np.concatenate(part) for part in zip(*found, strict=True))
    evidence: Floats = amounts[:, np.newaxis] * form.weights[columns]

    def name(items: Array) -> list[str]:
        return [str(encoder.columns[column]) for column in columns[items].tolist()]

    return Items(rows, evidence, name)
