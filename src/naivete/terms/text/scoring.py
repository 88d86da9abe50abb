"""Score texts with a weight for each n-gram and class."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.forms.form import padded
from naivete.kernels.sparse import gather_entries
from naivete.kernels.vocabulary import keep_known
from naivete.terms.text.tokenizer import Tile, read_ngrams
from naivete.terms.text.vocabulary import Vocabulary


class WordWeights(ABC):
    """A text scores the weights of its known n-grams and, if it has any, `offset[class]`.

    With `rich`, an n-gram counts at most twice, and the sum of n weights is divided by sqrt(n).
    """

    rich: ClassVar[bool]
    offset: Floats

    @abstractmethod
    def word_table(self) -> tuple[Vocabulary, Floats]:
        """Return all n-grams and their weights (n-grams, k)."""

    def look_up(self, keys: Array) -> tuple[Floats, Codes]:
        """Return a table of weights, and each key's row in it or -1."""
        words, weights = self.word_table()
        return weights, words.find(keys)

    def is_table_worthwhile(self, n_keys: int) -> bool:
        """Tell whether to find this many keys in `word_table`, or through `look_up`."""
        return True


class Matches(NamedTuple):
    """Texts as sparse rows of known ids. `places` says which n-gram each entry came from."""

    values: Floats
    ids: Array
    bounds: Array
    places: Array


def match(ids: Codes, bounds: Array, damped: bool) -> Matches:
    """Drop unknown ids, in place. If `damped`, keep two of each and scale rows by their length."""
    places, values, kept = np.empty_like(ids), np.empty(len(ids)), np.empty_like(bounds)
    size = keep_known(ids, bounds, damped, places, kept, values)
    return Matches(values[:size], ids[:size].view(np.uint32), kept, places[:size])


class TextForm:
    """The scorers' form for text. Its tile of rows is a list of the tokenizer's tiles."""

    constant = 0.0

    def __init__(self, source: WordWeights, is_relative: bool = False) -> None:
        self._source, self._is_relative = source, is_relative
        self._offset = self._reduced(source.offset)[:, np.newaxis]
        self.n_classes = len(self._offset)

    def relative(self) -> "TextForm":
        return TextForm(self._source, len(self._source.offset) > 1)

    def _reduced(self, weights: Floats) -> Floats:
        return weights[..., 1:] - weights[..., :1] if self._is_relative else weights

    @cached_property
    def _table(self) -> tuple[Vocabulary, Floats]:
        words, weights = self._source.word_table()
        return words, padded(self._reduced(weights))

    def add(self, tile: list[Tile], scores: Floats) -> None:
        """Add to `scores[class, row]`."""
        for texts in tile:
            scores[:, texts.rows] += self._score(texts)

    def _score(self, tile: Tile) -> Floats:
        source = self._source
        keys, bounds, _, _ = read_ngrams(tile, source.rich)
        if source.is_table_worthwhile(len(keys)):
            words, weights = self._table
            ids = words.find(keys)
        else:
            weights, ids = source.look_up(keys)
            weights = padded(self._reduced(weights))
        values, ids, bounds, _ = match(ids, bounds, source.rich)
        scores: Floats = self._offset * (bounds[1:] > bounds[:-1])
        gather_entries(values, ids, bounds, weights, scores)
        return scores
