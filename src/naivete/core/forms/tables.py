"""The default model's form: tables over the codes of one or more columns."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.blocks import Dense, Tile
from naivete.core.encoders.grid import Grid, Sources
from naivete.core.forms.form import Form
from naivete.core.forms.lookup import Lookup
from naivete.parallel import shared_property, tiles
from naivete.records import record, require, require_array

# The cells of this many rows and terms stay in cache until they are looked up.
TILE_CELLS = 1 << 17
MIN_TILE_ROWS = 256
# Training rounds tables to multiples of this. Sums are then exact, and files small.
STEP = 2.0**-9


def rounded(table: Floats) -> Floats:
    return np.asarray(np.rint(table / STEP) * STEP)


@record("tables")
class Tables:
    """A row scores `table[cell]` for its cell in each term, and nothing where that is unknown."""

    grid: Grid
    table: Floats

    def __post_init__(self) -> None:
        require_array(self.table, (int(self.grid.starts[-1]), None))

    @shared_property
    def lookup(self) -> Lookup:
        return Lookup(self.table, self.grid.starts)

    def of_term(self, term: int) -> Floats:
        """Return a view of one term's table, with an axis for each side and one for the class."""
        return self.table[self.grid.span(term)].reshape(*self.grid.shapes[term], -1)

    def joined(self, other: "Tables") -> "Tables":
        return Tables(self.grid.joined(other.grid), np.concatenate([self.table, other.table]))

    def keeping(self, is_kept: Array) -> "Tables":
        """Return the terms for which `is_kept` holds."""
        terms = tuple(compress(self.grid.terms, is_kept))
        return Tables(
            replace(self.grid, terms=terms), self.table[is_kept.repeat(np.diff(self.grid.starts))]
        )

    def scaled(self, factor: float) -> "Tables":
        return Tables(self.grid, self.table * factor)

    def with_classes(self, places: Array, n_classes: int, priors: Floats) -> "Tables":
        """Return the tables with class i at `places[i]`. Any other class gets the mean evidence."""
        if n_classes == len(places):
            return self
        table = rounded(self.table @ priors)[:, np.newaxis].repeat(n_classes, axis=1)
        table[:, places] = self.table
        return Tables(self.grid, table)

    def relative(self) -> "Tables":
        return Tables(self.grid, self.table[:, 1:] - self.table[:, :1])

    def scores(self, cells: Codes) -> Floats:
        """Return the sum over the terms of `cells[term, row]`, indexed [class, row]."""
        scores = np.zeros((self.table.shape[1], cells.shape[1]))
        self.lookup.add(Dense.of(cells), scores)
        return scores


@record("fallback")
class Fallback:
    """Tables that are each a sound model of their own columns, for rows with unknown cells.

    Their sum is multiplied by `gains[n]`, where n of the sources that they read are known.
    """

    tables: Tables
    gains: Floats

    def __post_init__(self) -> None:
        require_array(self.gains, (len(self.sources) + 1,))

    @cached_property
    def sources(self) -> list[int]:
        return sorted({axis.source for axis in self.tables.grid.axes})

    def row_gains(self, is_known: Array) -> Floats:
        return np.asarray(self.gains[is_known[self.sources].sum(axis=0)])


@record("additive")
class Additive(Form):
    """A row scores the `main` tables, whose first terms are the sources' own.

    A source whose own cell is unknown adds to the row's doubt. The row then takes that share of
    its score, up to all of it, from the `fallbacks`.
    """

    main: Tables
    doubts: Floats
    fallbacks: tuple[Fallback, ...] = ()

    def __post_init__(self) -> None:
        require_array(self.doubts, (self.main.grid.n_singles,))
        widths = {fallback.tables.table.shape[1] for fallback in self.fallbacks}
        require(widths <= {self.n_classes}, "its tables have different classes")

    def check(self, sources: Sources) -> None:
        require(len(self.doubts) == len(sources.sizes), "a column has no table")
        for tables in self.main, *(fallback.tables for fallback in self.fallbacks):
            tables.grid.check(sources)
            require(not np.isnan(tables.table).any(), "a table holds something that is no number")

    @property
    def n_classes(self) -> int:
        return int(self.main.table.shape[1])

    @cached_property
    def tile_rows(self) -> int:
        return max(MIN_TILE_ROWS, TILE_CELLS // len(self.main.grid.terms))

    def mapped(self, change: Callable[[Tables], Tables]) -> "Additive":
        """Return the form with one change made to the main tables and to each fallback's."""
        fallbacks = tuple(replace(own, tables=change(own.tables)) for own in self.fallbacks)
        return Additive(change(self.main), self.doubts, fallbacks)

    def relative(self) -> "Additive":
        return self.mapped(Tables.relative)

    def without(self, sources: list[int]) -> "Additive":
        """Return the form in which a missing cell of these sources is unknown."""
        return self.mapped(lambda tables: Tables(tables.grid.without(sources), tables.table))

    def add(self, tile: Tile, scores: Floats) -> None:
        codes = tile.dense()
        if codes.n_rows > self.tile_rows:
            for first, last in tiles(0, codes.n_rows, self.tile_rows):
                own = np.zeros((len(scores), last - first))
                self.add(codes.tile(first, last), own)
                scores[:, first:last] += own
            return
        cells, has_unknown = self.main.grid.find(codes)
        if not (has_unknown and self.fallbacks):
            self.main.lookup.add(Dense.of(cells), scores)
            return
        own, (rows, doubts, gains) = self.main.scores(cells), self.doubted(cells)
        own[:, rows] *= 1 - doubts
        some = codes.window()[:, rows]
        for fallback, gain in zip(self.fallbacks, gains, strict=True):
            own[:, rows] += fallback.tables.scores(fallback.tables.grid.cells(some)) * gain
        scores += own

    def doubted(self, cells: Codes) -> tuple[Array, Floats, list[Floats]]:
        """Return the rows that are in doubt, how far, and each fallback's weight in them."""
        is_known = cells[: len(self.doubts)] >= 0
        rows = np.flatnonzero(~is_known.all(axis=0))
        is_known = is_known[:, rows]
        doubts = np.minimum(self.doubts @ ~is_known, 1)
        return rows, doubts, [doubts * fallback.row_gains(is_known) for fallback in self.fallbacks]
