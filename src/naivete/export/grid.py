"""The default model's encoder as SQL: from columns to a cell in each term's table."""

import math
from collections.abc import Sequence

import numpy as np

from naivete.export import syntax
from naivete.export.cells import Cells
from naivete.export.query import Query
from naivete.export.syntax import (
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
from naivete.models.tuned_part import GridPart
from naivete.models.tuned_values import Cycle
from naivete.tuning.grid import Axis, Projections


def grid_codes(part: GridPart, cells: Cells) -> list[Sql]:
    """Return each term's cell, which is NULL if any of its axes gives no evidence."""
    query, grid = cells.query, part.encoder.grid
    first_mix = part.encoder.sources.first_projection
    mixes = [f"mix {place + 1}" for place in range(len(part.names) - first_mix)]
    names, sources = [*part.names[:first_mix], *mixes], _sources(part, cells)
    levels = [
        query.define(names[axis.source], f"of_{axis.size}", _level(part, axis, sources, query))
        for axis in grid.axes
    ]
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


def _sources(part: GridPart, cells: Cells) -> list[Sql]:
    """The values of numbers, the codes of categories, and the values of projections."""
    encoder, query = part.encoder, cells.query
    numbers = list(map(cells.number, encoder.numbers))
    for cycle in encoder.cycles:
        value = _cycle(cycle, numbers[cycle.column], query)
        numbers.append(query.define(part.names[len(numbers)], "value", value))
    codes = [cells.code(name, known, len(known)) for name, known in encoder.categories.items()]
    return [*numbers, *codes, *_projections(encoder.sources.projections, numbers, query)]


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


def _level(part: GridPart, axis: Axis, values: Sequence[Sql], query: Query) -> Sql:
    sources, dialect = part.encoder.sources, query.dialect
    value, levels = values[axis.source], axis.levels
    if sources.first_category <= axis.source < sources.first_projection:
        same = np.arange(len(levels))
        if np.array_equal(levels, same):
            return value
        if np.array_equal(levels, [*same[:-1], -1]):
            return call("NULLIF", value, integer(len(levels) - 1))
        return call("NULLIF", dialect.element(levels, value), integer(-1))
    edges = sources.edges(axis.source)[np.diff(levels[:-1]) > 0]
    missing = cast(NULL, "INT") if levels[-1] < 0 else integer(levels[-1])
    return case([(is_null(value), missing)], dialect.bin(value, edges))
