"""The method of `NaiveBayes`: the textbook's terms, or tuned tables."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, ClassVar

import naivete.terms.binned.part  # noqa: F401  # Registers the records of a tuned model.
from naivete.core.batch import Batch
from naivete.core.data.frames import column_names
from naivete.core.data.schema import ChosenKinds, Schema, check_kinds, infer_schema
from naivete.core.method import Ability, check_amount, check_switch
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.records import record
from naivete.terms.textbook import textbook_terms
from naivete.training.config import Config
from naivete.training.draft import Draft, TunedMethod
from naivete.training.sample import Sample, draw_table


@record("NaiveBayes")
class NaiveBayesMethod(TunedMethod):
    estimator_name: ClassVar[str] = "NaiveBayes"

    plain: bool = False
    alpha: float = 1.0
    columns: ChosenKinds = None
    interactions: int | None = None

    def __post_init__(self) -> None:
        check_switch("plain", self.plain)
        check_amount("alpha", self.alpha)
        limit: Any = self.interactions
        if not (limit is None or (isinstance(limit, Integral) and int(limit) >= 0)):
            raise InputError(f"interactions must be None or a whole number from 0, not {limit!r}.")
        object.__setattr__(self, "columns", checked_kinds(self.columns))

    @property
    def abilities(self) -> tuple[Ability, ...]:
        return ("update", "forget", "merge") if self.plain else ()

    @property
    def smoothing(self) -> float:
        return self.alpha

    def model(self, **fields: Any) -> TableModel:
        return TableModel(method=self, **fields)

    def summarize(self, batch: Batch, schema: Schema | None = None) -> TableModel:
        batch, schema = with_schema(batch, self.columns, schema)
        if binned := schema.of_kind("binned"):
            raise InputError(
                f"Column {binned[0]!r} has the kind 'binned', which the plain model lacks: bins "
                "cannot be merged. Use 'gaussian', 'categorical' or the default model."
            )
        labels, state = batch.labels, tuple(textbook_terms(batch, schema))
        return TableModel(labels.classes, labels.class_weights, self, state, schema=schema)

    def sample(self, batches: Iterable[Batch], config: Config) -> Sample:
        return draw_table(batches, self.columns, config)

    def tune(self, sample: Sample, config: Config) -> Draft:
        from naivete.training.tables.tune import tune_table  # Only training pays for its imports.

        return tune_table(sample, self, config)


def checked_kinds(columns: ChosenKinds) -> ChosenKinds:
    """Return the user's kinds, under the names that a table gives their columns."""
    check_kinds(columns)
    if not isinstance(columns, Mapping):
        return columns
    return dict(zip(column_names(list(columns)), columns.values(), strict=True))


def with_schema(batch: Batch, chosen: ChosenKinds, earlier: Schema | None) -> tuple[Batch, Schema]:
    """Return the batch under the names of any `earlier` schema, and its own schema."""
    table = batch.data if earlier is None else earlier.match(batch.data)
    schema = infer_schema(table, chosen, earlier)
    return Batch(schema.align(table), batch.labels), schema
