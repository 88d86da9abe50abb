"""Tell free text from categories, names, codes and identifiers."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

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

# Scattered by the golden ratio, since an even stride could fall in step with a repeating column.
_PLACES = (np.arange(SAMPLE_SIZE) + np.arange(SAMPLE_SIZE) * 0.6180339887 % 1) / SAMPLE_SIZE
_IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]")
_UNSPACED_LETTER = re.compile("[\u0e00-\u109f\u1780-\u17ff]")  # Thai to Myanmar, and Khmer.
_FIRST_LETTER = re.compile(r"(?<!\S)[^\w\s]*([^\W\d_])")


def looks_like_text(strings: pa.Array | pa.ChunkedArray) -> bool:
    """Return whether a column's values are open-ended phrases, judging by a bounded sample."""
    values = Counter(_sample(strings))
    one_offs = sum(count == 1 for count in values.values())
    if not values or (2 * len(values) < values.total() and one_offs < ENOUGH_ONE_OFFS):
        return False
    return sum(_phrases(value[:PREFIX_LENGTH]) for value in values) >= len(values)


def _sample(strings: pa.Array | pa.ChunkedArray) -> list[str]:
    if strings.null_count:
        strings = strings.drop_null()
    if len(strings) <= SAMPLE_SIZE:
        values = strings.to_pylist()
    else:
        rows, values = (_PLACES * len(strings)).astype(np.int64), []
        # Taking from a chunked array would first join its chunks.
        for chunk in getattr(strings, "chunks", [strings]):
            inside = rows.searchsorted(len(chunk))
            values += chunk.take(rows[:inside]).to_pylist() if inside else []
            rows = rows[inside:] - len(chunk)
    return [value for value in values if value and not value.isspace()]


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
