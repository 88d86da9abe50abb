"""The default model's tables as a part: their evidence by term and by column."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Name, windows
from naivete.core.data.categories import MISSING, Categories
from naivete.core.data.table import Table
from naivete.core.encoders.cells import CellEncoder
from naivete.core.forms.shares import Shares
from naivete.core.forms.tables import Additive, Tables
from naivete.core.part import Layer, Part, TermTable
from naivete.core.statistics.fold import placed
from naivete.parallel import map_ranges, shared_property, tiles
from naivete.records import record, require_array
from naivete.terms.binned.naming import JOINER, Naming


@record("binned")
class BinnedPart(Part):
    """`counts` has the training rows in the cells of the sources' own terms.

    `reaches[source]` is the number of bins over which the weight of a count fell to 1/e.
    """

    encoder: CellEncoder
    form: Additive
    counts: Floats
    importances: Floats
    reaches: Floats
    layers: tuple[Layer, ...] = ()

    def __post_init__(self) -> None:
        grid = self.form.main.grid
        self.form.check(self.encoder.sources)
        require_array(self.counts, (int(grid.starts[grid.n_singles]), self.form.n_classes))
        require_array(self.importances, (len(grid.terms),))
        require_array(self.reaches, (grid.n_singles,))

    @cached_property
    def terms(self) -> Sequence[Name]:
        """Several larger tables may have the same columns, and are then numbered."""
        names, grid = self.encoder.names, self.form.main.grid
        terms, seen = list(names), Counter[str]()
        for term in range(len(names), len(grid.terms)):
            name = JOINER.join(str(names[source]) for source in grid.sources(term))
            seen[name] += 1
            terms.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return terms

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.encoder, self.form.main.grid)

    def known_categories(self, name: Name) -> Categories | None:
        return self.encoder.categories.get(name)

    def without(self, names: Collection[Name]) -> "BinnedPart":
        sources = [s for s, column in enumerate(self.encoder.columns) if column in names]
        return replace(self, form=self.form.without(sources))

    def with_classes(self, places: Array, n_classes: int, priors: Floats) -> "BinnedPart":
        form = self.form.mapped(lambda tables: tables.with_classes(places, n_classes, priors))
        return replace(self, form=form, counts=placed(self.counts, places, n_classes, axis=1))

    def lacks_cells(self, data: Table, unknown: Collection[Name]) -> Array:
        grid, lacks = self.form.main.grid, np.zeros(len(data), bool)
        always = [
            source
            for source, column in enumerate(self.encoder.columns)
            if grid.own_levels(source)[1] < 0 and column not in unknown
        ]
        for rows, codes in windows(self.block(data)):
            lacks[rows] = (codes[always] == MISSING).any(axis=0)
        return lacks

    def values(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        return self.naming.cells(data, term, rows)

    def tables(self, class_weights: Floats) -> list[TermTable]:
        return [self._table(term, class_weights) for term in range(len(self.terms))]

    def table(self, term: Name, class_weights: Floats) -> TermTable:
        return self._table(self.terms.index(term), class_weights)

    def _table(self, term: int, class_weights: Floats) -> TermTable:
        main, name, rank = self.form.main, self.terms[term], float(self.importances[term])
        evidence = main.table[main.grid.span(term)]
        evidence = evidence - evidence.mean(axis=1, keepdims=True)
        if term >= main.grid.n_singles:
            return self.naming.joint_table(term, name, rank, evidence)
        counts = self.counts[main.grid.span(term)]
        table = self.naming.single_table(term, rank, evidence, counts)
        return replace(table, reach=float(self.reaches[term]))

    @cached_property
    def _frequencies(self) -> list[Floats]:
        """Each source's rows with each code from -2 up. Codes of one level share its rows."""
        grid, found = self.form.main.grid, []
        for source in range(grid.n_singles):
            places = grid.own_levels(source) + 1
            rows = np.append(0, self.counts[grid.span(source)].sum(axis=1))
            found.append(rows[places] / np.bincount(places)[places])
        return found

    def shares(self, tables: Tables, places: Sequence[int]) -> Callable[[], Shares]:
        """Return how tables are shared out among the places, worked out when first needed."""
        return cache(lambda: Shares.of(tables.relative(), self._frequencies, places))

    def fallback_shares(self, places: Sequence[int]) -> list[Callable[[], Shares]]:
        return [self.shares(fallback.tables, places) for fallback in self.form.fallbacks]

    @shared_property
    def _term_shares(self) -> tuple[Shares, list[Callable[[], Shares]]]:
        sources = range(len(self.encoder.names))
        return Shares.whole(self.form.main.relative()), self.fallback_shares(sources)

    def evidence(self, data: Table, *, relative: bool) -> Floats:
        """What the fallbacks say goes to the columns' own terms."""
        return self.shared_evidence(data, *self._term_shares, len(self.terms))

    def shared_evidence(
        self, data: Table, main: Shares, others: list[Callable[[], Shares]], n_places: int
    ) -> Floats:
        """Return scores indexed [row, place, class], in which the first class has none."""
        block, form = self.block(data), self.form
        evidence = np.zeros((block.n_rows, n_places, form.n_classes))

        def share_out(codes: Array) -> Floats:
            cells, n_rows = form.main.grid.cells(codes), codes.shape[1]
            out, factors = np.zeros((n_places, n_rows, form.n_classes - 1)), np.ones(n_rows)
            rows, doubts, gains = form.doubted(cells)
            factors[rows] -= doubts
            main.add(cells, factors, out)
            for fallback, shares, gain in zip(form.fallbacks, others, gains, strict=True):
                if len(rows):
                    factors = np.zeros(n_rows)
                    factors[rows] = gain
                    shares().add(fallback.tables.grid.cells(codes), factors, out)
            return out.transpose(1, 0, 2)

        def fill(start: int, stop: int) -> None:
            for first, last in tiles(start, stop, block.tile_rows):
                codes = block.tile(first, last).dense().window()
                for top, bottom in tiles(0, last - first, form.tile_rows):
                    evidence[first + top : first + bottom, :, 1:] = share_out(codes[:, top:bottom])

        if form.n_classes > 1:
            map_ranges(fill, block.n_rows, block.n_rows * len(main.sides) * form.n_classes)
        return evidence

    @cached_property
    def by_column(self) -> Part:
        return _Columns(self.encoder, self.form, self)


