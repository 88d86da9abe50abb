"""Choose the pattern, zones, smoothing and calibration by cross-validation on training images."""

import math
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.labels import Labels
from naivete.parallel import map_items, tiles
from naivete.records import record, require
from naivete.terms.pixels.calibration import Calibration, calibrate
from naivete.terms.pixels.patterns import Pattern
from naivete.terms.pixels.pixels import is_drawing
from naivete.terms.pixels.zones import Zones, ZoneTables

_FOLDS = 3
_MAX_PIXELS = 80 * 80
_MAX_ZONES = 512
_MAX_ENTRIES = 8_000_000
_MAX_SAMPLE = 6_000
_MAX_SAMPLE_CODES = 12_000_000
_MIN_HELD_OUT = 12
# With too few images to calibrate on, the overlapping patterns count as this many independent ones.
_USUAL_TERMS = 8
# A fall in log-loss under this, or under its standard error, is likely to be luck.
_MIN_GAIN = 0.003
# Later images are seldom as well aligned as training ones, so less pooling must earn more.
_MIN_GAIN_OF_LESS_POOLING = 0.02
# The values that each setting may take, in the order in which the settings are tried.
_LADDERS: dict[str, tuple[Any, ...]] = {
    "cell": (1, 2, 3, 4, 6, 8),
    "alpha": (0.001, 0.01, 0.1, 1.0, 10.0, 100.0),
    "zone": (1, 2, 3, 5, 8, 16, 32, 128),
    "blur": (0.0, 0.25),
    "size": (2, 3),
    "margin": (0.0, 0.08),
    "sharpen": (False, True),
}
# Drawings have no noise or shading to remove, and in them a single cell is ink or blank.
_DRAWING_LADDERS: dict[str, tuple[Any, ...]] = {"size": (1, 2, 3), "margin": (), "sharpen": ()}


@record("pattern-choice")
class Choice:
    """A pattern, the side of the zones that share a table, and how counts are smoothed."""

    pattern: Pattern
    zone: int
    alpha: float = 1.0
    blur: float = 0.25

    def __post_init__(self) -> None:
        require(isinstance(self.pattern, Pattern), "it has no pattern")
        require(type(self.zone) is int and self.zone > 0, "its zones have no size")
        require(0 <= self.alpha < math.inf, "its smoothing is not a number from 0 up")
        require(0 <= self.blur <= 0.5, "its blur is not a share")

    def zones(self, shape: tuple[int, ...]) -> Zones:
        """Return the zones for images of this (height, width)."""
        return Zones(self.pattern.grid(shape), self.zone, self.pattern.levels)


