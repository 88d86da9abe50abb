"""Count the words of texts for each class."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.labels import Labels
from naivete.errors import InputError
from naivete.kernels.jit import expect_long_job
from naivete.kernels.vocabulary import count_ids, mark_ids
from naivete.parallel import map_ranges
from naivete.parallel.ahead import in_order
from naivete.terms.text.tokenizer import (
    BYTE_COST,
    Ngrams,
    Texts,
    Tile,
    cut_tiles,
    read_ngrams,
    total_bytes,
)
from naivete.terms.text.vocabulary import (
    MAX_NAME_BYTES,
    Vocabulary,
    VocabularyBuilder,
    check_name_bytes,
)

MAX_WORDS = 30_000_000
MAX_COUNTS = 250_000_000
# Each further thread has a tally of its own. These bound its words, and threads times classes.
TILES_AT_ONCE = 256
MAX_CLASS_TALLIES = 16
# One tile in this many shows whether words repeat.
SAMPLE_STEP = 100


class Tally(NamedTuple):
    """Words, their counts (words, k), and the marks (words, 3) that `privacy.py` reads."""

    words: Vocabulary
    counts: Floats
    marks: Floats

    def without_zeros(self) -> "Tally":
        seen = self.counts @ np.ones(self.counts.shape[1]) > 0
        if seen.all():
            return self
        return Tally(self.words.take(np.flatnonzero(seen)), self.counts[seen], self.marks[seen])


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
        self._counts, self._marks = np.zeros((0, n_classes)), np.zeros((0, 3))

    def __len__(self) -> int:
        return len(self._words)

    def count(self, ngrams: Ngrams, labels: Labels) -> None:
        codes, weights = np.array(labels.codes), np.array(labels.weights)  # One signature.
        ids = self.mark(ngrams, weights)
        count_ids(ids, ngrams.bounds, codes, weights, self._counts)

    def mark(self, ngrams: Ngrams, weights: Floats) -> Codes:
        """Add to the marks alone, the first of which is a count. Return the ids."""
        ids = self._with_room(self._words.add(ngrams.keys, ngrams.spans, ngrams.stream))
        mark_ids(ids, ngrams.keys, ngrams.bounds, weights, self._marks)
        return ids

    def add(self, tally: Tally) -> None:
        ids = self._with_room(self._words.add_all(tally.words))
        self._counts[ids] = self._counts.take(ids, axis=0) + tally.counts
        self._marks[ids] = self._marks.take(ids, axis=0) + tally.marks

    def finish(self) -> Tally:
        return Tally(self._words.finish(), self._counts[: len(self)], self._marks[: len(self)])

    def _with_room(self, ids: Codes) -> Codes:
        room, n_classes = self._counts.shape
        check_size(len(self), n_classes)
        if len(self) > room:
            # Pages of zeros take no memory until they are written.
            size = min(2 * len(self), MAX_COUNTS // max(1, n_classes))
            counts, marks = np.zeros((size, n_classes)), np.zeros((size, 3))
            counts[:room], marks[:room] = self._counts, self._marks
            self._counts, self._marks = counts, marks
        return ids


def tally_words(texts: Texts, labels: Labels) -> Tally:
    """Count the plain model's words. They are numbered as they come, on any number of threads."""
    tiles, whole = cut_tiles(texts), TallyBuilder(labels.n_classes)
    _refuse_early(tiles, labels.n_classes)
    for start in range(0, len(tiles), TILES_AT_ONCE):
        _count_tiles(tiles[start : start + TILES_AT_ONCE], labels, whole)
    return whole.finish().without_zeros() if len(labels.weights) else whole.finish()


def _refuse_early(tiles: list[Tile], n_classes: int) -> None:
    """Where words seldom repeat, sorting their keys shows an excess far sooner than a tally."""
    n_bytes, sample = total_bytes(tiles), tiles[::SAMPLE_STEP]
    if n_bytes <= MAX_WORDS:
        return
    expect_long_job()
    keys, _ = _list_words(sample, with_lengths=False)
    may_be_many = len(keys) * n_bytes > 0.8 * MAX_WORDS * total_bytes(sample)
    may_be_long = n_bytes > MAX_NAME_BYTES
    if not (may_be_many or may_be_long) or 2 * _count_distinct(keys) < len(keys):
        return
    keys, lengths = _list_words(tiles, with_lengths=may_be_long)
    if may_be_long:
        check_name_bytes(lengths[np.unique(keys, return_index=True)[1]].sum())
    check_size(_count_distinct(keys), n_classes)


def _list_words(tiles: list[Tile], with_lengths: bool) -> tuple[Array, Array]:
    """Return the keys of the first words, up to twice the limit, and perhaps their bytes."""
    keys, lengths, size = np.empty(2 * MAX_WORDS, np.uint64), np.empty(2 * MAX_WORDS, np.int32), 0
    for ngrams in in_order(partial(read_ngrams, tile, rich=False) for tile in tiles):
        start, size = size, min(size + len(ngrams.keys), len(keys))
        keys[start:size] = ngrams.keys[: size - start]
        if with_lengths:
            lengths[start:size] = np.diff(ngrams.spans[: size - start])[:, 0]
    return keys[:size], lengths[:size]


def _count_distinct(keys: Array) -> int:
    """Sort the keys in place, and count them."""
    keys.sort()
    return len(keys) - int(np.count_nonzero(keys[1:] == keys[:-1]))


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
    builder = VocabularyBuilder()
    unnamed = np.flatnonzero(np.diff(old.words.edges) == 0)  # They can only keep their keys.
    olds, news = [unnamed], [builder.add_all(old.words.take(unnamed))]
    for tile in cut_tiles(names):
        keys, bounds, spans, stream = read_ngrams(tile, rich=False)
        # A pair of characters comes after the two alone. A name may also have nothing left.
        rows = np.flatnonzero(bounds[1:] > bounds[:-1])
        last = bounds[rows + 1] - 1
        olds.append(rows + tile.rows.start)
        news.append(builder.add(keys[last], spans[last], stream))
    counts, marks = (np.zeros((len(builder), array.shape[1])) for array in old[1:])
    np.add.at(counts, np.concatenate(news), old.counts[np.concatenate(olds)])
    np.add.at(marks, np.concatenate(news), old.marks[np.concatenate(olds)])
    return Tally(builder.finish(), counts, marks)
