"""The default model's look-up tables, with names for their terms and cells."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.arrow import as_text
from naivete.core.data.blocks import Name
from naivete.core.data.categories import MISSING, Categories
from naivete.core.data.table import Table
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.columns import describe_category
from naivete.core.encoders.grid import Axis
from naivete.core.encoders.measures import Measure
from naivete.core.forms.lookup import Lookup
from naivete.core.part import Part, TermTable
from naivete.records import record, require, require_array

JOINER = " & "
MISSING_TEXT = describe_category(None, MISSING)
KINDS = {2: "pair", 3: "triple", 4: "quadruple"}


@record("binned")
class BinnedPart(Part):
    """`counts` has the training counts of the single terms, which come first."""

    encoder: CellEncoder
    form: Lookup
    counts: Floats
    importances: Floats

    def __post_init__(self) -> None:
        grid = self.encoder.grid
        require(np.array_equal(self.form.starts, grid.starts), "its tables do not fit their cells")
        require_array(self.counts, (int(grid.starts[grid.n_singles]), self.form.n_classes))
        require_array(self.importances, (len(grid.terms),))

    @cached_property
    def terms(self) -> Sequence[Name]:
        names, grid = self.encoder.names, self.encoder.grid
        sources = map(grid.sources, range(len(grid.terms)))
        return [
            names[s[0]] if len(s) == 1 else JOINER.join(str(names[j]) for j in s) for s in sources
        ]

    @cached_property
    def _ranges(self) -> dict[int, list[str]]:
        return {}

    def known_categories(self, name: Name) -> Categories | None:
        return self.encoder.categories.get(name)

    def values(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        axes = self.encoder.grid.terms[term]
        return list(map(JOINER.join, zip(*[self._cells(data, a, rows) for a in axes], strict=True)))

    def _cells(self, data: Table, position: int, rows: Array) -> list[str]:
        axis = self.encoder.grid.axes[position]
        about = self.encoder.about[axis.source]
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
            about = self.encoder.about[axis.source]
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

    def tables(self, class_weights: Floats) -> list[TermTable]:
        return [self._table(term) for term in range(len(self.terms))]

    def _table(self, term: int) -> TermTable:
        grid, name, rank = self.encoder.grid, self.terms[term], float(self.importances[term])
        cells, axes = slice(*grid.starts[term : term + 2]), grid.terms[term]
        evidence, levels = self.form.table[cells], [self._levels(axis) for axis in axes]
        if len(axes) > 1:
            values = list(map(JOINER.join, product(*levels)))
            named = tuple(
                zip([self.encoder.names[s] for s in grid.sources(term)], levels, strict=True)
            )
            return TermTable(name, KINDS[len(axes)], rank, values, evidence=evidence, axes=named)
        axis, counts = grid.axes[axes[0]], self.counts[cells]
        shares = counts / np.maximum(counts.sum(axis=0), 1e-300)
        about = self.encoder.about[axis.source]
        if not isinstance(about, Measure):
            return TermTable(name, "categorical", rank, levels[0], counts, shares, evidence)
        edges = np.concatenate([[about.lowest], self._edges(axis), [about.highest]])
        bounds = edges if about.style in ("number", "whole", "moment") else None
        return TermTable(name, "binned", rank, levels[0], counts, shares, evidence, edges=bounds)
