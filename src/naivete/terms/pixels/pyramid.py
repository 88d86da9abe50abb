"""Ever smaller copies of a picture, in pieces, so that a large one is never copied whole."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from PIL import Image

from naivete.arrays import Array

SCALE_STEP = 2**0.25
_SPARE_DETAIL = 1.3
# A copy of up to this many pixels is held whole, as the source of smaller levels.
_MAX_HELD = 4_000_000
PIECE_SIDE = 1024


@dataclass(frozen=True)
class Level:
    """`source` as it would look at `shape`, which is (height, width)."""

    source: Array
    shape: tuple[int, int]
    darkest: float
    lightest: float

    @classmethod
    def of(cls, source: Array, shape: tuple[int, int]) -> "Level":
        return cls(source, shape, float(source.min()), float(source.max()))

    def piece(self, top: int, left: int, height: int, width: int) -> Array:
        """Return these pixels in float32, as far as the level reaches."""
        spans = (top, min(top + height, self.shape[0])), (left, min(left + width, self.shape[1]))
        if self.source.shape == self.shape:
            return self.source[slice(*spans[0]), slice(*spans[1])].astype(np.float32)
        (rows, y0, y1), (columns, x0, x1) = map(_reach, spans, self.shape, self.source.shape)
        part = Image.fromarray(self.source[rows, columns].astype(np.float32))
        size = (spans[1][1] - left, spans[0][1] - top)
        return np.asarray(part.resize(size, Image.Resampling.BILINEAR, (x0, y0, x1, y1)))

    def corners(self, side: int, window: tuple[int, int] = (1, 1)) -> Iterator[tuple[int, int]]:
        """Yield the (top, left) of each square of this side in which a window can begin."""
        height, width = self.shape[0] - window[0] + 1, self.shape[1] - window[1] + 1
        return product(range(0, height, side), range(0, width, side))

    def held(self) -> "Level":
        """Return the level as its own source."""
        pixels = np.empty(self.shape, np.float32)
        side = max(1, min(PIECE_SIDE, 2 * PIECE_SIDE * self.shape[0] // len(self.source)))
        for top, left in self.corners(side):
            pixels[top : top + side, left : left + side] = self.piece(top, left, side, side)
        return Level.of(pixels, self.shape)


def _reach(span: tuple[int, int], length: int, source_length: int) -> tuple[slice, float, float]:
    """Return the source's pixels that a span of a level depends on, and its ends among them."""
    start, stop = (end * source_length / length for end in span)
    margin = math.ceil(source_length / length) + 1
    first = max(0, int(start) - margin)
    return slice(first, math.ceil(stop) + margin), start - first, stop - first


def pyramid(picture: Array, first: float, window: tuple[int, int]) -> list[Level]:
    """Return the levels from 1 / `first` of the picture's size down to the window's."""
    levels: list[Level] = []
    source = Level.of(picture, (picture.shape[0], picture.shape[1]))
    while True:
        height, width = (round(side / first / SCALE_STEP ** len(levels)) for side in picture.shape)
        if height < window[0] or width < window[1]:
            return levels
        # Resizing costs by the source's area, and a somewhat larger copy has detail enough.
        spare = min(_SPARE_DETAIL, math.sqrt(_MAX_HELD / (height * width)))
        if spare >= 1 and 2 * spare * height <= source.shape[0]:
            source = replace(source, shape=(round(spare * height), round(spare * width))).held()
        levels.append(replace(source, shape=(height, width)))
