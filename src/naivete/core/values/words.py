"""Words as a person compares them, and those that mean missing, true or false."""

import re
import unicodedata
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

WORDS = pa.dictionary(pa.int32(), pa.string())
MISSING_WORDS = ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
# Among words these may be categories; among numbers, times or truth values they cannot be.
MISSING_VALUES = (
    *("None", "none", "na", "N.A.", "n.a.", "NaT", "-", "--", "–", "—", ".", ".."),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
TRUTHS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False)
# Text pasted from the web has the last two, unseen.
PADDING = " \t\n\r\xa0\u2009\u202f\u3000\u200b\ufeff"
_PLAIN_NUMBER = re.compile(r"-*(?=\.?\d)\d*(\.\d*)?", re.ASCII)


def fold(text: str) -> str:
    """Return text without what differs by case, padding or Unicode form."""
    if text.isascii():
        return text.lower().strip(PADDING)
    text = unicodedata.normalize("NFKC", text).casefold()
    # Turkish has two letters i, and capitals do not show which is meant.
    text = text.replace("i\u0307", "i").replace("ı", "i")
    return unicodedata.normalize("NFKC", text).strip(PADDING)


def match_key(text: str) -> str:
    """Return `fold` of a word, or digits without the zeros that a number loses or gains."""
    return number_key(fold(text))


def number_key(text: str) -> str:
    if not _PLAIN_NUMBER.fullmatch(text):
        return text
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    return "0" + text.lstrip("0")


def trimmed(cells: pa.Array, missing: Sequence[str]) -> pa.Array:
    """Return cells as strings without padding, and null for each spelling of missing."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    cells = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    absent = pc.is_in(cells, pa.array(missing, pa.string()))
    return pc.if_else(absent, None, cells) if pc.any(absent).as_py() else cells


def cleaned(words: pa.Array, missing: Sequence[str]) -> pa.Array:
    """Return words in one Unicode form, trimmed, and null for each spelling of missing."""
    if pc.string_is_ascii(words).false_count:
        words = pc.replace_substring(pc.utf8_normalize(words, "NFC"), "\xa0", " ")
        words = pc.utf8_trim(words, PADDING)
    return trimmed(words, missing)


def coded(cells: pa.Array) -> pa.DictionaryArray:
    """Return cells as codes and distinct strings, so that each word is looked at once."""
    if cells.type == WORDS:
        return cells
    if not pa.types.is_dictionary(cells.type):
        cells = (
            cells.cast(pa.string()) if pa.types.is_null(cells.type) else cells
        ).dictionary_encode()
    words = cells.dictionary.cast(pa.string())
    return pa.DictionaryArray.from_arrays(cells.indices.cast(pa.int32()), words, safe=False)


def respelled(cells: pa.DictionaryArray, words: pa.Array) -> pa.DictionaryArray:
    """Return `cells` with `words` in place of their dictionary, equal words joined."""
    if words.null_count == 0 and words.equals(cells.dictionary):
        return cells
    joined = words.dictionary_encode()
    return pa.DictionaryArray.from_arrays(
        joined.indices.take(cells.indices), joined.dictionary, safe=False
    )
