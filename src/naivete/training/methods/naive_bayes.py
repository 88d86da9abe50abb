"""The method of `NaiveBayes`: the textbook's terms, or tuned tables."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, TypeAlias, cast

import numpy as np

import naivete.terms.binned.part  # noqa: F401  # Registers the records of a tuned model.
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.frames import column_names
from naivete.core.data.schema import ChosenKinds, Schema, check_kinds, infer_schema
from naivete.core.method import Ability, check_amount, check_switch
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.records import record
from naivete.terms.textbook import textbook_terms
from naivete.training.config import DEFAULT, Config
from naivete.training.draft import Draft, TunedMethod
from naivete.training.sample import Sample, draw_table

# A limit, or the columns of each.
Interactions: TypeAlias = int | Iterable[Iterable[Name]] | None
# By column or, as in scikit-learn, one for each column in turn.
Directions: TypeAlias = Mapping[Name, int] | Iterable[int] | None

MAX_NAMED_ORDER = 4


@record("NaiveBayes")
class NaiveBayesMethod(TunedMethod):
    estimator_name: ClassVar[str] = "NaiveBayes"

    plain: bool = False
    alpha: float = 1.0
    columns: ChosenKinds = None
    interactions: Interactions = None
    max_order: int | None = None
    monotonic_cst: Directions = None
    random_state: int | None = 0

    def __post_init__(self) -> None:
        check_switch("plain", self.plain)
        check_amount("alpha", self.alpha)
        _check_whole("max_order", self.max_order, 1)
        _check_whole("random_state", self.random_state, 0)
        checked = {
            "columns": checked_kinds(self.columns),
            "interactions": _checked_interactions(self.interactions, self.max_order),
            "monotonic_cst": _checked_directions(self.monotonic_cst),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.plain and (self.monotonic_cst or isinstance(self.interactions, list)):
            raise InputError(
                "The plain model has no interactions and takes no monotonic_cst. Use the default."
            )

    @property
    def abilities(self) -> tuple[Ability, ...]:
        return ("update", "forget", "merge") if self.plain else ("update",)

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

    def update(self, model: Any, batch: Batch) -> Any:
        if self.plain:
            return super().update(model, batch)
        from naivete.training.update import update_tuned

        return update_tuned(model, batch, DEFAULT)

    def sample(self, batches: Iterable[Batch], config: Config) -> Sample:
        return draw_table(batches, self.columns, config)

    def tune(self, sample: Sample, config: Config) -> Draft:
        from naivete.training.tables.tune import tune_table  # Only training pays for its imports.

        return tune_table(sample, self, config)


def _check_whole(name: str, value: Any, least: int) -> None:
    if not (value is None or (isinstance(value, Integral) and int(value) >= least)):
        raise InputError(f"{name} must be None or a whole number from {least}, not {value!r}.")


def _checked_interactions(interactions: Any, max_order: int | None) -> Interactions:
    if not isinstance(interactions, list | tuple | set):
        _check_whole("interactions", interactions, 0)
        return cast(int | None, interactions)
    most = min(MAX_NAMED_ORDER, max_order or MAX_NAMED_ORDER)
    for term in interactions:
        if not (isinstance(term, list | tuple | set) and 2 <= len(set(term)) == len(term) <= most):
            raise InputError(
                f"An interaction must be a tuple of 2 to {MAX_NAMED_ORDER} different columns, and "
                f"no more than max_order, not {term!r}."
            )
    return [column_names(list(term)) for term in interactions]


def _checked_directions(directions: Any) -> Directions:
    if directions is None:
        return None
    is_named = isinstance(directions, Mapping)
    values = list(directions.values()) if is_named else np.atleast_1d(directions).tolist()
    if not all(isinstance(value, Real) and value in (-1, 0, 1) for value in values):
        raise InputError(f"monotonic_cst must map columns to -1, 0 or +1, not {directions!r}.")
    values = list(map(int, values))
    return dict(zip(column_names(list(directions)), values, strict=True)) if is_named else values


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
