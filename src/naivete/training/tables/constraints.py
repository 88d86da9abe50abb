"""What the user allows the model: which tables it may have, and which way columns must go."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from naivete.arrays import Array
from naivete.core.data.blocks import Name
from naivete.core.data.schema import NUMBER, Schema, absent_columns
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.grid import MAX_SIDES
from naivete.errors import InputError

if TYPE_CHECKING:
    from naivete.training.methods.naive_bayes import NaiveBayesMethod

NO_LIMIT = 1 << 30


@dataclass(frozen=True)
class Constraints:
    """By source. The `named` joint terms, unless None, are all. A direction is -1, 0 or 1."""

    max_order: int
    max_joint: int
    named: list[tuple[int, ...]] | None
    directions: Array


class ColumnConstraints:
    """The same by column, checked against the schema."""

    def __init__(self, method: "NaiveBayesMethod", schema: Schema, n_classes: int) -> None:
        self._method, given = method, method.monotonic_cst or {}
        if isinstance(given, list) and len(given) != len(schema.names):
            raise InputError(
                f"monotonic_cst has {len(given)} values, but the data has {len(schema.names)} "
                "columns."
            )
        pairs = (
            given.items() if isinstance(given, Mapping) else zip(schema.names, given, strict=True)
        )
        self.directions: dict[Name, int] = {name: sign for name, sign in pairs if sign}
        self._named = method.interactions if isinstance(method.interactions, list) else None
        joined = [name for term in self._named or () for name in term]
        _check_kinds(schema, list(self.directions), (NUMBER, "binned"), "be monotonic")
        _check_kinds(schema, joined, (NUMBER, "binned", "categorical"), "be in an interaction")
        if self.directions and n_classes > 2:
            raise InputError(f"monotonic_cst needs two classes, and the data has {n_classes}.")
        if n_classes < 2:
            self.directions = {}
        kinds = schema.names if isinstance(method.columns, str) else method.columns or ()
        # The survey neither leaves these out nor changes their kind.
        self.kept = {*kinds, *self.directions, *joined}

    def by_source(self, encoder: CellEncoder) -> Constraints:
        method, sources = self._method, {name: s for s, name in enumerate(encoder.names)}
        directions = np.array([self.directions.get(name, 0) for name in encoder.names], np.int64)
        named, max_joint = None, NO_LIMIT
        if self._named is not None:
            terms = {frozenset(term): tuple(map(sources.__getitem__, term)) for term in self._named}
            named = list(terms.values())
        elif isinstance(method.interactions, int | np.integer):
            max_joint = int(method.interactions)
        is_single = max_joint == 0 or named == []
        return Constraints(
            1 if is_single else method.max_order or MAX_SIDES, max_joint, named, directions
        )


def _check_kinds(schema: Schema, names: list[Name], allowed: tuple[str, ...], role: str) -> None:
    if not names:
        return
    kinds = dict(zip(schema.names, zip(schema.kinds, schema.types, strict=True), strict=True))
    if absent := [name for name in names if name not in kinds]:
        raise absent_columns(absent, schema.names)
    for name in names:
        kind, held = kinds[name]
        if kind not in allowed or held == "empty":
            what = "no values" if held == "empty" else f"the kind {kind!r}"
            raise InputError(f"Column {name!r} cannot {role}: it has {what}.")
