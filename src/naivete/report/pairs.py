"""What each pair of columns adds, as a small grid that is averaged over some rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from naivete.core.bands import band_sums
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name, all_cells
from naivete.core.data.labels import unite_classes
from naivete.core.part import TermTable
from naivete.core.table_model import TableModel
from naivete.report.outline import Entry, coarser, level_bands
from naivete.report.terms import Value, described
from naivete.terms.binned.part import BinnedPart

MAX_ROWS, MAX_SCORES = 20_000, 1_000_000
DOWN, ACROSS = 6, 4


class Side(NamedTuple):
    column: Name
    values: Sequence[str]


class PairGrid(NamedTuple):
    """`cells[down][across]`. A cell with no row says nothing."""

    entry: Entry
    down: Side
    across: Side
    cells: list[list[Value]]
    n_rows: float


def pair_grids(
    model: TableModel, pairs: Sequence[Entry], rows: Batch, positive: Any
) -> Iterator[PairGrid]:
    part = next(part for part in model.parts if isinstance(part, BinnedPart))
    main, n_classes = part.form.main, len(model.labels)
    every, _, places = unite_classes(model.classes, rows.labels.classes)
    known = np.flatnonzero(np.isin(every, model.classes)[places[rows.labels.codes]])
    rows = rows.take(known[:: 1 + len(known) // max(1000, min(MAX_ROWS, MAX_SCORES // n_classes))])
    if not len(rows):
        return
    truth = model.classes.searchsorted(every[places[rows.labels.codes]])
    counts = np.zeros((len(rows), n_classes))
    counts[np.arange(len(rows)), truth] = rows.weights
    codes = all_cells(part.block(model.prepare(rows.data)))

    def side(source: int, limit: int) -> tuple[Side, np.ndarray]:
        table = part.table(part.terms[source], model.class_weights)
        levels = main.grid.own_levels(source)[codes[source] + 2]
        bands = np.append(level_bands(table, limit), -1)[levels]
        return Side(table.term, coarser(table, limit).values), bands

    for entry in pairs:
        tables = main.keeping(np.isin(np.arange(len(main.grid.terms)), entry.places))
        sources = sorted(set(tables.grid.sources(0)), key=lambda s: -main.grid.shapes[s][0])
        (down, downs), (across, acrosses) = map(side, sources, (DOWN, ACROSS))
        width, size = len(across.values), len(down.values) * len(across.values)
        # A last cell takes the rows that lack either value.
        cells = np.where((downs < 0) | (acrosses < 0), size, downs * width + acrosses)
        scores = tables.scores(tables.grid.cells(codes)).T * rows.weights[:, np.newaxis]
        found, sums = (band_sums(cells, own, size + 1)[:size] for own in (counts, scores))
        evidence = sums / np.maximum(found.sum(axis=1, keepdims=True), 1e-300)
        table = TermTable(entry.term, "pair", entry.importance, [""] * size, found, None, evidence)
        values = list(described(table, model, positive))
        lines = [values[start : start + width] for start in range(0, size, width)]
        yield PairGrid(entry, down, across, lines, counts.sum())
