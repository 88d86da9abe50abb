"""Score texts with a weight for each n-gram and class."""

from abc import abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.forms.form import Form, padded
from naivete.kernels.sparse import gather_entries
from naivete.kernels.vocabulary import keep_known
from naivete.parallel import shared_property
from naivete.records import record, require, require_array
from naivete.terms.text.tokenizer import Tile, read_ngrams
from naivete.terms.text.vocabulary import Vocabulary

# Weighing the words of one message takes about as long as weighing this many in bulk.
CALL_COST = 1000


class WordWeights(Form):
    """A text scores the weights of its known n-grams and, if it has any, `offset[class]`.

    With `rich`, an n-gram counts at most twice, and the sum of n weights is divided by sqrt(n).
    """

    rich: bool
    offset: Floats

    @property
    def n_classes(self) -> int:
        return len(self.offset)

    @property
    def tokenizer(self) -> int:
        """The version that its n-grams were read with."""
        return self.word_table()[0].tokenizer

    @shared_property
    def _scorer(self) -> "TextForm":
        return TextForm(self, is_relative=False)

    def add(self, tile: list[Tile], scores: Floats) -> None:
        self._scorer.add(tile, scores)

    def relative(self) -> Form:
        return TextForm(self, self.n_classes > 1)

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


class ChangingWeights(WordWeights):
    """The weights of a model that is still learning, and so may score one message only."""

    n_words: int
    _spent = 0

    def is_table_worthwhile(self, n_keys: int) -> bool:
        """Make the whole table only once looking words up as they come has cost about as much."""
        self._spent += CALL_COST + 4 * n_keys
        return self._spent > self.n_words + 10 * CALL_COST


@record("ngram-weights")
class NgramWeights(WordWeights):
    ngrams: Vocabulary
    weights: Floats
    offset: Floats
    rich: bool = True

    def __post_init__(self) -> None:
        require_array(self.offset, (None,))
        require_array(self.weights, (len(self.ngrams), len(self.offset)))
        require(np.isfinite(self.weights.sum() + self.offset.sum()), "a weight is not finite")

    def word_table(self) -> tuple[Vocabulary, Floats]:
        return self.ngrams, self.weights

    def scaled(self, weight: float) -> "NgramWeights":
        return replace(self, weights=self.weights * weight, offset=self.offset * weight)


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


class TextForm(Form):
    """Scores with some weights, or with their differences from the first class.

    Its tile of rows is a list of the tokenizer's tiles.
    """

    def __init__(self, source: WordWeights, is_relative: bool) -> None:
        self._source, self._is_relative = source, is_relative
        self._offset = self._reduced(source.offset)[:, np.newaxis]

    @property
    def n_classes(self) -> int:
        return len(self._offset)

    def relative(self) -> "TextForm":
        return self

    def _reduced(self, weights: Floats) -> Floats:
        return weights[..., 1:] - weights[..., :1] if self._is_relative else weights

    @shared_property
    def _table(self) -> tuple[Vocabulary, Floats]:
        words, weights = self._source.word_table()
        return words, padded(self._reduced(weights))

    def add(self, tile: list[Tile], scores: Floats) -> None:
        """Add to `scores[class, row]`."""
        for texts in tile:
            scores[:, texts.rows] += self._score(texts)

    def _score(self, tile: Tile) -> Floats:
        source = self._source
        keys, bounds, _, _ = read_ngrams(tile, source.rich, source.tokenizer)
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
