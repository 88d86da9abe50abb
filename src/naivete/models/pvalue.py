"""The classifier that multiplies p-values, and that can say that a row fits no class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Name, densified, tile_rows_for
from naivete.core.data.schema import NUMBER, ChosenKinds, Schema, infer_schema
from naivete.core.data.table import Table
from naivete.core.forms.scorer import Scorer
from naivete.core.forms.tails import Tails
from naivete.core.statistics.moments import share
from naivete.errors import InputError
from naivete.families.gaussian import pooled_bells
from naivete.models import textbook
from naivete.models.column_parts import NumberPart
from naivete.models.decision import Decision
from naivete.models.mergeable import Mergeable
from naivete.models.part import Part, TermTable
from naivete.models.pvalue_summary import PValueSummary
from naivete.models.table_model import Batch, TableModel, TableSettings
from naivete.parallel import map_items, tiles
from naivete.records import field_values, record, require

NUMERIC_KINDS = (NUMBER, "gaussian")
# A reason gives the p-values of this many of the row's best classes.
CLASSES_IN_A_REASON = 3


@dataclass
class PValuePart(NumberPart):
    form: Tails
    base: Floats
    labels: Sequence[Any]

    def block(self, data: Table) -> Block:
        return densified(data.numbers(self.names))

    def values(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        chosen, form = data.take(rows), self.form
        scores = Scorer(self.base, [form]).scores([self.block(chosen)], len(rows))
        best = np.argsort(-scores, axis=1, kind="stable")[:, :CLASSES_IN_A_REASON]
        column = Tails(form.mean[[term]], form.scale[[term]], form.freedom[[term]])
        cells = chosen.numbers([self.names[term]]).tile(0, len(rows))
        p_values = np.exp(np.take_along_axis(column.evidence(cells)[:, 0], best, axis=1))
        described = zip(super().values(data, term, rows), p_values, best, strict=True)
        return [f"{value} (p = {self._listed(*found)})" for value, *found in described]

    def _listed(self, p_values: Floats, classes: Array) -> str:
        pairs = zip(p_values.tolist(), classes.tolist(), strict=True)
        return ", ".join(f"{p:.2g} in {self.labels[code]}" for p, code in pairs)


@record("p-value-model")
class PValueModel(TableModel, Mergeable):
    """`columns` holds the kinds that the user chose. Columns without numbers are ignored."""

    columns: ChosenKinds
    schema: Schema
    summary: PValueSummary

    def __post_init__(self) -> None:
        super().__post_init__()
        require(set(self.summary.names) == set(self.schema.used), "its columns do not match")
        require(self.summary.moments.shape[1] == len(self.classes), "its classes do not match")

    @classmethod
    def of(cls, batch: Batch, columns: ChosenKinds, earlier: Schema | None = None) -> "PValueModel":
        """Learn one batch. With the schema of `earlier` batches, it will merge with them."""
        columns, labels = TableSettings(columns=columns).columns, batch.labels
        table = batch.table if earlier is None else earlier.align(batch.table)
        schema = infer_schema(table, columns, earlier)
        kinds = tuple(NUMBER if kind in NUMERIC_KINDS else "ignore" for kind in schema.kinds)
        schema = replace(schema, kinds=kinds)
        summary = PValueSummary.of(table, schema.used, labels)
        return cls(labels.classes, labels.class_weights, columns, schema, summary)

    def checked(self) -> "PValueModel":
        if not self.schema.used:
            raise InputError(
                "The p-value classifier needs a column of numbers, and the data has none. Use "
                "NaiveBayes (--method bayes) for categories and text."
            )
        return super().checked()

    @property
    def estimator_name(self) -> str:
        return "PValueClassifier"

    def parameters(self) -> dict[str, Any]:
        return {"columns": self.columns} | field_values(self.decision)

    @property
    def column_kinds(self) -> dict[Name, str]:
        return dict.fromkeys(self.schema.names, "ignore") | dict.fromkeys(
            self.schema.used, "gaussian"
        )

    @property
    def notes(self) -> Sequence[str]:
        chosen = self.columns if isinstance(self.columns, dict) else {}
        return [
            f"Column {name!r} is left out: p-values need numbers."
            for name in self.schema.of_kind("ignore")
            if chosen.get(name) != "ignore"
        ]

    @property
    def fitted_priors(self) -> Floats:
        """The product of p-values takes no account of how common a class is."""
        return np.asarray((self.class_weights > 0) / np.count_nonzero(self.class_weights))

    def make_parts(self) -> Sequence[Part]:
        summary = self.summary
        return [PValuePart(summary.tails, summary.names, self._tables, self.base, self.labels)]

    def _tables(self) -> list[TermTable]:
        summary, tails = self.summary, self.summary.tails
        bells, weight = pooled_bells(summary.moments), summary.moments.weight
        tables = textbook.gaussian_tables(summary.names, bells, weight)
        scales = share(np.ones_like(tails.scale), tails.scale)
        return [
            replace(table, parameters={**table.parameters, "t scale": s, "degrees of freedom": f})
            for table, s, f in zip(tables, scales, tails.freedom, strict=True)
        ]

    def p_values(self, data: Any) -> Floats:
        """Return p-values indexed [row, term, class], and NaN for a missing cell."""
        table = self.prepare(data)
        p_values = self.term_scores(table)
        np.exp(p_values, out=p_values)
        block = table.numbers(self.terms)
        for start, stop in tiles(0, len(table), tile_rows_for(block.n_columns)):
            p_values[start:stop][np.isnan(block.tile(start, stop).to_array().T)] = np.nan
        return p_values

    def typicality(self, data: Any) -> Floats:
        """Return the p-value of each whole row in each class: Fisher's, with Brown's correction."""
        from scipy.special import gammaincc

        (block,), n_rows = self.blocks(data)
        tails = self.summary.tails
        out = Scorer(np.zeros(tails.n_classes), [tails]).scores([block], n_rows)
        varies = tails.scale.max(axis=1) > 0
        overlap_if_whole = self.summary.overlap(varies[np.newaxis])

        def combine(bounds: tuple[int, int]) -> None:
            seen = ~np.isnan(block.tile(*bounds).dense().window().T) & varies
            n_seen, log_products = seen.sum(axis=1, keepdims=True), out[slice(*bounds)]
            overlap = np.repeat(overlap_if_whole, len(seen), axis=0)
            if (gappy := n_seen[:, 0] < varies.sum()).any():
                overlap[gappy] = self.summary.overlap(seen[gappy])
            gammaincc(np.maximum(n_seen, 1) / overlap, -log_products / overlap, out=log_products)

        size = tile_rows_for(block.n_columns + tails.n_classes)
        map_items(combine, list(tiles(0, n_rows, size)), 100 * out.size)
        out[:, self.class_weights == 0] = 0.0
        return out

    def moved_statistics(self, places: Array, n_classes: int) -> dict[str, Any]:
        return {"summary": self.summary.with_classes(places, n_classes)}

    def merge(self, other: "PValueModel") -> "PValueModel":
        schema = self.schema.unite(other.schema)
        mine, theirs = self.paired(other)
        weights = mine.class_weights + theirs.class_weights
        summary = mine.summary.merge(theirs.summary)
        return replace(mine, class_weights=weights, schema=schema, summary=summary)

    def update(self, batch: Batch) -> "PValueModel":
        return self.merge(self.of(batch, self.columns, self.schema))


def train_pvalue(batches: Iterable[Batch], columns: ChosenKinds, decision: Decision) -> PValueModel:
    model = None
    for batch in batches:
        model = PValueModel.of(batch, columns) if model is None else model.update(batch)
    if model is None:
        raise InputError("There are no rows to learn from.")
    return model.with_decision(decision)
