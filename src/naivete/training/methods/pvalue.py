"""The classifier that multiplies p-values, and that can say that a row fits no class."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from naivete.arrays import Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name, tile_rows_for
from naivete.core.data.schema import NUMBER, ChosenKinds, Schema
from naivete.core.forms.scorer import Scorer
from naivete.core.method import Ability, Method
from naivete.core.part import Part
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.parallel import map_items, tiles
from naivete.records import record
from naivete.terms.pvalue import PValueTerms
from naivete.training.methods.naive_bayes import checked_kinds, with_schema

NUMERIC_KINDS = (NUMBER, "gaussian")


@record("PValueClassifier")
class PValueMethod(Method):
    """Columns without numbers are ignored."""

    estimator_name: ClassVar[str] = "PValueClassifier"

    columns: ChosenKinds = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", checked_kinds(self.columns))

    @property
    def abilities(self) -> tuple[Ability, ...]:
        return ("update", "merge", "reject")

    @property
    def smoothing(self) -> float:
        return 0.0

    def model(self, **fields: Any) -> "PValueModel":
        return PValueModel(method=self, **fields)

    def summarize(self, batch: Batch, schema: Schema | None = None) -> "PValueModel":
        batch, schema = with_schema(batch, self.columns, schema)
        kinds = tuple(NUMBER if kind in NUMERIC_KINDS else "ignore" for kind in schema.kinds)
        labels, schema = batch.labels, replace(schema, kinds=kinds)
        state = (PValueTerms.of(batch, schema.used),)
        return PValueModel(labels.classes, labels.class_weights, self, state, schema=schema)

    def class_priors(self, class_weights: Floats) -> Floats:
        """The product of p-values takes no account of how common a class is."""
        return np.asarray((class_weights > 0) / np.count_nonzero(class_weights))


class PValueModel(TableModel):
    method: PValueMethod
    state: tuple[PValueTerms]

    def checked(self) -> "PValueModel":
        if not self.schema.used:
            raise InputError(
                "The p-value classifier needs a column of numbers, and the data has none. Use "
                "NaiveBayes (--method bayes) for categories and text."
            )
        return super().checked()

    @property
    def column_kinds(self) -> dict[Name, str]:
        return dict.fromkeys(self.schema.names, "ignore") | dict.fromkeys(
            self.schema.used, "gaussian"
        )

    @property
    def notes(self) -> Sequence[str]:
        chosen = self.method.columns if isinstance(self.method.columns, dict) else {}
        return [
            f"Column {name!r} is left out: p-values need numbers."
            for name in self.schema.of_kind("ignore")
            if chosen.get(name) != "ignore"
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
        tails = self.state[0].tails
        out = Scorer(np.zeros(tails.n_classes), [tails]).scores([block], n_rows)
        varies = tails.scale.max(axis=1) > 0
        overlap_if_whole = self.state[0].overlap(varies[np.newaxis])

        def combine(bounds: tuple[int, int]) -> None:
            seen = ~np.isnan(block.tile(*bounds).dense().window().T) & varies
            n_seen, log_products = seen.sum(axis=1, keepdims=True), out[slice(*bounds)]
            overlap = np.repeat(overlap_if_whole, len(seen), axis=0)
            if (gappy := n_seen[:, 0] < varies.sum()).any():
                overlap[gappy] = self.state[0].overlap(seen[gappy])
            gammaincc(np.maximum(n_seen, 1) / overlap, -log_products / overlap, out=log_products)

        size = tile_rows_for(block.n_columns + tails.n_classes)
        map_items(combine, list(tiles(0, n_rows, size)), 100 * out.size)
        out[:, self.class_weights == 0] = 0.0
        return out

    @cached_property
    def parts(self) -> Sequence[Part]:
        (part,) = self.state[0].parts(0.0, self.class_weights)
        return [replace(part, base=self.base, classes=self.labels)]
