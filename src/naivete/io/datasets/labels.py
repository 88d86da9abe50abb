"""Labels from a file, which spells them all as words."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from naivete.core.data.arrow import as_text
from naivete.core.values.words import respelled
from naivete.errors import InputError
from naivete.wording import quote

# 007 and +1 are not among these, so they keep their spelling.
_WHOLE = r"^(0|-?[1-9]\d{0,17})(\.0+)?$"
_FRACTION = r"^[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?$"
_MANY_LABELS = 200
_MANY_FRACTIONS = 20


class NotWholeError(InputError):
    """A label that is not a whole number, after others that were."""


def are_whole(labels: pa.DictionaryArray) -> bool:
    """Return whether the labels can be integers without changing how they are written."""
    return not pc.match_substring_regex(labels.dictionary, _WHOLE).false_count


def as_integers(labels: pa.DictionaryArray) -> pa.DictionaryArray:
    """Return labels such as "1" and "1.0" as integers."""
    words = labels.dictionary
    if not are_whole(labels):
        word = words.filter(pc.invert(pc.match_substring_regex(words, _WHOLE)))[0]
        raise NotWholeError(f"The classes are whole numbers, but one label is {quote(word)}.")
    return respelled(labels, pc.replace_substring_regex(words, r"\..*", "").cast(pa.int64()))


def like_classes(labels: pa.DictionaryArray, classes: list[Any]) -> pa.DictionaryArray:
    """Return labels with the type of a model's classes."""
    if isinstance(classes[0], str):
        return labels
    if type(classes[0]) in (int, float):
        return as_integers(labels)
    known, words = {as_text(label): label for label in classes}, labels.dictionary.to_pylist()
    if new := [word for word in words if word not in known]:
        raise InputError(
            f"The label {quote(new[0])} is not of the same type as the model's classes."
        )
    return respelled(labels, pa.array([known[word] for word in words]))


def check_are_classes(labels: pa.DictionaryArray, target: str) -> None:
    """Refuse, from the first rows, a target that is a measurement or an identifier."""
    words = labels.dictionary.take(labels.indices.unique())
    fractions = pc.match_substring_regex(words, _FRACTION).true_count
    if fractions > _MANY_FRACTIONS or len(words) > max(_MANY_LABELS, 0.9 * len(labels)):
        raise InputError(
            f"The target {quote(target)} does not look like classes: it has {len(words):,} "
            f"distinct values in {len(labels):,} rows. Choose another target, or group its values."
        )
