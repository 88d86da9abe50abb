"""Scan with a model that was trained without backgrounds, and has a term at every position."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.windows import STAGE, score_windows
from naivete.terms.pixels.pyramid import Level
from naivete.terms.pixels.scan import Piece, Slider, group_hits, iou

# A window is dropped once it is this many standard deviations short of the pace a hit needs.
_PATIENCE = 3.0
# Hits this far under the threshold still help to place a box.
_SLACK = 4.0
# A box this far under it is a near miss.
_NEAR = 2.5
_WINDOWS_AT_ONCE = 16_384
# About so many places and sizes of a window lie on any one thing.
_PLACES_PER_THING = 1000
# A picture's size asks for no more than this share of the log-odds of a usual thing.
_MAX_SHARE = 0.6
# The false boxes that a picture may expect, and the log-odds over which they fall by a factor of e.
_FALSE_BOXES, _TAIL = 0.15, 1.3
_SAMPLED_PIXELS = 20_000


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


class GridSlider(Slider):
    """Finds the windows with high evidence toward the class at `sought`."""

    def __init__(self, window: Window, sought: int, *, is_calibrated: bool) -> None:
        self.window, self.is_calibrated = window, is_calibrated
        odds, seen = window.table[sought] - window.table[1 - sought], window.counts[sought]
        mean = float(np.average(odds, weights=seen))
        self.usual = mean * window.starts.size
        self.spread = math.sqrt(np.average((odds - mean) ** 2, weights=seen))
        # Shuffled, the first stages are a fair sample of the window. Zeros fill up the last one.
        order = np.random.default_rng(0).permutation(window.starts.size)
        self.table = np.append(odds, np.zeros(512)).astype(np.float32)
        stages = np.zeros((3, -(-len(order) // STAGE) * STAGE), np.uint32)
        stages[:2, : len(order)] = np.divmod(order, window.starts.shape[1])
        stages[2] = len(odds)
        stages[2, : len(order)] = window.starts.ravel()[order]
        self.rows, self.columns, self.starts = stages.reshape(3, -1, STAGE)

    @property
    def shape(self) -> tuple[int, int]:
        return self.window.shape

    @property
    def first_scale(self) -> float:
        return self.window.shrink

    def default_threshold(self, levels: Sequence[Level], offset: float) -> float:
        """Allow for the number of windows, each of which is a chance for a false alarm."""
        places = sum(math.prod(np.subtract(level.shape, self.shape) + 1) for level in levels)
        places *= _busy_share(levels[0].source) if levels else 0
        # The log-odds against a thing at any one place, if the picture holds about one.
        against = math.log(max(1, places / _PLACES_PER_THING))
        if self.is_calibrated or not against:
            # A model of few images is never very sure, and would find nothing in a large picture.
            return min(against, max(0, _MAX_SHARE * (self.usual + offset))) - offset
        # Evidence that is too sure is no guide, so the picture shows how far it strays by chance.
        level = next((own for own in levels if math.prod(own.shape) < _SAMPLED_PIXELS), levels[-1])
        _, _, scores = self.hits(self.pixels(Piece(level, 0, 0)), level, -math.inf)
        return max(against, float(scores.mean() + scores.std() * math.sqrt(2 * math.log(places))))

    def allow_for_clutter(self, scores: Floats, threshold: float) -> float:
        """Many near misses mean that some false alarms pass, so the threshold rises with them."""
        misses = float(np.sum((threshold - _NEAR < scores) & (scores <= threshold)))
        return max(threshold, threshold - _NEAR + _TAIL * math.log(max(1, misses / _FALSE_BOXES)))

    def hits(self, pixels: Array, level: Level, threshold: float) -> tuple[Array, Array, Floats]:
        padded = _with_contrast(pixels, level)[np.newaxis]
        codes = self.window.encode(padded).astype(np.uint16, copy=False).ravel()
        (height, width), line, floors = (
            self.shape,
            pixels.shape[1],
            self._floors(_least_hit(threshold)),
        )
        tops = np.arange(0, len(pixels) - height + 1, self.stride, dtype=np.uint32) * line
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
        return *np.divmod(np.concatenate(places), line), np.concatenate(sums)

    def _floors(self, goal: float) -> Array:
        """Return the least running sum after each stage from which `goal` is still plausible."""
        total = self.window.starts.size
        seen = np.minimum(np.arange(STAGE, total + STAGE, STAGE), total)
        deviation = self.spread * np.sqrt(seen * (1 - seen / total))
        return np.asarray(goal * seen / total - _PATIENCE * deviation, np.float32)

    def merge(self, hits: Floats, threshold: float) -> Floats:
        """A box has the score of a group's best hit.

        It encloses the hits that are much the same window, and score at least halfway from the
        least that a hit may to the best.
        """
        hits, leaders = group_hits(hits)
        best = hits[leaders]
        close = (iou(hits, best) > 0.5) & (2 * hits[:, 4] >= best[:, 4] + _least_hit(threshold))
        np.minimum.at(best[:, :2], leaders[close], hits[close, :2])
        np.maximum.at(best[:, 2:4], leaders[close], hits[close, 2:4])
        return np.asarray(best[leaders == np.arange(len(hits))])


def _least_hit(threshold: float) -> float:
    """The slack stops at no evidence, which any blank window has."""
    return max(threshold - _SLACK, min(threshold, 0.0))


def _busy_share(picture: Array) -> float:
    """Return the share of a picture's tiles that are not blank."""
    sample = picture[::2, ::2]
    rows, columns = (np.arange(0, side, 16) for side in sample.shape)
    darkest, lightest = (
        end.reduceat(end.reduceat(sample, columns, axis=1), rows)
        for end in (np.minimum, np.maximum)
    )
    return float(np.mean(darkest < lightest))


def _with_contrast(pixels: Array, level: Level) -> Array:
    """Add rows that hold the level's extremes, since codes depend on an image's whole range."""
    padded = np.pad(pixels, ((0, 3), (0, 0)), "edge")
    padded[-2], padded[-1] = level.darkest, level.lightest
    return padded
