"""Tell free text from categories, names, codes and identifiers."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from naivete.arrays import Array

SAMPLE_SIZE = 500
PREFIX_LENGTH = 200

# Categories repeat. This many values seen once show an open-ended column, however often a
# placeholder such as "none" fills the other rows.
ENOUGH_ONE_OFFS = 40

# How many of each make a phrase. Names are short and capitalised, so capitals count least.
LOWER_CASE_WORDS = 2
CASELESS_WORDS = 4
CAPITALISED_WORDS = 6
IDEOGRAPHS = 6
UNSPACED_LETTERS = 24

# Fewer lines cannot show that their words recur.
MIN_LINES = 10

# Scattered by the golden ratio, since an even stride could fall in step with a repeating column.
_PLACES = (np.arange(SAMPLE_SIZE) + np.arange(SAMPLE_SIZE) * 0.6180339887 % 1) / SAMPLE_SIZE
_IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]")
_UNSPACED_LETTER = re.compile("[\u0e00-\u109f\u1780-\u17ff]")  # Thai to Myanmar, and Khmer.
_WORD = re.compile(r"[^\W\d_]{3,}")
_CLOCK = re.compile(r"\d:\d\d")
_FIRST_LETTER = re.compile(r"(?<!\S)[^\w\s]*([^\W\d_])")


def looks_like_text(strings: pa.Array | pa.ChunkedArray) -> bool:
    """Return whether a column's values are open-ended phrases, judging by a bounded sample."""
    values = Counter(_sample(strings))
    one_offs = sum(count == 1 for count in values.values())
    if not values or (2 * len(values) < values.total() and one_offs < ENOUGH_ONE_OFFS):
        return False
    starts = [value[:PREFIX_LENGTH] for value in values]
    return sum(map(_phrases, starts)) >= len(starts) or _share_words(starts)


def _share_words(values: list[str]) -> bool:
    """Return whether lines such as CARD PAYMENT REF 123 are built from a stock of words.

    Most have a number, or they are in capitals, whose case says nothing of their being names.
    """
    lines = list(filter(_is_entry, values))
    if len(values) < MIN_LINES or 2 * len(lines) < len(values):
        return False
    words = Counter(word for line in lines for word in _WORD.findall(line))
    return len(words) > 1 and sum(n for n in words.values() if n > 1) >= words.total() / 2


def _is_entry(value: str) -> bool:
    n_words = len(_WORD.findall(value))
    if " " not in value or (n_words <= 3 and _CLOCK.search(value)):
        return False
    if any(map(str.isdecimal, value)):
        return n_words >= 2
    return n_words >= 3 and value.isupper()


def has_a_phrase(strings: pa.Array | pa.ChunkedArray) -> bool:
    """Return whether a column could be part of one that looks like text."""
    starts = {value[:PREFIX_LENGTH] for value in _sample(strings)}
    return any(_phrases(start) >= 1 or _is_entry(start) for start in starts)


def sampled_rows(n_strings: int) -> Array:
    """Return which of a column's strings, not counting nulls, it is judged by."""
    if n_strings <= SAMPLE_SIZE:
        return np.arange(n_strings)
    return (_PLACES * n_strings).astype(np.int64)


def _sample(strings: pa.Array | pa.ChunkedArray) -> list[str]:
    rows, values = sampled_rows(len(strings) - strings.null_count), []
    # Taking from a chunked array would first join its chunks.
    for chunk in getattr(strings, "chunks", [strings]):
        size = len(chunk) - chunk.null_count
        own = rows[: rows.searchsorted(size)]
        rows = rows[len(own) :] - size
        if len(own) and chunk.null_count:
            own = np.flatnonzero(chunk.is_valid().to_numpy(zero_copy_only=False))[own]
        values += _cells(chunk, own) if len(own) else []
    return [value for value in values if value and not value.isspace()]


def _cells(strings: pa.Array, rows: Array) -> list[str | None]:
    if pa.types.is_dictionary(strings.type):
        used, places = np.unique(strings.indices.take(rows).to_numpy(), return_inverse=True)
        return list(map(_cells(strings.dictionary, used).__getitem__, places.tolist()))
    if strings.type == pa.string_view():  # Arrow cannot take from these.
        return [strings[row].as_py() for row in rows.tolist()]
    return list(strings.take(rows).to_pylist())


def _phrases(value: str) -> float:
    """Return the length of a value in units of the shortest phrase that counts as text."""
    value, ideographs = _IDEOGRAPH.subn(" ", value)
    value, letters = _UNSPACED_LETTER.subn(" ", value)
    initials = _FIRST_LETTER.findall(value)
    lower = sum(map(str.islower, initials))
    capitalised = sum(map(str.isupper, initials))
    return (
        lower / LOWER_CASE_WORDS
        + capitalised / CAPITALISED_WORDS
        + (len(initials) - lower - capitalised) / CASELESS_WORDS
        + ideographs / IDEOGRAPHS
        + letters / UNSPACED_LETTERS
    )
