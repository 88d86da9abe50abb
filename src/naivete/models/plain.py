"""The textbook model on a table of mixed columns. Its statistics merge exactly."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from naivete.arrays import Array
from naivete.core.data.blocks import Name
from naivete.core.data.schema import NUMBER, Schema, infer_schema
from naivete.core.statistics.fold import difference, never_learned
from naivete.errors import InputError
from naivete.models.category_summary import CategorySummary
from naivete.models.mergeable import Mergeable
from naivete.models.number_summaries import CountSummary, NumberSummary
from naivete.models.part import Part
from naivete.models.summary import Summary
from naivete.models.table_model import Batch, NaiveBayesModel, TableSettings
from naivete.models.words import WordSummary
from naivete.records import record

SUMMARIES: dict[str, Any] = {
    NUMBER: NumberSummary,
    "gaussian": NumberSummary,
    "bernoulli": NumberSummary,
    "poisson": CountSummary,
    "counts": CountSummary,
    "categorical": CategorySummary,
}


@record("plain-model")
class PlainModel(NaiveBayesModel, Mergeable):
    summaries: tuple[Summary, ...]

    @classmethod
    def of(
        cls, batch: Batch, settings: TableSettings, earlier: Schema | None = None
    ) -> "PlainModel":
        """Learn one batch. With the schema of `earlier` batches, it will merge with them."""
        table = batch.table if earlier is None else earlier.align(batch.table)
        schema, labels = infer_schema(table, settings.columns, earlier), batch.labels
        if binned := schema.of_kind("binned"):
            raise InputError(
                f"Column {binned[0]!r} has the kind 'binned', which the plain model lacks: bins "
                "cannot be merged. Use 'gaussian', 'categorical' or the default model."
            )
        summaries: list[Summary] = [
            summary.of(table, kind, names, labels)
            for kind, summary in SUMMARIES.items()
            if (names := schema.of_kind(kind))
        ]
        summaries += [WordSummary.of(table, name, labels) for name in schema.of_kind("text")]
        return cls(labels.classes, labels.class_weights, settings, schema, tuple(summaries))

    def make_parts(self) -> Sequence[Part]:
        arguments = (self.settings.alpha, self.class_weights)
        return [part for summary in self.summaries for part in summary.parts(*arguments)]

    @property
    def column_kinds(self) -> dict[Name, str]:
        kinds = dict(zip(self.schema.names, self.schema.kinds, strict=True))
        for summary in self.summaries:
            if isinstance(summary, NumberSummary):
                kinds |= summary.kinds()
        return kinds

    @property
    def notes(self) -> Sequence[str]:
        columns = zip(self.schema.names, self.schema.types, strict=True)
        return [f"Column {name!r} has no values." for name, held in columns if held == "empty"]

    def known_values(self, name: Name) -> tuple[Any, ...]:
        for summary in self.summaries:
            if isinstance(summary, CategorySummary) and name in summary.columns:
                return summary.columns[name].categories.values
        return ()

    def moved_statistics(self, places: Array, n_classes: int) -> dict[str, Any]:
        return {"summaries": tuple(s.with_classes(places, n_classes) for s in self.summaries)}

    def merge(self, other: "PlainModel") -> "PlainModel":
        schema = self.schema.unite(other.schema)
        mine, theirs = self.paired(other)
        summaries = {summary.group: summary for summary in mine.summaries}
        for summary in theirs.summaries:
            own = summaries.get(summary.group)
            summaries[summary.group] = summary if own is None else own.merge(summary)
        weights = mine.class_weights + theirs.class_weights
        return replace(
            mine, class_weights=weights, schema=schema, summaries=tuple(summaries.values())
        )

    def update(self, batch: Batch) -> "PlainModel":
        return self.merge(self.of(batch, self.settings, self.schema))

    def forget(self, batch: Batch) -> "PlainModel":
        """Return the model as if it had never learned these rows."""
        mine, theirs = self.paired(self.of(batch, self.settings, self.schema))
        weights = difference(mine.class_weights, theirs.class_weights)
        if not weights.any():
            raise InputError("Cannot forget these rows: the model would have none left.")
        summaries = {summary.group: summary for summary in mine.summaries}
        for summary in theirs.summaries:
            if summary.group not in summaries:
                raise never_learned()
            summaries[summary.group] = summaries[summary.group].subtract(summary)
        return replace(mine, class_weights=weights, summaries=tuple(summaries.values()))
