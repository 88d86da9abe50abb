"""Choose the default model's n-grams, and write the training texts as rows of their ids."""

from typing import NamedTuple

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.labels import Labels
from naivete.kernels.ngrams import OUTLINE
from naivete.kernels.vocabulary import count_ids
from naivete.parallel import map_items
from naivete.terms.text.scoring import match
from naivete.terms.text.tally import Tally, TallyBuilder
from naivete.terms.text.tokenizer import (
    BYTE_COST,
    Texts,
    Tile,
    cut_tiles,
    read_ngrams,
    text_bytes,
    total_bytes,
)
from naivete.terms.text.vocabulary import Vocabulary

# N-grams are counted until this much text is read, or this many are found.
SURVEY_BYTES = 24_000_000
SURVEY_NGRAMS = 2_000_000
# Those seen once only fill a vocabulary up to this size.
SMALL_VOCABULARY = 150_000
MAX_NGRAMS = 1_000_000
MAX_WEIGHTS = 8_000_000
# However many classes there are, the limit on n-grams stays above this.
LOWEST_LIMIT = 10_000
MAX_NGRAM_BYTES = 200
TILES_AT_ONCE = 128


class Corpus(NamedTuple):
    """Text i has the n-grams `ids[bounds[i] : bounds[i + 1]]`, each at most twice."""

    ids: Array
    bounds: Array
    n_ngrams: int

    def counts(self, labels: Labels) -> Floats:
        """Return how often each n-gram came in each class."""
        counts = np.zeros((self.n_ngrams, labels.n_classes))
        codes, weights = np.array(labels.codes), np.array(labels.weights)  # One signature.
        count_ids(self.ids.view(np.int32), self.bounds, codes, weights, counts)
        return counts


def ranks_in_class(codes: Codes) -> Array:
    """Number the rows of each class from 0."""
    order = np.argsort(codes.astype(np.uint16), kind="stable")
    sizes = np.bincount(codes)
    ranks = np.empty(len(codes), np.int64)
    ranks[order] = np.arange(len(codes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return ranks


def ngram_limit(n_classes: int) -> int:
    return min(MAX_NGRAMS, max(MAX_WEIGHTS // n_classes, LOWEST_LIMIT))


def commonest(counts: Floats, most: int) -> Array:
    """Return the ids of the most frequent n-grams, in order, so that they share cache lines."""
    rarity = (2**16 - 1 - counts.clip(max=2**16 - 1)).astype(np.uint16)  # NumPy sorts these fast.
    return np.argsort(rarity, kind="stable")[:most]


def choose_ngrams(texts: Texts, ranks: Array, n_classes: int) -> tuple[Vocabulary, Floats]:
    """Return the most frequent n-grams, and their marks."""
    words, _, marks = _survey(texts, ranks)
    counts = np.where(np.diff(words.edges) > MAX_NGRAM_BYTES, 0, marks[:, 0])
    wanted = max(int((counts > 1).sum()), min(int((counts > 0).sum()), SMALL_VOCABULARY))
    chosen = commonest(counts, min(wanted, ngram_limit(n_classes)))
    # An outline was named by one word that had it, which may be a rare and private one.
    return words.take(chosen, unnamed=words.keys[chosen] & OUTLINE > 0), marks.take(chosen, axis=0)


def _survey(texts: Texts, ranks: Array) -> Tally:
    """Count n-grams, reading the classes in turn so that a small one is read whole."""
    order = np.argsort(ranks, kind="stable")
    sizes = text_bytes(texts)[order]
    order = order[sizes.cumsum() - sizes < SURVEY_BYTES]
    builder = TallyBuilder(0)
    for tile in cut_tiles(texts.take(order)):
        builder.mark(read_ngrams(tile, rich=True), np.empty(0))
        if len(builder) > SURVEY_NGRAMS:
            break
    return builder.finish()


def encode(texts: Texts, words: Vocabulary) -> Corpus:
    def encode_tile(tile: Tile) -> tuple[bytes, Array]:
        ngrams = read_ngrams(tile, rich=True)
        matches = match(words.find(ngrams.keys), ngrams.bounds, damped=True)
        return matches.ids.tobytes(), np.diff(matches.bounds)

    # A bytearray grows in place, where joining all parts at the end would hold the ids twice.
    tiles, ids, lengths = cut_tiles(texts), bytearray(), [np.zeros(1, np.int64)]
    for start in range(0, len(tiles), TILES_AT_ONCE):
        some = tiles[start : start + TILES_AT_ONCE]
        for own_ids, own_lengths in map_items(encode_tile, some, total_bytes(some) * BYTE_COST):
            ids += own_ids
            lengths.append(own_lengths)
    return Corpus(np.frombuffer(ids, np.uint32), np.concatenate(lengths).cumsum(), len(words))
