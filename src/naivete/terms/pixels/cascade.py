"""The terms of a model that was trained against backgrounds: chosen squares, in a soft cascade."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Dense
from naivete.core.forms.lookup import Lookup
from naivete.core.part import TermTable
from naivete.kernels.squares import integrate, slide_squares, square_codes
from naivete.records import record, require, require_array
from naivete.terms.pixels.part import ImagePart, PixelEncoder, pattern_table
from naivete.terms.pixels.pixels import as_bytes, byte_gain, resized
from naivete.terms.pixels.pyramid import SCALE_STEP, Level
from naivete.terms.pixels.scan import Slider, group_hits, iou

LEVELS = 256
# More pixels than this gave no better detector, and a slower one.
_MAX_PIXELS = 28 * 28
_MIN_SHRUNKEN_SIDE = 12
_THINGS_PER_FALSE_BOX = 10
# The log-odds over which false boxes fall by a factor of e.
_TAIL = 0.6


@record("frame")
class Frame:
    """An image is resized to `height` x `width`, and its window is that less a `margin` all round.

    The margin leaves room to shift and turn the training images.
    """

    height: int
    width: int
    margin: int

    def __post_init__(self) -> None:
        require(self.margin >= 0 and min(self.window) >= 3, "its window has no room for a square")

    @classmethod
    def of(cls, shape: tuple[int, ...]) -> "Frame":
        scale = max(math.sqrt(_MAX_PIXELS / math.prod(shape)), _MIN_SHRUNKEN_SIDE / min(shape))
        height, width = (round(side * min(1, scale)) for side in shape)
        return cls(height, width, min(height, width) // 12)

    @property
    def window(self) -> tuple[int, int]:
        return self.height - 2 * self.margin, self.width - 2 * self.margin

    def windows(self, images: Array) -> Array:
        """Return each image's window, in bytes."""
        rows, columns = (slice(self.margin, self.margin + side) for side in self.window)
        return as_bytes(resized(images, (self.height, self.width)))[:, rows, columns]


def integrals(windows: Array) -> Array:
    """Return integral images as [row, column, window], so that loops over windows vectorise."""
    count, height, width = windows.shape
    sums = np.zeros((height + 1, width + 1, count), np.int32)
    sums[1:, 1:] = windows.transpose(1, 2, 0)
    # `cumsum` is several times slower along these axes.
    for lines in (sums, sums.swapaxes(0, 1)):
        for line in range(1, len(lines)):
            lines[line] += lines[line - 1]
    return sums


def codes_of(sums: Array, squares: Array) -> Array:
    """Return `codes[square, window]` from the windows' `integrals`."""
    codes = np.empty((len(squares), sums.shape[2]), np.uint8)
    square_codes(sums, np.array(squares), codes)
    return codes


def _describe(code: int) -> str:
    """Spell a code with `o` for the middle cell and `#` for a brighter one: `.#./.o#/...`."""
    cells = f"{code:08b}".replace("0", ".").replace("1", "#")
    return f"{cells[:3]}/{cells[3]}o{cells[4]}/{cells[5:]}"


