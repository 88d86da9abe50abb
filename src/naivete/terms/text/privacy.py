"""What keeps a stored model from giving away a text: the names and order of words are withheld.

Each word has three *marks*: the weight, sum and sum of squares of a short hash of the word and
the text around it. They add and subtract as counts do. Their variance is 0 just if all came from
one text or its copies, and the hashes of two words do not show that they shared a text.
"""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.terms.text.vocabulary import Vocabulary

# Hashes are whole numbers, so a variance below this is rounding.
MIN_VARIANCE = 0.05


def assumed_marks(counts: Floats) -> Floats:
    """Return marks for a model that has none: a word that came twice may have had two texts."""
    totals = counts.sum(axis=1)
    return np.column_stack((totals, np.zeros(len(totals)), np.where(totals > 1, totals * 2**24, 0)))


def withheld(words: Vocabulary, marks: Floats) -> tuple[Vocabulary, Array]:
    """Return the words to store, and their ids in `words`. Those of one text have no name.

    The commonest come first, to share cache lines, and then the keys decide: the order in which
    words first came would spell out the texts.
    """
    weights, sums, squares = marks.T
    with np.errstate(invalid="ignore", divide="ignore"):
        is_shared = squares / weights - (sums / weights) ** 2 > MIN_VARIANCE
    order = np.argsort(words.keys)
    rarity = 2**16 - 1 - weights[order].clip(0, 2**16 - 1).astype(np.uint16)
    order = order[np.argsort(rarity, kind="stable")]
    return words.take(order, unnamed=~is_shared[order]), order
