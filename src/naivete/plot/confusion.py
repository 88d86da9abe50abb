"""The confusion matrix."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from naivete.core.palette import BLUE
from naivete.core.statistics.moments import share
from naivete.evaluation.result import Evaluation
from naivete.evaluation.summary import outcome
from naivete.plot.style import INK, SLANTED, axes, in_percent, text, with_fonts
from naivete.wording import amount

MAX_NUMBERED, MAX_NAMED = 12, 24
# Beyond this many classes, neighbours are pooled, because there are too few pixels to go round.
MAX_CELLS = 200
SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f8fb", BLUE])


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
        _name_classes(ax, [text(label, 18) for label in result.classes])
    if n_classes <= MAX_NUMBERED:
        _write_counts(ax, result, shares > 0.55)
    else:
        in_percent(ax.figure.colorbar(image, ax=ax, label="share of the true class").long_axis)
    return ax


def _name_classes(ax: Axes, names: list[str]) -> None:
    places, size = range(len(names)), "medium" if len(names) <= MAX_NUMBERED else "x-small"
    is_crowded = max(map(len, names)) * len(names) > 40
    ax.set_xticks(places, names, size=size, **(SLANTED if is_crowded else {}))
    ax.set_yticks(places, names, size=size)
    for line in np.arange(len(names) - 1) + 0.5:
        ax.axhline(line, color="white", linewidth=1.5)
        ax.axvline(line, color="white", linewidth=1.5)


def _write_counts(ax: Axes, result: Evaluation, is_dark: np.ndarray) -> None:
    n_classes = len(result.classes)
    size = min(13.0, 330 / n_classes / (len(amount(result.confusion.max())) + 1))
    for (i, j), count in np.ndenumerate(result.confusion):
        if count or n_classes <= 4:
            words = f"{outcome(result, i, j)}  {amount(count)}".strip()
            colour = "white" if is_dark[i, j] else INK
            ax.text(j, i, words, ha="center", va="center", size=size, color=colour)
