"""The part of the report that shows what a model of a table has learned."""

import math
from collections.abc import Iterator, Mapping, Sequence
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
from naivete.plot.numbers import MAX_EVIDENCE, Squeeze, is_curve, strongest_evidence
from naivete.report import terms
from naivete.report.figures import svg
from naivete.report.outline import level_bands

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
    marked: str | None = None
    marked_line: str | None = None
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
    model: TableModel,
    tables: Sequence[TermTable],
    row: Mapping[Name, Any],
    scale: float,
    positive: Any = None,
) -> Iterator[TermCard]:
    """Evidence is toward the `positive` class, if there is one."""
    height = CURVE_HEIGHT + 0.12 * len(Palette.of(model).shown)
    as_read = model.schema.align_one(row)
    for rank, table in enumerate(tables):
        if table.kind in terms.WORD_KINDS:
            yield TermCard(table, words=terms.words_by_class(table, model))
            continue
        card, mark = TermCard(table), None
        if table.counts is not None:
            card.lines = terms.value_lines(table, model, positive)
        if not is_missing(value := as_read.get(table.term)):
            given, card.marked_line = row[table.term], as_text(value)
            card.marked = f"{given:.10g}" if isinstance(given, float) else as_text(given)
            if is_curve(table) or table.cuts is not None:
                mark = to_number(value, table.term)
            if mark is not None and table.cuts is not None:
                band = level_bands(table, terms.MAX_RANGES)[table.cuts.searchsorted(mark)]
                card.marked_line = card.lines[band].name
        if is_curve(table) and not 0 < len(table.values) <= FEW_LEVELS and rank < MAX_DRAWN:
            plots: list[Any] = [partial(plot.evidence, limit=scale, toward=positive)]
            if rank < FEW_COLUMNS:
                plots.insert(0, plot.distribution)
            card.figures = [svg(draw, model, table, mark, height=height) for draw in plots]
        yield card


def regions(study: Study, model: TableModel, tables: Sequence[TermTable]) -> Regions | None:
    """Fit the first split on its two most important columns of numbers, and map its decisions."""
    types = dict(zip(model.schema.names, model.schema.types, strict=True))
    numbers = [t for t in tables if is_curve(t) and types.get(t.term) == "number"]
    chosen = [table.term for table in sorted(numbers[:FEW_COLUMNS], key=_piles_up)[:2]]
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


def _piles_up(table: TermTable) -> bool:
    """One common value, or a few far ones, would put most rows on one line of the map."""
    if table.counts is None:
        return False
    return bool(Squeeze.of(table) or table.counts.sum(axis=1).max() > 0.6 * table.counts.sum())
