"""What a model has learned about one term: how its values fall, and what they say."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from naivete.core.explanation import class_place
from naivete.core.forms.log_odds import contrasts
from naivete.core.model import Model
from naivete.core.palette import Palette
from naivete.core.part import TermTable
from naivete.core.statistics.moments import share
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.plot import numbers
from naivete.plot.style import (
    GRID,
    SLANTED,
    axes,
    class_names,
    distinct_texts,
    held_model,
    in_percent,
    legend,
    term_text,
    text,
    with_fonts,
)

MAX_VALUES = 12
MAX_TICKS = 7
# Times with fewer seconds than this are durations or times of day.
MAX_DURATION = 1e8


@with_fonts
def distribution(model: Any, term: Any, mark: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw each class's Gaussian curve, histogram or frequencies in the column named `term`.

    `mark` is a number to mark. On Gaussian curves, the tail area beyond it is shaded.
    """
    held = held_model(model)
    table, palette = _table(held, term), Palette.of(held)
    if numbers.is_curve(table):
        ax = numbers.draw_distribution(axes(ax, grid=None), table, palette, _drawable(mark))
        return _with_dates(ax, held, table)
    if table.counts is None:
        raise InputError(f"The model keeps no frequencies for {table.term!r}, only its evidence.")
    ax, shares = axes(ax, grid="x"), share(table.counts, table.counts.sum(axis=0))
    lines = np.sort(np.argsort(-shares.sum(axis=1), kind="stable")[:MAX_VALUES])
    _grouped_bars(ax, {i: table.values[i] for i in lines}, shares, palette)
    ax.set(xlabel="share of the class", ylabel=term_text(table.term))
    in_percent(ax.xaxis)
    return ax


@with_fonts
def evidence(
    model: Any,
    term: Any,
    mark: float | None = None,
    ax: Axes | None = None,
    limit: float | None = None,
    toward: Any = None,
) -> Axes:
    """Draw how far each value of a term moves the log-odds of each class against the rest.

    `limit` fixes the axis of a curve, so that several columns can share one scale. Of two
    classes, the curve is that of `toward`, by default the last.
    """
    held = held_model(model)
    table, palette = _table(held, term), Palette.of(held)
    if numbers.is_curve(table):
        code = 1 if toward is None else class_place(held.classes, toward)
        reach = limit or numbers.MAX_EVIDENCE
        ax = numbers.draw_evidence(axes(ax), table, held, _drawable(mark), reach, code)
        if limit:
            ax.set_ylim(-1.04 * limit, 1.04 * limit)
        return _with_dates(ax, held, table)
    assert table.evidence is not None
    strengths = contrasts(table.evidence, held.class_weights)
    if len(table.axes) == 2:
        return _pair_map(axes(ax, grid=None), table, strengths, palette)
    ax = axes(ax, grid="x")
    lines = np.sort(np.argsort(-strengths.max(axis=1), kind="stable")[:MAX_VALUES])
    shown = np.maximum(strengths, 0) if len(held.labels) == 2 else strengths
    _grouped_bars(ax, {i: table.values[i] for i in lines}, shown, palette)
    ax.set(xlabel="evidence (log-odds)", ylabel=term_text(table.term))
    return ax


def _drawable(mark: float | None) -> float | None:
    return mark if mark is not None and np.isfinite(mark) else None


def _table(model: Model, term: Any) -> TermTable:
    return term if isinstance(term, TermTable) else model.table(term)


def _with_dates(ax: Axes, model: Model, table: TermTable) -> Axes:
    """Spell the ticks of a column of moments, which the model holds as seconds since 1970."""
    if not isinstance(model, TableModel) or table.term not in model.schema.names:
        return ax
    (left, right), schema = ax.get_xlim(), model.schema
    if schema.types[schema.names.index(table.term)] == "time" and abs(right) > MAX_DURATION:
        scale = ax.xaxis.get_transform()
        start, stop = scale.transform([left, right]).tolist()
        ticks = scale.inverted().transform(np.linspace(start, stop, 7)[1::2])
        unit: Any = "D" if right - left > 6 * 86_400 else "m"
        names = np.datetime_as_string(ticks.astype("datetime64[s]"), unit)
        ax.set_xticks(ticks, [name.replace("T", "\n") for name in names])
    return ax


def _grouped_bars(ax: Axes, names: dict[int, str], lengths: np.ndarray, palette: Palette) -> None:
    places, height = np.arange(len(names)), 0.8 / len(palette.shown)
    for rank, code in enumerate(palette.shown):
        bars = lengths[list(names), code]
        ax.barh(
            places - 0.4 + rank * height, bars, height, align="edge", color=palette.colour(code)
        )
    ax.set_yticks(places, distinct_texts(list(names.values()), 22))
    ax.set_ylim(len(names) - 0.5, -0.5)
    class_legend(ax, palette)


def class_legend(ax: Axes, palette: Palette) -> None:
    patches = [Patch(color=palette.colour(code)) for code in palette.shown]
    legend(ax, patches, class_names(palette))


def _pair_map(ax: Axes, table: TermTable, strengths: np.ndarray, palette: Palette) -> Axes:
    """Colour each cell by the class that it favours, the deeper the more strongly."""
    (down, down_values), (across, across_values) = table.axes
    colours = to_rgba_array([palette.colour(code) for code in range(len(palette.labels))])
    cells, strongest = colours[strengths.argmax(axis=1)], strengths.max(axis=1)
    cells[:, 3] = np.clip(strongest / max(strongest.max(), 1e-9), 0, 1)
    grid = cells.reshape(len(down_values), len(across_values), 4)
    ax.imshow(grid, aspect="auto", origin="lower", interpolation="none")
    for axis, values, style in ((ax.yaxis, down_values, {}), (ax.xaxis, across_values, SLANTED)):
        places = range(0, len(values), -(-len(values) // MAX_TICKS))
        axis.set_ticks(places, [text(values[i], 18) for i in places], size="small", **style)
    ax.spines[:].set(visible=True, color=GRID)
    ax.set(xlabel=term_text(across, 44), ylabel=term_text(down))
    class_legend(ax, palette)
    return ax
