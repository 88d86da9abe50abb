"""The evidence of texts, in all and word by word, for models with a weight for each n-gram."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.ngrams import OUTLINE
from naivete.kernels.sparse import gather_entries
from naivete.kernels.vocabulary import keep_known
from naivete.text.tokenizer import Texts, Tile, cut_tiles, read_ngrams, spell, total_bytes
from naivete.text.vocabulary import Vocabulary

# Takes keys; returns a table of weights (rows, k), and each key's row in it or -1.
Lookup: TypeAlias = Callable[[Array], tuple[Floats, Codes]]


class Matches(NamedTuple):
    """Texts as sparse rows of known ids. `places` says which n-gram each entry came from."""

    values: Floats
    ids: Array
    bounds: Array
    places: Array


class WordEvidence(NamedTuple):
    """An entry for each distinct known word or phrase of each text, in the order of the texts."""

    rows: Array
    words: list[str]
    evidence: Floats


def match(ids: Codes, bounds: Array, once: bool) -> Matches:
    """Drop unknown ids, in place. With `once`, drop repeats too and scale rows to length 1."""
    places, values, kept = np.empty_like(ids), np.empty(len(ids)), np.empty_like(bounds)
    keep_known(ids, bounds, once, places, kept, values)
    size = kept[-1]
    return Matches(values[:size], ids[:size].view(np.uint32), kept, places[:size])


class TextForm(ABC):
    """Adds up the weights of a text's known n-grams, and an offset if it has any."""

    rich: ClassVar[bool]
    constant: ClassVar[float] = 0.0

    @property
    @abstractmethod
    def n_classes(self) -> int: ...

    @abstractmethod
    def word_table(self) -> tuple[Vocabulary, Floats]:
        """Return all n-grams and their weights (n-grams, k)."""

    def _offset(self) -> Floats | None:
        return None

    def _lookup(self, n_bytes: int) -> Lookup:
        """Return the best way to find the weights for this much text."""
        words, weights = self.word_table()
        return lambda keys: (weights, words.find(keys))

    def relative(self) -> Self:
        return self

    def add(self, tile: list[Tile], scores: Floats) -> None:
        """Add to `scores[class, row]`. A scorer's tile of rows is a list of tiles of text."""
        lookup = self._lookup(total_bytes(tile))
        for texts in tile:
            scores[:, texts.rows] += self._score(texts, lookup)

    def _score(self, tile: Tile, lookup: Lookup) -> Floats:
        ngrams = read_ngrams(tile, self.rich)
        weights, ids = lookup(ngrams.keys)
        values, ids, bounds, _ = match(ids, ngrams.bounds, self.rich)
        if (offset := self._offset()) is None:
            scores = np.zeros((weights.shape[1], len(bounds) - 1))
        else:
            scores = offset[:, np.newaxis] * (bounds[1:] > bounds[:-1])
        gather_entries(values, ids, bounds, weights, scores)
        return scores

    def word_evidence(self, texts: Texts) -> WordEvidence:
        """Split each text's evidence among its words and phrases.

        An outline's share goes to the word that it came from, and the offset to all alike.
        """
        tiles = cut_tiles(texts)
        lookup = self._lookup(total_bytes(tiles))
        parts = [self._explain(tile, lookup) for tile in tiles]
        return WordEvidence(
            np.concatenate([np.empty(0, np.intp), *(part.rows for part in parts)]),
            [word for part in parts for word in part.words],
            np.concatenate([np.empty((0, self.n_classes)), *(part.evidence for part in parts)]),
        )

    def _explain(self, tile: Tile, lookup: Lookup) -> WordEvidence:
        ngrams = read_ngrams(tile, self.rich)
        weights, ids = lookup(ngrams.keys)
        values, ids, bounds, places = match(ids, ngrams.bounds, self.rich)
        rows = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        shares = weights[ids]
        if (offset := self._offset()) is not None:
            shares += offset * values[:, np.newaxis]
        shares *= values[:, np.newaxis]
        places = places - (ngrams.keys[places] & OUTLINE > 0)  # An outline follows its word.
        _, examples, kinds = np.unique(ngrams.keys[places], return_index=True, return_inverse=True)
        stream = ngrams.stream.tobytes()
        words = [spell(stream[a:b]) for a, b in ngrams.spans[places[examples]].tolist()]
        _, firsts, groups = np.unique(
            rows * len(words) + kinds, return_index=True, return_inverse=True
        )
        evidence = np.zeros((len(firsts), self.n_classes))
        np.add.at(evidence, groups, shares)
        named = [words[kind] for kind in kinds[firsts].tolist()]
        return WordEvidence(rows[firsts] + tile.rows.start, named, evidence)
