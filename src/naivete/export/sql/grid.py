"""The default model's tables as SQL: from columns to cells, and from cells to evidence."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import starmap

import numpy as np
from sqlglot import exp

from naivete.core.data.blocks import Name
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.grid import Axis, Grid, Projections
from naivete.core.encoders.measures import Cycle
from naivete.core.forms.tables import Additive
from naivete.export.sql import forms, syntax
from naivete.export.sql.cells import Cells
from naivete.export.sql.dialects.base import Dialect
from naivete.export.sql.query import Query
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


def additive(encoder: CellEncoder, form: Additive, cells: Cells) -> forms.Terms:
    """Return, for every class of the form, the terms to add up."""
    query, dialect = cells.query, cells.dialect
    finder = _CellFinder(encoder, cells)
    own_cells = finder.cells(form.main.grid, is_shared=form.n_classes > 1)
    main = forms.lookup(form.main.lookup, own_cells, dialect)
    if not form.fallbacks:
        return main
    known = [cast(exp.Not(this=is_null(cell)), "INT") for cell in own_cells[: len(form.doubts)]]
    doubts = [
        case([(is_null(cell), dialect.double(doubt))], integer(0))
        for cell, doubt in zip(own_cells, form.doubts, strict=False)
    ]
    doubt = call(dialect.least, cast(syntax.total(doubts), dialect.double_type), integer(1))
    doubt = query.define("row", "doubt", doubt)
    spare: forms.Terms = [[] for _ in main]
    for fallback in form.fallbacks:
        count = query.define("row", "known", syntax.total([known[s] for s in fallback.sources]))
        gain, tables = dialect.element(fallback.gains, count), fallback.tables
        found = forms.lookup(tables.lookup, finder.cells(tables.grid, is_shared=False), dialect)
        for sums, terms in zip(spare, found, strict=True):
            sums.append(times(gain, syntax.total(terms)))
    is_doubted = above(doubt, integer(0))
    return [
        [
            times(minus(integer(1), doubt), syntax.total(terms)),
            case([(is_doubted, times(doubt, syntax.total(sums)))], integer(0)),
        ]
        for terms, sums in zip(main, spare, strict=True)
    ]


class _CellFinder:
    """Computes each source's code, and each axis's level, once for all grids."""

    def __init__(self, encoder: CellEncoder, cells: Cells) -> None:
        first_mix = encoder.sources.first_projection
        mixes = [f"mix {place + 1}" for place in range(len(encoder.names) - first_mix)]
        self.names, self.query = [*encoder.names[:first_mix], *mixes], cells.query
        self.codes = _source_codes(encoder, self.names, cells)
        self._levels: dict[tuple[int, bytes], Sql] = {}

    def cells(self, grid: Grid, *, is_shared: bool) -> list[Sql]:
        """Return each term's cell, or NULL. It gets a name if `is_shared` by several classes."""
        found = []
        for place, (term, shape) in enumerate(zip(grid.terms, grid.shapes, strict=True)):
            moves, stride = [], math.prod(shape)
            for (axis, *cuts), size in zip(term, shape, strict=True):
                level, stride = self._level(grid.axes[axis]), stride // size
                for part in [cast(above(level, integer(cut)), "INT") for cut in cuts] or [level]:
                    moves.append(part if stride == 1 else times(part, integer(stride)))
            cell = syntax.total(moves)
            if is_shared and len(moves) > 1:
                subject = " ".join(str(self.names[source]) for source in grid.sources(place))
                cell = self.query.define(subject, "cell", cell)
            found.append(cell)
        return found

    def _level(self, axis: Axis) -> Sql:
        key = axis.source, axis.by_code.tobytes()
        if key not in self._levels:
            level = _level(axis, self.codes[axis.source], self.query.dialect)
            self._levels[key] = self.query.define(self.names[axis.source], f"of_{axis.size}", level)
        return self._levels[key]


def _source_codes(encoder: CellEncoder, names: Sequence[Name], cells: Cells) -> list[Sql]:
    """Return the bins of numbers, the codes of categories, and the bins of projections."""
    query, sources = cells.query, encoder.sources

    def binned(source: int, value: Sql) -> Sql:
        edges, define = sources.edges(source), partial(query.define, names[source])
        found = query.dialect.bin(value, edges, define)
        return define("bin", call("COALESCE", found, integer(len(edges) + 1)))

    numbers = list(map(cells.number, encoder.numbers))
    for cycle in encoder.cycles:
        value = _cycle(cycle, numbers[cycle.column], query)
        numbers.append(query.define(names[len(numbers)], "value", value))
    mixes = _projections(sources.projections, numbers, query)
    return [
        *starmap(binned, enumerate(numbers)),
        *(cells.code(name, known, len(known)) for name, known in encoder.categories.items()),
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
    level = code if np.array_equal(levels, same) else dialect.element(levels, code)
    return call("NULLIF", level, integer(-1)) if levels.min() < 0 else level
