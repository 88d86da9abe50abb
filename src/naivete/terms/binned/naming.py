"""Words for the levels and cells of the default model's tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.arrow import as_text, is_missing
from naivete.core.data.blocks import Name
from naivete.core.data.table import Table
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.columns import (
    MISSING_TEXT,
    describe,
    describe_categories,
    describe_cells,
)
from naivete.core.encoders.grid import Grid, Side
from naivete.core.encoders.measures import Measure
from naivete.core.part import TermTable

JOINER = " & "
OTHER_TEXT = "(other)"
# A level of more categories than this is not spelled out.
MAX_LISTED = 3


class Naming:
    def __init__(self, encoder: CellEncoder, grid: Grid) -> None:
        self.encoder, self.grid = encoder, grid
        self._levels = cache(self._describe_levels)

    def own_values(self, data: Table, source: int, rows: Array) -> Sequence[str]:
        """Spell what these rows hold in a source's column."""
        about = self.encoder.about[source]
        if isinstance(about, Measure) and source >= len(self.encoder.numbers):
            return self.cells(data, source, rows)
        name = self.encoder.columns[source]
        cells = data.cells(name, rows)
        if isinstance(about, Measure):
            return describe_cells(cells, lambda value: _spell(value, about))
        return describe_categories(cells, self.encoder.categories[name])

    def cells(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        """Describe the cell of each of these rows in a term."""
        texts = [self._cells(data, side, rows) for side in self.grid.terms[term]]
        return list(map(JOINER.join, zip(*texts, strict=True)))

    def _cells(self, data: Table, side: Side, rows: Array) -> Sequence[str]:
        source = self.grid.axes[side[0]].source
        if not isinstance(self.encoder.about[source], Measure):
            return self.own_values(data, source, rows)
        codes = self.encoder.number_codes(data, source, rows)
        levels, texts = self.grid.levels(side)[codes + 2].tolist(), self._levels(side)
        return [
            texts[level] if code >= 0 else MISSING_TEXT
            for code, level in zip(codes, levels, strict=True)
        ]

    def _edges(self, side: Side) -> Floats:
        edges = self.encoder.sources.edges(self.grid.axes[side[0]].source)
        return edges[np.diff(self.grid.levels(side)[2:]) > 0]

    def _describe_levels(self, side: Side) -> list[str]:
        about, size = self.encoder.about[self.grid.axes[side[0]].source], self.grid.size(side)
        unseen, missing, *levels = self.grid.levels(side).tolist()
        if isinstance(about, Measure):
            texts = [*about.ranges(self._edges(side)), *[MISSING_TEXT] * size][:size]
            if 0 <= missing <= max(levels):
                texts[missing] += f" or {MISSING_TEXT}"
            return texts
        members: list[list[str]] = [[] for _ in range(size + 1)]
        values = [*map(as_text, self.encoder.categories[about].values), MISSING_TEXT, OTHER_TEXT]
        for value, level in zip(values, [*levels, missing, unseen], strict=True):
            members[level].append(value)
        return [_listed(own, is_rest=len(side) == 1) for own in members[:size]]

    def joint_table(self, term: int, name: Name, rank: float, evidence: Floats) -> TermTable:
        levels = list(map(self._levels, self.grid.terms[term]))
        names = [self.encoder.names[source] for source in self.grid.sources(term)]
        kind = "pair" if len(levels) == 2 else f"{len(levels)} columns"
        values, axes = list(map(JOINER.join, product(*levels))), zip(names, levels, strict=True)
        return TermTable(name, kind, rank, values, evidence=evidence, axes=tuple(axes))

    def single_table(self, source: int, rank: float, evidence: Floats, counts: Floats) -> TermTable:
        side, about = self.grid.terms[source][0], self.encoder.about[source]
        shares = counts / np.maximum(counts.sum(axis=0), 1e-300)
        if not isinstance(about, Measure):
            return TermTable(
                about, "categorical", rank, self._levels(side), counts, shares, evidence
            )
        edges = np.concatenate([[about.lowest], self._edges(side), [about.highest]])
        table = TermTable(about.name, "binned", rank, self._levels(side), counts, shares, evidence)
        is_curve = about.style in ("number", "whole", "moment")
        return replace(table, edges=edges if is_curve else None, cuts=edges[1:-1])


def _spell(value: Any, measure: Measure) -> str:
    """A number reads alike in every type that can hold it."""
    if is_missing(value) or measure.style not in ("number", "whole", "flag"):
        return describe(value)
    # Years and codes read badly with separators.
    return f"{float(value):.6g}" if abs(value) < 10_000 else describe(float(value))


def _listed(values: list[str], *, is_rest: bool) -> str:
    """Name a level by its categories. If `is_rest`, one that has several holds the rare ones."""
    if len(values) != 1 and (is_rest or not values):
        return OTHER_TEXT
    more = f" and {len(values) - MAX_LISTED:,} more" if len(values) > MAX_LISTED else ""
    return ", ".join(values[:MAX_LISTED]) + more
