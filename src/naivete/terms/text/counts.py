"""The plain model of text: exact word counts that merge and subtract, and their multinomial."""

from typing import Any

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.labels import Labels
from naivete.core.statistics.fold import difference, placed
from naivete.errors import InputError
from naivete.parallel import shared_property
from naivete.records import record, require, require_array
from naivete.terms.discrete import TINY_ALPHA
from naivete.terms.text.journal import Page, WordTable
from naivete.terms.text.privacy import withheld
from naivete.terms.text.scoring import ChangingWeights, NgramWeights
from naivete.terms.text.tally import Tally, check_size, retokenized, tally_words
from naivete.terms.text.tokenizer import TOKENIZER_VERSION, Texts
from naivete.terms.text.vocabulary import Vocabulary


@record("word-counts")
class WordCounts:
    """How often each of `words` came in each class, as `counts` (words, k), and their `marks`."""

    words: Vocabulary
    counts: Floats
    marks: Floats

    def __post_init__(self) -> None:
        require(isinstance(self.words, Vocabulary), "its words are missing")
        require_array(self.counts, (len(self.words), None))
        require_array(self.marks, (len(self.words), 3))
        require(self.counts.min(initial=0) >= 0, "a word count is negative")
        require(np.isfinite(self.totals).all(), "a word count is infinite")

    def __getattr__(self, name: str) -> Any:
        """Settle the journal when the whole table is first asked for."""
        if name not in Tally._fields or "_table" not in vars(self):
            raise AttributeError(name)
        words, arrays = self._table.whole
        vars(self).update(Tally(words, *arrays).without_zeros()._asdict())
        return vars(self)[name]

    @shared_property
    def _table(self) -> WordTable:
        return WordTable(Page(self.words, (self.counts, self.marks)))

    @shared_property
    def totals(self) -> Floats:
        """The number of words read in each class."""
        return np.ones(len(self.counts)) @ self.counts

    @shared_property
    def n_words(self) -> int:
        return len(self.words)

    @shared_property
    def stored(self) -> "WordCounts":
        words, ids = withheld(self.words, self.marks)
        counts = WordCounts(words, self.counts.take(ids, axis=0), self.marks.take(ids, axis=0))
        vars(counts)["stored"] = counts
        return counts

    def of(self, keys: Array) -> list[Floats]:
        """Return the counts (keys, k) and marks of these words, zero for the unknown ones."""
        return self._table.of(keys)[0]

    def merge(self, other: "WordCounts") -> "WordCounts":
        """Return the counts of both, in a time that depends on the size of `other` alone."""
        mine, other = self._upgraded(), other._upgraded()
        before, marks = mine.of(other.words.keys)
        return mine._changed(other.words, before, before + other.counts, marks + other.marks)

    def subtract(self, other: "WordCounts") -> "WordCounts":
        """Return the counts as if the texts of `other` had never been learned."""
        mine = self._upgraded()
        before, marks = mine.of(other.words.keys)
        try:
            after = difference(before, other.counts)
        except InputError as error:
            (word,) = other.words.words((before - other.counts).min(axis=1).argmin(keepdims=True))
            raise InputError(f"{error} One such word is {word!r}.") from None
        marks = (marks - other.marks) * after.any(axis=1, keepdims=True)
        return mine._changed(other.words, before, after, marks)

    @property
    def tokenizer(self) -> int:
        return self._table.tokenizer

    def _upgraded(self) -> "WordCounts":
        """Return the counts as the current tokenizer would have made them."""
        if self.tokenizer == TOKENIZER_VERSION:
            return self
        return WordCounts(*retokenized(Tally(self.words, self.counts, self.marks)))

    def with_classes(self, places: Array, n_classes: int) -> "WordCounts":
        """Return the counts with class i at `places[i]` among `n_classes` sorted classes."""
        check_size(self.n_words, n_classes)
        return WordCounts(self.words, placed(self.counts, places, n_classes, axis=1), self.marks)

    def _changed(
        self, words: Vocabulary, before: Floats, after: Floats, marks: Floats
    ) -> "WordCounts":
        if not len(words):
            return self
        ones = np.ones(after.shape[1])
        n_words = self.n_words + int(
            np.count_nonzero(after @ ones) - np.count_nonzero(before @ ones)
        )
        check_size(n_words, len(ones))
        table = self._table.changed(Page(words, (after, marks)))
        totals = np.maximum(self.totals + (after - before).sum(axis=0), 0)
        changed = object.__new__(WordCounts)
        vars(changed).update(_table=table, n_words=n_words, totals=totals)
        return changed


class Multinomial(ChangingWeights):
    """Weighs each word by log((count + alpha) / (total + alpha * words))."""

    rich = False

    def __init__(self, counts: WordCounts, alpha: float) -> None:
        self._counts, self._alpha = counts, max(alpha, TINY_ALPHA)
        self._log_totals = np.log(counts.totals + self._alpha * max(counts.n_words, 1))
        self.n_words = counts.n_words
        self.offset = np.zeros(len(self._log_totals))

    @property
    def tokenizer(self) -> int:
        return self._counts.tokenizer

    def word_table(self) -> tuple[Vocabulary, Floats]:
        return self._counts.words, self._all_weights

    @shared_property
    def _all_weights(self) -> Floats:
        return self._weigh(self._counts.counts)

    def stored_weights(self) -> NgramWeights:
        words, counts = self._counts.stored.words, self._counts.stored.counts
        return NgramWeights(words, self._weigh(counts), self.offset, rich=False)

    def look_up(self, keys: Array) -> tuple[Floats, Codes]:
        counts, _ = self._counts.of(keys)
        ids = np.arange(len(keys), dtype=np.int32)
        ids[~counts.any(axis=1)] = -1
        return self._weigh(counts), ids

    def _weigh(self, counts: Floats) -> Floats:
        weights = counts + self._alpha
        np.log(weights, out=weights)
        weights -= self._log_totals
        return weights


def count_words(texts: Texts, labels: Labels) -> WordCounts:
    return WordCounts(*tally_words(texts, labels))
