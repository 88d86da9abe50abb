"""Choose the pattern, zones, smoothing and calibration by cross-validation on training images."""

import math
from dataclasses import astuple, replace
from typing import Any, NamedTuple

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.batch import Batch
from naivete.parallel import map_items, tiles
from naivete.terms.pixels.patterns import Pattern
from naivete.terms.pixels.pixels import is_drawing
from naivete.terms.pixels.terms import Choice
from naivete.terms.pixels.zones import ZoneTables
from naivete.training.config import Config
from naivete.training.sampled_softmax import every_class
from naivete.training.stacker import Penalty, Stacker, Weights, leads_of
from naivete.training.targets import Targets

_FOLDS = 3
_ROUNDS = 50
_MAX_PIXELS = 80 * 80
_MAX_ZONES = 512
_MAX_ENTRIES = 8_000_000
_MAX_SAMPLE_CODES = 12_000_000
_MIN_HELD_OUT = 12
# With too few images to calibrate on, the overlapping patterns count as this many independent ones.
_USUAL_TERMS = 8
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


class Calibration(NamedTuple):
    """Scores are `scale * evidence + offsets + log prior`. `losses` has each row's log-loss."""

    scale: float
    offsets: Floats
    losses: Floats


def capacity(images: Array, config: Config) -> int:
    """Return how many such images the search can afford."""
    positions = math.prod(_first_pattern(images.shape[1:], False).grid(images.shape[1:]))
    return min(config.image_rows, _MAX_SAMPLE_CODES // positions)


def choose(sample: Batch, smoothing: float, config: Config) -> tuple[Choice, Calibration]:
    """Return the best choice, with its pseudo-count times `smoothing`, and its calibration."""
    images, labels, weights = sample.data, sample.labels, sample.weights
    pattern = _first_pattern(images.shape[1:], is_drawing(images))
    judge = _Judge(images, labels.codes, weights, labels.n_classes, config)
    starts = [Choice(pattern, side) for side in _LADDERS["zone"][1:]]
    best = next(filter(judge.fits, starts), starts[-1])
    if judge.held_out.sum() < _MIN_HELD_OUT:
        scale = min(1.0, _USUAL_TERMS / math.prod(pattern.grid(images.shape[1:])))
        result = Calibration(scale, np.zeros(labels.n_classes), np.empty(0))
    else:
        best = _descend(best, judge) if config.pattern_search else best
        result = judge.try_out(replace(best, alpha=best.alpha * smoothing))
    # The search counts an average image as one, so that the unit of the weights does not matter.
    return replace(best, alpha=best.alpha * smoothing * float(weights.mean())), result


def calibrate(evidence: Floats, rows: Targets, priors: Floats, config: Config) -> Calibration:
    """Stack held-out `evidence[class, row]` as the only term."""
    evidence = evidence - evidence.max(axis=0)
    unit = -evidence.mean() or 1.0
    # Classes that separate perfectly must not give certainty.
    sample, doubt = every_class(rows, np.arange(len(rows))), 1 / (len(rows) + 2)
    stacker = Stacker(leads_of(sample, [evidence / unit]), sample, priors, doubt)
    start, penalties = Weights.none(len(priors)).extended("all", [3.0]), {"all": Penalty(1e-6)}
    found = stacker.fit(start, penalties, config.image_offset_ridge, _ROUNDS)
    scale = float(found["all"][0] / unit)
    scores = evidence * scale + (found.offsets + np.log(priors.clip(1e-30)))[:, np.newaxis]
    scores -= scores.max(axis=0)
    own = (1 - doubt) * scores[rows.labels, sample.rows] + doubt * priors @ scores
    return Calibration(scale, found.offsets, rows.weights * (np.log(np.exp(scores).sum(0)) - own))


class _Judge:
    """Cross-validates choices on a sample, and remembers codes and results."""

    def __init__(
        self, images: Array, labels: Codes, weights: Floats, n_classes: int, config: Config
    ) -> None:
        self.config = config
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
        least = self.config.less_pooling_gain if pools_less else self.config.pattern_gain
        return bool(gains.mean() > max(least, gains.std() / math.sqrt(len(gains))))

    def try_out(self, choice: Choice) -> Calibration:
        """Return the best calibration of held-out evidence, with its loss."""
        if (key := astuple(choice)) not in self.results:
            rows = self.held_out
            evidence = np.ascontiguousarray(self._evidence(choice)[:, rows])
            weights = self.weights[rows] / self.weights[rows].mean()
            targets = Targets(self.labels[rows], weights, len(self.priors))
            self.results[key] = calibrate(evidence, targets, self.priors, self.config)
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


def _folds(labels: Codes) -> Array:
    """Cut each class into consecutive runs: neighbours in a file are often near copies."""
    sizes = np.bincount(labels)
    order = np.argsort(labels, kind="stable")
    ranks = np.empty(len(labels), np.int64)
    ranks[order] = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.asarray(ranks * _FOLDS // sizes[labels])
