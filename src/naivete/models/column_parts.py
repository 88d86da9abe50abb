"""Parts that read a table's columns as they are: numbers, counts and categories."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.arrow import as_text, is_missing, to_number
from naivete.core.data.blocks import Block, Dense, Name, Sparse, densified
from naivete.core.data.categories import MISSING, UNSEEN, Categories, codes_block
from naivete.core.data.table import Table
from naivete.core.forms.form import Form
from naivete.core.forms.linear import Linear
from naivete.core.forms.lookup import Lookup
from naivete.models.part import Items, Part, TermTable
from naivete.parallel import tiles


def describe(value: Any) -> str:
    """Spell a cell for a reader."""
    if is_missing(value):
        return "(missing)"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"
    return as_text(value)


def describe_category(value: Any, code: int) -> str:
    if code == MISSING:
        return "(missing)"
    return f"{as_text(value)} (new)" if code == UNSEEN else as_text(value)


@dataclass
class NumberPart(Part):
    """Columns of numbers, each a term of its own."""

    form: Form
    names: Sequence[Name]
    make_tables: Callable[[], list[TermTable]]

    def __post_init__(self) -> None:
        self.terms = self.names

    def block(self, data: Table) -> Block:
        is_additive = isinstance(self.form, Linear) and self.form.offsets is None
        block = data.numbers(self.names, additive=is_additive)
        return densified(block) if isinstance(self.form, Lookup) else block

    def block_one(self, row: Mapping[Name, Any]) -> Block:
        cells = [to_number(row[name], name) for name in self.names]
        return Dense.of(np.array(cells)[:, np.newaxis], self.names)

    def values(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        return [describe(value) for value in data.cells(self.names[term], rows).to_pylist()]

    def tables(self) -> list[TermTable]:
        return self.make_tables()


@dataclass
class CountsPart(NumberPart):
    """Columns that form one term together, in which `top` names the columns that are not zero."""

    form: Linear
    term: Name = "counts"

    def __post_init__(self) -> None:
        self.terms = [self.term]

    def items(self, data: Table) -> Items:
        block = data.numbers(self.names)
        found = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))]
        for start, stop in tiles(0, block.n_rows, block.tile_rows):
            tile = block.tile(start, stop)
            if isinstance(tile, Sparse):
                rows, (cells, columns) = tile.entry_rows(), tile.entries()
            else:
                rows, columns = np.nonzero(tile.window().T)
                cells = tile.window()[columns, rows]
            amounts = self.form.reading.values(cells)
            found.append(((rows + start)[amounts > 0], columns[amounts > 0], amounts[amounts > 0]))
        rows, columns, amounts = (np.concatenate(part) for part in zip(*found, strict=True))
        evidence: Floats = amounts[:, np.newaxis] * self.form.weights[columns]

        def name(items: Array) -> list[str]:
            return [str(self.names[column]) for column in columns[items].tolist()]

        return Items(rows, evidence, name)


@dataclass
class CategoryPart(Part):
    """Columns whose values are matched to known categories."""

    form: Lookup
    terms: Sequence[Name]
    categories: Sequence[Categories]
    make_tables: Callable[[], list[TermTable]]

    def block(self, data: Table) -> Block:
        return codes_block(data, self.terms, self.categories)

    def block_one(self, row: Mapping[Name, Any]) -> Block:
        codes = [c.code(row[name]) for name, c in zip(self.terms, self.categories, strict=True)]
        return Dense.of(np.array(codes, np.int32)[:, np.newaxis], self.terms)

    def values(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        cells = data.cells(self.terms[term], rows)
        codes = self.categories[term].encode(cells).tolist()
        return list(map(describe_category, cells.to_pylist(), codes))

    def tables(self) -> list[TermTable]:
        return self.make_tables()
