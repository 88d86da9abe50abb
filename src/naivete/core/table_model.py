"""A model whose input is a table, matched to its schema by column name."""

import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar, cast

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.conformal import HeldOut
from naivete.core.data.arrow import as_text
from naivete.core.data.blocks import Name
from naivete.core.data.categories import MANY_NEW, UNSEEN, Categories, new_values_note
from naivete.core.data.frames import as_table
from naivete.core.data.schema import Schema, absent_columns
from naivete.core.data.sparse import is_sparse
from naivete.core.data.table import Table
from naivete.core.effect import CURVE_BINS, effect_frame
from naivete.core.explanation import Explanation
from naivete.core.model import Model
from naivete.core.scoring import Scoring
from naivete.errors import InputError, NewValuesWarning
from naivete.records import require
from naivete.wording import listing, quote

Result = TypeVar("Result")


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
        read = [profile.note for profile in self.schema.profiles.values() if profile.note]
        if self.method.is_tuned:
            return [*read, *self.remarks]
        columns = zip(self.schema.names, self.schema.types, strict=True)
        return read + [
            f"Column {name!r} has no values." for name, held in columns if held == "empty"
        ]

    def known_categories(self, name: Name) -> Categories | None:
        return next(filter(None, (part.known_categories(name) for part in self.parts)), None)

    def known_values(self, name: Name) -> tuple[Any, ...]:
        """Return the categories that the model knows in a column, if it has any."""
        known = self.known_categories(name)
        return () if known is None else known.values

    def summarize(self, batch: Batch) -> Self:
        """Words are learned as they are written, but True as the "yes" that is known already."""
        table, changed = self.schema.align(batch.data), {}
        for name, known in self._known_words():
            if table.value_type(name) not in ("string", "empty"):
                changed[name] = known.respell(table.arrow(name))
        batch = replace(batch, data=table.with_columns(changed) if changed else table)
        return cast(Self, self.method.summarize(batch, self.schema))

    def _known_words(self) -> list[tuple[Name, Categories]]:
        """They come from the state, since a model that is learning has not made its parts."""
        found = (terms.known_categories() for terms in self.state)
        return [pair for known in found for pair in known.items() if pair[1].are_strings]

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

    def probabilities(self, data: Any) -> Floats:
        return self._minding_new_values(super().probabilities, data)

    def log_probabilities(self, data: Any) -> Floats:
        return self._minding_new_values(super().log_probabilities, data)

    def decide(self, data: Any) -> Array:
        return self._minding_new_values(super().decide, data)

    def explain(self, data: Any, by: str = "column") -> Explanation:
        return self._minding_new_values(partial(super().explain, by=by), data)

    def without(self, names: Sequence[Name]) -> Self:
        """Return the model for which these columns are unknown, and are not read."""
        if absent := [name for name in names if name not in self.schema.names]:
            raise absent_columns(absent, self.schema.names)
        unknown = tuple(name for name in self.schema.used if name in set(names))
        schema = replace(self.schema, unknown=(*self.schema.unknown, *unknown))
        tuned = tuple(part.without(unknown) for part in self.tuned)
        # Only a tuned model's probabilities can stand in for held-out scores.
        held_out = self.held_out if self.method.is_tuned or not unknown else None
        return replace(self, schema=schema, tuned=tuned, held_out=held_out)

    @property
    def unknown(self) -> tuple[Name, ...]:
        return self.schema.unknown

    def unlike_held_out(self, data: Any, held_out: HeldOut) -> Array | slice:
        """They lack a cell that training always had."""
        if set(self.unknown) - set(held_out.unknown):
            return slice(None)
        table = self.prepare(data)
        lacks = np.zeros(len(table), bool)
        for part in self.parts:
            lacks |= part.lacks_cells(table, self.unknown)
        return lacks

    def effect(self, column: Name, toward: int) -> Any:
        """Return a frame of the change in log-odds toward a class at each value of a column."""
        if column in self.schema.names and column not in self.schema.used:
            raise InputError(f"Column {quote(column)} has no effect: the model leaves it out.")
        if column in self.schema.of_kind("counts"):
            raise InputError(
                f"Column {quote(column)} has no curve: it is one of the counts, which form one "
                "term. Use `explain`, or give it the kind 'binned'."
            )
        part, weights = self.part_of(column), self.class_weights
        style = self.schema.style(column) if column in self.schema.names else "number"
        return effect_frame(part.binned(column, style, weights, CURVE_BINS), weights, toward)

    def column_importances(self) -> Floats:
        """Return each column's share in how far the model moves the log-odds."""
        importances = np.zeros(len(self.schema.names))
        for part in self.view().parts:
            for name, value in part.column_importances(self.class_weights).items():
                importances[self._ranks[name]] += value
        importances[[self._ranks[name] for name in self.schema.unknown]] = 0
        total = importances.sum()
        return importances / total if total else np.full(len(importances), 1 / len(importances))

    @cached_property
    def _categories(self) -> list[tuple[Name, Categories]]:
        found = ((name, self.known_categories(name)) for name in self.schema.of_kind("categorical"))
        return [(name, known) for name, known in found if known]

    def _minding_new_values(self, score: Callable[[Any], Result], data: Any) -> Result:
        """Warn of a column that is often new. Whoever passes a `Table` keeps their own account."""
        if isinstance(data, Table) or not self._categories:
            return score(data)
        unseen: dict[Name, dict[int, int]] = {}
        table = replace(self.prepare(data), unseen=unseen)
        result = score(table)
        for name, known in self._categories:
            counts = unseen.get(name)
            if counts and (count := sum(counts.values())) >= MANY_NEW * len(table):
                cells = table.arrow(name)[min(counts) :][: 1 << 16]
                example = as_text(cells[int(known.encode(cells).argmin())].as_py())
                _warn(new_values_note(name, count, len(table), example))
        return result

    def prepare_one(self, row: Any) -> Mapping[Name, Any]:
        cells = self.schema.align_one(self._as_mapping(row))
        for name, known in self._categories:
            if known.code(cells.get(name)) == UNSEEN:
                # Without the value, so that a service logs this once and not for each row.
                _warn(f"Column {quote(name)} had a value that is new to the model.")
        return cells

    def as_rows(self, row: Any) -> Table:
        cells = self._as_mapping(row)
        names = [name for name in self.schema.used if name in cells] or self.schema.names[:1]
        return self.prepare({name: [cells.get(name)] for name in names})

    def _as_mapping(self, row: Any) -> Mapping[Name, Any]:
        """Accept a mapping, a sequence in column order, or the text of a model of one column."""
        if type(row) is dict:
            return row
        if is_sparse(row):
            row = row.toarray().ravel()
        elif hasattr(row, "items"):
            return dict(row.items())
        if hasattr(row, "_asdict"):
            return dict(row._asdict())
        names = self.schema.names
        if row is None or isinstance(row, str):
            if len(self.schema.used) <= 1:
                return dict.fromkeys(self.schema.used, row)
        elif hasattr(row, "__len__") and len(row) == len(names):
            return dict(zip(names, row, strict=True))
        raise InputError(
            f"Expected one row, as a mapping with the keys {listing(self.schema.used)}."
        )


def _warn(message: str) -> None:
    """Name the line that called naivete."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("naivete."):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"{message} New values give no evidence.", NewValuesWarning, stacklevel=level)
