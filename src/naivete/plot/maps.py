"""Maps: of decisions over two columns, and of what each pixel of an image says."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array

from naivete.arrays import Array, Floats
from naivete.core.data.labels import Labels, read_labels
from naivete.core.data.table import Table
from naivete.core.model import Model
from naivete.core.palette import BLUE, GREY, ORANGE, Palette
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.plot.style import (
    MARKERS,
    axes,
    held_model,
    in_own_units,
    legend,
    term_text,
    text,
    with_fonts,
)
from naivete.training.methods.images import ImageModel
from naivete.wording import listing

RESOLUTION = 240
MAX_POINTS = 600
# Up to this many points, every one is in view. Beyond it, far outliers are not.
FEW_POINTS = 500
DIVERGING = LinearSegmentedColormap.from_list("diverging", [BLUE, "white", ORANGE])

Bounds = tuple[float, float, float, float]


@with_fonts
def decision_regions(
    model: Any, X: Any, y: Any, bounds: Bounds | None = None, ax: Axes | None = None
) -> Axes:
    """Colour the plane by what a model of two columns of numbers predicts, under the rows `X`.

    `bounds` is (left, right, bottom, top), in the columns' own units.
    """
    held = held_model(model)
    if not isinstance(held, TableModel) or len(names := _two_columns(held)) != 2:
        raise InputError("Decision regions need a model that was fitted on two columns.")
    table, palette = held.prepare(X), Palette.of(held)
    points = table.numbers(names).tile(0, len(table)).to_array()
    bounds = bounds or bounds_of(points)
    across, up = np.meshgrid(*(np.linspace(*ends, RESOLUTION) for ends in (bounds[:2], bounds[2:])))
    grid = [
        cells.ravel().clip(0 if held.column_kinds[name] in ("poisson", "counts") else -np.inf)
        for name, cells in zip(names, (across, up), strict=True)
    ]
    decided = held.decide(Table(names, across.size, grid, aligned_to=held.schema))
    colours = to_rgba_array([palette.colour(code) for code in range(len(held.labels))], alpha=0.2)
    ax = axes(ax, grid=None)
    regions = colours[decided.reshape(across.shape)]
    ax.imshow(regions, aspect="auto", origin="lower", extent=bounds, interpolation="none")
    _scatter(ax, points, read_labels(y, None, len(table)), palette)
    ax.set(xlim=bounds[:2], xlabel=term_text(names[0], 44))
    ax.set(ylim=bounds[2:], ylabel=term_text(names[1]))
    in_own_units(ax.xaxis, bounds[:2])
    in_own_units(ax.yaxis)
    return ax


def _two_columns(model: TableModel) -> tuple[Any, ...]:
    return model.schema.names if len(model.schema.names) == 2 else model.schema.used


def bounds_of(points: Floats) -> Bounds:
    """Return a view of `points[column, row]`, with a margin."""
    trimmed = 0.0 if points.shape[1] <= FEW_POINTS else 0.002
    low, high = np.nan_to_num(np.nanquantile(points, [trimmed, 1 - trimmed], axis=1))
    margin = np.where(high > low, 0.06 * (high - low), np.maximum(0.5, 1e-3 * np.abs(low)))
    (left, bottom), (right, top) = (low - margin).tolist(), (high + margin).tolist()
    return left, right, bottom, top


def _scatter(ax: Axes, points: Floats, labels: Labels, palette: Palette) -> None:
    drawn = np.random.default_rng(0).permutation(points.shape[1])[:MAX_POINTS]
    places = {palette.labels[code]: place for place, code in enumerate(palette.shown)}
    styles = np.array([places.get(label, -1) for label in labels.classes.tolist()])
    styles, points = styles[labels.codes[drawn]], points[:, drawn]
    look: dict[str, Any] = {"linestyle": "", "markeredgecolor": "white", "markeredgewidth": 0.5}
    look["markersize"] = 6 if len(drawn) < MAX_POINTS / 2 else 4.5
    ax.plot(*points[:, styles < 0], marker=".", color=GREY, **look)
    handles = [
        ax.plot(*points[:, styles == i], marker=MARKERS[i], color=palette.colour(code), **look)[0]
        for i, code in enumerate(palette.shown)
    ]
    legend(ax, handles, [text(label) for label in places])


@with_fonts
def likelihood_map(model: Any, label: Any, ax: Axes | None = None) -> Axes:
    """Draw the chance of ink, or of a bright pixel, at each position in the images of a class."""
    held, code = _image_class(held_model(model), label)
    cells = held.likelihood_maps()[..., code]
    return _draw_map(ax, cells, f"likelihood in {text(label)}", cmap="Greys", vmin=0)


@with_fonts
def log_odds_map(model: Any, label: Any, ax: Axes | None = None) -> Axes:
    """Draw how far ink at each position speaks for a class (orange) or against it (blue)."""
    held, code = _image_class(held_model(model), label)
    cells = held.log_odds_maps()[..., code]
    reach = np.abs(cells).max() or 1.0
    return _draw_map(ax, cells, f"log-odds of {text(label)}", cmap=DIVERGING, clim=(-reach, reach))


def _image_class(model: Model, label: Any) -> tuple[ImageModel, int]:
    if not isinstance(model, ImageModel):
        raise InputError("Maps of pixels need a model of images.")
    if label not in model.labels:
        raise InputError(f"{label!r} is not one of the classes: {listing(model.labels)}.")
    return model, model.labels.index(label)


def _draw_map(ax: Axes | None, cells: Array, title: str, **shading: Any) -> Axes:
    ax = axes(ax, grid=None)
    ax.figure.colorbar(ax.imshow(cells, interpolation="none", **shading), ax=ax)
    ax.set(title=title, xticks=[], yticks=[])
    return ax