@dataclass(frozen=True, eq=False)
class _Columns(Part):
    """The same tables, with one term for each of the user's columns."""

    encoder: CellEncoder
    form: Additive
    part: BinnedPart

    @cached_property
    def terms(self) -> Sequence[Name]:
        return list(dict.fromkeys(self.encoder.columns))

    @shared_property
    def _shares(self) -> tuple[Shares, list[Callable[[], Shares]]]:
        known = {name: place for place, name in enumerate(self.terms)}
        places = [known[name] for name in self.encoder.columns]
        return self.part.shares(self.form.main, places)(), self.part.fallback_shares(places)

    def term_shares(self) -> list[Shares]:
        main, fallbacks = self._shares
        return [main, *(shares() for shares in fallbacks)]

    def evidence(self, data: Table, *, relative: bool) -> Floats:
        return self.part.shared_evidence(data, *self._shares, len(self.terms))

    def values(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        return self.part.naming.own_values(data, self.encoder.columns.index(self.terms[term]), rows)

    def tables(self, class_weights: Floats) -> list[TermTable]:
        return [self.part.table(name, class_weights) for name in self.terms]

    def column_importances(self, class_weights: Floats) -> dict[Name, float]:
        found = dict.fromkeys(self.terms, 0.0)
        for name, own in zip(self.encoder.columns, self.part.importances.tolist(), strict=False):
            found[name] += own
        return {name: found[name] for name in (*self.encoder.numbers, *self.encoder.categories)}
