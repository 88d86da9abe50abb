"""The answers behind AUC and the curves: all of them, or a bounded sample of each class."""

from dataclasses import replace

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.statistics.moments import share
from naivete.evaluation.scored import Scored

MAX_ROWS = 1 << 19
MAX_CELLS = 1 << 22
MIN_A_CLASS = 2


class Sample:
    """Each row draws a random key, and a class keeps the rows with its lowest keys.

    So a rare class keeps all of its rows, however long the stream.
    """

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._parts: list[Scored] = []
        self._keys: list[Floats] = []
        self._size = 0
        self.is_thinned = False

    def add(self, scored: Scored, counts: Array) -> None:
        """`counts` holds each class's number of rows so far, these included."""
        keys = self._random.random(len(scored.rows))
        room = min(MAX_ROWS, MAX_CELLS // len(counts))
        if counts.sum() > room:
            self.is_thinned = True
            kept = np.flatnonzero(keys < _rates(counts)[scored.truth])
            scored, keys = scored.take(kept), keys[kept]
        self._parts.append(scored)
        self._keys.append(keys)
        self._size += len(keys)
        if self._size > 1.25 * max(room, MIN_A_CLASS * len(counts)):
            self._thin(scored.classes, counts)

    def _thin(self, classes: Array, counts: Array) -> None:
        rates = _rates(counts) if self.is_thinned else np.ones(len(counts))
        for place, (part, keys) in enumerate(zip(self._parts, self._keys, strict=True)):
            part = part.among(classes)
            kept = np.flatnonzero(keys < rates[part.truth])
            self._parts[place], self._keys[place] = part.take(kept), keys[kept]
        self._parts = [Scored.joined(self._parts, classes)]
        self._keys = [np.concatenate(self._keys)]
        self._size = len(self._keys[0])

    def finish(self, classes: Array, counts: Array, class_weights: Floats) -> Scored:
        """Return the rows, weighted so that each class counts as it does in the whole."""
        if not self.is_thinned:
            return Scored.joined(self._parts, classes)
        self._thin(classes, counts)
        kept = self._parts[0]
        kept_weights: Array = np.bincount(kept.truth, kept.weights, len(classes))
        factors = share(class_weights, kept_weights)
        return replace(kept, weights=kept.weights * factors[kept.truth])


def _rates(counts: Array) -> Floats:
    quota = max(MIN_A_CLASS, min(MAX_ROWS, MAX_CELLS // len(counts)) / len(counts))
    return np.asarray(quota / np.maximum(counts, 1))
