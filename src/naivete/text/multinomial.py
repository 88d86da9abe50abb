"""The plain model of text: one multinomial over words for each class."""

from functools import cached_property

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.families.discrete import TINY_ALPHA
from naivete.text.counts import WordCounts
from naivete.text.scoring import Lookup, TextForm
from naivete.text.vocabulary import Vocabulary


class Multinomial(TextForm):
    """Weighs each word by log((count + alpha) / (total + alpha * words))."""

    rich = False

    def __init__(self, counts: WordCounts, alpha: float) -> None:
        self._counts, self._alpha = counts, max(alpha, TINY_ALPHA)
        self._log_totals = np.log(counts.totals + self._alpha * max(counts.n_words, 1))
        self._bytes_scored = 0

    @property
    def n_classes(self) -> int:
        return len(self._log_totals)

    def word_table(self) -> tuple[Vocabulary, Floats]:
        return self._counts.words, self._all_weights

    @cached_property
    def _all_weights(self) -> Floats:
        return self._weigh(self._counts.counts)

    def _lookup(self, n_bytes: int) -> Lookup:
        # A model that is still learning may score one message only, so all words are weighed
        # only after weighing them as they come has cost about as much.
        self._bytes_scored += n_bytes
        if self._bytes_scored > self._counts.n_words:
            return super()._lookup(n_bytes)
        return self._weigh_keys

    def _weigh_keys(self, keys: Array) -> tuple[Floats, Codes]:
        counts = self._counts.of(keys)
        ids = np.arange(len(keys), dtype=np.int32)
        ids[~counts.any(axis=1)] = -1
        return self._weigh(counts), ids

    def _weigh(self, counts: Floats) -> Floats:
        weights = np.add(counts, self._alpha, order="C")
        np.log(weights, out=weights)
        weights -= self._log_totals
        return weights
