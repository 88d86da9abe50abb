"""The plain model of text: one multinomial over words for each class."""

from functools import cached_property

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.families.discrete import TINY_ALPHA
from naivete.terms.text.counts import WordCounts
from naivete.terms.text.scoring import WordWeights
from naivete.terms.text.vocabulary import Vocabulary

# Weighing the words of one message takes about as long as weighing this many in bulk.
CALL_COST = 1000


class Multinomial(WordWeights):
    """Weighs each word by log((count + alpha) / (total + alpha * words))."""

    rich = False

    def __init__(self, counts: WordCounts, alpha: float) -> None:
        self._counts, self._alpha = counts, max(alpha, TINY_ALPHA)
        self._log_totals = np.log(counts.totals + self._alpha * max(counts.n_words, 1))
        self._spent = 0
        self.offset = np.zeros(len(self._log_totals))

    def word_table(self) -> tuple[Vocabulary, Floats]:
        return self._counts.words, self._all_weights

    @cached_property
    def _all_weights(self) -> Floats:
        return self._weigh(self._counts.counts)

    def is_table_worthwhile(self, n_keys: int) -> bool:
        # A model that is still learning may score one message only. So all words are weighed only
        # once weighing them as they come has cost about as much.
        self._spent += CALL_COST + 4 * n_keys
        return self._spent > self._counts.n_words + 10 * CALL_COST

    def look_up(self, keys: Array) -> tuple[Floats, Codes]:
        counts = self._counts.of(keys)
        ids = np.arange(len(keys), dtype=np.int32)
        ids[~counts.any(axis=1)] = -1
        return self._weigh(counts), ids

    def _weigh(self, counts: Floats) -> Floats:
        weights = counts + self._alpha
        np.log(weights, out=weights)
        weights -= self._log_totals
        return weights
