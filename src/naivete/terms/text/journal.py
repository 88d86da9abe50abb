"""Arrays with a row for each word, which a message changes in a time that depends on it alone.

Copying them for each new message would cost as much as the vocabulary is large. So a small change
is appended to a journal, which the old and new tables share, each seeing the pages up to its own.
A long journal is settled into new arrays, which spreads to a constant cost for each word.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from naivete.arrays import Array
from naivete.parallel import shared_property
from naivete.terms.text.vocabulary import KeyIndex, Vocabulary, VocabularyBuilder

# A journal holds this many words, or this share of the vocabulary if that is more.
JOURNAL_WORDS = 20_000
JOURNAL_SHARE = 0.5


class Page(NamedTuple):
    words: Vocabulary
    arrays: Sequence[Array]


class _Journal:
    """Pages of words with their new rows, on top of `base`. What is written never changes."""

    def __init__(self, base: Page) -> None:
        self._pages: list[Page] = []
        self._ends = [0]
        self._index = KeyIndex()
        self._lock = threading.Lock()
        # Pages of zeros take no memory until they are written.
        room = max(JOURNAL_WORDS, int(JOURNAL_SHARE * len(base.words)))
        self._arrays = [np.zeros((room, array.shape[1]), array.dtype) for array in base.arrays]
        # Each word's last entry, and the entry before each. They count from 1, and 0 is none.
        self._latest, self._earlier = np.zeros((2, room + 1), np.int32)

    def append(self, page: Page, number: int) -> bool:
        """Write page `number`, unless it is too long or another change has taken that place."""
        with self._lock:
            start, stop = self._ends[-1], self._ends[-1] + len(page.words)
            if number != len(self._pages) or stop >= len(self._latest):
                return False
            ids = self._index.add(page.words.keys)[0] + 1
            self._earlier[start + 1 : stop + 1] = self._latest[ids]
            self._latest[ids] = np.arange(start + 1, stop + 1)
            for entries, rows in zip(self._arrays, page.arrays, strict=True):
                entries[start:stop] = rows
            self._pages.append(page._replace(arrays=[a[start:stop] for a in self._arrays]))
            self._ends.append(stop)
            return True

    def revise(self, keys: Array, n_pages: int, arrays: Sequence[Array]) -> Array:
        """Replace the base's rows of `keys` by any in the first `n_pages`, and return which."""
        with self._lock:
            entries = self._latest[self._index.find(keys) + 1]
        while len(late := np.flatnonzero(entries > self._ends[n_pages])):
            entries[late] = self._earlier[entries[late]]
        places = np.flatnonzero(entries)
        for rows, written in zip(arrays, self._arrays, strict=False):
            rows[places] = written.take(entries[places] - 1, axis=0)
        return places

    def pages(self, n_pages: int) -> list[Page]:
        return self._pages[:n_pages]


def _settle(base: Page, pages: Sequence[Page]) -> Page:
    builder = VocabularyBuilder()
    ids = [builder.add_all(page.words) for page in (base, *pages)]
    arrays = [np.zeros((len(builder), array.shape[1]), array.dtype) for array in base.arrays]
    for place, array in enumerate(arrays):
        array[: len(base.words)] = base.arrays[place]
        for own, page in zip(ids[1:], pages, strict=True):
            array[own] = page.arrays[place]
    return Page(builder.finish(base.words.tokenizer), arrays)


class WordTable:
    """It never changes: `changed` returns another."""

    def __init__(self, base: Page, journal: _Journal | None = None, n_pages: int = 0) -> None:
        self._base, self._journal, self._n_pages = base, journal, n_pages
        self.tokenizer = base.words.tokenizer

    @shared_property
    def whole(self) -> Page:
        if self._journal is None:
            return self._base
        return _settle(self._base, self._journal.pages(self._n_pages))

    def of(self, keys: Array, n_arrays: int | None = None) -> tuple[list[Array], Array]:
        """Return the rows of these words, zero for unknown ones, and which of them are known."""
        words, arrays = self._base.words, self._base.arrays[:n_arrays]
        ids = words.find(keys)
        is_known = ids >= 0
        if len(words):
            rows = [array.take(ids, axis=0) for array in arrays]
            unknown = np.flatnonzero(~is_known)
            for own in rows:
                own[unknown] = 0
        else:
            rows = [np.zeros((len(keys), array.shape[1]), array.dtype) for array in arrays]
        if self._journal:
            is_known[self._journal.revise(keys, self._n_pages, rows)] = True
        return rows, is_known

    def changed(self, page: Page) -> "WordTable":
        """Return the table with these rows for these words, which may be new."""
        if self._journal and "whole" in vars(self):
            return WordTable(self.whole).changed(page)
        journal = self._journal or _Journal(self._base)
        if journal.append(page, self._n_pages):
            return WordTable(self._base, journal, self._n_pages + 1)
        return WordTable(_settle(self._base, [*journal.pages(self._n_pages), page]))
