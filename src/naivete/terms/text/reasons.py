"""Split the evidence of texts among their words, and find a model's most telling words."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.ngrams import OUTLINE
from naivete.terms.text.scoring import WordWeights, match
from naivete.terms.text.tokenizer import Texts, Tile, cut_tiles, read_ngrams, spell
from naivete.terms.text.vocabulary import Vocabulary, VocabularyBuilder

# A table lists about this many words, and at least a few for each class.
LISTED_WORDS = 200
LISTED_PER_CLASS = 3


class WordEvidence(NamedTuple):
    """Entry i says that the word or phrase `ids[i]` gives `evidence[i]` to the text `rows[i]`."""

    rows: Array
    ids: Array
    evidence: Floats


def word_evidence(source: WordWeights, texts: Texts) -> tuple[Vocabulary, WordEvidence]:
    """Return the texts' own words and phrases, with their shares of the evidence."""
    names, no_rows = VocabularyBuilder(), np.empty(0, np.intp)
    parts = [WordEvidence(no_rows, no_rows, np.empty((0, len(source.offset))))]
    parts += [_explain(source, tile, names) for tile in cut_tiles(texts)]
    return names.finish(), WordEvidence(*map(np.concatenate, zip(*parts, strict=True)))


def _explain(source: WordWeights, tile: Tile, names: VocabularyBuilder) -> WordEvidence:
    """An outline's share goes to the word that it came from, and the offset to all alike."""
    ngrams = read_ngrams(tile, source.rich, source.tokenizer)
    weights, ids = source.look_up(ngrams.keys)
    values, ids, bounds, places = match(ids, ngrams.bounds, source.rich)
    lengths = np.diff(bounds)
    rows = np.repeat(np.arange(len(lengths)), lengths)
    shares = weights.take(ids, axis=0) * values[:, np.newaxis]
    shares += source.offset / lengths[rows, np.newaxis]
    places = places - (ngrams.keys[places] & OUTLINE > 0)  # An outline follows its word.
    named = names.add(ngrams.keys[places], ngrams.spans.take(places, axis=0), ngrams.stream)
    pairs = rows * len(names) + named
    order = np.argsort(pairs)
    starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    evidence = np.add.reduceat(shares.take(order, axis=0), starts)
    return WordEvidence(rows[order[starts]] + tile.rows.start, named[order[starts]], evidence)


def telling_words(source: WordWeights) -> Array:
    """Return the ids of the named n-grams that most favour each class, taking classes in turn."""
    words, weights = source.word_table()
    named = np.flatnonzero(np.diff(words.edges))
    size = min(len(named), max(LISTED_PER_CLASS, LISTED_WORDS // weights.shape[1]))
    if not size:
        return named
    means, lists = weights.mean(axis=1)[named], []
    for column in weights.T:
        shortfall = means - column[named]
        best = np.argpartition(shortfall, size - 1)[:size]
        lists.append(named[best[np.argsort(shortfall[best], kind="stable")]])
    return np.array(list(dict.fromkeys(np.transpose(lists).ravel().tolist())), np.intp)


def written_words(text: str) -> Counter[str]:
    """Count the plain model's words in one text, in the order in which they first occur."""
    keys, _, spans, stream = read_ngrams(cut_tiles(text)[0], rich=False)
    return Counter(spell(stream[start:stop].tobytes()) for start, stop in spans[: len(keys)])
