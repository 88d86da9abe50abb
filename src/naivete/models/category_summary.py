"""The plain model's statistics for categorical columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.arrow import as_text
from naivete.core.data.blocks import Dense, Name
from naivete.core.data.categories import Categories, Category, distinct_values
from naivete.core.data.labels import Labels
from naivete.core.data.table import Table
from naivete.core.statistics.fold import difference, never_learned, placed
from naivete.core.statistics.levels import LevelCounts
from naivete.families import discrete
from naivete.models.column_parts import CategoryPart
from naivete.models.part import Part, TermTable
from naivete.models.summary import unite_names
from naivete.models.textbook import categorical_tables
from naivete.parallel import map_items
from naivete.records import record, require, require_array


@record("value-counts")
class ValueCounts:
    """`counts[code, class]` for the categories of one column. None has a total of zero."""

    categories: Categories
    counts: Floats

    def __post_init__(self) -> None:
        require_array(self.counts, (len(self.categories), None))

    @classmethod
    def of(cls, table: Table, name: Name, labels: Labels) -> "ValueCounts":
        values, places = distinct_values(table.arrow(name), name)
        counts = LevelCounts.of(Dense.of(places[np.newaxis]), labels, [len(values)]).counts
        return cls.gathered(values, counts, name)

    @classmethod
    def gathered(
        cls, values: Sequence[Category | None], counts: Floats, name: Name
    ) -> "ValueCounts":
        """Add up the counts of equal values, and drop those that are missing or never occur."""
        occurring = np.flatnonzero(counts.any(axis=1)).tolist()
        kept = [place for place in occurring if values[place] is not None]
        categories = Categories.of((values[place] for place in kept), name)
        codes = np.array([categories.code(values[place]) for place in kept], np.intp)
        totals = np.zeros((len(categories), counts.shape[1]))
        np.add.at(totals, codes, counts[kept])
        return cls(categories, totals)

    def _by_my_codes(self, other: "ValueCounts") -> Floats | None:
        """Return the other's counts by this one's codes, unless it has a value that is new."""
        if other.categories.values == self.categories.values:
            return other.counts
        codes = [self.categories.codes.get(value, -1) for value in other.categories.values]
        if -1 in codes:
            return None
        return placed(other.counts, np.array(codes, np.intp), len(self.counts), axis=0)

    def merge(self, other: "ValueCounts", name: Name) -> "ValueCounts":
        if (theirs := self._by_my_codes(other)) is not None:
            return ValueCounts(self.categories, self.counts + theirs)
        values = self.categories.values + other.categories.values
        return self.gathered(values, np.concatenate([self.counts, other.counts]), name)

    def subtract(self, other: "ValueCounts", name: Name) -> "ValueCounts":
        if (theirs := self._by_my_codes(other)) is None:
            raise never_learned()
        return self.gathered(self.categories.values, difference(self.counts, theirs), name)


@record("category-summary")
class CategorySummary:
    columns: dict[Name, ValueCounts]

    def __post_init__(self) -> None:
        require(all(isinstance(c, ValueCounts) for c in self.columns.values()), "it lacks counts")

    @classmethod
    def of(
        cls, table: Table, kind: str, names: tuple[Name, ...], labels: Labels
    ) -> "CategorySummary":
        work = 10 * table.n_rows * len(names)
        counts = map_items(lambda name: ValueCounts.of(table, name, labels), names, work)
        return cls(dict(zip(names, counts, strict=True)))

    @property
    def group(self) -> tuple[Name, ...]:
        return ("categorical",)

    def with_classes(self, places: Array, n_classes: int) -> "CategorySummary":
        return CategorySummary(
            {
                name: replace(column, counts=placed(column.counts, places, n_classes, axis=1))
                for name, column in self.columns.items()
            }
        )

    def merge(self, other: "CategorySummary") -> "CategorySummary":
        columns = {}
        for name in unite_names(list(self.columns), list(other.columns)):
            mine, theirs = self.columns.get(name), other.columns.get(name)
            columns[name] = (
                mine.merge(theirs, name) if mine and theirs else mine or other.columns[name]
            )
        return CategorySummary(columns)

    def subtract(self, other: "CategorySummary") -> "CategorySummary":
        if not self.columns.keys() >= other.columns.keys():
            raise never_learned()
        rest = {name: self.columns[name].subtract(c, name) for name, c in other.columns.items()}
        return CategorySummary(self.columns | rest)

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        names = tuple(self.columns)
        categories = [column.categories for column in self.columns.values()]
        levels = LevelCounts.joined([column.counts for column in self.columns.values()])
        form = discrete.categorical(levels, alpha)

        def tables() -> list[TermTable]:
            values = [list(map(as_text, known.values)) for known in categories]
            return categorical_tables(names, values, levels, form)

        return [CategoryPart(form, names, categories, tables)]
