"""How well scores rank the rows, and whether probabilities can be believed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn import metrics

from naivete.arrays import Floats
from naivete.core.palette import COLOURS, GREY, SLATE, SPARE, Palette
from naivete.errors import InputError
from naivete.evaluation.result import Evaluation
from naivete.plot.style import (
    DASHES,
    INK,
    axes,
    distinct_texts,
    in_percent,
    legend,
    text,
    with_fonts,
)

MAX_POINTS = 300
MAX_CURVES = 5
MIN_ANSWERED = 0.05
BINS, MIN_BIN_ROWS = 10, 10


@with_fonts
def roc_curve(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw recall against false positives: for the positive class, each class, or the weakest."""

    def curve(code: int, *arguments: Any, **options: Any) -> tuple[Floats, Floats, str]:
        alarms, recall, _ = metrics.roc_curve(*arguments, **options)
        return alarms, recall, f"AUC {result.class_aucs[code]:.3f}"

    ax = _draw_curves(result, ax, curve, lambda line: (line.false_positive_rate, line.recall))
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle=":")
    ax.set(xlabel="false positive rate", ylabel="recall")
    return ax


@with_fonts
def precision_recall_curve(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw precision against recall, for the same classes as `roc_curve`."""

    def curve(_code: int, *arguments: Any, **options: Any) -> tuple[Floats, Floats, str]:
        precision, recall, _ = metrics.precision_recall_curve(*arguments, **options)
        return recall, precision, f"area {-np.diff(recall) @ precision[:-1]:.3f}"

    ax = _draw_curves(result, ax, curve, lambda line: (line.recall, line.precision))
    ax.set(xlabel="recall", ylabel="precision")
    return ax


def _draw_curves(
    result: Evaluation,
    ax: Axes | None,
    curve: Callable[..., tuple[Floats, Floats, str]],
    operating_point: Callable[[Any], tuple[Any, Any]],
) -> Axes:
    colours, sample = _chosen_classes(result), result.ranked
    ax = _unit_square(ax)
    handles, names, labels = [], [], distinct_texts([result.classes[code] for code in colours])
    for place, (code, colour) in enumerate(colours.items()):
        scores = result.log_odds[:, code]
        x, y, figure = curve(code, sample.truth == code, scores, sample_weight=sample.weights)
        dashes = DASHES[place % len(DASHES)]
        handles += ax.plot(*_thinned(x, y), color=colour, linestyle=dashes, linewidth=2)
        names.append(figure if len(colours) == 1 else f"{labels[place]}: {figure}")
    for point in (operating_point(line) for line in result.thresholds if line.in_use):
        if None not in point:
            handles += ax.plot(*point, "o", color=INK, markeredgecolor="white", markersize=8)
            names.append("threshold in use")
    legend(ax, handles, names)
    return ax


def _chosen_classes(result: Evaluation) -> dict[int, str]:
    areas = result.class_aucs
    if not areas:
        raise InputError("A curve needs held-out rows of at least two classes.")
    palette = Palette.of(result.model if result.has_model else result.first_model)
    if len(result.classes) > len(COLOURS):
        weakest = sorted(areas, key=areas.__getitem__)[:MAX_CURVES]
        spare = iter(SPARE)
        own = [palette.colour_of(result.classes[code]) for code in weakest]
        return {c: next(spare) if x == GREY else x for c, x in zip(weakest, own, strict=True)}
    return {code: palette.colour_of(result.classes[code]) for code in areas}


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Keep points that are evenly spaced along the curve."""
    if len(x) <= MAX_POINTS:
        return x, y
    along = np.append(0, np.cumsum(np.hypot(np.diff(x), np.diff(y))))
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], MAX_POINTS)))
    return x[kept], y[kept]


def _unit_square(ax: Axes | None) -> Axes:
    ax = axes(ax, grid="both")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.03))
    in_percent(ax.xaxis, ax.yaxis)
    return ax


@with_fonts
def reliability_curve(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw how often a class turns out to be right against the probability that it was given.

    The class is the positive one of two, or else each row's prediction.
    """
    sample, is_pair = result.sample, result.positive is not None
    codes = result.classes.index(result.positive) if is_pair else sample.predicted
    given = np.exp(sample.logs[np.arange(len(sample.truth)), codes])
    bins = np.minimum((given * BINS).astype(int), BINS - 1)
    bins = _pooled(np.bincount(bins, minlength=BINS))[bins]
    weight, claimed, right = (
        np.bincount(bins, sample.weights * values, BINS)
        for values in (1.0, given, sample.truth == codes)
    )
    x, y = (sums[weight > 0] / weight[weight > 0] for sums in (claimed, right))
    ax = _unit_square(ax)
    ideal = ax.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle=":")
    ax.plot(x, y, color=SLATE, linewidth=1.2)
    sizes = 14 + 220 * weight[weight > 0] / weight.sum()
    dots = ax.scatter(x, y, sizes, SLATE, edgecolors="white", zorder=3, clip_on=False)
    legend(ax, [dots, *ideal], ["larger for more rows", "ideal"])
    subject = text(result.positive) if is_pair else "the prediction"
    outcome = f"share that is {subject}" if is_pair else "share that is right"
    ax.set(xlabel=f"probability given to {subject}", ylabel=outcome)
    return ax


@with_fonts
def answered_curve(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw accuracy against the share of rows that are answered, the surest first."""
    sample, ax = result.sample, axes(ax, grid="both")
    order = np.argsort(-sample.confidences, kind="stable")
    # Rows of equal confidence are answered together.
    ends = np.flatnonzero(np.diff(sample.confidences[order], append=-1))
    answered = sample.weights[order].cumsum()[ends]
    right = (sample.weights * sample.is_right)[order].cumsum()[ends]
    kept = answered >= MIN_ANSWERED * answered[-1]
    ax.plot(*_thinned(answered[kept] / answered[-1], right[kept] / answered[kept]), color=INK)
    lines = result.answered
    ax.plot([own.share for own in lines], [own.accuracy for own in lines], "o", color=INK, ms=4)
    ax.set(xlabel="share of rows answered", ylabel="accuracy of the answers", xlim=(0, 1.02))
    ax.locator_params(nbins=6)
    in_percent(ax.xaxis, ax.yaxis)
    return ax


def _pooled(counts: np.ndarray) -> np.ndarray:
    """Number the bins so that one with too few rows to mean anything joins the next."""
    numbers, number, held = np.empty(len(counts), int), 0, 0
    for place, count in enumerate(counts):
        numbers[place], held = number, held + count
        if held >= MIN_BIN_ROWS:
            number, held = number + 1, 0
    return numbers
