"""Count the words of texts for each class."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from naivete.arrays import Codes, Floats
from naivete.core.data.labels import Labels
from naivete.errors import InputError
from naivete.kernels.vocabulary import count_ids
from naivete.parallel import map_ranges
from naivete.terms.text.tokenizer import (
    BYTE_COST,
    Ngrams,
    Texts,
    Tile,
    cut_tiles,
    read_ngrams,
    total_bytes,
)
from naivete.terms.text.vocabulary import Vocabulary, VocabularyBuilder

MAX_WORDS = 30_000_000
MAX_COUNTS = 250_000_000
# Each further thread has a tally of its own. These bound its words, and threads times classes.
TILES_AT_ONCE = 256
MAX_CLASS_TALLIES = 16


class Tally(NamedTuple):
    """Words and their counts (words, k)."""

    words: Vocabulary
    counts: Floats

    def without_zeros(self) -> "Tally":
        seen = self.counts @ np.ones(self.counts.shape[1]) > 0
        if seen.all():
            return self
        return Tally(self.words.take(np.flatnonzero(seen)), self.counts[seen])


def check_size(n_words: int, n_classes: int) -> None:
    if n_words > MAX_WORDS or n_words * n_classes > MAX_COUNTS:
        raise InputError(
            f"The plain model would hold {n_words:,} words for {n_classes:,} classes, and its "
            f"limit is {MAX_WORDS:,} words or {MAX_COUNTS:,} counts. The default model drops rare "
            "words and has no such limit."
        )


class TallyBuilder:
    def __init__(self, n_classes: int) -> None:
        self._words = VocabularyBuilder()
        self._counts = np.zeros((0, n_classes))

    def __len__(self) -> int:
        return len(self._words)

    def count(self, ngrams: Ngrams, labels: Labels) -> None:
        ids = self._with_room(self._words.add(ngrams.keys, ngrams.spans, ngrams.stream))
        codes, weights = np.array(labels.codes), np.array(labels.weights)  # One signature.
        count_ids(ids, ngrams.bounds, codes, weights, self._counts)

    def add(self, tally: Tally) -> None:
        ids = self._with_room(self._words.add_all(tally.words))
        self._counts[ids] = self._counts.take(ids, axis=0) + tally.counts

    def overwrite(self, tally: Tally) -> None:
        ids = self._with_room(self._words.add_all(tally.words))
        self._counts[ids] = tally.counts

    def finish(self) -> Tally:
        return Tally(self._words.finish(), self._counts[: len(self)])

    def _with_room(self, ids: Codes) -> Codes:
        room, n_classes = self._counts.shape
        check_size(len(self), n_classes)
        if len(self) > room:
            # Pages of zeros take no memory until they are written.
            counts = np.zeros((min(2 * len(self), MAX_COUNTS // n_classes), n_classes))
            counts[:room] = self._counts
            self._counts = counts
        return ids


def tally_words(texts: Texts, labels: Labels) -> Tally:
    """Count the plain model's words. They are numbered as they come, on any number of threads."""
    tiles, whole = cut_tiles(texts), TallyBuilder(labels.n_classes)
    for start in range(0, len(tiles), TILES_AT_ONCE):
        _count_tiles(tiles[start : start + TILES_AT_ONCE], labels, whole)
    return whole.finish().without_zeros() if len(labels.weights) else whole.finish()


def _count_tiles(tiles: list[Tile], labels: Labels, whole: TallyBuilder) -> None:
    def count(start: int, stop: int) -> TallyBuilder:
        builder = TallyBuilder(labels.n_classes) if start else whole
        for tile in tiles[start:stop]:
            builder.count(read_ngrams(tile, rich=False), labels.take(tile.rows))
        return builder

    max_threads = max(2, MAX_CLASS_TALLIES // labels.n_classes)
    _, *others = map_ranges(count, len(tiles), total_bytes(tiles) * BYTE_COST, max_threads)
    while others:
        whole.add(others.pop(0).finish())


def retokenized(old: Tally) -> Tally:
    """Read each word's name again, and add up the counts of words that have become one."""
    names = pa.array(old.words.words(np.arange(len(old.words))), pa.large_string())
    builder, counts = VocabularyBuilder(), np.zeros_like(old.counts)
    for tile in cut_tiles(names):
        keys, bounds, spans, stream = read_ngrams(tile, rich=False)
        # A pair of characters comes after the two alone. A name may also have nothing left.
        is_word = bounds[1:] > bounds[:-1]
        last = bounds[1:][is_word] - 1
        np.add.at(
            counts, builder.add(keys[last], spans[last], stream), old.counts[tile.rows][is_word]
        )
    return Tally(builder.finish(), counts[: len(builder)])
