"""What each column of a table is taken to be, decided once."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any, TypeAlias, get_args

import numpy as np
import pyarrow as pa

from naivete.core.data.arrow import VALUE_TYPES, ValueType
from naivete.core.data.blocks import Name
from naivete.core.data.sparse import is_sparse
from naivete.core.data.table import Table
from naivete.core.values.free_text import looks_like_text, sampled_rows
from naivete.core.values.inference import Inference, Verdict, merge_as_floats, stored_profile
from naivete.core.values.profile import Profile
from naivete.errors import InputError
from naivete.records import field_values, record, require

KINDS = ("gaussian", "binned", "bernoulli", "poisson", "counts", "categorical", "text", "ignore")
# A column of numbers whose family is left to the model.
NUMBER = "number"

_BARE = {held: Profile(held) for held in get_args(ValueType)}
_PLAIN_VERDICTS = {held: Verdict(profile) for held, profile in _BARE.items()}
_PLAIN_NUMBERS = frozenset({int, float, bool, np.int64, np.float64})

ChosenKinds: TypeAlias = Mapping[Name, str] | str | None


@record("schema")
class Schema:
    """Each column's name, kind and type of value. A column with no value yet is "empty".

    `positional` says that training gave the columns no names. `profiles` say how cells are read,
    for the columns whose type does not say it all. The `unknown` columns are not read, and reach
    the model as missing.
    """

    names: tuple[Name, ...]
    kinds: tuple[str, ...]
    types: tuple[ValueType, ...]
    positional: bool
    profiles: dict[Name, Profile] = field(default_factory=dict)
    unknown: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        lengths = {len(own) for own in (self.names, set(self.names), self.kinds, self.types)}
        require(len(lengths) == 1, "columns differ")
        require(set(self.kinds) <= {*KINDS, NUMBER}, "a column's kind is unknown")
        require(set(self.types) <= set(VALUE_TYPES), "a column's type is unknown")
        held = dict(zip(self.names, self.types, strict=True)) if self.profiles else {}
        require(
            all(held.get(n) == p.holds for n, p in self.profiles.items()), "a profile has no column"
        )

    def of_kind(self, *kinds: str) -> tuple[Name, ...]:
        return tuple(n for n, kind in zip(self.names, self.kinds, strict=True) if kind in kinds)

    @cached_property
    def used(self) -> tuple[Name, ...]:
        names = self.of_kind(*(set(self.kinds) - {"ignore"}))
        return tuple(name for name in names if name not in self.unknown) if self.unknown else names

    @cached_property
    def all_profiles(self) -> dict[Name, Profile]:
        pairs = zip(self.names, self.types, strict=True)
        return {name: self.profiles.get(name, _BARE[held]) for name, held in pairs}

    def style(self, name: Name) -> str:
        """Return how a column of numbers or times is spelled: the style of a `Measure`."""
        profile = self.all_profiles[name]
        return (profile.style or "moment") if profile.holds == "time" else "number"

    @cached_property
    def _readers(self) -> list[tuple[Name, Profile, bool, bool]]:
        """Each column whose cells may need reading: whether as categories, and even if numbers."""
        return [
            (name, profile, kind == "categorical", profile.holds == "time" or bool(profile.missing))
            for (name, profile), kind in zip(self.all_profiles.items(), self.kinds, strict=True)
            if kind != "ignore"
            and name not in self.unknown
            and (profile.holds not in ("string", "empty") or profile.missing)
        ]

    @cached_property
    def _takes_any_matrix(self) -> bool:
        return "time" not in self.types and not any(p.missing for p in self.profiles.values())

    def align(self, table: Table) -> Table:
        """Return the table as the model takes it: under these names, and read by the profiles."""
        if table.aligned_to is self:
            return table
        table = self.match(table)
        if self.unknown:
            table = table.blanked(self.unknown)
        if table.matrix is not None and self._takes_any_matrix:
            return table
        changed = {}
        for name, profile, is_category, _ in self._readers:
            column = table.column(name)
            if (read := profile.read(column, name, is_category)) is not column:
                changed[name] = read
        return table.with_columns(changed, profiles=self._decided(table), aligned_to=self)

    def _decided(self, table: Table) -> Mapping[Name, Profile]:
        """A column that has no values yet keeps what the table knows of it."""
        if "empty" not in self.types:
            return self.all_profiles
        return {
            **table.profiles,
            **{n: p for n, p in self.all_profiles.items() if p.holds != "empty"},
        }

    def align_one(self, row: Mapping[Name, Any]) -> Mapping[Name, Any]:
        """Do the same for one row."""
        changed = dict.fromkeys(self.unknown)
        for name, profile, is_category, reads_numbers in self._readers:
            if name in row and (reads_numbers or type(row[name]) not in _PLAIN_NUMBERS):
                changed[name] = profile.read_one(row[name], name, is_category)
        return {**row, **changed} if changed else row

    def match(self, table: Table) -> Table:
        """Return the table under this schema's names, or say which column it lacks."""
        if table.names == self.names:
            return table
        if table.bare_texts:
            if len(self.used) > 1:
                raise InputError(f"The model needs a table with the columns {_listed(self.used)}.")
            return table.renamed(self.used) if self.used else table
        absent = [name for name in self.used if name not in table.positions]
        if table.positional or (self.positional and absent):
            for names in self.names, tuple(n for n in self.names if n not in self.unknown):
                if len(table.names) == len(names):
                    return table.renamed(names)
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
        is_alike = (self.names, self.kinds, self.types) == (other.names, other.kinds, other.types)
        if self is other or (is_alike and not other.profiles and not self.profiles):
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
        profiles = {
            name: _united(name, held, self.all_profiles[name], other.all_profiles.get(name))
            for name, held in zip(self.names, types, strict=True)
        }
        return replace(self, kinds=tuple(kinds), types=tuple(types), profiles=_telling(profiles))


