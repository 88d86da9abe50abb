"""Slide a two-class model over a picture at several scales, and merge the hits."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from naivete.arrays import Array, Floats
from naivete.errors import InputError
from naivete.kernels.windows import STAGE, find_leaders, score_windows
from naivete.parallel import map_items, tiles
from naivete.terms.pixels.pyramid import PIECE_SIDE, Level, pyramid

# Windows are about this share of their side apart.
_STRIDE = 1 / 16
# A window is dropped once it is this many standard deviations short of the pace a hit needs.
_PATIENCE = 3.0
_OVERLAP = 0.3
# Merging takes time by hits times boxes, and a poor model can hit on every window.
_MAX_HITS = 200_000
_WINDOWS_AT_ONCE = 16_384
_PIECES_AT_ONCE = 8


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

    threshold: float = 0.0
    min_size: int | None = None
    pad: float = 0.0

    def __post_init__(self) -> None:
        if not math.isfinite(self.threshold):
            raise InputError(f"The least score must be a finite log-odds, not {self.threshold}.")
        if not 0 <= self.pad < math.inf:
            raise InputError(f"The padding must be a share of the box from 0 up, not {self.pad}.")


class Window(NamedTuple):
    """A window scores `table[class, starts[row, column] + code]` at each position.

    `encode` gives each pixel's code, and `counts` says how often training saw each entry. The
    window is `shape` pixels, after shrinking by `shrink`.
    """

    encode: Callable[[Array], Array]
    shape: tuple[int, int]
    shrink: int
    starts: Array
    table: Floats
    counts: Floats


class Detector:
    """Finds the windows in which the class at `sought` has high log-odds: `bias` plus the terms."""

    def __init__(self, window: Window, sought: int, bias: float) -> None:
        self.window, self.bias = window, bias
        self.stride = max(1, round(min(window.shape) * _STRIDE))
        odds, seen = window.table[sought] - window.table[1 - sought], window.counts[sought]
        self.spread = math.sqrt(
            np.average((odds - np.average(odds, weights=seen)) ** 2, weights=seen)
        )
        # Shuffled, the first stages are a fair sample of the window. Zeros fill up the last one.
        order = np.random.default_rng(0).permutation(window.starts.size)
        self.table = np.append(odds, np.zeros(512)).astype(np.float32)
        stages = np.zeros((3, -(-len(order) // STAGE) * STAGE), np.uint32)
        stages[:2, : len(order)] = np.divmod(order, window.starts.shape[1])
        stages[2] = len(odds)
        stages[2, : len(order)] = window.starts.ravel()[order]
        self.rows, self.columns, self.starts = stages.reshape(3, -1, STAGE)

    def scan(self, picture: Array, search: Search) -> list[Box]:
        """Return the merged boxes, the highest score first."""
        side, shrink, min_size = min(self.window.shape), self.window.shrink, search.min_size
        if min_size is not None and not min_size >= side * shrink / 4:
            raise InputError(
                f"The smallest size to look for is {math.ceil(side * shrink / 4)} pixels, "
                f"a quarter of the training images', not {min_size}."
            )
        first = shrink if min_size is None else min_size / side
        floors = self._floors(search.threshold - self.bias)
        side = PIECE_SIDE // self.stride * self.stride
        pieces = [
            (level, *corner)
            for level in pyramid(picture, first, self.window.shape)
            for corner in level.corners(side, self.window.shape)
        ]

        def piece_hits(piece: tuple[Level, int, int]) -> Floats:
            level, top, left = piece
            pixels = level.piece(top, left, *(side + length - 1 for length in self.window.shape))
            if pixels.min() == pixels.max():
                return np.empty((0, 5))  # There is nothing to find on a blank.
            boxes = self._hits(_with_contrast(pixels, level), len(pixels), floors)
            boxes[:, :4] += (left, top, left, top)
            boxes[:, :4] *= np.tile(np.divide(picture.shape, level.shape)[::-1], 2)
            return boxes

        hits = np.empty((0, 5))
        for start, stop in tiles(0, len(pieces), _PIECES_AT_ONCE):
            found = map_items(piece_hits, pieces[start:stop], 50 * min(picture.size, side**2))
            hits = _ranked(np.concatenate([hits, *found]))
        return _boxes(merge_hits(hits, search.threshold), search.pad, picture.shape)

    def _hits(self, level: Array, n_rows: int, floors: Array) -> Floats:
        """Return the windows in the first `n_rows` of a piece that stay over the floors."""
        codes = self.window.encode(level[np.newaxis]).astype(np.uint16, copy=False).ravel()
        (height, width), line = self.window.shape, level.shape[1]
        tops = np.arange(0, n_rows - height + 1, self.stride, dtype=np.uint32) * line
        lefts = np.arange(0, line - width + 1, self.stride, dtype=np.uint32)
        terms = np.stack([self.rows * line + self.columns, self.starts], axis=-1)
        places, sums = [], []
        band = max(1, _WINDOWS_AT_ONCE // len(lefts))
        for first in range(0, len(tops), band):
            corners = (tops[first : first + band, np.newaxis] + lefts).ravel()
            scores = np.zeros(len(corners), np.float32)
            count = score_windows(codes, terms, self.table, floors, corners, scores)
            places.append(corners[:count].copy())
            sums.append(scores[:count].astype(float))
        totals = np.concatenate(sums)
        best = np.argpartition(totals, max(0, len(totals) - _MAX_HITS))[-_MAX_HITS:]
        y, x = np.divmod(np.concatenate(places)[best], line)
        return np.stack([x, y, x + width, y + height, totals[best] + self.bias], axis=1)

    def _floors(self, goal: float) -> Array:
        """Return the least running sum after each stage from which `goal` is still plausible."""
        total = self.window.starts.size
        seen = np.minimum(np.arange(STAGE, total + STAGE, STAGE), total)
        deviation = self.spread * np.sqrt(seen * (1 - seen / total))
        return np.asarray(goal * seen / total - _PATIENCE * deviation, np.float32)


def _with_contrast(pixels: Array, level: Level) -> Array:
    """Add rows that hold the level's extremes, since codes depend on an image's whole range."""
    padded = np.pad(pixels, ((0, 3), (0, 0)), "edge")
    padded[-2], padded[-1] = level.darkest, level.lightest
    return padded


def _ranked(hits: Floats) -> Floats:
    return hits[np.argsort(-hits[:, 4], kind="stable")[:_MAX_HITS]]


def merge_hits(hits: Floats, threshold: float) -> Floats:
    """Return one box for each group of overlapping hits, with its best score, the highest first.

    It encloses the hits that are much the same window as the best one, and at least half as far
    over the threshold.
    """
    ranked = _ranked(hits)
    leaders = np.empty(len(ranked), np.int64)
    find_leaders(ranked, _OVERLAP, leaders)
    best = ranked[leaders]
    close = (_iou(ranked, best) > 0.5) & (2 * ranked[:, 4] >= best[:, 4] + threshold)
    np.minimum.at(best[:, :2], leaders[close], ranked[close, :2])
    np.maximum.at(best[:, 2:4], leaders[close], ranked[close, 2:4])
    return np.asarray(best[leaders == np.arange(len(ranked))])


def _iou(first: Floats, second: Floats) -> Floats:
    """Return the intersection over the union of each pair of boxes."""
    low, high = np.maximum(first[:, :2], second[:, :2]), np.minimum(first[:, 2:4], second[:, 2:4])
    shared = (high - low).clip(0).prod(axis=1)
    areas = sum((boxes[:, 2:4] - boxes[:, :2]).prod(axis=1) for boxes in (first, second))
    return np.asarray(shared / (areas - shared))


def _boxes(hits: Floats, pad: float, shape: tuple[int, ...]) -> list[Box]:
    low, high = hits[:, :2], hits[:, 2:4]
    corners = np.hstack([low - pad * (high - low), high + pad * (high - low)])
    inside = np.rint(corners.clip(0, np.tile(shape[::-1], 2))).astype(int)
    return list(map(Box, *inside.T.tolist(), hits[:, 4].tolist()))
