"""Encoders that read a table's columns one by one: as numbers, or as known categories."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from naivete.core.data.arrow import as_text, factorize, is_missing, to_number
from naivete.core.data.blocks import Block, Dense, Name
from naivete.core.data.categories import MISSING, UNSEEN, Categories, codes_block
from naivete.core.data.table import Table
from naivete.records import record, require

MISSING_TEXT = "(missing)"


@record("numbers")
class Numbers:
    """The block is the cells of these columns, with NaN for missing."""

    columns: Sequence[Name]

    def block(self, data: Table) -> Block:
        return data.numbers(self.columns)

    def block_one(self, row: Mapping[Name, Any]) -> Block:
        cells = [to_number(row[name], name) for name in self.columns]
        return Dense.of(np.array(cells)[:, np.newaxis], self.columns)


@record("codes")
class CategoryCodes:
    """The block is each cell's position among its column's categories, or a negative code."""

    columns: tuple[Name, ...]
    categories: tuple[Categories, ...]

    def __post_init__(self) -> None:
        require(len(self.columns) == len(self.categories), "a column has no categories")

    def block(self, data: Table) -> Block:
        return codes_block(data, self.columns, self.categories)

    def block_one(self, row: Mapping[Name, Any]) -> Block:
        codes = [c.code(row[name]) for name, c in zip(self.columns, self.categories, strict=True)]
        return Dense.of(np.array(codes, np.int32)[:, np.newaxis], self.columns)


def describe(value: Any) -> str:
    """Spell a cell for a reader."""
    if is_missing(value):
        return MISSING_TEXT
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"
    return as_text(value)


def describe_cells(cells: Any, spell: Callable[[Any], str] = describe) -> list[str]:
    """Spell the cells of an Arrow column, each distinct value once."""
    distinct, places = factorize(cells)
    texts = np.array([*map(spell, distinct.to_pylist()), MISSING_TEXT], object)
    return list(texts[places].tolist())


def describe_categories(cells: Any, known: Categories) -> list[str]:
    def spell(value: Any) -> str:
        code = known.code(value)
        if code == MISSING:
            return MISSING_TEXT
        return f"{as_text(value)} (new)" if code == UNSEEN else as_text(value)

    return describe_cells(cells, spell)
