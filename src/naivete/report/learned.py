"""The part of the report that shows what a model of a table has learned."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from naivete import plot
from naivete.core.data.arrow import as_text, is_missing, to_number
from naivete.core.data.blocks import Name
from naivete.core.palette import Palette
from naivete.core.part import TermTable
from naivete.core.table_model import TableModel
from naivete.evaluation.study import Study
from naivete.plot.maps import bounds_of
from naivete.plot.numbers import MAX_EVIDENCE, is_curve, strongest_evidence
from naivete.report import terms
from naivete.report.figures import svg

# The most important columns are drawn, and more of them get a table. Pages then stay small.
MAX_DRAWN, MAX_CARDS = 100, 250
FEW_COLUMNS = 8
# A column of numbers with this few values reads better as a table than as a curve.
FEW_LEVELS = 8
CURVE_HEIGHT = 2.5
MAX_REGION_ROWS = 50_000


@dataclass
class TermCard:
    """One column: its figures, its values with their counts, or its lists of words."""

    table: TermTable
    marked: str | None
    figures: Sequence[Markup] = ()
    lines: Sequence[terms.Value] = ()
    words: Sequence[terms.Words] = ()


class Regions(NamedTuple):
    columns: Sequence[Name]
    training: Markup
    test: Markup


def evidence_scale(model: TableModel, tables: Sequence[TermTable]) -> float:
    """Return the evidence that fills a bar or an axis, which is the same on every card."""
    columns = [table for table in tables if table.kind not in terms.WORD_KINDS]
    reaches = [strongest_evidence(table, model) for table in columns[:MAX_DRAWN]]
    return min(MAX_EVIDENCE, max([1.0, *map(math.ceil, reaches)]))


def term_cards(
    model: TableModel, tables: Sequence[TermTable], row: Mapping[Name, Any], scale: float
) -> list[TermCard]:
    return [
        _card(model, table, row.get(table.term), rank, scale) for rank, table in enumerate(tables)
    ]


def _card(model: TableModel, table: TermTable, value: Any, rank: int, scale: float) -> TermCard:
    card = TermCard(table, None if is_missing(value) else as_text(value))
    if table.kind in terms.WORD_KINDS:
        card.words, card.marked = terms.words_by_class(table, model), None
        return card
    if table.counts is not None:
        card.lines = terms.value_lines(table, model)
    if is_curve(table) and not 0 < len(table.values) <= FEW_LEVELS and rank < MAX_DRAWN:
        mark = None if card.marked is None else to_number(value, table.term)
        height = CURVE_HEIGHT + 0.12 * len(Palette.of(model).shown)
        plots: list[Any] = [partial(plot.evidence, limit=scale)]
        if rank < FEW_COLUMNS:
            plots.insert(0, plot.distribution)
        card.figures = [svg(draw, model, table, mark, height=height) for draw in plots]
    return card


def regions(study: Study, model: TableModel, tables: Sequence[TermTable]) -> Regions | None:
    """Fit the first split on its two most important columns of numbers, and map its decisions."""
    types = dict(zip(model.schema.names, model.schema.types, strict=True))
    numbers = [t for t in tables if is_curve(t) and types.get(t.term) == "number"]
    chosen = [table.term for table in sorted(numbers[:FEW_COLUMNS], key=_is_mostly_one_value)[:2]]
    if len(chosen) < 2:
        return None
    train, test = (
        part.select(chosen).take(np.arange(0, len(part), math.ceil(len(part) / MAX_REGION_ROWS)))
        for part in next(study.pairs())
    )
    points = np.hstack([p.data.numbers(chosen).tile(0, len(p)).to_array() for p in (train, test)])
    pair = study.learner.limited_to(chosen, model.schema.names).fit(train)
    drawn = [
        svg(
            plot.decision_regions, pair, p.data, p.labels.classes[p.labels.codes], bounds_of(points)
        )
        for p in (train, test)
    ]
    return Regions(chosen, *drawn)


def _is_mostly_one_value(table: TermTable) -> bool:
    """The rows would pile up on one line of the map."""
    return table.counts is not None and table.counts.sum(axis=1).max() > 0.6 * table.counts.sum()
