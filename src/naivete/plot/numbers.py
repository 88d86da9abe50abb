"""Curves over a column of numbers, in the column's own units."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy import stats

from naivete.arrays import Floats
from naivete.core.effect import margins
from naivete.core.forms.log_odds import contrasts
from naivete.core.model import Model
from naivete.core.palette import Palette
from naivete.core.part import TermTable
from naivete.core.statistics.moments import share
from naivete.plot.style import (
    DASHES,
    INK,
    MUTED,
    class_names,
    in_own_units,
    in_percent,
    legend,
    term_text,
)

POINTS, HISTOGRAM_BINS = 160, 30
# Gaussian curves span this many standard deviations.
REACH = 3.3
# A column's tails are squeezed if all but this share of the rows at each end fill little of it.
TAIL, MIN_BODY = 0.03, 0.25
# A bin with this share of the rows is a bar of its own.
HEAVY = 0.15
# Gaussian curves give boundless evidence far out, which would flatten the part that matters.
MAX_EVIDENCE = 8.0

Span = tuple[float, float]


def is_curve(table: TermTable) -> bool:
    return table.kind in ("gaussian", "poisson") or table.edges is not None


def _distributions(table: TermTable) -> stats.rv_continuous:
    """Return the classes' distributions, as one with an array of parameters."""
    figures, mean = table.parameters, table.parameters["mean"]
    if table.kind == "poisson":
        return stats.poisson(mean)
    spread = figures.get("t scale", figures["standard deviation"])
    spread = np.where(spread > 0, spread, 1.0)
    if "t scale" in figures:
        return stats.t(figures["degrees of freedom"], mean, spread)
    return stats.norm(mean, spread)


def _cumulative(table: TermTable) -> Floats:
    assert table.edges is not None and table.counts is not None
    return np.cumsum(np.pad(table.counts[: len(table.edges) - 1], ((1, 0), (0, 0))), axis=0)


class Squeeze(NamedTuple):
    """An axis that is even within about `width` of the `centre`, and logarithmic beyond."""

    centre: float
    width: float

    @classmethod
    def of(cls, table: TermTable) -> "Squeeze | None":
        if table.edges is None:
            return None
        rows, whole = _cumulative(table).sum(axis=1), np.ptp(table.edges)
        low, centre, high = np.interp(np.array([TAIL, 0.5, 1 - TAIL]) * rows[-1], rows, table.edges)
        if not high - low < MIN_BODY * whole:
            return None
        return cls(float(centre), float((high - low) / 4 or whole / 100))

    def forward(self, values: Any) -> Floats:
        return np.asarray(np.arcsinh((values - self.centre) / self.width))

    def back(self, places: Any) -> Floats:
        return np.asarray(self.centre + self.width * np.sinh(places))

    def ticks(self, span: Span) -> list[float]:
        """Return the shortest number near each of a few evenly spaced places."""
        left, right = self.forward(np.array(span))
        count = 5 if max(map(abs, span)) < 1e6 and self.width > 1e-3 else 3
        step, ticks = (right - left) / count, []
        for place in np.linspace(left + 0.1 * step, right - 0.3 * step, count):
            nearby = [0.0, *(float(f"{self.back(place):.{n}g}") for n in range(1, 18))]
            ticks.append(next(x for x in nearby if abs(self.forward(x) - place) < 0.2 * step))
        return [tick for tick in ticks if span[0] <= tick <= span[1]]


def _span(table: TermTable, palette: Palette, mark: float | None) -> Span:
    if table.edges is not None:
        ends = table.edges[[0, -1]]
    else:
        mean = table.parameters["mean"][palette.shown]
        is_count = table.kind == "poisson"
        spread = mean**0.5 if is_count else table.parameters["standard deviation"][palette.shown]
        ends = np.append(mean - REACH * spread, mean + REACH * spread)
        ends = np.maximum(ends, 0) if is_count else ends
    ends = np.append(ends, [] if mark is None else mark)
    margin = 0.02 * np.ptp(ends) or max(0.5, 1e-3 * abs(ends[0]))
    if squeeze := Squeeze.of(table):
        left, right = squeeze.forward(np.array([ends.min(), ends.max()]))
        low, high = squeeze.back(
            np.array([left, right]) + 0.02 * (right - left) * np.array([-1, 1])
        )
        return float(low), float(high)
    return float(ends.min() - margin), float(ends.max() + margin)


def _points(table: TermTable, palette: Palette, span: Span, mark: float | None) -> Floats:
    points = np.linspace(*span, POINTS)
    if table.kind == "poisson":
        return np.unique(points.round().clip(0))
    # A narrow Gaussian would fall between evenly spaced points.
    mean, spread = (table.parameters[key][palette.shown] for key in ("mean", "standard deviation"))
    narrow = spread < (span[1] - span[0]) / 30
    own = mean[narrow] + spread[narrow] * np.linspace(-4, 4, 33)[:, np.newaxis]
    tail_ends = [] if mark is None else [mark, *(2 * mean - mark).clip(*span)]
    return np.unique(np.concatenate([points, own.ravel(), tail_ends]))


