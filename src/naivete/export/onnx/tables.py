"""The default model as ONNX: from columns to codes, from codes to cells, and on to evidence."""

import math
from itertools import chain

import numpy as np
from onnx import TensorProto

from naivete.arrays import Array
from naivete.core.data.categories import MISSING, UNSEEN
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.grid import Grid, Projections
from naivete.core.forms.tables import STEP, Additive, Tables
from naivete.core.statistics.levels import starts_of
from naivete.export.onnx.forms import is_infinite, refusing
from naivete.export.onnx.graph import DOUBLE, INT64, Tensor, count_below
from naivete.export.onnx.inputs import Inputs

# As a side's level, this makes the cell negative whatever the other sides add.
UNKNOWN = -(2**31)


def additive(encoder: CellEncoder, form: Additive, inputs: Inputs) -> Tensor:
    graph, sources = inputs.graph, encoder.sources
    n_sources, n_numbers = len(sources.sizes), sources.first_category
    columns, faults, mixes = [], [], []
    if encoder.numbers:
        numbers = inputs.numbers(encoder.numbers)
        columns = [_with_cycles(encoder, numbers)]
        faults = [is_infinite(numbers)]
    if len(sources.projections):
        mixes = [_projections(sources.projections, columns[0])]
    if encoder.categories:
        columns.append(inputs.codes(list(encoder.categories), list(encoder.categories.values())))
        faults.append(columns[-1].is_nan())
    binned = [*range(n_numbers), *range(sources.first_projection, n_sources)]
    coded = list(range(n_numbers, sources.first_projection))

    def score(tile: Tensor) -> Tensor:
        codes = []
        if binned:
            values = tile.take(binned, axis=1)
            bins = count_below(values, list(map(sources.edges, binned)))
            codes.append(values.is_nan().choose(MISSING, bins))
        if coded:
            values = tile.take(coded, axis=1)
            codes.append(values.is_nan().choose(float(MISSING), values).cast(INT64))
        return _scores(form, graph.joined(codes, 1).transposed().take(np.argsort(binned + coded)))

    row_numbers = len(form.main.grid.terms) * (form.n_classes // 2 + 1)
    scores = graph.by_tiles(graph.joined(columns + mixes, 1), score, row_numbers)
    return refusing(scores, graph.joined(faults, 1))


def _with_cycles(encoder: CellEncoder, numbers: Tensor) -> Tensor:
    columns = [numbers]
    for cycle in encoder.cycles:
        seconds, length = numbers.take([cycle.column], axis=1), float(cycle.length)
        steps = ((seconds + float(cycle.shift)) / float(cycle.step)).op("Floor")
        columns.append(steps - (steps / length).op("Floor") * length)
    return numbers.graph.joined(columns, 1)


def _projections(projections: Projections, numbers: Tensor) -> Tensor:
    values, (low, centre, high) = numbers.take(projections.columns, axis=1), projections.ranges.T
    clipped = (values < low).choose(low, (values > high).choose(high, values))
    sums = values.is_nan().choose(0.0, clipped - centre) @ projections.slopes.T
    n_present = values.is_nan().choose(0.0, 1.0).sum(1, keepdims=True)
    return sums + n_present.equals(0.0).choose(np.nan, 0.0)


def _scores(form: Additive, codes: Tensor) -> Tensor:
    """Return scores [row, class] for `codes[source, row]`."""
    cells = _cells(form.main.grid, codes)
    scores = _sums(form.main, cells)
    if not form.fallbacks:
        return scores
    is_unknown = (cells.take(range(len(form.doubts))) < 0).cast(DOUBLE).transposed()
    doubt = is_unknown @ form.doubts[:, np.newaxis]
    doubt = (doubt > 1.0).choose(1.0, doubt)
    scores *= 1.0 - doubt
    for fallback in form.fallbacks:
        if fallback.tables.grid.terms:
            n_unknown = is_unknown.take(fallback.sources, axis=1).sum(1, keepdims=True)
            gain = n_unknown.cast(INT64).look_up(fallback.gains[::-1]) * doubt
            scores += _sums(fallback.tables, _cells(fallback.tables.grid, codes)) * gain
    return scores


def _cells(grid: Grid, codes: Tensor) -> Tensor:
    """Return each term's place in the long table, or -1, indexed [term, row]."""
    by_code = [axis.by_code for axis in grid.axes]
    levels = _through(codes, [axis.source for axis in grid.axes], by_code, UNSEEN)
    sides = {side: place for place, side in enumerate(dict.fromkeys(chain(*grid.terms)))}
    by_level = []
    for axis, *cuts in sides:
        own = np.arange(grid.axes[axis].size)
        by_level.append(np.append(UNKNOWN, np.searchsorted(cuts, own) if cuts else own))
    levels = _through(levels, [side[0] for side in sides], by_level, -1)

    shape = max(map(len, grid.terms)), len(grid.terms)
    places, strides = np.zeros(shape, np.int64), np.zeros((*shape, 1), np.int64)
    for number, (term, sizes) in enumerate(zip(grid.terms, grid.shapes, strict=True)):
        for depth, side in enumerate(term):
            places[depth, number] = sides[side]
            strides[depth, number] = math.prod(sizes[depth + 1 :])
    cells = codes.graph.constant(grid.starts[:-1, np.newaxis])
    for own, stride in zip(places, strides, strict=True):
        cells += levels.take(own) * stride
    return (cells < 0).choose(-1, cells)


def _through(lines: Tensor, chosen: list[int], tables: list[Array], lowest: int) -> Tensor:
    """Look each chosen line up in a table of its own, whose first entry is for `lowest`."""
    starts = starts_of(list(map(len, tables)))[:-1, np.newaxis]
    table = np.concatenate(tables).astype(np.int32)
    return (lines.take(chosen) + (starts - lowest)).look_up(table).cast(INT64)


def _sums(tables: Tables, cells: Tensor) -> Tensor:
    """Small whole numbers of steps take a quarter of the room, and add up exactly as floats."""
    table = np.vstack([tables.table, np.zeros(tables.table.shape[1])])
    steps = table / STEP
    largest = np.maximum.reduceat(np.abs(steps).max(axis=1), tables.grid.starts[:-1])
    if (steps % 1).any() or largest.max() >= 2**15 or largest.sum() >= 2**24:
        return cells.look_up(table).sum(0)
    floats = cells.graph.constant(steps.astype(np.int16)).cast(TensorProto.FLOAT)
    return cells.look_up(floats).sum(0).cast(DOUBLE) * STEP
