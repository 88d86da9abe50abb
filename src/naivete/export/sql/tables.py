"""The default model's tables as SQL: from columns to cells, and from cells to evidence."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import starmap

import numpy as np
from sqlglot import exp

from naivete.arrays import Floats
from naivete.core.data.blocks import Name
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.grid import Axis, Grid, Projections
from naivete.core.encoders.measures import Cycle
from naivete.core.forms.shares import Shares
from naivete.core.forms.tables import STEP, Additive
from naivete.export.sql import forms, syntax
from naivete.export.sql.dialects.base import Dialect
from naivete.export.sql.inputs import SourceColumns
from naivete.export.sql.query import Query
from naivete.export.sql.sums import Summand, TableSums
from naivete.export.sql.syntax import (
    NULL,
    Sql,
    above,
    below,
    call,
    case,
    cast,
    divided,
    integer,
    is_null,
    minus,
    plus,
    times,
)

# Shares are rounded to this, so that they too are written as integers.
SHARE_STEP = 2.0**-24


class TableEvidence:
    """Gives a value for each class of the form: in all, or for each column."""

    def __init__(self, encoder: CellEncoder, form: Additive, inputs: SourceColumns) -> None:
        self.form, self.query = form, inputs.query
        self._finder, self._sums = _CellFinder(encoder, inputs), TableSums(inputs.query)
        self._tables = [form.main, *(fallback.tables for fallback in form.fallbacks)]
        self._cells = [self._finder.cells(tables.grid) for tables in self._tables]
        self._factors = self._doubt_factors() if form.fallbacks else []

    def total(self) -> list[Sql]:
        terms = [
            [
                Summand(subject, cell, tables.table[tables.grid.span(term)])
                for term, (subject, cell) in enumerate(cells)
            ]
            for tables, cells in zip(self._tables, self._cells, strict=True)
        ]
        return self._mixed(terms, STEP)

    def by_column(self, columns: Sequence[Name], shares: Sequence[Shares]) -> forms.ColumnScores:
        """`shares` has those of the main tables, and then of each fallback."""
        terms: list[list[list[Summand]]] = [[[] for _ in shares] for _ in columns]
        for layer, (own, cells) in enumerate(zip(shares, self._cells, strict=True)):
            sizes = np.diff(self._tables[layer].grid.starts)
            joined: dict[tuple[int, int], Floats] = {}
            for term, column, first in own.sides.tolist():
                table = own.table[first : first + sizes[term]]
                joined[term, column] = joined.get((term, column), 0) + table
            for (term, column), table in joined.items():
                rounded = np.rint(table / SHARE_STEP) * SHARE_STEP
                terms[column][layer].append(Summand(*cells[term], rounded))
        pairs = zip(columns, terms, strict=True)
        return {name: self._mixed(own, SHARE_STEP) for name, own in pairs}

    def _doubt_factors(self) -> list[Sql]:
        """Return the weight of the main tables, and of each fallback: NULL if there is no doubt."""
        query, dialect, form = self.query, self.query.dialect, self.form
        own_cells = [cell for _, cell in self._cells[0][: len(form.doubts)]]
        unknown = [cast(is_null(cell), "INT") for cell in own_cells]
        doubt = syntax.total(list(map(times, unknown, map(dialect.double, form.doubts))))
        doubt = call(dialect.least, cast(doubt, dialect.double_type), integer(1))
        doubt = query.define("row", "doubt", doubt)
        factors = [minus(integer(1), doubt)]
        for fallback in form.fallbacks:
            count = syntax.total([unknown[source] for source in fallback.sources] or [integer(0)])
            gain = times(doubt, dialect.element(fallback.gains[::-1], count))
            factors.append(
                query.define("fallback", "weight", case([(above(doubt, integer(0)), gain)]))
            )
        return factors

    def _mixed(self, terms: Sequence[Sequence[Summand]], step: float) -> list[Sql]:
        """Weigh the terms of the main tables and of each fallback by the row's doubt."""
        main = self._sums.of(terms[0], step)
        if not self._factors:
            return main
        layers = [[times(self._factors[0], total) for total in main]]
        for own, factor in zip(terms[1:], self._factors[1:], strict=True):
            if own:
                sums = self._sums.of(own, step, exp.Not(this=is_null(factor)))
                layers.append([call("COALESCE", times(factor, x), integer(0)) for x in sums])
        return [syntax.total(own) for own in zip(*layers, strict=True)]