def _united(name: Name, held: ValueType, mine: Profile, theirs: Profile | None) -> Profile:
    """Return the profile of the column's type, with what only the other has settled."""
    if theirs is None or theirs.holds != held or theirs is mine:
        return mine
    if mine.holds != held:
        return theirs
    if mine.zone != theirs.zone:
        raise InputError(
            f"Column {name!r} has times in {mine.zone or 'UTC'} in one model and in "
            f"{theirs.zone or 'UTC'} in the other. Convert both to one time zone."
        )
    return replace(
        mine,
        missing=tuple(dict.fromkeys(mine.missing + theirs.missing)),
        decimal=mine.decimal or theirs.decimal,
        dates=mine.dates or theirs.dates,
    )


def _telling(profiles: Mapping[Name, Profile]) -> dict[Name, Profile]:
    """Return the profiles that say more than their type."""
    bare = {p for p in set(profiles.values()) if field_values(p) == field_values(_BARE[p.holds])}
    return {name: profile for name, profile in profiles.items() if profile not in bare}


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
    forced = chosen if isinstance(chosen, Mapping) else {}
    if earlier is None and (absent := [name for name in forced if name not in table.positions]):
        raise absent_columns(absent, names)
    every_kind = chosen if isinstance(chosen, str) else None
    places: Iterable[int]
    if earlier is not None:
        kinds, types, profiles = list(earlier.kinds), list(earlier.types), dict(earlier.profiles)
        places = [
            p for p, held in enumerate(types) if held == "empty" and names[p] in table.positions
        ]
    else:
        # A matrix may have millions of columns, so only those that may be unusual are looked at.
        is_bool = table.matrix is not None and table.matrix.dtype.kind == "b"
        kinds, profiles = [every_kind or NUMBER] * len(names), {}
        types = ["bool" if is_bool else "number"] * len(names)
        places = range(len(names))
        if table.matrix is not None and not table.profiles and every_kind != "ignore":
            places = {*_unusual_columns(table.matrix), *(table.positions[n] for n in forced)}
    for place in places:
        name = names[place]
        kind = forced.get(name, every_kind) or table.kinds.get(name)
        profile = _BARE["string"] if kind == "ignore" else settled(examine(table, name, kind))
        kinds[place] = kind or _natural_kind(table, name, profile.holds)
        types[place], profiles[name] = profile.holds, profile
    positional = table.positional if earlier is None else earlier.positional
    return Schema(names, tuple(kinds), tuple(types), positional, _telling(profiles))


def _unusual_columns(matrix: Any) -> list[int]:
    """Return the columns that may be empty, or hold whole numbers too long for a float."""
    if is_sparse(matrix) or not len(matrix):
        return []
    if matrix.dtype.kind == "f":
        return list(np.flatnonzero(np.isnan(matrix[0])).tolist())
    rows = matrix[sampled_rows(len(matrix))]
    return list(
        np.flatnonzero((rows.max(axis=0) > 2.0**52) | (rows.min(axis=0) < -(2.0**52))).tolist()
    )


def examine(table: Table, name: Name, kind: str | None) -> Verdict | None:
    """Return what a column holds, or None if its strings all spell missing.

    What the table knows comes first. Strings that were declared categories or text stay strings.
    """
    held, known = table.value_type(name), table.profiles.get(name, _BARE["empty"])
    if held == "empty":
        return _PLAIN_VERDICTS[held]
    if known.holds != "empty":
        return Verdict(known)
    if held in ("number", "bool") and name not in table.profiles:
        return _PLAIN_VERDICTS[held]
    column = table.arrow(name)
    is_declared = kind in ("categorical", "text") or (
        kind is None and (table.bare_texts or pa.types.is_dictionary(column.type))
    )
    if held != "string" or is_declared:
        return Verdict(stored_profile(column.type, name, known))
    verdict = Inference(name, _BARE["empty"], in_file=False).verdict(column, kind is not None)
    if kind and verdict is None:
        return _PLAIN_VERDICTS["number"]
    if verdict and verdict.profile.holds == "string":
        return replace(verdict, profile=replace(known, holds="string"))
    return verdict


def settled(verdict: Verdict | None) -> Profile:
    """Return the profile of a column of which nothing more will be seen."""
    if verdict is None:
        return _BARE["string"]
    if verdict.doubt:
        raise InputError(verdict.doubt)
    return replace(verdict.profile, note=verdict.note) if verdict.note else verdict.profile


def _natural_kind(table: Table, name: Name, held: ValueType) -> str:
    if table.bare_texts:
        return "text"
    if held == "empty":
        return "ignore"
    if is_sparse(table.matrix):
        return NUMBER
    column = table.column(name)
    if held == "string":
        is_text = table.value_type(name) == "string" and looks_like_text(column)
        return "text" if is_text else "categorical"
    is_coded = pa.types.is_dictionary(getattr(column, "type", pa.null()))
    return "categorical" if is_coded or merge_as_floats(column) else NUMBER


def profiled(table: Table, chosen: ChosenKinds) -> Table:
    """Return the table with its strings' profiles settled, so that any of its rows read alike."""
    if table.matrix is not None:
        return table
    kinds = chosen if isinstance(chosen, Mapping) else dict.fromkeys(table.names, chosen)
    used = (name for name in table.names if kinds.get(name) != "ignore")
    profiles = {
        name: settled(examine(table, name, kinds.get(name)))
        for name in used
        if table.value_type(name) == "string"
    }
    return table.with_columns({}, profiles={**table.profiles, **profiles})
