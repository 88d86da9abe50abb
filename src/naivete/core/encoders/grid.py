"""How a row's values pick one cell in each term's table.

A *source* is a column of numbers, a column of categories or a projection, numbered in that order.
Its *code* is a bin or a category; -1 means missing, and -2 unseen.
An *axis* groups a source's codes into *levels*. A *term* is a table over one or more axes.

A kernel with nothing to do is not called, so it is not compiled.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import TypeAlias

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.statistics.levels import starts_of
from naivete.kernels.cells import find_bins, find_cells, project
from naivete.records import record, require, require_array

Axes: TypeAlias = tuple[int, ...]

MAX_AXES = 4


@record("bins")
class Bins:
    """The edges of several columns. A value's bin is the number of edges strictly below it."""

    edges: Floats
    starts: Array

    def __post_init__(self) -> None:
        require_array(self.edges, (None,))
        require_array(self.starts, (None,), np.int64)
        ends = self.starts[:1].tolist() + self.starts[-1:].tolist()
        require(ends == [0, len(self.edges)] and (np.diff(self.starts) >= 0).all(), "bins overlap")
        require(np.isfinite(self.edges).all(), "a bin edge is not a number")

    @classmethod
    def of(cls, edges: Sequence[Floats]) -> "Bins":
        return cls(np.concatenate([np.empty(0), *edges]), starts_of([len(e) for e in edges]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def of_column(self, column: int) -> Floats:
        return self.edges[self.starts[column] : self.starts[column + 1]]

    def find(self, values: Floats, codes: Codes) -> int:
        """Write the codes of `values[column, row]`. Return a column with infinity, or -1."""
        return find_bins(values, self.edges, self.starts, codes) if len(values) else -1


@record("projections")
class Projections:
    """Weighted sums of columns of numbers: of `slopes[p, j] * (clip(x, low, high) - centre)`.

    `ranges[j]` is (low, centre, high) for the column `columns[j]`. A missing value adds nothing;
    if all are missing, so is the sum.
    """

    columns: Array
    ranges: Floats
    slopes: Floats

    def __post_init__(self) -> None:
        require_array(self.columns, (None,), np.int64)
        require_array(self.ranges, (len(self.columns), 3))
        require_array(self.slopes, (None, len(self.columns)))
        require(len(self.columns) or not len(self.slopes), "a projection has no columns")

    def __len__(self) -> int:
        return len(self.slopes)

    def apply(self, numbers: Floats) -> Floats:
        values = np.empty((len(self.slopes), numbers.shape[1]))
        if len(values):
            project(numbers, self.columns, self.ranges, self.slopes, values)
        return values


NO_PROJECTIONS = Projections(np.empty(0, np.int64), np.empty((0, 3)), np.empty((0, 0)))


@record("sources")
class Sources:
    """Turns values into codes. `category_counts` has the known categories of each column."""

    number_bins: Bins
    category_counts: Array
    projections: Projections
    projection_bins: Bins

    def __post_init__(self) -> None:
        require_array(self.category_counts, (None,), np.int64)
        columns = self.projections.columns
        require(((columns >= 0) & (columns < len(self.number_bins))).all(), "a column is unknown")
        require(len(self.projections) == len(self.projection_bins), "projections lack bins")

    @cached_property
    def sizes(self) -> list[int]:
        """The number of codes of each source, with the one for missing."""
        numbers, projections = self.number_bins.starts, self.projection_bins.starts
        sizes = np.diff(numbers) + 2, self.category_counts + 1, np.diff(projections) + 2
        return list(np.concatenate(sizes).tolist())

    @cached_property
    def first_category(self) -> int:
        return len(self.number_bins)

    @cached_property
    def first_projection(self) -> int:
        return self.first_category + len(self.category_counts)

    def edges(self, source: int) -> Floats:
        """Return the bin edges of a column of numbers or of a projection."""
        if source < self.first_category:
            return self.number_bins.of_column(source)
        return self.projection_bins.of_column(source - self.first_projection)

    def bin_numbers(self, numbers: Floats, codes: Codes) -> int:
        """Write the codes of numbers and projections. Return a column with infinity, or -1."""
        infinite = self.number_bins.find(numbers, codes)
        if len(codes) > self.first_projection:
            values = self.projections.apply(numbers)
            self.projection_bins.find(values, codes[self.first_projection :])
        return infinite


@record("axis")
class Axis:
    """`levels[code]` is the level of a source's code, or -1 if that code gives no evidence.

    As Python reads `levels[-1]`, the last entry is for a missing cell. Unseen ones have no level.
    """

    source: int
    levels: Codes

    def __post_init__(self) -> None:
        require_array(self.levels, (None,), np.int32)

    @cached_property
    def size(self) -> int:
        return int(self.levels.max(initial=0)) + 1


@record("grid")
class Grid:
    """Terms, as positions in `axes`. Cells are numbered with a term's last axis fastest."""

    axes: tuple[Axis, ...]
    terms: tuple[Axes, ...]

    def __post_init__(self) -> None:
        require(all(0 < len(term) <= MAX_AXES for term in self.terms), "a term has no shape")
        require(set(chain(*self.terms)) <= set(range(len(self.axes))), "an axis is unknown")

    def check(self, sources: Sources) -> None:
        """Refuse axes that would let a kernel read outside its arrays."""
        sizes = dict(enumerate(sources.sizes))
        for axis in self.axes:
            fits = len(axis.levels) == sizes.get(axis.source) and axis.levels.min() >= -1
            require(fits, "an axis does not fit its column")
        require(self.starts[-1] < 2**31, "the tables are too large")

    @cached_property
    def n_singles(self) -> int:
        return sum(len(term) == 1 for term in self.terms)

    def shape(self, term: int) -> tuple[int, ...]:
        return tuple(self.axes[axis].size for axis in self.terms[term])

    def sources(self, term: int) -> Axes:
        return tuple(self.axes[axis].source for axis in self.terms[term])

    @cached_property
    def starts(self) -> Array:
        """Where each term's cells begin in one long table."""
        sizes = [axis.size for axis in self.axes]
        return starts_of([math.prod([sizes[axis] for axis in term]) for term in self.terms])

    @cached_property
    def padded_terms(self) -> Array:
        padded = [term + (-1,) * (MAX_AXES - len(term)) for term in self.terms]
        return np.array(padded, np.int64).reshape(-1, MAX_AXES)

    @cached_property
    def _flat_axes(self) -> tuple[Array, Codes]:
        unseen = np.full(1, -1, np.int32)
        pieces = [(unseen, axis.levels[-1:], axis.levels[:-1]) for axis in self.axes]
        levels = np.concatenate([unseen[:0], *chain(*pieces)])
        starts = starts_of([len(axis.levels) + 1 for axis in self.axes]).tolist()
        axes = [(a.source, start + 2, a.size) for a, start in zip(self.axes, starts, strict=False)]
        return np.array(axes, np.int64).reshape(-1, 3), levels

    def cells(self, codes: Codes) -> Codes:
        """Return each term's cell for `codes[source, row]`, or -1 for no evidence."""
        cells = np.empty((len(self.terms), codes.shape[1]), np.int32)
        axes, levels = self._flat_axes
        if self.terms:
            find_cells(codes, axes, levels, self.padded_terms, cells)
        return cells