def choose(images: Array, labels: Labels, smoothing: float) -> tuple[Choice, Calibration]:
    """Return the best choice, with its pseudo-count times `smoothing`, and its calibration."""
    shape = images.shape[1:]
    pattern = _first_pattern(shape, is_drawing(images))
    positions = math.prod(pattern.grid(shape))
    weights = labels.weights if len(labels.weights) else np.ones(len(images))
    sample = _sample(weights, min(_MAX_SAMPLE, _MAX_SAMPLE_CODES // positions))
    judge = _Judge(images[sample], labels.codes[sample], weights[sample], labels.n_classes)
    starts = [Choice(pattern, side) for side in _LADDERS["zone"][1:]]
    best = next(filter(judge.fits, starts), starts[-1])
    if judge.held_out.sum() < _MIN_HELD_OUT:
        result = Calibration(
            min(1.0, _USUAL_TERMS / positions), np.zeros(labels.n_classes), np.empty(0)
        )
    else:
        best = _descend(best, judge)
        result = judge.try_out(replace(best, alpha=best.alpha * smoothing))
    # The search counts an average image as one, so that the unit of the weights does not matter.
    return replace(best, alpha=best.alpha * smoothing * float(weights[sample].mean())), result


class _Judge:
    """Cross-validates choices on a sample, and remembers codes and results."""

    def __init__(self, images: Array, labels: Codes, weights: Floats, n_classes: int) -> None:
        folds = _folds(labels)
        order = np.argsort(folds, kind="stable")
        bounds = np.searchsorted(folds[order], range(_FOLDS + 1))
        self.folds = [slice(*bounds[fold : fold + 2]) for fold in range(_FOLDS)]
        self.images, self.labels = images[order], labels[order]
        self.weights = weights[order] / weights.mean()
        self.priors = np.bincount(labels, weights, n_classes) / weights.sum()
        # A class's only image has nothing to be recognised by.
        self.held_out = np.bincount(labels)[self.labels] > 1
        self.codes: dict[tuple[Any, ...], Array] = {}
        self.counted: tuple[Any, ...] = ()
        self.counts: list[Floats] = []
        self.results: dict[tuple[Any, ...], Calibration] = {}

    def fits(self, choice: Choice) -> bool:
        """Tell whether the pattern fits in the images, and its tables in memory."""
        zones = choice.zones(self.images.shape[1:])
        limit = min(_MAX_ENTRIES / len(self.priors), _MAX_ZONES * 512)
        return min(zones.grid) > 0 and zones.entries <= limit

    def prefers(self, rival: Choice, best: Choice) -> bool:
        gains = self.try_out(best).losses - self.try_out(rival).losses
        pools_less = rival.zone < best.zone or rival.blur < best.blur
        least = _MIN_GAIN_OF_LESS_POOLING if pools_less else _MIN_GAIN
        return bool(gains.mean() > max(least, gains.std() / math.sqrt(len(gains))))

    def try_out(self, choice: Choice) -> Calibration:
        """Return the best calibration of held-out evidence, with its loss."""
        if (key := astuple(choice)) not in self.results:
            rows = self.held_out
            evidence = np.ascontiguousarray(self._evidence(choice)[:, rows])
            self.results[key] = calibrate(
                evidence, self.labels[rows], self.weights[rows], self.priors
            )
        return self.results[key]

    def _evidence(self, choice: Choice) -> Floats:
        codes, zones = self._encoded(choice.pattern), choice.zones(self.images.shape[1:])
        n_classes = len(self.priors)

        def count(fold: slice) -> Floats:
            counts = np.zeros((n_classes, zones.entries))
            zones.count(codes[fold], self.labels[fold], self.weights[fold], counts)
            return counts

        def score(fold: int) -> Floats:
            table = zones.log_likelihoods(
                counts[fold - 1] + counts[fold - 2], choice.alpha, choice.blur
            )
            held_out = codes[self.folds[fold]]
            scores = np.zeros((n_classes, len(held_out)))
            ZoneTables(zones, table).add(held_out, scores)
            return scores

        # Choices that differ only in smoothing are tried in a row, and have the same counts.
        if (key := (astuple(choice.pattern), choice.zone)) != self.counted:
            self.counted, self.counts = key, map_items(count, self.folds, codes.size)
        counts = self.counts
        return np.concatenate(map_items(score, range(_FOLDS), codes.size * n_classes), axis=1)

    def _encoded(self, pattern: Pattern) -> Array:
        if (key := astuple(pattern)) not in self.codes:
            step = max(1, 100_000 // self.images[0].size)
            batches = [self.images[start:stop] for start, stop in tiles(0, len(self.images), step)]
            self.codes[key] = np.concatenate(map_items(pattern.encode, batches, self.images.size))
        return self.codes[key]


def _descend(best: Choice, judge: _Judge) -> Choice:
    """Step to the best neighbouring choice for as long as that clearly helps."""
    while True:
        start = best
        for setting in _LADDERS:
            while options := list(filter(judge.fits, _neighbours(best, setting))):
                rival = min(options, key=lambda option: judge.try_out(option).losses.sum())
                if not judge.prefers(rival, best):
                    break
                best = rival
        if best is start:
            return best


def _neighbours(choice: Choice, setting: str) -> list[Choice]:
    """Return the choices that are one step away in one setting."""
    owner: Any = choice if hasattr(choice, setting) else choice.pattern
    ladder = (_LADDERS | _DRAWING_LADDERS if choice.pattern.solid else _LADDERS)[setting]
    value = getattr(owner, setting)
    steps = [rung for rung in ladder if rung < value][-1:] + [r for r in ladder if r > value][:1]
    changed = [replace(owner, **{setting: step}) for step in steps]
    return changed if owner is choice else [replace(choice, pattern=new) for new in changed]


def _first_pattern(shape: tuple[int, ...], solid: bool) -> Pattern:
    shrink = max(1, min(math.ceil(math.sqrt(math.prod(shape) / _MAX_PIXELS)), min(shape) // 3))
    return Pattern(size=min(3, *shape), solid=solid, sharpen=not solid, shrink=shrink)


def _sample(weights: Floats, limit: int) -> Array:
    """Return up to `limit` rows that have weight, drawn uniformly and kept in order."""
    rows = np.flatnonzero(weights)
    if len(rows) <= limit:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, limit, replace=False))


def _folds(labels: Codes) -> Array:
    """Cut each class into consecutive runs: neighbours in a file are often near copies."""
    sizes = np.bincount(labels)
    order = np.argsort(labels, kind="stable")
    ranks = np.empty(len(labels), np.int64)
    ranks[order] = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.asarray(ranks * _FOLDS // sizes[labels])