@record("squares")
class SquareEncoder(PixelEncoder):
    """The block is the code of each of `squares`: (top, left, cell height, cell width)."""

    height: int
    width: int
    frame: Frame
    squares: Array

    def __post_init__(self) -> None:
        require_array(self.squares, (None, 4), np.int64)
        frame, corners, cells = self.frame, self.squares[:, :2], self.squares[:, 2:]
        require(frame.height <= self.height and frame.width <= self.width, "its frame is too large")
        require(
            ((corners >= 0) & (cells > 0) & (cells <= (frame.window - corners) // 3)).all(),
            "a square lies outside its window",
        )

    def codes(self, images: Array) -> Array:
        return codes_of(integrals(self.frame.windows(images)), self.squares)

    def encode(self, images: Array) -> Dense:
        return Dense.of(self.codes(images))

    @property
    def extents(self) -> list[list[int]]:
        """Each square's top, left, bottom and right in an image's pixels, the last two excluded."""
        corners = self.squares[:, :2] + self.frame.margin
        edges = np.hstack([corners, corners + 3 * self.squares[:, 2:]])
        sides, framed = (self.height, self.width), (self.frame.height, self.frame.width)
        return list((edges * np.tile(sides, 2) // np.tile(framed, 2)).tolist())


@dataclass(frozen=True)
class Cascade(Slider):
    """Adds up `tables[term, code]`, and drops a window once its sum is not over `floors[term]`."""

    frame: Frame
    squares: Array
    tables: Array
    floors: Array
    threshold: float = 0.0

    @property
    def shape(self) -> tuple[int, int]:
        return self.frame.window

    @property
    def margin(self) -> int:
        return self.frame.margin

    @property
    def first_scale(self) -> float:
        """The shifted and scaled copies that it was trained on bear a little enlarging."""
        return 1 / SCALE_STEP

    def default_threshold(self, levels: Sequence[Level], offset: float) -> float:
        return self.threshold

    def allow_for_clutter(self, scores: Floats, threshold: float) -> float:
        """Leave about one false box in a picture, or one for every few things that stand out.

        The near misses tell how many pass, which is many in a large or soft picture.
        """
        misses = np.sum((threshold - 2 * _TAIL < scores) & (scores <= threshold))
        expected = max(1, misses / math.expm1(2))
        n_clear = int(np.sum(scores > threshold + _TAIL * math.log(expected)))
        allowed = max(1, n_clear / _THINGS_PER_FALSE_BOX)
        return threshold + _TAIL * math.log(max(1, expected / allowed))

    def hits(self, pixels: Array, level: Level, threshold: float) -> tuple[Array, Array, Floats]:
        """Those under the threshold count too, since a group's evidence is pooled."""
        sums = np.empty(np.add(pixels.shape, 1), np.int32)
        gain = float(byte_gain(level.darkest, level.lightest))
        integrate(pixels, level.darkest, gain, sums)
        grid = np.subtract(pixels.shape, self.shape) // self.stride + 1
        corners, scores = np.empty(grid, np.uint32), np.empty(grid, np.float32)
        terms = self.squares, self.tables, self.floors
        count = slide_squares(sums, self.stride, *terms, corners, scores)
        rows, columns = np.divmod(corners.ravel()[:count], pixels.shape[1] + 1)
        return rows, columns, scores.ravel()[:count].astype(float)

    def merge(self, hits: Floats, threshold: float) -> Floats:
        """A box is the mean of the hits that are much the same window as a group's best one.

        Their odds are weights, and add up to its own: a thing gives many hits, a false alarm few.
        """
        hits, leaders = group_hits(hits)
        best, is_leader = hits[leaders], leaders == np.arange(len(hits))
        odds = np.exp(hits[:, 4] - best[:, 4]) * (iou(hits, best) > 0.3)
        sums = np.zeros(hits.shape)
        np.add.at(sums, leaders, np.c_[hits[:, :4], np.ones(len(hits))] * odds[:, np.newaxis])
        boxes = sums[is_leader] / sums[is_leader, 4:]
        boxes[:, 4] = hits[is_leader, 4] + np.log(sums[is_leader, 4])
        return np.asarray(boxes)


@record("cascade")
class CascadePart(ImagePart):
    """Finds the class at `sought`. `floors` and `threshold` are evidence toward that class.

    `counts[term and code, class]` are those of the training images.
    """

    encoder: SquareEncoder
    form: Lookup
    counts: Floats
    ink: Floats
    sought: int
    floors: Floats
    threshold: float

    def __post_init__(self) -> None:
        super().__post_init__()
        count = len(self.encoder.squares)
        starts = LEVELS * np.arange(count + 1)
        require(count and np.array_equal(self.form.starts, starts), "its tables do not fit")
        require(self.sought in (0, 1) and math.isfinite(self.threshold), "it cannot scan")
        require_array(self.form.table, (count * LEVELS, 2))
        require_array(self.counts, self.form.table.shape)
        require_array(self.floors, (count,))

    @cached_property
    def terms(self) -> Sequence[str]:
        """`r3-8c5-13` is the square on rows 3 to 8 and columns 5 to 13, counted from 0."""
        return [f"r{y}-{y_end - 1}c{x}-{x_end - 1}" for y, x, y_end, x_end in self.encoder.extents]

    def values(self, data: Array, term: int, rows: Array) -> Sequence[str]:
        return list(map(_describe, self.encoder.codes(data[rows])[term].tolist()))

    def tables(self, class_weights: Floats) -> list[TermTable]:
        counts, tables = (array.reshape(-1, LEVELS, 2) for array in (self.counts, self.form.table))
        return [
            pattern_table(*own, _describe, class_weights)
            for own in zip(self.terms, counts, tables, strict=True)
        ]

    def on_pixels(self, values: Floats) -> Floats:
        maps = np.zeros((len(values), *self.ink.shape))
        for term, (top, left, bottom, right) in enumerate(self.encoder.extents):
            share = values[:, term] / ((bottom - top) * (right - left))
            maps[:, top:bottom, left:right] += share[:, np.newaxis, np.newaxis]
        return maps

    def slider(self, sought: int, class_weights: Floats) -> Cascade:
        return self._cascade

    @cached_property
    def _cascade(self) -> Cascade:
        odds = self.form.table[:, self.sought] - self.form.table[:, 1 - self.sought]
        tables, floors = odds.reshape(-1, LEVELS).astype(np.float32), self.floors.astype(np.float32)
        squares = np.array(self.encoder.squares)
        return Cascade(self.encoder.frame, squares, tables, floors, self.threshold)
