"""Accuracy across splits, columns and smoothing constants."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from naivete.core.palette import GREY, SLATE
from naivete.errors import InputError
from naivete.evaluation.result import Evaluation
from naivete.plot.style import INK, MUTED, axes, in_percent, legend, term_text, with_fonts
from naivete.wording import percent

MAX_BARS = 20
MAX_COLUMNS = 20


@with_fonts
def accuracy_histogram(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw how the accuracy varies from split to split."""
    ax, accuracies = axes(ax), np.round(result.accuracies, 12)
    # Small test sets give few distinct values, and bins that straddle them would show false gaps.
    step = np.diff(np.unique(accuracies)).min(initial=0.05)
    width = step * max(1, np.ceil(np.ptp(accuracies) / step / MAX_BARS))
    edges = np.arange(accuracies.min() - step / 2, accuracies.max() + width, width)
    ax.hist(accuracies, edges.tolist(), color=SLATE, rwidth=0.9)
    mean = ax.axvline(result.accuracy, color=INK, linestyle="--", linewidth=1.2)
    legend(ax, [mean], [f"mean {percent(result.accuracy)}"])
    ax.set(xlabel="accuracy", ylabel="splits")
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    in_percent(ax.xaxis)
    return ax


@with_fonts
def column_accuracies(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw the accuracy of each of the best-ranked columns alone, beside the baseline."""
    if not result.per_feature:
        raise InputError("No column was measured alone. Evaluate with per_feature=True.")
    ax, best = axes(ax, grid=None), dict(list(result.per_feature.items())[:MAX_COLUMNS])
    places = range(len(best))
    ax.barh(places, list(best.values()), height=0.66, color=SLATE)
    for place, accuracy in enumerate(best.values()):
        ax.text(1.02, place, percent(accuracy), va="center", color=MUTED)
    baseline = ax.axvline(result.baseline, color=GREY, linestyle=":", linewidth=1.8)
    together = ax.axvline(result.accuracy, color=INK, linestyle="--", linewidth=1.2)
    legend(ax, [baseline, together], ["baseline", "all columns"])
    ax.set_yticks(places, [term_text(name, 22) for name in best])
    ax.set(xlim=(0, 1.005), ylim=(len(best) - 0.4, -0.6), xlabel="accuracy alone")
    in_percent(ax.xaxis)
    return ax


@with_fonts
def smoothing_curve(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw accuracy against alpha, and ring the one that cross-validation picked."""
    if not result.smoothing:
        raise InputError("No smoothing constants were compared. Evaluate with several alphas.")
    ax, lines = axes(ax), sorted(result.smoothing, key=lambda line: line.alpha)
    handles = ax.plot([line.accuracy for line in lines], "o-", color=SLATE)
    names = ["cross-validated"]
    if tested := [line.test_accuracy for line in lines if line.test_accuracy is not None]:
        handles += ax.plot(tested, "s--", color=GREY)
        names.append("test")
    picked = [line.picked for line in lines].index(True)
    handles += ax.plot(picked, lines[picked].accuracy, "o", color=INK, fillstyle="none", ms=13)
    legend(ax, handles, [*names, "picked"])
    ax.set_xticks(range(len(lines)), [f"{line.alpha:g}" for line in lines])
    ax.set(xlabel="alpha", ylabel="accuracy")
    ax.margins(0.08, 0.12)
    in_percent(ax.yaxis)
    return ax
