"""Agree on which of a collection's columns of strings are text, before any is summarised."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from dask.base import compute

from naivete.arrays import Array
from naivete.core.data.blocks import Name
from naivete.core.data.frames import as_table
from naivete.core.data.free_text import has_a_phrase, looks_like_text, sampled_rows
from naivete.distributed.blocks import map_blocks


class _Strings(NamedTuple):
    """About the cells that are not missing in one partition of a column."""

    n_cells: int = 0
    has_a_phrase: bool = False


def string_kinds(data: Any, names: Sequence[Name]) -> dict[Name, str]:
    """Return "text" or "categorical" for those of the columns that hold strings.

    A column with phrases is read again, to judge it by the very cells that one machine would.
    """
    (found,) = compute(map_blocks(partial(_survey, names), [data]))
    columns = {name: [part.get(name, _Strings()) for part in found] for name in names}
    sizes = {name: [part.n_cells for part in parts] for name, parts in columns.items()}
    kinds = {name: "categorical" for name in names if any(sizes[name])}
    doubtful = [name for name in kinds if any(part.has_a_phrase for part in columns[name])]
    for name, cells in _sampled_cells(data, {name: sizes[name] for name in doubtful}).items():
        if looks_like_text(pa.array(cells, pa.large_string())):
            kinds[name] = "text"
    return kinds


def _survey(names: Sequence[Name], _: int, block: Any) -> dict[Name, _Strings]:
    if not block.shape[0]:
        return {}
    table = as_table(block)
    columns = {name: table.arrow(name) for name in names if table.value_type(name) == "string"}
    return {
        name: _Strings(len(column) - column.null_count, has_a_phrase(column))
        for name, column in columns.items()
    }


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
