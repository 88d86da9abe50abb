"""What each column of a table is taken to be, decided once."""

import difflib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

import pyarrow as pa

from naivete.core.data.arrow import ValueType
from naivete.core.data.blocks import Name
from naivete.core.data.free_text import looks_like_text
from naivete.core.data.table import Table
from naivete.errors import InputError
from naivete.records import record, require

KINDS = ("gaussian", "binned", "bernoulli", "poisson", "counts", "categorical", "text", "ignore")
# A column of numbers whose family is left to the model.
NUMBER = "number"
VALUE_TYPES = ("number", "bool", "string", "time", "empty")

ChosenKinds: TypeAlias = Mapping[Name, str] | str | None


@record("schema")
class Schema:
    """Each column's name, kind and type of value. A column with no value yet is "empty".

    `positional` says that training gave the columns no names.
    """

    names: tuple[Name, ...]
    kinds: tuple[str, ...]
    types: tuple[ValueType, ...]
    positional: bool

    def __post_init__(self) -> None:
        require(len(set(self.names)) == len(self.kinds) == len(self.types), "columns differ")
        require(set(self.kinds) <= {*KINDS, NUMBER}, "a column's kind is unknown")
        require(set(self.types) <= set(VALUE_TYPES), "a column's type is unknown")

    def of_kind(self, *kinds: str) -> tuple[Name, ...]:
        return tuple(n for n, kind in zip(self.names, self.kinds, strict=True) if kind in kinds)

    @cached_property
    def used(self) -> tuple[Name, ...]:
        return self.of_kind(*(set(self.kinds) - {"ignore"}))

    def align(self, table: Table) -> Table:
        """Return the table under this schema's names, or say which column it lacks."""
        if table.names == self.names:
            return table
        if table.bare_texts:
            if len(self.used) > 1:
                raise InputError(f"The model needs a table with the columns {_listed(self.used)}.")
            return table.renamed(self.used) if self.used else table
        absent = [name for name in self.used if name not in table.positions]
        if table.positional or (self.positional and absent):
            if len(table.names) == len(self.names):
                return table.renamed(self.names)
            if table.positional:
                raise InputError(
                    f"X has {len(table.names)} features, but NaiveBayes is expecting "
                    f"{len(self.names)} features as input."
                )
        if absent:
            raise absent_columns(absent, table.names)
        return table

    def unite(self, other: "Schema") -> "Schema":
        """Return the schema for the rows of both, or say why they cannot be one model."""
        if (self.names, self.kinds, self.types) == (other.names, other.kinds, other.types):
            return self
        theirs = dict(zip(other.names, zip(other.kinds, other.types, strict=True), strict=True))
        one_sided = {*self.used, *other.used} - (set(self.names) & set(theirs))
        if one_sided:
            raise InputError(
                f"Only one model has the columns {_listed(sorted(one_sided, key=str))}."
            )
        kinds, types = list(self.kinds), list(self.types)
        for place, name in enumerate(self.names):
            kind, value_type = theirs.get(name, ("ignore", "empty"))
            if value_type == "empty" and kind in ("ignore", kinds[place]):
                continue
            if types[place] == "empty" and kinds[place] in ("ignore", kind):
                kinds[place], types[place] = kind, value_type
            elif kind != kinds[place]:
                raise InputError(
                    f"Column {name!r} is {kinds[place]} in one model and {kind} in the other. "
                    "Train both with the same kind for it."
                )
            elif kind == "categorical" and value_type == "string":
                types[place] = value_type
        return Schema(self.names, tuple(kinds), tuple(types), self.positional)


def _listed(names: Sequence[Name]) -> str:
    more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return ", ".join(map(repr, names[:8])) + more


def absent_columns(absent: Sequence[Name], present: Sequence[Name]) -> InputError:
    close = difflib.get_close_matches(str(absent[0]), [str(name) for name in present[:5000]], 1)
    hint = f" The closest name is {close[0]!r}." if close else ""
    return InputError(f"The data has no column named {_listed(absent)}.{hint}")


def check_kinds(chosen: ChosenKinds) -> None:
    if not (chosen is None or isinstance(chosen, str | Mapping)):
        raise InputError("columns must map column names to kinds, or be one kind for them all.")
    for kind in [chosen] if isinstance(chosen, str) else (chosen or {}).values():
        if kind not in KINDS:
            raise InputError(f"{kind!r} is not a column kind. Choose from: {', '.join(KINDS)}.")


def infer_schema(table: Table, chosen: ChosenKinds, earlier: Schema | None = None) -> Schema:
    """Decide each column's kind, keeping what an `earlier` part of the same data settled."""
    names = table.names if earlier is None else earlier.names
    if earlier is not None and "empty" not in earlier.types:
        return earlier
    forced = dict.fromkeys(names, chosen) if isinstance(chosen, str) else dict(chosen or {})
    if earlier is None and (absent := [name for name in forced if name not in table.positions]):
        raise absent_columns(absent, names)
    kinds: list[str] = []
    types: list[ValueType] = []
    for place, name in enumerate(names):
        if earlier is not None and (earlier.types[place] != "empty" or name not in table.positions):
            kind, value_type = earlier.kinds[place], earlier.types[place]
        elif forced.get(name) == "ignore":
            kind, value_type = "ignore", "string"
        else:
            value_type = table.value_type(name)
            kind = forced.get(name) or _natural_kind(table, name, value_type)
        kinds.append(kind)
        types.append(value_type)
    positional = table.positional if earlier is None else earlier.positional
    return Schema(names, tuple(kinds), tuple(types), positional)


def _natural_kind(table: Table, name: Name, value_type: ValueType) -> str:
    if table.bare_texts:
        return "text"
    if value_type == "empty":
        return "ignore"
    if table.matrix is not None:
        return NUMBER
    column = table.column(name)
    is_coded = pa.types.is_dictionary(getattr(column, "type", pa.null()))
    if value_type != "string":
        return "categorical" if is_coded else NUMBER
    return "text" if looks_like_text(column) else "categorical"
