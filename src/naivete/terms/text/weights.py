"""The default model of text: a weight for each n-gram and class."""

from typing import ClassVar

import numpy as np

from naivete.arrays import Floats
from naivete.records import record, require, require_array
from naivete.terms.text.scoring import WordWeights
from naivete.terms.text.vocabulary import Vocabulary


@record("ngram-weights")
class NgramWeights(WordWeights):
    """A text with n known n-grams scores `offset` plus their `weights` over sqrt(n).

    `typical_n` is the median n in training.
    """

    rich: ClassVar[bool] = True

    ngrams: Vocabulary
    weights: Floats
    offset: Floats
    typical_n: float = 1.0

    def __post_init__(self) -> None:
        require(isinstance(self.ngrams, Vocabulary), "its n-grams are missing")
        require_array(self.offset, (None,))
        require_array(self.weights, (len(self.ngrams), len(self.offset)))
        require(np.isfinite(self.weights.sum() + self.offset.sum()), "a weight is not finite")
        require(self.typical_n >= 1, "its texts have no length")

    def word_table(self) -> tuple[Vocabulary, Floats]:
        return self.ngrams, self.weights
