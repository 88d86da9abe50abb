"""A model whose input is a table, matched to its schema by column name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.categories import Categories
from naivete.core.data.frames import as_table
from naivete.core.data.schema import Schema
from naivete.core.data.table import Table
from naivete.core.model import Model
from naivete.core.scoring import Scoring
from naivete.errors import InputError
from naivete.records import require


@dataclass(frozen=True, eq=False)
class TableModel(Model):
    schema: Schema = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(isinstance(self.schema, Schema), "it has no columns")

    @property
    def scoring(self) -> Scoring:
        return self.described(self.schema)

    @property
    def column_kinds(self) -> dict[Name, str]:
        """What each column was taken to be."""
        kinds = dict(zip(self.schema.names, self.schema.kinds, strict=True))
        for terms in self.state:
            kinds |= terms.kinds()
        return kinds

    @property
    def notes(self) -> Sequence[str]:
        if self.method.is_tuned:
            return self.remarks
        columns = zip(self.schema.names, self.schema.types, strict=True)
        return [f"Column {name!r} has no values." for name, held in columns if held == "empty"]

    def known_categories(self, name: Name) -> Categories | None:
        return next(filter(None, (part.known_categories(name) for part in self.parts)), None)

    def known_values(self, name: Name) -> tuple[Any, ...]:
        """Return the categories that the model knows in a column, if it has any."""
        known = self.known_categories(name)
        return () if known is None else known.values

    def summarize(self, batch: Batch) -> Self:
        return cast(Self, self.method.summarize(batch, self.schema))

    def merge(self, other: Self) -> Self:
        schema = self.schema.unite(other.schema)
        merged = super().merge(other)
        return merged if schema is self.schema else replace(merged, schema=schema)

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
