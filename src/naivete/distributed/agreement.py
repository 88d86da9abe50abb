"""Agree on what a collection's columns of strings hold, before any partition is summarised."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from dask.base import compute

from naivete.arrays import Array
from naivete.core.data.blocks import Name
from naivete.core.data.frames import as_table
from naivete.core.data.schema import examine, settled
from naivete.core.values.free_text import has_a_phrase, looks_like_text, sampled_rows
from naivete.core.values.inference import Verdict, agreed
from naivete.core.values.profile import Profile
from naivete.distributed.blocks import map_blocks


class _Finding(NamedTuple):
    """About one partition of a column. `n_strings` leaves out the missing cells."""

    verdict: Verdict | None = None
    n_strings: int = 0
    has_a_phrase: bool = False


def agree(
    data: Any, names: Sequence[Name], chosen: Mapping[Name, str]
) -> tuple[dict[Name, Profile], dict[Name, str]]:
    """Return the columns' profiles, and "text" or "categorical" for those that hold words.

    A column with phrases is read again, to judge it by the very cells that one machine would.
    """
    (found,) = compute(map_blocks(partial(_survey, names, chosen), [data]))
    columns = {name: [part.get(name, _Finding()) for part in found] for name in names}
    sizes = {name: [part.n_strings for part in parts] for name, parts in columns.items()}
    profiles = {
        name: settled(agreed(part.verdict for part in parts))
        for name, parts in columns.items()
        if any(sizes[name])
    }
    kinds = {name: "categorical" for name in profiles if profiles[name].holds == "string"}
    doubtful = [name for name in kinds if any(part.has_a_phrase for part in columns[name])]
    for name, cells in _sampled_cells(data, {name: sizes[name] for name in doubtful}).items():
        if looks_like_text(pa.array(cells, pa.large_string())):
            kinds[name] = "text"
    return profiles, kinds


def _survey(
    names: Sequence[Name], chosen: Mapping[Name, str], _: int, block: Any
) -> dict[Name, _Finding]:
    if not block.shape[0]:
        return {}
    table, findings = as_table(block), {}
    for name in names:
        if (held := table.value_type(name)) != "empty":
            findings[name] = _Finding(examine(table, name, chosen.get(name)))
        if held == "string":
            column = table.arrow(name)
            n_strings = len(column) - column.null_count
            findings[name] = _Finding(findings[name].verdict, n_strings, has_a_phrase(column))
    return findings


def _sampled_cells(data: Any, sizes: Mapping[Name, Sequence[int]]) -> dict[Name, list[str]]:
    wanted: dict[int, dict[Name, Array]] = {}
    for name, counts in sizes.items():
        starts = np.cumsum([0, *counts])
        rows = sampled_rows(int(starts[-1]))
        numbers = starts.searchsorted(rows, side="right") - 1
        for number in set(numbers.tolist()):
            wanted.setdefault(number, {})[name] = rows[numbers == number] - starts[number]
    if not wanted:
        return {}
    lazy = map_blocks(partial(_fetch, wanted), [data])
    (found,) = compute([lazy[number] for number in wanted])
    return {name: [cell for part in found for cell in part.get(name, ())] for name in sizes}


def _fetch(
    wanted: Mapping[int, Mapping[Name, Array]], number: int, block: Any
) -> dict[Name, list[str]]:
    table = as_table(block)
    return {
        name: table.strings(name).drop_null().take(rows).to_pylist()
        for name, rows in wanted[number].items()
    }