class _CellFinder:
    """Computes each source's code, and each axis's level, once for all grids."""

    def __init__(self, encoder: CellEncoder, inputs: SourceColumns) -> None:
        first_mix = encoder.sources.first_projection
        mixes = [f"mix {place + 1}" for place in range(len(encoder.names) - first_mix)]
        self.names, self.query = [*encoder.names[:first_mix], *mixes], inputs.query
        self.codes = _source_codes(encoder, self.names, inputs)
        self._levels: dict[tuple[int, bytes], Sql] = {}

    def cells(self, grid: Grid) -> list[tuple[str, Sql]]:
        """Return each term's columns, and its cell or NULL."""
        found, cell_type = [], self.query.dialect.cell_type
        for place, (term, shape) in enumerate(zip(grid.terms, grid.shapes, strict=True)):
            moves, stride = [], math.prod(shape)
            for (axis, *cuts), size in zip(term, shape, strict=True):
                level, stride = self._level(grid.axes[axis]), stride // size
                passed = [cast(above(level, integer(cut)), cell_type) for cut in cuts]
                for part in passed or [level]:
                    moves.append(part if stride == 1 else times(part, integer(stride)))
            subject = " ".join(str(self.names[source]) for source in grid.sources(place))
            cell, has_cuts = syntax.total(moves), max(map(len, term)) > 1
            found.append(
                (subject, cast(cell, "BIGINT") if has_cuts and cell_type != "INT" else cell)
            )
        return found

    def _level(self, axis: Axis) -> Sql:
        key = axis.source, axis.by_code.tobytes()
        if key not in self._levels:
            level = _level(axis, self.codes[axis.source], self.query.dialect)
            self._levels[key] = self.query.define(self.names[axis.source], f"of_{axis.size}", level)
        return self._levels[key]


def _source_codes(encoder: CellEncoder, names: Sequence[Name], inputs: SourceColumns) -> list[Sql]:
    """Return the bins of numbers, the codes of categories, and the bins of projections."""
    query, sources = inputs.query, encoder.sources

    def binned(source: int, value: Sql) -> Sql:
        edges, define = sources.edges(source), partial(query.define, names[source])
        found = query.dialect.bin(value, edges, define)
        return define("bin", call("COALESCE", found, integer(len(edges) + 1)))

    numbers = list(map(inputs.number, encoder.numbers))
    for cycle in encoder.cycles:
        value = _cycle(cycle, numbers[cycle.column], query)
        numbers.append(query.define(names[len(numbers)], "value", value))
    mixes = _projections(sources.projections, numbers, query)
    return [
        *starmap(binned, enumerate(numbers)),
        *(inputs.code(name, known, len(known)) for name, known in encoder.categories.items()),
        *starmap(binned, enumerate(mixes, sources.first_projection)),
    ]


def _cycle(cycle: Cycle, seconds: Sql, query: Query) -> Sql:
    """The databases' own remainder can be negative, and some have none for doubles."""
    double = query.dialect.double
    steps = call("FLOOR", divided(plus(seconds, double(cycle.shift)), double(cycle.step)))
    length = double(cycle.length)
    return minus(steps, times(call("FLOOR", divided(steps, length)), length))


def _projections(projections: Projections, numbers: Sequence[Sql], query: Query) -> list[Sql]:
    if not len(projections):
        return []
    double, zero = query.dialect.double, integer(0)
    values, shifted = [numbers[column] for column in projections.columns], []
    for value, (low, centre, high) in zip(values, projections.ranges, strict=True):
        branches = [
            (below(value, double(low)), double(low - centre)),
            (above(value, double(high)), double(high - centre)),
        ]
        offset = minus(value, double(centre))
        if query.dialect.raises_on_underflow:
            branches.append((below(call("ABS", offset), double((high - low) * 1e-100)), zero))
        clipped = case(branches, call("COALESCE", offset, zero))
        shifted.append(query.define(value.name.removesuffix("_value"), "centred", clipped))
    any_value = syntax.grouped(lambda group: call("COALESCE", *group), values)
    present = query.define("mix", "start", case([(is_null(any_value), NULL)], zero))
    sums = [
        syntax.total([present, *map(times, shifted, map(double, slopes))])
        for slopes in projections.slopes
    ]
    return [query.define(f"mix {place}", "value", value) for place, value in enumerate(sums, 1)]


def _level(axis: Axis, code: Sql, dialect: Dialect) -> Sql:
    """The last code is for a missing cell, and NULL for an unseen one."""
    levels = axis.levels
    if axis.unseen >= 0:
        code = call("COALESCE", code, integer(len(levels)))
        levels = np.append(levels, axis.unseen)
    same = np.arange(len(levels))
    if np.array_equal(levels, [*same[:-1], -1]):
        return call("NULLIF", code, integer(len(levels) - 1))
    if np.array_equal(levels, same):
        return code
    return dialect.level(levels, code) if levels.min() < 0 else dialect.element(levels, code)
