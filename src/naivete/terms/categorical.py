"""Terms for categories: values of any type, or scikit-learn's codes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.arrow import as_text
from naivete.core.data.blocks import Block, Dense, Name, densified
from naivete.core.data.categories import Categories, Category, distinct_values
from naivete.core.data.labels import Labels
from naivete.core.data.table import Table
from naivete.core.encoders.columns import CategoryCodes, Numbers, describe_categories
from naivete.core.forms.lookup import Lookup
from naivete.core.part import Part, TermTable
from naivete.core.statistics.fold import difference, never_learned, placed
from naivete.core.statistics.levels import LevelCounts, code_sizes
from naivete.core.terms import Terms, unite_names
from naivete.parallel import map_columns
from naivete.records import record, require, require_array
from naivete.terms.discrete import positive
from naivete.terms.numbers import NumberPart, level_table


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


@record("category-terms")
class CategoryTerms(Terms):
    columns: dict[Name, ValueCounts]

    @classmethod
    def of(cls, batch: Batch, kind: str, names: Sequence[Name]) -> "CategoryTerms":
        count = partial(ValueCounts.of, batch.data, labels=batch.labels)
        counts = map_columns(count, names, len(batch))
        return cls(dict(zip(names, counts, strict=True)))

    @property
    def name(self) -> str:
        return "categorical"

    def known_categories(self) -> dict[Name, Categories]:
        return {name: column.categories for name, column in self.columns.items()}

    def summarize(self, batch: Batch) -> "CategoryTerms":
        return self.of(batch, self.name, list(self.columns))

    def with_classes(self, places: Array, n_classes: int) -> "CategoryTerms":
        return CategoryTerms(
            {
                name: replace(column, counts=placed(column.counts, places, n_classes, axis=1))
                for name, column in self.columns.items()
            }
        )

    def merge(self, other: "CategoryTerms") -> "CategoryTerms":
        columns = {}
        for name in unite_names(list(self.columns), list(other.columns)):
            mine, theirs = self.columns.get(name), other.columns.get(name)
            columns[name] = (
                mine.merge(theirs, name) if mine and theirs else mine or other.columns[name]
            )
        return CategoryTerms(columns)

    def subtract(self, other: "CategoryTerms") -> "CategoryTerms":
        if not self.columns.keys() >= other.columns.keys():
            raise never_learned()
        rest = {name: self.columns[name].subtract(c, name) for name, c in other.columns.items()}
        return CategoryTerms(self.columns | rest)

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        categories = tuple(column.categories for column in self.columns.values())
        levels = LevelCounts.joined([column.counts for column in self.columns.values()])
        encoder = CategoryCodes(tuple(self.columns), categories)
        return [CategoryPart(encoder, _lookup(levels, alpha, strict=False), levels.counts)]


@record("code-terms")
class CodeTerms(Terms):
    """Columns that hold the codes 0, 1, 2, ... Each has at least `min_categories` levels."""

    columns: Sequence[Name]
    levels: LevelCounts
    min_categories: Any = None

    def __post_init__(self) -> None:
        require(self.levels.shape[0] == len(self.columns), "columns do not match their statistics")

    @staticmethod
    def count(block: Block, labels: Labels) -> LevelCounts:
        block = densified(block)
        return LevelCounts.of(block, labels, code_sizes(block)).trimmed()

    @property
    def name(self) -> str:
        return "codes"

    def summarize(self, batch: Batch) -> "CodeTerms":
        return replace(self, levels=self.count(batch.data.numbers(self.columns), batch.labels))

    def with_classes(self, places: Array, n_classes: int) -> "CodeTerms":
        return replace(self, levels=self.levels.placed(places, n_classes, axis=1))

    def merge(self, other: "CodeTerms") -> "CodeTerms":
        return replace(self, levels=self.levels.merge(other.levels))

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        fewest = 1 if self.min_categories is None else np.asarray(self.min_categories, np.int64)
        levels = self.levels.widened(np.maximum(self.levels.sizes, fewest))
        return [CodePart(Numbers(self.columns), _lookup(levels, alpha, strict=True), levels.counts)]


@record("categorical")
class CategoryPart(Part):
    """`counts` has the shape of the form's table."""

    encoder: CategoryCodes
    form: Lookup
    counts: Floats

    @property
    def terms(self) -> Sequence[Name]:
        return self.encoder.columns

    @cached_property
    def _categories(self) -> dict[Name, Categories]:
        return dict(zip(self.terms, self.encoder.categories, strict=True))

    def known_categories(self, name: Name) -> Categories | None:
        return self._categories.get(name)

    def values(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        return describe_categories(
            data.cells(self.terms[term], rows), self.encoder.categories[term]
        )

    def tables(self, class_weights: Floats) -> list[TermTable]:
        values = [list(map(as_text, known.values)) for known in self.encoder.categories]
        return _tables(self.terms, values, self.counts, self.form)


@record("coded")
class CodePart(NumberPart):
    """`counts` has the shape of the form's table."""

    encoder: Numbers
    form: Lookup
    counts: Floats

    def block(self, data: Table) -> Block:
        return densified(super().block(data))

    def tables(self, class_weights: Floats) -> list[TermTable]:
        values = [list(map(str, range(size))) for size in np.diff(self.form.starts)]
        return _tables(self.terms, values, self.counts, self.form)


def _lookup(levels: LevelCounts, alpha: float, *, strict: bool) -> Lookup:
    smoothing, sizes = positive(alpha), levels.sizes
    totals = levels.column_totals() + smoothing * sizes[:, np.newaxis]
    table = np.log((levels.counts + smoothing) / np.repeat(totals, sizes, axis=0))
    return Lookup(table, levels.starts, strict)


def _tables(
    names: Sequence[Name], values: Sequence[Sequence[str]], counts: Floats, form: Lookup
) -> list[TermTable]:
    spans = starmap(slice, pairwise(form.starts.tolist()))
    return [
        level_table(name, "categorical", own, counts[span], form.table[span])
        for name, own, span in zip(names, values, spans, strict=True)
    ]
