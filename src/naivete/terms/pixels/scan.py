"""Slide a two-class model over a picture at several scales, and merge the hits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from naivete.arrays import Array, Floats
from naivete.errors import InputError
from naivete.kernels.windows import find_leaders
from naivete.parallel import map_items, tiles
from naivete.terms.pixels.pyramid import PIECE_SIDE, Level, pyramid

# Windows are about this share of their side apart.
_STRIDE = 1 / 16
_OVERLAP = 0.3
# Merging takes time by hits times boxes, and a poor model can hit on every window.
_MAX_HITS = 200_000
_PIECES_AT_ONCE = 16


class Box(NamedTuple):
    """Pixels from the top left corner, the maxima exclusive. The score is a log-odds."""

    x_min: int
    y_min: int
    x_max: int
    y_max: int
    score: float


@dataclass(frozen=True)
class Search:
    """The least score and size of a box, and the share of its side that is added all round."""

    threshold: float | None = None
    min_size: int | None = None
    pad: float = 0.0

    def __post_init__(self) -> None:
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"The least score must be a finite log-odds, not {self.threshold}.")
        if not 0 <= self.pad < math.inf:
            raise InputError(f"The padding must be a share of the box from 0 up, not {self.pad}.")


class Piece(NamedTuple):
    level: Level
    top: int
    left: int


class Slider(ABC):
    """A model's terms as a scan takes them. Its scores and thresholds are evidence alone."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The (height, width) of a window."""

    @property
    def margin(self) -> int:
        """How far a window's box reaches beyond it."""
        return 0

    @property
    @abstractmethod
    def first_scale(self) -> float:
        """How many times smaller than the picture its first level is, by default."""

    @abstractmethod
    def default_threshold(self, levels: Sequence[Level], offset: float) -> float:
        """Return the least score of a box. Scores plus `offset` are log-odds at even priors."""

    @abstractmethod
    def allow_for_clutter(self, scores: Floats, threshold: float) -> float:
        """Return the default threshold anew, once the scores of a picture's boxes are known."""

    @abstractmethod
    def hits(self, pixels: Array, level: Level, threshold: float) -> tuple[Array, Array, Floats]:
        """Return the row, column and score of the promising windows in a piece of a level."""

    @abstractmethod
    def merge(self, hits: Floats, threshold: float) -> Floats:
        """Return a box for each group of hits. Both have the fields of `Box`."""

    @property
    def side(self) -> int:
        """The shorter side of a window's box."""
        return min(self.shape) + 2 * self.margin

    @property
    def stride(self) -> int:
        return max(1, round(self.side * _STRIDE))

    @property
    def _piece_side(self) -> int:
        return PIECE_SIDE // self.stride * self.stride

    def pieces(self, levels: Sequence[Level]) -> list[Piece]:
        """Return pieces that between them hold each window once."""
        side = self._piece_side
        return [Piece(level, *at) for level in levels for at in level.corners(side, self.shape)]

    def pixels(self, piece: Piece) -> Array:
        height, width = (self._piece_side + length - 1 for length in self.shape)
        return piece.level.piece(piece.top, piece.left, height, width)

    def levels(self, picture: Array, min_size: int | None = None) -> list[Level]:
        least = self.side * max(1, self.first_scale) / 4
        if min_size is not None and not min_size >= least:
            raise InputError(
                f"The smallest size to look for is {math.ceil(least)} pixels, a quarter of the "
                f"model's window, not {min_size}."
            )
        scale = self.first_scale if min_size is None else min_size / self.side
        return pyramid(picture, scale, self.shape)

    def find(self, levels: Sequence[Level], shape: tuple[int, ...], threshold: float) -> Floats:
        """Return the merged boxes in a picture of this shape, the highest score first.

        Some may be under the threshold.
        """

        def piece_hits(piece: Piece) -> Floats:
            pixels = self.pixels(piece)
            if pixels.min() == pixels.max():
                return np.empty((0, 5))  # There is nothing to find on a blank.
            rows, columns, scores = self.hits(pixels, piece.level, threshold)
            best = np.argsort(-scores)[:_MAX_HITS]
            corners = np.column_stack([columns[best], rows[best]]) + np.array(
                [piece.left, piece.top], float
            )
            boxes = np.hstack([corners - self.margin, corners + self.shape[::-1] + self.margin])
            boxes *= np.tile(np.divide(shape, piece.level.shape)[::-1], 2)
            return np.column_stack([boxes, scores[best]])

        hits, pieces = np.empty((0, 5)), self.pieces(levels)
        for start, stop in tiles(0, len(pieces), _PIECES_AT_ONCE):
            work = 10 * sum(math.prod(piece.level.shape) for piece in pieces[start:stop])
            hits = _ranked(np.concatenate([hits, *map_items(piece_hits, pieces[start:stop], work)]))
        return _ranked(self.merge(hits, threshold))


def _ranked(hits: Floats) -> Floats:
    return hits[np.argsort(-hits[:, 4], kind="stable")[:_MAX_HITS]]


def group_hits(hits: Floats) -> tuple[Floats, Array]:
    """Return the hits from the best down, and for each the place of the best one of its group."""
    ranked = _ranked(hits)
    leaders = np.empty(len(ranked), np.int64)
    find_leaders(ranked, _OVERLAP, leaders)
    return ranked, leaders


def iou(first: Floats, second: Floats) -> Floats:
    """Return the intersection over the union of each pair of boxes."""
    low, high = np.maximum(first[:, :2], second[:, :2]), np.minimum(first[:, 2:4], second[:, 2:4])
    shared = (high - low).clip(0).prod(axis=1)
    areas = sum((boxes[:, 2:4] - boxes[:, :2]).prod(axis=1) for boxes in (first, second))
    return np.asarray(shared / (areas - shared))


def as_boxes(found: Floats, bias: float, pad: float, shape: tuple[int, ...]) -> list[Box]:
    """Pad the boxes, keep them inside the picture, and add `bias` to their scores."""
    low, high = found[:, :2], found[:, 2:4]
    corners = np.hstack([low - pad * (high - low), high + pad * (high - low)])
    inside = np.rint(corners.clip(0, np.tile(shape[::-1], 2))).astype(int)
    return list(map(Box, *inside.T.tolist(), (found[:, 4] + bias).tolist()))
