"""Grow a soft cascade by Real AdaBoost, in rounds that each mine the false alarms of the last.

Each table is a share of the naive Bayes log-ratio of one square, counted on windows that weigh more
the more the earlier tables got them wrong.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.random import Generator

from naivete.arrays import Array, Floats
from naivete.terms.pixels.cascade import LEVELS, Cascade, Frame, codes_of, integrals
from naivete.training.config import Config
from naivete.training.detector.backgrounds import mine
from naivete.training.detector.patches import Patches

_MAX_CELL = 6
# The first terms see every window of a scan, so they are chosen with more care and weigh more.
_EARLY_TERMS = 16
# Squares are compared on this many windows of each class, drawn anew for each few terms.
_COMPARED, _TERMS_PER_DRAW = 3000, 8
# A window weighs at most so many times the mean, since some labels are wrong.
_MAX_THING_WEIGHT, _MAX_OTHER_WEIGHT = 20, 50
_MIN_WINDOWS, _COPIES = 2000, 30
# With fewer false alarms than this, there is nothing left to learn from.
_MIN_MINED = 20


class _Windows:
    """The windows of one class, with the log of the weight that boosting gives each."""

    def __init__(self, windows: Array, sign: int, cascade: Cascade, most: float) -> None:
        self.sums, self.sign, self.most = integrals(windows), sign, most
        self.scores, self.log_counts = np.zeros(len(windows)), np.zeros(len(windows))
        for table, codes in zip(cascade.tables, codes_of(self.sums, cascade.squares), strict=True):
            self.scores += table.take(codes)

    def weights(self) -> Floats:
        logs = self.log_counts - self.sign * self.scores
        weights = np.exp(logs - logs.max())
        weights = np.minimum(weights, self.most * weights.mean())
        return np.asarray(weights / weights.sum())


class _Draw:
    """A few windows, drawn by weight, that stand for all of a class while weights change little."""

    def __init__(self, windows: _Windows, random: Generator) -> None:
        weights = windows.weights()
        self.rows, times = np.unique(
            random.choice(len(weights), _COMPARED, p=weights), return_counts=True
        )
        self.sums, self.factors = windows.sums.take(self.rows, axis=2), times / weights[self.rows]

    def shares(self, squares: Array, weights: Floats) -> Floats:
        """Return the share of the weight at each [square, code]."""
        own = weights[self.rows] * self.factors
        counts = [np.bincount(codes, own, LEVELS) for codes in codes_of(self.sums, squares)]
        return np.asarray(np.array(counts) / own.sum())


def grow(
    things: Patches,
    others: Patches,
    pictures: Sequence[Array],
    frame: Frame,
    alpha: float,
    config: Config,
    random: Generator,
) -> Cascade:
    """Return a cascade that tells the things from the pictures' windows and the other patches."""
    tables, floors = np.empty((0, LEVELS), np.float32), np.empty(0, np.float32)
    cascade = Cascade(frame, np.empty((0, 4), np.int64), tables, floors)
    count = min(config.boosted_windows, max(_MIN_WINDOWS, _COPIES * len(things)))
    unused, pseudo = _all_squares(frame), max(alpha * config.square_pseudo_count, 1e-6)
    false_alarms, log_counts = np.empty((0, *frame.window), np.uint8), np.empty(0)
    for n_terms in _rounds(min(config.squares, len(unused))):
        # A short cascade passes many windows, so a few pictures give enough.
        pixels = config.background_pixels * (len(cascade.squares) + 4) // 96
        seen = _some(pictures, pixels, things.is_symmetric, random)
        mined, stands_for = mine(cascade, seen, count, random)
        if len(mined) < _MIN_MINED and len(cascade.squares) >= 4 * _EARLY_TERMS:
            break
        # When few are found, those of earlier rounds make up the number.
        false_alarms = np.concatenate([mined, false_alarms])[: max(len(mined), count // 4)]
        log_counts = np.concatenate([stands_for, log_counts])[: len(false_alarms)]
        given = min(count // 4, _COPIES * len(others))
        copies = [others.windows(given, cascade, random)] if given else []
        classes = (
            _Windows(things.windows(count, cascade, random), 1, cascade, _MAX_THING_WEIGHT),
            _Windows(np.concatenate([false_alarms, *copies]), -1, cascade, _MAX_OTHER_WEIGHT),
        )
        classes[1].log_counts[: len(log_counts)] = log_counts
        for step in range(n_terms):
            if step % _TERMS_PER_DRAW == 0:
                draws = [_Draw(own, random) for own in classes]
            is_early = len(cascade.squares) < _EARLY_TERMS
            n_tried = config.tried_squares * (5 if is_early else 1)
            tried = random.choice(len(unused), min(n_tried, len(unused)), replace=False)
            best = tried[_best(unused[tried], classes, draws)]
            rate = config.square_rate * (2 if is_early else 1)
            cascade = _extended(cascade, unused[best], classes, rate, pseudo, config)
            unused = np.delete(unused, best, axis=0)
    return cascade


def _rounds(total: int) -> Iterator[int]:
    """Yield how many terms each round adds: as many as there are, from 4 up to 64."""
    done = 0
    while done < total:
        yield (n_terms := min(max(done, 4), 64, total - done))
        done += n_terms


def _all_squares(frame: Frame) -> Array:
    down, across = (
        [(at, cell) for cell in range(1, _MAX_CELL + 1) for at in range(side - 3 * cell + 1)]
        for side in frame.window
    )
    return np.array([(y, x, high, wide) for (y, high), (x, wide) in product(down, across)])


def _some(pictures: Sequence[Array], pixels: int, mirror: bool, random: Generator) -> list[Array]:
    """Return pictures at random, with about so many pixels in all."""
    order = random.permutation(len(pictures))
    count = np.searchsorted(np.cumsum([pictures[number].size for number in order]), pixels) + 1
    steps = [1, -1] if mirror else [1]
    return [pictures[number][:, :: random.choice(steps)] for number in order[:count]]


def _best(squares: Array, classes: Sequence[_Windows], draws: Sequence[_Draw]) -> int:
    """Return the square whose codes overlap least between the classes (Bhattacharyya)."""
    first, second = (
        draw.shares(squares, own.weights()) + 0.3 / LEVELS
        for own, draw in zip(classes, draws, strict=True)
    )
    return int(np.sqrt(first * second).sum(axis=1).argmin())


def _extended(
    cascade: Cascade,
    square: Array,
    classes: Sequence[_Windows],
    rate: float,
    pseudo: float,
    config: Config,
) -> Cascade:
    """Return the cascade with one more term, which the windows' scores take too."""
    codes = [codes_of(own.sums, square[np.newaxis])[0] for own in classes]
    things, others = (
        _blurred(np.bincount(found, own.weights(), LEVELS), config.bit_noise) + pseudo / LEVELS
        for own, found in zip(classes, codes, strict=True)
    )
    table = (rate * np.log(things / others)).astype(np.float32)
    for own, found in zip(classes, codes, strict=True):
        own.scores += table.take(found)
    # New things score less than those trained on, so only half of a lead is asked of them.
    low = np.quantile(classes[0].scores, config.dropped_things)
    floor = min(low, low / 2)
    return replace(
        cascade,
        squares=np.vstack([cascade.squares, square]),
        tables=np.vstack([cascade.tables, table]),
        floors=np.append(cascade.floors, np.float32(floor)),
    )


def _blurred(shares: Array, chance: float) -> Floats:
    """Return the shares of the codes if each bit were flipped by this chance."""
    cube = shares.reshape((2,) * 8)
    for bit in range(8):
        cube = (1 - chance) * cube + chance * np.flip(cube, bit)
    return cube.ravel()
