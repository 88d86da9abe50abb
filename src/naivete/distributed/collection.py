"""Labelled rows in a Dask dataframe, series or array."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.frames import TEXT_COLUMN, as_table, column_names
from naivete.core.data.labels import read_labels
from naivete.core.data.schema import ChosenKinds, absent_columns
from naivete.core.values.profile import Profile
from naivete.distributed.agreement import agree
from naivete.distributed.blocks import beside, by_rows, has_columns, map_blocks, select
from naivete.distributed.partitions import Partitions, Task
from naivete.errors import InputError


class Collection(Partitions):
    """`target`, `weight` and `groups` each name a column of `data`, or hold a value a row."""

    def __init__(
        self, data: Any, target: Any, weight: Any, chosen: ChosenKinds, groups: Any = None
    ) -> None:
        self._data = data = by_rows(data)
        others = {"sample_weight": weight, "groups": groups}
        given = {"target": target} | {r: own for r, own in others.items() if own is not None}
        self._named = {role: name for role, name in given.items() if _is_name(name)}
        self._apart = {r: beside(data, given[r], r) for r in given if r not in self._named}
        self._dtypes = _input_types(data, self._named)
        self.names = tuple(self._dtypes)
        self.target = column_names([target])[0] if _is_name(target) else None
        if not self.names:
            raise InputError("The data has no column to learn from.")
        self._chosen = (
            dict.fromkeys(self.names, chosen) if isinstance(chosen, str) else chosen or {}
        )
        if absent := [name for name in self._chosen if name not in self._dtypes]:
            raise absent_columns(absent, self.names)

    def map(self, task: Task, only: Sequence[Name] | None = None) -> list[Any]:
        data = self._data
        if only is not None and has_columns(data):
            data = select(data, [*only, *column_names(list(set(self._named.values())))])
        run = _Run(task, self._named, list(self._apart), self._agreed[0])
        return map_blocks(run, [data, *self._apart.values()])

    @property
    def kinds(self) -> dict[Name, str]:
        return {**self._agreed[1], **self._chosen}

    @cached_property
    def _agreed(self) -> tuple[dict[Name, Profile], dict[Name, str]]:
        if self._data.ndim == 1:
            return {}, {TEXT_COLUMN: "text"}
        wordy = [
            name
            for name, dtype in self._dtypes.items()
            if dtype.kind not in "biufmM"
            and self._chosen.get(name) not in ("categorical", "text", "ignore")
        ]
        if not wordy:
            return {}, {}
        data = select(self._data, wordy) if has_columns(self._data) else self._data
        return agree(data, wordy, self._chosen)


def _is_name(value: Any) -> bool:
    return isinstance(value, str | int | np.integer)


def _input_types(data: Any, named: Mapping[str, Any]) -> dict[Name, Any]:
    """Return the type of each column but those that are `named` for another role."""
    if not has_columns(data):
        if roles := list(named):
            raise InputError(f"The data has no named columns, so {roles[0]} must be an array.")
        return dict.fromkeys(range(data.shape[1]) if data.ndim == 2 else [TEXT_COLUMN], data.dtype)
    if absent := [name for name in named.values() if name not in data.columns]:
        raise absent_columns(absent, list(data.columns))
    dtypes = data.dtypes.drop(list(named.values()))
    return dict(zip(column_names(list(dtypes.index)), dtypes, strict=True))


@dataclass(frozen=True)
class _Run:
    """Makes a batch of a partition for the task. Blocks after the first have the roles `apart`."""

    task: Task
    named: Mapping[str, Any]
    apart: Sequence[str]
    profiles: Mapping[Name, Profile]

    def __call__(self, number: int, block: Any, *others: Any) -> Any:
        n_rows, columns = block.shape[0], dict(zip(self.apart, others, strict=True))
        for role, values in columns.items():
            if len(values) != n_rows:
                raise InputError(
                    f"Partition {number} of the data has {n_rows:,} rows, and that of {role} has "
                    f"{len(values):,}. Partition both alike."
                )
        if not n_rows:
            return self.task([], number)
        if self.named:
            columns |= {role: block[name] for role, name in self.named.items()}
            block = block.drop(columns=list(self.named.values()))
        labels = read_labels(
            columns["target"], columns.get("sample_weight"), n_rows, columns.get("groups")
        )
        table = as_table(block)
        table = replace(table, profiles={**table.profiles, **self.profiles})
        return self.task([Batch(table, labels)], number)
