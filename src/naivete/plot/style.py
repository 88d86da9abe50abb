"""What all plots share: their look, and keeping users' text as text."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter
from rich.cells import cell_len

from naivete.core.model import Model
from naivete.core.palette import Palette
from naivete.errors import InputError
from naivete.wording import abridged, printable, shortened, term_name

Arguments = ParamSpec("Arguments")

INK, MUTED, GRID = "#1c2430", "#5b6573", "#e6e9ee"
SIZE = (4.8, 3.3)
# Lines also differ in their dashes and points in their shapes, for print and for all readers.
DASHES: Sequence[Any] = ("-", (0, (5, 1.5)), (0, (1.5, 1.2)), (0, (5, 1.2, 1.2, 1.2)))
SLANTED: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
MARKERS = "o^sDvPX"
# Matplotlib's own font lacks Chinese, Japanese, Korean and Thai. Any of these that is installed
# fills in.
WIDER_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans Thai", "Noto Sans Devanagari", "Loma"),
    *("Microsoft YaHei", "Malgun Gothic", "Leelawadee UI", "Nirmala UI"),
    *("PingFang SC", "Hiragino Sans GB", "Thonburi", "Arial Unicode MS"),
)


def text(value: object, limit: int = 28) -> str:
    """Return a user's text so that matplotlib draws it as it is, and never as a formula."""
    return shortened(value, _letters([printable(value)], limit)).replace("$", r"\$")


def distinct_texts(values: Sequence[object], limit: int = 28) -> list[str]:
    """Shorten names so that no two read alike: by dropping their middles, or else numbering."""
    full = [printable(value) for value in values]
    room = _letters(full, limit)
    numbered = [f"{shortened(name, room - 4)} #{place}" for place, name in enumerate(full)]
    choices = *([cut(name, room) for name in full] for cut in (shortened, abridged)), numbered
    best = next(names for names in choices if len(set(names)) >= len(set(full)))
    return [text(name, limit + 8) for name in best]


def _letters(names: Sequence[str], limit: int) -> int:
    """Return how many letters fit where `limit` Latin ones do. A Chinese one is twice as wide."""
    return min([limit, *(limit * len(n) // cell_len(n) for n in names if cell_len(n) > limit)])


def class_names(palette: Palette) -> list[str]:
    return distinct_texts([palette.labels[code] for code in palette.shown])


def term_text(term: object, limit: int = 28) -> str:
    return text(term_name(term, _letters([str(term)], limit)), limit + 8)


def held_model(model: Any) -> Model:
    """Accept a fitted estimator, or the model inside one."""
    held = getattr(model, "model_", model)
    if not isinstance(held, Model):
        raise InputError(f"Expected a fitted naivete estimator, not {type(model).__name__}.")
    return held


def axes(ax: Axes | None, grid: str | None = "y") -> Axes:
    """Return `ax`, or those of a new figure, in a quiet style."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=SIZE, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color("#c5cbd3")
    ax.tick_params(length=0, pad=5, labelcolor=MUTED)
    ax.tick_params(axis="x", pad=7)  # Clear of the lowest label on the other axis.
    ax.set_axisbelow(True)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set_color(MUTED)
        if grid in (axis.axis_name, "both"):
            axis.grid(color=GRID)
    return ax


def with_fonts(draw: Callable[Arguments, Axes]) -> Callable[Arguments, Axes]:
    """Give the texts of a plot fonts for other scripts, if they need any."""

    @functools.wraps(draw)
    def drawn(*arguments: Arguments.args, **options: Arguments.kwargs) -> Axes:
        ax = draw(*arguments, **options)
        for item in ax.findobj(Text):
            if max(item.get_text(), default="") > "\u08ff":
                item.set_fontfamily([*item.get_fontfamily(), *_installed_wider_fonts()])
        return ax

    return drawn


@functools.cache
def _installed_wider_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in WIDER_FONTS if name in installed]


def legend(ax: Axes, handles: Sequence[Artist], names: Sequence[str]) -> None:
    """Put a legend above the plot, where it hides nothing."""
    columns = max(1, min(len(names), 54 // (max(map(cell_len, names), default=0) + 7)))
    lines = -(-len(names) // columns)
    box = ax.legend(
        handles,
        [" "] * len(names),
        loc="lower left",
        bbox_to_anchor=(0, 1.01),
        ncols=-(-len(names) // lines),
        frameon=False,
        borderaxespad=0,
        borderpad=0.2,
        handlelength=1.6,
        handletextpad=0.5,
        columnspacing=1.2,
        labelspacing=0.3,
    )
    # Passed directly, a name that starts with an underscore would be dropped.
    for item, name in zip(box.get_texts(), names, strict=True):
        item.set(text=name, color=INK)


def in_percent(*chosen: Any) -> None:
    for axis in chosen:
        axis.set_major_formatter(
            FuncFormatter(lambda share, _: f"{round(100 * share, 6) + 0.0:g}%")
        )


def in_own_units(axis: Any, span: Sequence[float] = (0, 1)) -> None:
    """Spell ticks in full, with no offset or power of ten in a corner. Long ones are fewer."""
    are_short = max(map(abs, span)) < 1e5 and span[1] - span[0] > 0.01
    axis.get_major_locator().set_params(nbins=6 if are_short else 3)
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value + 0.0:,.12g}"))
