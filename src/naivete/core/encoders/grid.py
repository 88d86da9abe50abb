"""How a row's values pick one cell in each term's table.

A *source* is a column of numbers, a column of categories or a projection, numbered in that order.
Its *code* is a bin or a category; -1 means missing, and -2 unseen.
An *axis* groups a source's codes into *levels*. A *term* is a table with one or more *sides*.
A side `(axis,)` has that axis's levels. A side `(axis, *cuts)` joins them: its level is the number
of cuts below the axis's level.

A kernel with nothing to do is not called, so it is not compiled.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TypeAlias

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.blocks import Dense
from naivete.core.statistics.levels import starts_of
from naivete.kernels.cells import find_bins, find_cells, project
from naivete.parallel import shared_property
from naivete.records import record, require, require_array

Side: TypeAlias = tuple[int, ...]
Term: TypeAlias = tuple[Side, ...]

MAX_SIDES = 8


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
        falls = np.flatnonzero(self.edges[1:] < self.edges[:-1]) + 1
        require(set(falls.tolist()) <= set(self.starts.tolist()), "bin edges are out of order")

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

    Only models from format 1 have any.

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
    """`levels[code]` is the level of a source's code, or -1 if that code is unknown.

    As Python reads `levels[-1]`, the last entry is for a missing cell. `unseen` is the level of a
    category that training did not see.
    """

    source: int
    size: int
    levels: Codes
    unseen: int = -1

    def __post_init__(self) -> None:
        require_array(self.levels, (None,), np.int32)

    @classmethod
    def of(cls, source: int, levels: Codes, unseen: int = -1) -> "Axis":
        return cls(source, max(int(levels.max(initial=0)), unseen) + 1, levels, unseen)

    @cached_property
    def by_code(self) -> Codes:
        """The levels of the codes from -2 up."""
        return np.concatenate([[self.unseen], self.levels[-1:], self.levels[:-1]], dtype=np.int32)


@record("grid")
class Grid:
    """Cells are numbered with a term's last side fastest."""

    axes: tuple[Axis, ...]
    terms: tuple[Term, ...]

    def __post_init__(self) -> None:
        require(all(0 < len(term) <= MAX_SIDES for term in self.terms), "a term has no shape")
        sides = set(chain(*self.terms))
        require(all(type(x) is int and x < 2**31 for x in chain(*sides)), "a side is not whole")
        require(all(side and min(side) >= 0 for side in sides), "a side has no axis")
        require(all(side[0] < len(self.axes) for side in sides), "an axis is unknown")

    def check(self, sources: Sources) -> None:
        """Refuse axes that would let a kernel read outside its arrays."""
        sizes = dict(enumerate(sources.sizes))
        for axis in self.axes:
            fits = -1 <= axis.by_code.min() <= axis.by_code.max() < axis.size > 0
            require(
                fits and len(axis.levels) == sizes.get(axis.source),
                "an axis does not fit its column",
            )
        require(self.starts[-1] < 2**31, "the tables are too large")

    def joined(self, other: "Grid") -> "Grid":
        """Return the terms of both, without the axes that neither uses."""
        places: dict[Axis, int] = {}
        terms = tuple(
            tuple((places.setdefault(grid.axes[side[0]], len(places)), *side[1:]) for side in term)
            for grid in (self, other)
            for term in grid.terms
        )
        return Grid(tuple(places), terms)

    @cached_property
    def n_singles(self) -> int:
        """The first terms are the columns' own, one for each source in turn."""
        sources = (self.sources(term) for term in range(len(self.terms)))
        return next((t for t, own in enumerate(sources) if own != (t,)), len(self.terms))

    def size(self, side: Side) -> int:
        return len(side) if len(side) > 1 else self.axes[side[0]].size

    def levels(self, side: Side) -> Codes:
        """Return the side's level for each code from -2 up."""
        levels = self.axes[side[0]].by_code
        if len(side) == 1:
            return levels
        return np.where(levels < 0, -1, np.searchsorted(side[1:], levels)).astype(np.int32)

    def own_levels(self, source: int) -> Codes:
        """Return the same for a source's own term."""
        return self.levels(self.terms[source][0])

    @cached_property
    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(map(self.size, term)) for term in self.terms]

    def sources(self, term: int) -> tuple[int, ...]:
        return tuple(self.axes[side[0]].source for side in self.terms[term])

    @cached_property
    def starts(self) -> Array:
        """Where each term's cells begin in one long table."""
        return starts_of(list(map(math.prod, self.shapes)))

    def span(self, term: int) -> slice:
        return slice(self.starts[term], self.starts[term + 1])

    @shared_property
    def _flat(self) -> tuple[Array, Codes, Codes]:
        """The axes, their levels and the moves, as `find_cells` takes them."""
        starts = starts_of([len(axis.by_code) for axis in self.axes]).tolist()
        axes = [(axis.source, start + 2) for axis, start in zip(self.axes, starts, strict=False)]
        moves = []
        for place, (term, shape) in enumerate(zip(self.terms, self.shapes, strict=True)):
            stride = math.prod(shape)
            for (axis, *cuts), size in zip(term, shape, strict=True):
                stride //= size
                moves += [(place, axis, cut, stride) for cut in cuts or [-1]]
        levels = np.concatenate([np.empty(0, np.int32), *(axis.by_code for axis in self.axes)])
        return np.array(axes, np.int64).reshape(-1, 2), levels, np.array(moves, np.int32)

    def find(self, codes: Dense) -> tuple[Codes, bool]:
        """Return each term's cell for `codes[source, row]`, and whether any is unknown: below 0."""
        cells = np.empty((len(self.terms), codes.n_rows), np.int32)
        return cells, bool(self.terms) and find_cells(codes.values, codes.start, *self._flat, cells)

    def cells(self, codes: Codes) -> Codes:
        return self.find(Dense.of(np.ascontiguousarray(codes)))[0]

    def without(self, sources: Collection[int]) -> "Grid":
        """Return the grid in which a missing cell of these sources is unknown."""
        axes = list(self.axes)
        for place, axis in enumerate(axes):
            if axis.source in sources:
                axes[place] = replace(axis, levels=np.append(axis.levels[:-1], np.int32(-1)))
        return Grid(tuple(axes), self.terms)
