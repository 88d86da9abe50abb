"""The plain model of text: exact word counts that merge and subtract, and their multinomial.

Copying the counts for each new message would cost as much as the vocabulary is large. So a small
change is appended to a journal, which the old and new counts share, each seeing the pages up to
its own. A long journal is settled into new arrays, which spreads to a constant cost for each word.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.labels import Labels
from naivete.core.statistics.fold import difference, placed
from naivete.errors import InputError
from naivete.parallel import shared_property
from naivete.records import record, require, require_array
from naivete.terms.discrete import TINY_ALPHA
from naivete.terms.text.scoring import WordWeights
from naivete.terms.text.tally import Tally, TallyBuilder, check_size, retokenized, tally_words
from naivete.terms.text.tokenizer import TOKENIZER_VERSION, Texts
from naivete.terms.text.vocabulary import Vocabulary

# A journal holds this many words, or this share of the vocabulary if that is more.
JOURNAL_WORDS = 20_000
JOURNAL_SHARE = 0.125
# Weighing the words of one message takes about as long as weighing this many in bulk.
CALL_COST = 1000


class _Entry(NamedTuple):
    page: int
    row: int
    earlier: "_Entry | None"


class _Journal:
    """Pages of words with their new counts, on top of `base`. Written pages never change."""

    def __init__(self, base: Tally) -> None:
        self.base = base
        self.room = max(JOURNAL_WORDS, JOURNAL_SHARE * len(base.words))
        self._pages: list[Tally] = []
        self._latest: dict[int, _Entry] = {}
        self._lock = threading.Lock()

    def append(self, page: Tally, number: int) -> bool:
        """Write page `number`, unless it is too long or another change has taken that place."""
        with self._lock:
            if number != len(self._pages) or len(page.words) > self.room:
                return False
            self._pages.append(page)
            self.room -= len(page.words)
            for row, key in enumerate(page.words.keys.tolist()):
                self._latest[key] = _Entry(number, row, self._latest.get(key))
            return True

    def revise(self, keys: Array, n_pages: int, counts: Floats) -> None:
        """Replace the base's `counts` of `keys` by those in the first `n_pages` pages."""
        for place, entry in enumerate(map(self._latest.get, keys.tolist())):
            while entry and entry.page >= n_pages:
                entry = entry.earlier
            if entry:
                counts[place] = self._pages[entry.page].counts[entry.row]

    def settle(self, n_pages: int, *more: Tally) -> Tally:
        builder = TallyBuilder(self.base.counts.shape[1])
        for page in (self.base, *self._pages[:n_pages], *more):
            builder.overwrite(page)
        return builder.finish().without_zeros()


@record("word-counts")
class WordCounts:
    """How often each of `words` came in each class, as `counts` (words, k)."""

    words: Vocabulary
    counts: Floats

    def __post_init__(self) -> None:
        require(isinstance(self.words, Vocabulary), "its words are missing")
        require_array(self.counts, (len(self.words), None))
        require(self.counts.min(initial=0) >= 0, "a word count is negative")
        require(np.isfinite(self.totals).all(), "a word count is infinite")

    def __getattr__(self, name: str) -> Any:
        """Settle the journal when the whole table is first asked for."""
        if name not in Tally._fields or "_version" not in vars(self):
            raise AttributeError(name)
        journal, n_pages = vars(self)["_version"]
        vars(self).update(journal.settle(n_pages)._asdict())
        return vars(self)[name]

    @shared_property
    def totals(self) -> Floats:
        """The number of words read in each class."""
        return np.ones(len(self.counts)) @ self.counts

    @shared_property
    def n_words(self) -> int:
        return len(self.words)

    def _view(self) -> tuple[_Journal, int]:
        if "counts" in vars(self):
            return _Journal(Tally(self.words, self.counts)), 0
        version: tuple[_Journal, int] = vars(self)["_version"]
        return version

    def of(self, keys: Array) -> Floats:
        """Return the counts (keys, k) of these words, zero for the unknown ones."""
        journal, n_pages = self._view()
        ids = journal.base.words.find(keys)
        counts = np.zeros((len(keys), len(self.totals)))
        if len(journal.base.words):
            np.multiply(journal.base.counts.take(ids, axis=0), (ids >= 0)[:, np.newaxis], counts)
        if n_pages:
            journal.revise(keys, n_pages, counts)
        return counts

    def merge(self, other: "WordCounts") -> "WordCounts":
        """Return the counts of both, in a time that depends on the size of `other` alone."""
        mine, other = self._upgraded(), other._upgraded()
        before = mine.of(other.words.keys)
        return mine._changed(other.words, before, before + other.counts)

    def subtract(self, other: "WordCounts") -> "WordCounts":
        """Return the counts as if the texts of `other` had never been learned."""
        mine = self._upgraded()
        before = mine.of(other.words.keys)
        try:
            after = difference(before, other.counts)
        except InputError as error:
            (word,) = other.words.words((before - other.counts).min(axis=1).argmin(keepdims=True))
            raise InputError(f"{error} One such word is {word!r}.") from None
        return mine._changed(other.words, before, after)

    @property
    def tokenizer(self) -> int:
        """Only counts of the current version have a journal."""
        return self.words.tokenizer if "words" in vars(self) else TOKENIZER_VERSION

    def _upgraded(self) -> "WordCounts":
        """Return the counts as the current tokenizer would have made them."""
        if self.tokenizer == TOKENIZER_VERSION:
            return self
        return WordCounts(*retokenized(Tally(self.words, self.counts)))

    def with_classes(self, places: Array, n_classes: int) -> "WordCounts":
        """Return the counts with class i at `places[i]` among `n_classes` sorted classes."""
        check_size(self.n_words, n_classes)
        return WordCounts(self.words, placed(self.counts, places, n_classes, axis=1))

    def _changed(self, words: Vocabulary, before: Floats, after: Floats) -> "WordCounts":
        if not len(words):
            return self
        ones = np.ones(after.shape[1])
        n_words = self.n_words + int(
            np.count_nonzero(after @ ones) - np.count_nonzero(before @ ones)
        )
        check_size(n_words, len(ones))
        (journal, n_pages), page = self._view(), Tally(words, after)
        if not journal.append(page, n_pages):
            return WordCounts(*journal.settle(n_pages, page))
        totals = np.maximum(self.totals + (after - before).sum(axis=0), 0)
        changed = object.__new__(WordCounts)
        vars(changed).update(_version=(journal, n_pages + 1), n_words=n_words, totals=totals)
        return changed


class Multinomial(WordWeights):
    """Weighs each word by log((count + alpha) / (total + alpha * words))."""

    rich = False

    def __init__(self, counts: WordCounts, alpha: float) -> None:
        self._counts, self._alpha = counts, max(alpha, TINY_ALPHA)
        self._log_totals = np.log(counts.totals + self._alpha * max(counts.n_words, 1))
        self._spent = 0
        self.offset = np.zeros(len(self._log_totals))

    @property
    def tokenizer(self) -> int:
        return self._counts.tokenizer

    def word_table(self) -> tuple[Vocabulary, Floats]:
        return self._counts.words, self._all_weights

    @shared_property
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


def count_words(texts: Texts, labels: Labels) -> WordCounts:
    return WordCounts(*tally_words(texts, labels))
