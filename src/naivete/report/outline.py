"""A model's terms in the order to read them. A table is built only when it is asked for."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np

from naivete.core.bands import band_sums, even_bands
from naivete.core.data.blocks import Name
from naivete.core.encoders.columns import MISSING_TEXT
from naivete.core.model import Model
from naivete.core.part import TermTable
from naivete.terms.binned.part import BinnedPart
from naivete.wording import counted, term_name

NAMED_COLUMNS = 5


@dataclass(frozen=True)
class Entry:
    """A pair may have several tables, at these `places` in its part. `table` gives the first."""

    term: Name
    kind: str
    importance: float
    table: Callable[[], TermTable]
    places: tuple[int, ...] = ()

    @classmethod
    def of(cls, table: TermTable) -> "Entry":
        return cls(table.term, table.kind, table.importance, lambda: table)


@dataclass
class Outline:
    """`larger` counts the tables of three or more columns that each column is in."""

    columns: list[Entry] = field(default_factory=list)
    pairs: list[Entry] = field(default_factory=list)
    n_larger: int = 0
    larger: Counter[Name] = field(default_factory=Counter)

    @classmethod
    def of(cls, model: Model) -> "Outline":
        outline = cls()
        for part in model.parts:
            if isinstance(part, BinnedPart):
                outline._add_tuned(part, model)
            else:
                outline.columns += map(Entry.of, part.tables(model.class_weights))
        for entries in outline.columns, outline.pairs:
            entries.sort(key=lambda entry: -entry.importance)
        return outline

    def _add_tuned(self, part: BinnedPart, model: Model) -> None:
        grid, encoder = part.form.main.grid, part.encoder

        def entry(places: list[int], kind: str) -> Entry:
            name, importance = part.terms[places[0]], float(part.importances[places].sum())
            table = partial(part.table, name, model.class_weights)
            return Entry(name, kind, importance, table, tuple(places))

        pairs = defaultdict(list)
        for term in range(len(grid.terms)):
            sources = frozenset(grid.sources(term))
            if term < grid.n_singles:
                is_category = encoder.names[term] in encoder.categories
                self.columns.append(entry([term], "categorical" if is_category else "binned"))
            elif len(sources) == 2:
                pairs[sources].append(term)
            else:
                self.n_larger += 1
                self.larger.update(encoder.names[source] for source in sorted(sources))
        self.pairs += [entry(places, "pair") for places in pairs.values()]

    @property
    def larger_summary(self) -> str:
        """One sentence on the tables that are too many to list, if there are any."""
        if not self.n_larger:
            return ""
        names = ", ".join(term_name(n, 40) for n, _ in self.larger.most_common(NAMED_COLUMNS))
        tables = counted(self.n_larger, "table")
        return f"The model also has {tables} of three or more columns, most often with: {names}."


def level_bands(table: TermTable, limit: int) -> np.ndarray:
    """Number the bands of a column's values: ranges of bins, or the commonest and the rest."""
    assert table.counts is not None
    rows = table.counts.sum(axis=1)
    if table.cuts is None:
        ranks = np.argsort(np.argsort(-rows, kind="stable"))
        return np.minimum(ranks, limit - 1)
    bands = even_bands(rows[: len(table.cuts) + 1], limit)
    return np.append(bands, bands[-1] + 1 + np.arange(len(rows) - len(bands)))


def coarser(table: TermTable, limit: int) -> TermTable:
    """Join a column's values into its `level_bands`, whose evidence is that of their mean row."""
    assert table.counts is not None and table.evidence is not None
    bands = level_bands(table, limit)
    if table.cuts is not None and bands[-1] == len(bands) - 1:
        return table
    counts, weights = band_sums(bands, table.counts), table.counts.sum(axis=1, keepdims=True) + 1e-9
    order = np.argsort(bands, kind="stable")
    bounds = np.append(0, np.bincount(bands).cumsum())
    members = [[table.values[i] for i in order[start:stop]] for start, stop in pairwise(bounds)]
    return replace(
        table,
        values=[_rest(own) if table.cuts is None else _span(own[0], own[-1]) for own in members],
        counts=counts,
        cuts=None,
        likelihoods=counts / np.maximum(counts.sum(axis=0), 1e-300),
        evidence=band_sums(bands, table.evidence * weights) / band_sums(bands, weights),
    )


def _rest(values: list[str]) -> str:
    return values[0] if len(values) == 1 else f"({len(values):,} others)"


def _span(first: str, last: str) -> str:
    """Name the range from one bin to another, as in "up to 5", "6 to 8" or "9 or more"."""
    if first == last:
        return first
    missing = f" or {MISSING_TEXT}"
    first, last = first.removesuffix(missing), last.removesuffix(missing)
    start, end = first.split(" to ")[0], last.split(" to ")[-1]
    if " or " not in end:
        return f"{start} to {end}"
    return "any value" if start == "up" else f"{start} or {end.split(' or ')[1]}"
