"""The model inside each of the five drop-in estimators: one family over all columns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.arrow import ValueType
from naivete.core.data.blocks import Name
from naivete.core.data.schema import Schema
from naivete.errors import InputError
from naivete.models.drop_in_families import Complement, Family, Statistics
from naivete.models.mergeable import Mergeable
from naivete.models.part import Part
from naivete.models.table_model import TableModel
from naivete.records import field_values, record, require


@record("drop-in-model")
class DropInModel(TableModel, Mergeable):
    """`names` is None if training gave the columns no names."""

    family: Family
    statistics: Statistics
    names: tuple[str, ...] | None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(isinstance(self.statistics, self.family.statistics_type), "it lacks statistics")
        n_columns, n_classes = self.statistics.shape
        require(n_classes == len(self.classes), "its statistics are for other classes")
        require(self.names is None or len(self.names) == n_columns, "its columns do not match")
        self.family.check_columns(n_columns)

    @property
    def estimator_name(self) -> str:
        return self.family.estimator_name

    def parameters(self) -> dict[str, Any]:
        return field_values(self.family)

    @cached_property
    def n_columns(self) -> int:
        return self.statistics.shape[0]

    @cached_property
    def schema(self) -> Schema:  # type: ignore[override]
        names: tuple[Name, ...] = tuple(range(self.n_columns)) if self.names is None else self.names
        types: tuple[ValueType, ...] = ("number",)
        kinds = (self.family.kind,) * len(names)
        return Schema(names, kinds, types * len(names), positional=self.names is None)

    @property
    def column_kinds(self) -> dict[Name, str]:
        return dict.fromkeys(self.schema.names, self.family.kind)

    def make_parts(self) -> Sequence[Part]:
        names = self.names or range(self.n_columns)
        return [self.family.part(self.statistics, self.class_weights, names)]

    @property
    def fitted_priors(self) -> Floats:
        shares = self.family.class_priors(self.class_weights)
        # The complement rule takes no account of priors.
        return np.ones(len(shares)) if isinstance(self.family, Complement) else shares

    def merge(self, other: "DropInModel") -> "DropInModel":
        if type(other.family) is not type(self.family):
            raise InputError(f"Cannot merge {self.estimator_name} with {other.estimator_name}.")
        if self.n_columns != other.n_columns or self.names != (other.names or self.names):
            raise InputError("Cannot merge models that were fitted on different columns.")
        if getattr(self.family, "binarize", None) != getattr(other.family, "binarize", None):
            raise InputError("Cannot merge counts that were made with different binarize values.")
        mine, theirs = self.paired(other)
        own: Any = mine.statistics
        weights = mine.class_weights + theirs.class_weights
        return replace(mine, class_weights=weights, statistics=own.merge(theirs.statistics))

    def moved_statistics(self, places: Array, n_classes: int) -> dict[str, Any]:
        return {"statistics": self.statistics.placed(places, n_classes, axis=1)}
