"""The default model's look-up tables, with names for their terms and cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.arrow import as_text
from naivete.core.data.blocks import Block, Name
from naivete.core.data.categories import MISSING
from naivete.core.data.table import Table
from naivete.core.forms.lookup import Lookup
from naivete.models.column_parts import describe_category
from naivete.models.part import Part, TermTable
from naivete.models.tuned_encoder import Encoder
from naivete.models.tuned_values import Measure
from naivete.training.grid import Axis

JOINER = " & "
MISSING_TEXT = describe_category(None, MISSING)
KINDS = {2: "pair", 3: "triple", 4: "quadruple"}


@dataclass
class GridPart(Part):
    """`counts` has the training counts of the single terms, which come first."""

    form: Lookup
    encoder: Encoder
    counts: Floats
    importances: Floats
    _ranges: dict[int, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        encoder, first = self.encoder, self.encoder.sources.first_category
        self.about: list[Measure | Name] = list(encoder.measures)
        self.about[first:first] = encoder.categories
        self.names = [a.name if isinstance(a, Measure) else a for a in self.about]
        sources = map(encoder.grid.sources, range(len(encoder.grid.terms)))
        self.terms = [
            self.names[s[0]] if len(s) == 1 else JOINER.join(str(self.names[j]) for j in s)
            for s in sources
        ]

    def block(self, data: Table) -> Block:
        return self.encoder.block(data)

    def block_one(self, row: Mapping[Name, Any]) -> Block:
        return self.encoder.block_one(row)

    def values(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        axes = self.encoder.grid.terms[term]
        return list(map(JOINER.join, zip(*[self._cells(data, a, rows) for a in axes], strict=True)))

    def _cells(self, data: Table, position: int, rows: Array) -> list[str]:
        axis = self.encoder.grid.axes[position]
        about = self.about[axis.source]
        if isinstance(about, Measure):
            codes = self.encoder.number_codes(data, axis.source, rows)
            texts = [*self._levels(position), MISSING_TEXT]
            return [texts[level] for level in axis.levels[codes].tolist()]
        cells = data.cells(about, rows)
        codes = self.encoder.categories[about].encode(cells)
        return list(map(describe_category, cells.to_pylist(), codes.tolist()))

    def _edges(self, axis: Axis) -> Floats:
        return self.encoder.sources.edges(axis.source)[np.diff(axis.levels[:-1]) > 0]

    def _levels(self, position: int) -> list[str]:
        """Describe each level of an axis."""
        if position not in self._ranges:
            axis = self.encoder.grid.axes[position]
            about = self.about[axis.source]
            if isinstance(about, Measure):
                texts = [*about.ranges(self._edges(axis)), MISSING_TEXT][: axis.size]
            else:
                values = [*map(as_text, self.encoder.categories[about].values), MISSING_TEXT]
                texts = [""] * axis.size
                for value, level in zip(values, axis.levels.tolist(), strict=True):
                    if level >= 0:
                        texts[level] = "(other)" if texts[level] else value
            self._ranges[position] = texts
        return self._ranges[position]

    def tables(self) -> list[TermTable]:
        return [self._table(term) for term in range(len(self.terms))]

    def _table(self, term: int) -> TermTable:
        grid, name, rank = self.encoder.grid, self.terms[term], float(self.importances[term])
        cells, axes = slice(*grid.starts[term : term + 2]), grid.terms[term]
        evidence, levels = self.form.table[cells], [self._levels(axis) for axis in axes]
        if len(axes) > 1:
            values = list(map(JOINER.join, product(*levels)))
            named = tuple(zip([self.names[s] for s in grid.sources(term)], levels, strict=True))
            return TermTable(name, KINDS[len(axes)], rank, values, evidence=evidence, axes=named)
        axis, counts = grid.axes[axes[0]], self.counts[cells]
        shares = counts / np.maximum(counts.sum(axis=0), 1e-300)
        about = self.about[axis.source]
        if not isinstance(about, Measure):
            return TermTable(name, "categorical", rank, levels[0], counts, shares, evidence)
        edges = np.concatenate([[about.lowest], self._edges(axis), [about.highest]])
        bounds = edges if about.style in ("number", "whole", "moment") else None
        return TermTable(name, "binned", rank, levels[0], counts, shares, evidence, edges=bounds)
