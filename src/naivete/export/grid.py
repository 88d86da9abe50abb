"""The default model's encoder as SQL: from columns to a cell in each term's table."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import starmap

import numpy as np

from naivete.core.data.blocks import Name
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.grid import Axis, Projections
from naivete.core.encoders.measures import Cycle
from naivete.export import syntax
from naivete.export.cells import Cells
from naivete.export.dialects.base import Dialect
from naivete.export.query import Query
from naivete.export.syntax import (
    NULL,
    Sql,
    above,
    below,
    call,
    case,
    divided,
    integer,
    is_null,
    minus,
    plus,
    times,
)


def grid_codes(encoder: CellEncoder, cells: Cells) -> list[Sql]:
    """Return each term's cell, which is NULL if any of its axes gives no evidence."""
    query, grid = cells.query, encoder.grid
    first_mix = encoder.sources.first_projection
    mixes = [f"mix {place + 1}" for place in range(len(encoder.names) - first_mix)]
    names = [*encoder.names[:first_mix], *mixes]
    sources = _source_codes(encoder, names, cells)
    keys = [(axis.source, axis.levels.tobytes()) for axis in grid.axes]
    distinct = {}
    for key, axis in dict(zip(keys, grid.axes, strict=True)).items():
        level = _level(axis, sources[axis.source], query.dialect)
        distinct[key] = query.define(names[axis.source], f"of_{axis.size}", level)
    levels = [distinct[key] for key in keys]
    codes = []
    for place, term in enumerate(grid.terms):
        if len(term) == 1:
            codes.append(levels[term[0]])
            continue
        shape = grid.shape(place)
        strides = [math.prod(shape[after:]) for after in range(1, len(shape))]
        steps = [times(levels[a], integer(s)) for a, s in zip(term, strides, strict=False)]
        subject = " ".join(str(names[source]) for source in grid.sources(place))
        codes.append(query.define(subject, "cell", syntax.total([*steps, levels[term[-1]]])))
    return codes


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
    """The last code is for a missing cell."""
    levels, same = axis.levels, np.arange(len(axis.levels))
    if np.array_equal(levels, [*same[:-1], -1]):
        return call("NULLIF", code, integer(len(levels) - 1))
    level = code if np.array_equal(levels, same) else dialect.element(levels, code)
    return call("NULLIF", level, integer(-1)) if levels.min() < 0 else level
