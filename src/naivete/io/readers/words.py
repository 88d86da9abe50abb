"""Categories, labels and texts: trimmed, and matched to those that a model knows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.io.readers.source import WORDS


def trimmed(cells: pa.Array, missing: Sequence[str]) -> pa.Array:
    """Return cells as strings without padding, and null for each spelling of missing."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    cells = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    absent = pc.is_in(cells, pa.array(missing, pa.string()))
    return pc.if_else(absent, None, cells) if absent.true_count else cells


class Vocabulary:
    """The words that a model knows for one column."""

    def __init__(self, known: Sequence[str]) -> None:
        self._known = pa.array(known, pa.string())
        folded = _fold(self._known)
        counts = Counter(folded.to_pylist())
        alone = pa.array([counts[word] == 1 for word in folded.to_pylist()], pa.bool_())
        self._folded, self._meant = folded.filter(alone), self._known.filter(alone)

    def match(self, written: pa.Array, cleaned: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
        """Return each word as the model spells it, which were respelled, and which are new."""
        exact = pc.is_in(written, self._known)
        if exact.false_count == 0:
            return written, pc.invert(exact), pc.invert(exact)
        words = pc.if_else(exact, written, cleaned)
        unknown = pc.and_(pc.invert(pc.is_in(words, self._known)), words.is_valid())
        meant = self._meant.take(pc.index_in(_fold(words), self._folded))
        words = pc.if_else(pc.and_(unknown, meant.is_valid()), meant, words)
        new = pc.and_(unknown, meant.is_null())
        return words, pc.and_(pc.not_equal(words, written), pc.invert(new)).fill_null(False), new


def encode(cells: pa.Array) -> pa.DictionaryArray:
    """Return cells as codes and distinct strings, so that each word is cleaned once."""
    if cells.type == WORDS:
        return cells
    if not pa.types.is_dictionary(cells.type):
        cells = (
            cells.cast(pa.string()) if pa.types.is_null(cells.type) else cells
        ).dictionary_encode()
    words = cells.dictionary.cast(pa.string())
    return pa.DictionaryArray.from_arrays(cells.indices.cast(pa.int32()), words, safe=False)


def clean(words: pa.Array, missing: Sequence[str]) -> pa.Array:
    """Return words in one Unicode form, trimmed, and null for each spelling of missing."""
    if pc.string_is_ascii(words).false_count:
        words = pc.replace_substring(pc.utf8_normalize(words, "NFC"), "\xa0", " ")
        words = pc.utf8_trim(words, " \u200b\ufeff")  # Text pasted from the web has these unseen.
    return trimmed(words, missing)


def respell(cells: pa.DictionaryArray, words: pa.Array) -> pa.DictionaryArray:
    """Return `cells` with `words` in place of their dictionary, equal words joined."""
    if words.null_count == 0 and words.equals(cells.dictionary):
        return cells
    joined = words.dictionary_encode()
    return pa.DictionaryArray.from_arrays(
        joined.indices.take(cells.indices), joined.dictionary, safe=False
    )


def count_rows(cells: pa.DictionaryArray, chosen: pa.Array) -> tuple[int, int]:
    """Return how many cells hold one of the `chosen` dictionary entries, and one such entry."""
    if not chosen.true_count:
        return 0, 0
    counts = np.bincount(cells.indices.drop_null().to_numpy(), minlength=len(chosen))
    counts *= chosen.to_numpy(zero_copy_only=False)
    return int(counts.sum()), int(counts.argmax())


def _fold(words: pa.Array) -> pa.Array:
    words = pc.utf8_trim_whitespace(pc.utf8_lower(pc.utf8_normalize(words, "NFKC")))
    # pandas writes 7 as 7.0 once a cell of its column is missing.
    return pc.replace_substring_regex(words, r"^(-?\d+)\.0+$", r"\1")
