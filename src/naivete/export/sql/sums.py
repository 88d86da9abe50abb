"""Sums of many tables, in few digits and few look-ups.

The default model's numbers are whole multiples of a step, so they are written as integers. Those of
several classes share one 64-bit word, in which they add up side by side.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sqlglot import exp

from naivete.arrays import Array, Floats
from naivete.export.sql import syntax
from naivete.export.sql.query import Query
from naivete.export.sql.syntax import Sql, call, case, cast, integer, plus, times

WORD_BITS = 62
# At most about this many cells have a name at once, well within each database's columns.
MAX_NAMED_CELLS = 400


@dataclass(frozen=True)
class Summand:
    """A row scores `table[cell]`, or nothing if its cell is NULL."""

    subject: str
    cell: Sql
    table: Floats


class TableSums:
    def __init__(self, query: Query) -> None:
        self.query = query
        # The sum that new cells wait for, the last one made, and the cells named in between.
        self._awaited: list[Sql] = []
        self._latest: list[Sql] = []
        self._n_cells = 0

    def of(self, terms: Sequence[Summand], step: float, when: Sql | None = None) -> list[Sql]:
        """Return each class's sum over the terms, which is NULL unless `when` holds."""
        starts = range(0, len(terms), syntax.GROUP)
        batches = [terms[start : start + syntax.GROUP] for start in starts]
        is_whole = not any((term.table % step).any() for term in terms)
        dialect = self.query.dialect
        if is_whole:
            sums = [self._whole(batch, step, when) for batch in batches]
        else:
            sums = [self._look_up(batch, [term.table for term in batch], when) for batch in batches]
        totals = [syntax.total(own) for own in zip(*sums, strict=True)]
        if not is_whole:
            return totals
        return [times(cast(total, dialect.double_type), dialect.double(step)) for total in totals]

    def _whole(self, terms: Sequence[Summand], step: float, when: Sql | None) -> list[Sql]:
        tables = [(term.table / step).astype(np.int64) for term in terms]
        lowest = np.sum([table.min(axis=0, initial=0) for table in tables], axis=0)
        highest = np.sum([table.max(axis=0, initial=0) for table in tables], axis=0)
        widths = [max(1, span.bit_length()) for span in (highest - lowest).tolist()]
        fields = list(_fields(widths))
        factors = np.zeros((len(widths), fields[-1][0] + 1), np.int64)
        for place, (word, first) in enumerate(fields):
            factors[place, word] = 1 << first
        words = self._look_up(terms, [table @ factors for table in tables], when)
        if len(words) == len(widths):
            return words
        # Less its lowest sum, no class is negative, and so none borrows from its neighbour.
        raised = [
            exp.Paren(this=plus(word, integer(-floor)))
            for word, floor in zip(words, (lowest @ factors).tolist(), strict=True)
        ]
        return [
            plus(syntax.bits(raised[word], first, width), integer(floor))
            for (word, first), width, floor in zip(fields, widths, lowest.tolist(), strict=True)
        ]

    def _look_up(
        self, terms: Sequence[Summand], tables: Sequence[Array], when: Sql | None
    ) -> list[Sql]:
        """Return a step with the sum of each column of the tables."""
        query, cells, width = self.query, [term.cell for term in terms], tables[0].shape[1]
        if width > 1 and when is None:
            if self._n_cells + len(terms) > MAX_NAMED_CELLS:
                self._awaited, self._n_cells = self._latest, 0
            cells = [query.define(t.subject, "cell", t.cell, self._awaited) for t in terms]
            self._n_cells += len(terms)
        sums = []
        for place in range(width):
            found = (
                query.dialect.element(t[:, place], c) for t, c in zip(tables, cells, strict=True)
            )
            total = syntax.total([call("COALESCE", value, integer(0)) for value in found])
            sums.append(
                query.define("tables", "sum", total if when is None else case([(when, total)]))
            )
        if width > 1 and when is None:
            self._latest = sums[-1:]
        return sums


def _fields(widths: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield the word and the first bit of each field."""
    word = first = 0
    for width in widths:
        if first and first + width > WORD_BITS:
            word, first = word + 1, 0
        yield word, first
        first += width