def draw_distribution(ax: Axes, table: TermTable, palette: Palette, mark: float | None) -> Axes:
    span, names = _span(table, palette, mark), class_names(palette)
    if table.edges is None:
        x, fitted = _points(table, palette, span, mark), _distributions(table)
        heights = (fitted.pmf if table.kind == "poisson" else fitted.pdf)(x[:, np.newaxis])
        ax.set(yticks=[], ylabel="likelihood")
    else:
        x, heights = _histograms(table)
        ax.set_ylabel("share of the class")
        in_percent(ax.yaxis)
    handles = _class_lines(ax, x, heights, palette)
    shades_tails = mark is not None and table.kind == "gaussian"
    for place, code in enumerate(palette.shown):
        colour = palette.colour(code)
        if not shades_tails:
            ax.fill_between(x, heights[:, code], color=colour, alpha=0.13, linewidth=0)
            continue
        gap = abs(mark - table.parameters["mean"][code])
        beyond = np.abs(x - table.parameters["mean"][code]) >= gap * (1 - 1e-9)
        ax.fill_between(x, heights[:, code], where=beyond, color=colour, alpha=0.35, linewidth=0)
        names[place] += f": p = {2 * min(fitted.cdf(mark)[code], fitted.sf(mark)[code]):.2g}"
    legend(ax, handles, names)
    ax.set_ylim(bottom=0)
    return _finish(ax, table, span, mark)


def _histograms(table: TermTable) -> tuple[Floats, Floats]:
    """Return the outline of each class's histogram. Bins are joined but never split."""
    assert table.edges is not None
    below, squeeze = _cumulative(table), Squeeze.of(table)
    places = table.edges if squeeze is None else squeeze.forward(table.edges)
    width, usual = np.ptp(places) / HISTOGRAM_BINS or 1.0, float(np.median(np.diff(places)))
    # Bars of two whole numbers beside bars of three would draw a comb.
    width = usual * np.ceil(width / usual) if 0 < usual < width else width
    wanted = np.arange(places[1] - width * ((places[1] - places[0]) // width), places[-1], width)
    nearest = np.abs(places - wanted[:, np.newaxis]).argmin(axis=1)
    heavy = np.flatnonzero(np.diff(below.sum(axis=1)) > HEAVY * below[-1].sum())
    kept = np.unique([0, *nearest, *heavy, *(heavy + 1), len(places) - 1])
    return _steps(table.edges[kept], share(np.diff(below[kept], axis=0), below[-1]))


def _steps(edges: Floats, values: Floats) -> tuple[Floats, Floats]:
    return np.repeat(edges, 2)[1:-1], np.repeat(values[: len(edges) - 1], 2, axis=0)


def _evidence(table: TermTable, model: Model, span: Span, mark: float | None) -> tuple[Floats, ...]:
    """Return points along a column, and the evidence for each class at them."""
    if table.edges is not None and table.evidence is not None:
        x, scores = _steps(np.array([span[0], *table.edges[1:-1], span[1]]), table.evidence)
    else:
        x = _points(table, Palette.of(model), span, mark)
        scores = _scores(table, x[:, np.newaxis])
    return x, contrasts(scores, model.class_weights)


def strongest_evidence(table: TermTable, model: Model) -> float:
    """Return how far from zero a column's evidence for the coloured classes reaches."""
    palette = Palette.of(model)
    if table.evidence is None:
        strengths = _evidence(table, model, _span(table, palette, None), None)[1]
    else:
        strengths = contrasts(table.evidence, model.class_weights)
    return float(np.abs(strengths[:, palette.shown]).max(initial=0))


def draw_evidence(
    ax: Axes, table: TermTable, model: Model, mark: float | None, limit: float, toward: int
) -> Axes:
    palette = Palette.of(model)
    span = _span(table, palette, mark)
    x, strengths = _evidence(table, model, span, mark)
    is_capped = np.abs(strengths[:, palette.shown]).max() > limit
    names = class_names(palette)
    if len(model.labels) == len(palette.shown) == 2:
        curve = strengths[:, toward].clip(-limit, limit)
        ax.plot(x, curve, color=INK, linewidth=0.8)
        sides = {toward: np.maximum(curve, 0), 1 - toward: np.minimum(curve, 0)}
        handles = [
            ax.fill_between(x, sides[code], color=palette.colour(code), alpha=0.45, linewidth=0)
            for code in range(2)
        ]
        texts = [f"for {name}" for name in names]
        if table.edges is not None:
            margin = _steps(table.edges, margins(table))[1][:, 1]
            low, high = (
                (strengths[:, toward] + own).clip(-limit, limit) for own in (-margin, margin)
            )
            handles.append(ax.fill_between(x, low, high, color=MUTED, alpha=0.18, linewidth=0))
            texts.append("95% band")
        legend(ax, handles, texts)
    else:
        legend(ax, _class_lines(ax, x, strengths.clip(-limit, limit), palette), names)
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.set_ylabel(f"evidence, capped at {limit:g}" if is_capped else "evidence")
    in_own_units(ax.yaxis)
    return _finish(ax, table, span, mark)


def _scores(table: TermTable, x: Floats) -> Floats:
    fitted, figures = _distributions(table), table.parameters
    if "t scale" in figures:
        scores = np.minimum(fitted.logcdf(x), fitted.logsf(x))
    else:
        scores = fitted.logpmf(x) if table.kind == "poisson" else fitted.logpdf(x)
    return np.asarray(np.maximum(scores, -1e6))


def _class_lines(ax: Axes, x: Floats, values: Floats, palette: Palette) -> list[Line2D]:
    return [
        ax.plot(x, values[:, code], color=palette.colour(code), linestyle=DASHES[place % 4])[0]
        for place, code in enumerate(palette.shown)
    ]


def _finish(ax: Axes, table: TermTable, span: Span, mark: float | None) -> Axes:
    if mark is not None:
        ax.axvline(mark, color=INK, linewidth=1.2)
    if squeeze := Squeeze.of(table):
        ax.set_xscale("function", functions=(squeeze.forward, squeeze.back))
    in_own_units(ax.xaxis, span)
    if squeeze:
        ax.set_xticks(squeeze.ticks(span))
    name = f"{term_text(table.term, 34)} (tails squeezed)" if squeeze else term_text(table.term, 48)
    ax.set(xlim=span, xlabel=name)
    return ax
