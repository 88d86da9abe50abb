"""From a table's rows to the bins and categories that the default model's tables read."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.arrow import to_number, to_numbers
from naivete.core.data.blocks import Block, Dense, Lazy, Name, bad_cell
from naivete.core.data.categories import Categories, codes_block
from naivete.core.data.table import Table
from naivete.core.encoders.grid import Sources
from naivete.core.encoders.measures import Cycle, Measure
from naivete.records import record, require

TILE_CELLS = 1 << 21
TILE_ROWS = 1 << 14
MIN_TILE_ROWS = 256


@record("cells")
class CellEncoder:
    """The sources of numbers are the columns in `numbers`, then `cycles` of those columns.

    `measures` describes each of them, and then each projection.
    """

    numbers: tuple[Name, ...]
    cycles: tuple[Cycle, ...]
    measures: tuple[Measure, ...]
    categories: dict[Name, Categories]
    sources: Sources

    def __post_init__(self) -> None:
        sources, n_numbers = self.sources, len(self.numbers) + len(self.cycles)
        counts = [len(known) for known in self.categories.values()]
        require(counts == sources.category_counts.tolist(), "categories do not match their codes")
        require(n_numbers == len(sources.number_bins), "columns do not match their bins")
        require(n_numbers + len(sources.projections) == len(self.measures), "a number is unnamed")
        require(all(0 <= c.column < len(self.numbers) for c in self.cycles), "a time is unknown")
        named = [measure.name for measure in self.measures[: len(self.numbers)]]
        require(named == list(self.numbers), "a number has another's name")

    @cached_property
    def about(self) -> list[Measure | Name]:
        """Each source's measure or, if it is a column of categories, its name."""
        first = self.sources.first_category
        return [*self.measures[:first], *self.categories, *self.measures[first:]]

    @cached_property
    def names(self) -> list[Name]:
        return [about.name if isinstance(about, Measure) else about for about in self.about]

    @cached_property
    def columns(self) -> list[Name]:
        """The column behind each source. A projection has several, and stands for itself."""
        names = list(self.names)
        for source, cycle in enumerate(self.cycles, len(self.numbers)):
            names[source] = self.numbers[cycle.column]
        return names

    def block(self, table: Table) -> Block:
        """Return each source's code in each row."""
        sources, names = self.sources, list(self.categories)
        numbers = table.numbers(self.numbers) if self.numbers else None
        categories = codes_block(table, names, list(self.categories.values()))

        def encode(start: int, stop: int) -> Dense:
            codes = np.empty((len(sources.sizes), stop - start), np.int32)
            if names:
                found = categories.tile(start, stop).dense().window()
                codes[sources.first_category : sources.first_projection] = found
            if numbers is not None:
                values = numbers.tile(start, stop).dense().window()
                self._bin(np.array(values, np.float64, order="C"), codes)
            return Dense.of(codes)

        width = len(sources.sizes)
        size = min(TILE_ROWS, max(MIN_TILE_ROWS, TILE_CELLS // width))
        return Lazy(encode, table.n_rows, width, 20 * width, size)

    def number_codes(self, table: Table, source: int, rows: Array) -> Array:
        """Return the codes of one source of numbers in some rows, reading no more than needed."""
        sources, cycle = self.sources, source - len(self.numbers)
        if cycle < 0:
            values = _numbers(table, self.numbers[source], rows)
        elif cycle < len(self.cycles):
            seconds = _numbers(table, self.numbers[self.cycles[cycle].column], rows)
            values = self.cycles[cycle].of(seconds)
        else:
            numbers = np.array([_numbers(table, name, rows) for name in self.numbers])
            values = sources.projections.apply(self._with_cycles(numbers))
            values = values[source - sources.first_projection]
        return np.where(np.isnan(values), -1, sources.edges(source).searchsorted(values))

    def block_one(self, row: Mapping[Name, Any]) -> Block:
        sources = self.sources
        codes = np.empty((len(sources.sizes), 1), np.int32)
        if self.categories:
            found = [known.code(row[name]) for name, known in self.categories.items()]
            codes[sources.first_category : sources.first_projection, 0] = found
        if self.numbers:
            values = [row[name] for name in self.numbers]
            if not set(map(type, values)) <= {int, float}:
                values = list(map(to_number, values, self.numbers))
            self._bin(np.array(values, np.float64).reshape(-1, 1), codes)
        return Dense.of(codes)

    def _with_cycles(self, values: Floats) -> Floats:
        return np.vstack([values, *[cycle.of(values[cycle.column]) for cycle in self.cycles]])

    def _bin(self, values: Floats, codes: Codes) -> None:
        if self.cycles:
            values = self._with_cycles(values)
        if (column := self.sources.bin_numbers(values, codes)) >= 0:
            raise bad_cell(Dense.of(values, self.numbers), column, np.inf, "")


def _numbers(table: Table, name: Name, rows: Array) -> Floats:
    return to_numbers(table.cells(name, rows), name).astype(np.float64)
