"""The rows and rival classes on which weights are fitted.

Past a budget, easy rows and unlikely rivals are sampled, and stand in for those left out.
"""

from dataclasses import dataclass

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.training.targets import Targets

MAX_CLASSES = 8
# An easy row still has this part of a hard row's chance.
MIN_CHANCE = 0.03


@dataclass(frozen=True)
class SoftmaxSample:
    """In row `rows[i]`, its own class `classes[i, 0]` stands against the others of `classes[i]`.

    `shifts` is added to their scores: the log of how many classes each stands for.
    """

    rows: Array
    weights: Floats
    classes: Codes
    shifts: Array

    def take(self, kept: Array) -> "SoftmaxSample":
        return SoftmaxSample(*(own[kept] for own in vars(self).values()))

    def leads(self, scores: Array) -> Array:
        """Turn `scores[row, class]` into how far each [rival, row] is ahead of the row's class."""
        found = scores[self.rows, self.classes.T]
        return np.asarray(found[1:] - found[0])


def every_class(rows: Targets, chosen: Array) -> SoftmaxSample:
    turns = np.arange(rows.n_classes, dtype=np.int32)
    classes = (rows.labels[chosen, None] + turns) % np.int32(rows.n_classes)
    return SoftmaxSample(chosen, rows.weights[chosen], classes, np.zeros(classes.shape, np.float32))


def sample_softmax(
    rows: Targets, chosen: Array, scores: Array, most: int, random: np.random.Generator
) -> SoftmaxSample:
    """Draw about `most` of the chosen rows, given their `scores` under the model so far."""
    weights = rows.weights[chosen]
    if len(chosen) > most:
        chances = _chances(_errors(scores, rows.labels[chosen]), weights, most)
        kept = np.flatnonzero(random.random(len(chosen)) < chances)
        chosen, scores, weights = chosen[kept], scores[kept], weights[kept] / chances[kept]
    if rows.n_classes <= MAX_CLASSES:
        every = every_class(rows, chosen)
        return SoftmaxSample(chosen, weights, every.classes, every.shifts)
    return SoftmaxSample(chosen, weights, *_rivals(scores, rows.labels[chosen], random))


def _errors(scores: Array, labels: Codes) -> Floats:
    own = scores[np.arange(len(labels)), labels, None]
    odds = np.exp(np.minimum(scores - own, 30)) @ np.ones(scores.shape[1], np.float32)
    return np.asarray(1 - 1 / odds, np.float64).clip(0)


def _chances(errors: Floats, weights: Floats, most: int) -> Floats:
    chances = weights * (np.sqrt(errors) + MIN_CHANCE)
    for _ in range(4):
        chances = np.minimum(chances * (most / chances.sum()), 1)
    return chances


def _rivals(scores: Array, labels: Codes, random: np.random.Generator) -> tuple[Codes, Array]:
    """Priority sampling, with chances that go as the square root of a class's probability."""
    every = np.arange(len(labels))[:, None]
    sizes = np.exp(np.maximum((scores - scores.max(axis=1, keepdims=True)) / 2, -30))
    keys = (random.random(scores.shape, np.float32) + np.float32(1e-7)) / sizes
    keys[every, labels[:, None]] = 0
    order = keys.argsort(axis=1)
    classes, threshold = order[:, :MAX_CLASSES], keys[every, order[:, MAX_CLASSES, None]]
    shifts = -np.log(np.minimum(sizes[every, classes] * threshold, 1))
    shifts[:, 0] = 0
    return classes.astype(np.int32), shifts
