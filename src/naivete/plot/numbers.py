"""Curves over a column of numbers, in the column's own units."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy import stats

from naivete.arrays import Floats
from naivete.core.effect import margins
from naivete.core.model import Model
from naivete.core.palette import Palette, contrasts
from naivete.core.part import TermTable
from naivete.core.statistics.moments import share
from naivete.plot.style import DASHES, INK, MUTED, in_own_units, in_percent, legend, term_text, text

POINTS, HISTOGRAM_BINS = 160, 30
# The curves span this many standard deviations, or all but this share of the rows at each end.
REACH, TRIMMED = 3.3, 0.005
# Bell curves give boundless evidence far out, which would flatten the part that matters.
MAX_EVIDENCE = 8.0

Span = tuple[float, float]


def is_curve(table: TermTable) -> bool:
    return table.kind in ("gaussian", "poisson") or table.edges is not None


def _law(table: TermTable) -> stats.rv_continuous:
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


def _span(table: TermTable, palette: Palette, mark: float | None) -> Span:
    if table.edges is not None:
        rows = _cumulative(table).sum(axis=1)
        ends = np.interp(np.array([TRIMMED, 1 - TRIMMED]) * rows[-1], rows, table.edges)
    else:
        mean = table.parameters["mean"][palette.shown]
        is_count = table.kind == "poisson"
        spread = mean**0.5 if is_count else table.parameters["standard deviation"][palette.shown]
        ends = np.append(mean - REACH * spread, mean + REACH * spread)
        ends = np.maximum(ends, 0) if is_count else ends
    ends = np.append(ends, [] if mark is None else mark)
    margin = 0.02 * np.ptp(ends) or max(0.5, 1e-3 * abs(ends[0]))
    return float(ends.min() - margin), float(ends.max() + margin)


def _points(table: TermTable, palette: Palette, span: Span, mark: float | None) -> Floats:
    points = np.linspace(*span, POINTS)
    if table.kind == "poisson":
        return np.unique(points.round().clip(0))
    # A narrow bell would fall between evenly spaced points.
    mean, spread = (table.parameters[key][palette.shown] for key in ("mean", "standard deviation"))
    narrow = spread < (span[1] - span[0]) / 30
    own = mean[narrow] + spread[narrow] * np.linspace(-4, 4, 33)[:, np.newaxis]
    tail_ends = [] if mark is None else [mark, *(2 * mean - mark).clip(*span)]
    return np.unique(np.concatenate([points, own.ravel(), tail_ends]))


def draw_distribution(ax: Axes, table: TermTable, palette: Palette, mark: float | None) -> Axes:
    span, names = _span(table, palette, mark), [text(palette.labels[c]) for c in palette.shown]
    if table.edges is None:
        x, law = _points(table, palette, span, mark), _law(table)
        heights = (law.pmf if table.kind == "poisson" else law.pdf)(x[:, np.newaxis])
        ax.set(yticks=[], ylabel="likelihood")
    else:
        x, heights = _histograms(table, span)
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
        names[place] += f": p = {2 * min(law.cdf(mark)[code], law.sf(mark)[code]):.2g}"
    legend(ax, handles, names)
    ax.set_ylim(bottom=0)
    return _finish(ax, table, span, mark)


def _histograms(table: TermTable, span: Span) -> tuple[Floats, Floats]:
    """Return the outline of each class's histogram, over bins of one width."""
    assert table.edges is not None
    below = _cumulative(table)
    left, right = np.clip(span, table.edges[0], table.edges[-1])
    edges = np.linspace(left, right, HISTOGRAM_BINS + 1)
    counts = np.diff([np.interp(edges, table.edges, column) for column in below.T]).T
    return _steps(edges, share(counts, below[-1]))


def _steps(edges: Floats, values: Floats) -> tuple[Floats, Floats]:
    return np.repeat(edges, 2)[1:-1], np.repeat(values[: len(edges) - 1], 2, axis=0)


def draw_evidence(ax: Axes, table: TermTable, model: Model, mark: float | None) -> Axes:
    palette = Palette.of(model)
    span = _span(table, palette, mark)
    if table.edges is not None and table.evidence is not None:
        first, last = np.searchsorted(table.edges[1:-1], span)
        edges = np.array([span[0], *table.edges[first + 1 : last + 1], span[1]])
        x, scores = _steps(edges, table.evidence[first:])
        margin = _steps(edges, margins(table)[first:])[1][:, -1]
    else:
        x = _points(table, palette, span, mark)
        scores, margin = _scores(table, x[:, np.newaxis]), None
    strengths = contrasts(scores, model.class_weights)
    is_capped = np.abs(strengths[:, palette.shown]).max() > MAX_EVIDENCE
    strengths = strengths.clip(-MAX_EVIDENCE, MAX_EVIDENCE)
    names = [text(palette.labels[code]) for code in palette.shown]
    if len(model.labels) == len(palette.shown) == 2:
        curve = strengths[:, 1]
        ax.plot(x, curve, color=INK, linewidth=0.8)
        handles = [
            ax.fill_between(x, side(curve, 0), color=palette.colour(code), alpha=0.45, linewidth=0)
            for code, side in enumerate((np.minimum, np.maximum))
        ]
        texts = [f"for {name}" for name in names]
        if margin is not None:
            band = (curve - margin).clip(-MAX_EVIDENCE), (curve + margin).clip(max=MAX_EVIDENCE)
            handles.append(ax.fill_between(x, *band, color=MUTED, alpha=0.18, linewidth=0))
            texts.append("95% band")
        legend(ax, handles, texts)
    else:
        legend(ax, _class_lines(ax, x, strengths, palette), names)
        for code in palette.shown:
            in_favour = np.maximum(strengths[:, code], 0)
            ax.fill_between(x, in_favour, color=palette.colour(code), alpha=0.13, linewidth=0)
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.set_ylabel(f"evidence, capped at {MAX_EVIDENCE:g}" if is_capped else "evidence")
    in_own_units(ax.yaxis)
    return _finish(ax, table, span, mark)


def _scores(table: TermTable, x: Floats) -> Floats:
    law, figures = _law(table), table.parameters
    if "t scale" in figures:
        scores = np.minimum(law.logcdf(x), law.logsf(x))
    else:
        scores = law.logpmf(x) if table.kind == "poisson" else law.logpdf(x)
    return np.asarray(np.maximum(scores, -1e6))


def _class_lines(ax: Axes, x: Floats, values: Floats, palette: Palette) -> list[Line2D]:
    return [
        ax.plot(x, values[:, code], color=palette.colour(code), linestyle=DASHES[place % 4])[0]
        for place, code in enumerate(palette.shown)
    ]


def _finish(ax: Axes, table: TermTable, span: Span, mark: float | None) -> Axes:
    if mark is not None:
        ax.axvline(mark, color=INK, linewidth=1.2)
    ax.set(xlim=span, xlabel=term_text(table.term, 48))
    in_own_units(ax.xaxis)
    return ax
