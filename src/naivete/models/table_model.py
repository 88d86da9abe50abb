"""What the models that read tables share."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from naivete.core.data.blocks import Name
from naivete.core.data.frames import as_table, column_names
from naivete.core.data.labels import Labels, read_labels
from naivete.core.data.schema import ChosenKinds, Schema, check_kinds
from naivete.core.data.table import Table
from naivete.errors import InputError
from naivete.models.base import Model
from naivete.records import field_values, record, require


class Batch(NamedTuple):
    table: Table
    labels: Labels


def make_batch(data: Any, y: Any, weights: Any = None) -> Batch:
    table = as_table(data)
    if not table.n_rows or not table.names:
        what = "feature" if table.n_rows else "sample"
        raise InputError(
            f"Found 0 {what}(s) (shape={(table.n_rows, len(table.names))}) while a minimum of 1 "
            "is required."
        )
    return Batch(table, read_labels(y, weights, table.n_rows))


def check_amount(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
        raise InputError(f"The {name!r} parameter must be a number from 0 up, not {value!r}.")


def check_switch(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"The {name!r} parameter must be True or False, not {value!r}.")


@record("table-settings")
class TableSettings:
    """The arguments of `NaiveBayes` that bear on training."""

    plain: bool = False
    alpha: float = 1.0
    columns: ChosenKinds = None
    interactions: int | None = None

    def __post_init__(self) -> None:
        check_switch("plain", self.plain)
        check_amount("alpha", self.alpha)
        check_kinds(self.columns)
        limit: Any = self.interactions
        if not (limit is None or (isinstance(limit, Integral) and int(limit) >= 0)):
            raise InputError(f"interactions must be None or a whole number from 0, not {limit!r}.")
        if isinstance(self.columns, Mapping):
            names = column_names(list(self.columns))
            object.__setattr__(
                self, "columns", dict(zip(names, self.columns.values(), strict=True))
            )


class TableModel(Model):
    """A model whose input is matched to a `schema` by column name."""

    schema: Schema

    @property
    @abstractmethod
    def column_kinds(self) -> dict[Name, str]:
        """What each column was taken to be."""

    def known_values(self, name: Name) -> tuple[Any, ...]:
        """Return the categories that the model knows in a column, if it has any."""
        return ()

    @cached_property
    def _ranks(self) -> dict[Name, int]:
        return {name: rank for rank, name in enumerate(self.schema.names)}

    def term_rank(self, term: Name) -> int:
        return self._ranks.get(term, len(self._ranks))

    def prepare(self, data: Any) -> Table:
        return self.schema.align(as_table(data))

    def prepare_one(self, row: Any) -> Mapping[Name, Any]:
        """Accept a mapping, a sequence in column order, or the text of a model of one column."""
        if type(row) is dict:
            return row
        if hasattr(row, "items"):
            return dict(row.items())
        if hasattr(row, "_asdict"):
            return dict(row._asdict())
        names = self.schema.names
        if row is None or isinstance(row, str):
            if len(self.schema.used) <= 1:
                return dict.fromkeys(self.schema.used, row)
        elif hasattr(row, "__len__") and len(row) == len(names):
            return dict(zip(names, row, strict=True))
        raise InputError(f"Expected one row, as a mapping with the keys {list(names[:8])}.")


@record("naive-bayes")
class NaiveBayesModel(TableModel):
    """What the plain and the default model of `NaiveBayes` share."""

    settings: TableSettings
    schema: Schema

    def __post_init__(self) -> None:
        super().__post_init__()
        require(isinstance(self.settings, TableSettings), "it has no settings")
        require(isinstance(self.schema, Schema), "it has no schema")

    @property
    def estimator_name(self) -> str:
        return "NaiveBayes"

    def parameters(self) -> dict[str, Any]:
        return field_values(self.settings) | field_values(self.decision)
