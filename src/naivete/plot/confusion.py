"""The confusion matrix."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from rich.cells import cell_len

from naivete.core.palette import SLATE
from naivete.core.statistics.moments import share
from naivete.evaluation.result import Evaluation
from naivete.evaluation.summary import outcome
from naivete.plot.style import INK, MUTED, axes, distinct_texts, in_percent, with_fonts
from naivete.wording import amount

MAX_NUMBERED, MAX_NAMED = 12, 30
# Class names stand under the columns only if they have at most this many characters together.
NAMES_ACROSS = 30
# Beyond this many classes, neighbours are pooled, because there are too few pixels to go round.
MAX_CELLS = 200
SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f8fb", SLATE])


@with_fonts
def confusion_matrix(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw true classes down and predicted ones across, shaded by the share of the true class."""
    ax, n_classes = axes(ax, grid=None), len(result.classes)
    starts = np.arange(0, n_classes, -(-n_classes // MAX_CELLS))
    pooled = np.add.reduceat(np.add.reduceat(result.confusion, starts, axis=0), starts, axis=1)
    shares = share(pooled, pooled.sum(axis=1, keepdims=True))
    bounds = (-0.5, n_classes - 0.5, n_classes - 0.5, -0.5)
    norm = PowerNorm(0.5, 0, 1)  # Brings out the faint cells, which are the mistakes.
    image = ax.imshow(shares, SHADES, norm, aspect="auto", interpolation="none", extent=bounds)
    ax.spines[:].set_visible(False)
    ax.set(xlabel="predicted class", ylabel="true class")
    if n_classes <= MAX_NAMED:
        _name_classes(ax, result.classes)
    if n_classes <= MAX_NUMBERED:
        _write_counts(ax, result, shares > 0.55)
    else:
        bar = ax.figure.colorbar(image, ax=ax, location="top", aspect=40, ticks=[0, 0.1, 0.5, 1])
        bar.set_label("share of the true class", color=MUTED)
        in_percent(bar.long_axis)
    return ax


def matrix_height(n_classes: int) -> float:
    """Return the inches in which each class's name has a line of its own."""
    if n_classes > MAX_NAMED:
        return 4.4
    return max(2.9, 0.8 + 0.26 * n_classes) if n_classes <= MAX_NUMBERED else 1.4 + 0.17 * n_classes


def _name_classes(ax: Axes, labels: list[Any]) -> None:
    """Where the names would collide, the columns have the numbers that the rows show."""
    names, places = distinct_texts(labels, 22), range(len(labels))
    size = "medium" if len(names) <= MAX_NUMBERED else "small"
    if (max(map(cell_len, names)) + 1) * len(names) <= NAMES_ACROSS:
        ax.set_xticks(places, names, size=size)
        ax.set_yticks(places, names, size=size)
    else:
        some = places[:: math.ceil(len(names) / MAX_NUMBERED)]
        ax.set_xticks(some, list(map(str, some)), size=size)
        ax.set_yticks(places, [f"{name} · {place}" for place, name in enumerate(names)], size=size)
    for line in np.arange(len(names) - 1) + 0.5:
        ax.axhline(line, color="white", linewidth=1.2)
        ax.axvline(line, color="white", linewidth=1.2)


def _write_counts(ax: Axes, result: Evaluation, is_dark: np.ndarray) -> None:
    n_classes = len(result.classes)
    size = min(
        13.0,
        (330 if n_classes <= 4 else 260) / n_classes / (len(amount(result.confusion.max())) + 1),
    )
    for (i, j), count in np.ndenumerate(result.confusion):
        if count or n_classes <= 4:
            words = f"{outcome(result, i, j)}  {amount(count)}".strip()
            colour = "white" if is_dark[i, j] else INK
            ax.text(j, i, words, ha="center", va="center", size=size, color=colour)
