"""What the default model keeps of a column of text so that it can learn more. It holds no rows."""

from dataclasses import replace

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.statistics.fold import placed
from naivete.records import record, require, require_array
from naivete.terms.text.journal import WordTable
from naivete.terms.text.scoring import ChangingWeights
from naivete.terms.text.vocabulary import KeyIndex, Vocabulary

# The scales that are tried on new rows. The first shows whether those were chosen as mistakes.
SCALES = np.append([-0.1, 0.0], 2.0 ** np.arange(-4, 0.6, 0.25))


@record("text-progress")
class Progress:
    """The form holds the learner's weights times `scale`, for calibration, and times `weight`.

    `n_rows` were learned, where a row of the user's weight `unit` counts as one. `totals` are
    their n-grams in each class, and `shares` the classes' shares of them that the weights assume.
    `losses` has the log-loss at each of `SCALES` of the last `n_unused` rows, before they were
    learned. `recent` has the mistakes among the latest rows, and the number of those rows.
    """

    n_rows: float
    unit: float
    totals: Floats
    shares: Floats
    scale: float = 1.0
    weight: float = 1.0
    n_unused: float = 0.0
    losses: Floats | None = None
    recent: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        require_array(self.totals, (None,))
        require_array(self.shares, self.totals.shape)
        require(np.isfinite(self.n_rows), "a text's rows are not counted")
        require(min(self.unit, self.scale, self.weight) > 0, "a text's scale is not positive")
        if self.losses is not None:
            require_array(self.losses, SCALES.shape)

    def tested(self, losses: Floats, n_rows: float) -> "Progress":
        losses = losses if self.losses is None else self.losses + losses
        return replace(self, n_unused=self.n_unused + float(n_rows), losses=losses)

    def taught(self, totals: Floats, n_rows: float) -> "Progress":
        return replace(self, n_rows=self.n_rows + float(n_rows), totals=self.totals + totals)


@record("text-memory")
class Memory:
    """The `counts` (n-grams, k) of each n-gram, and the `marks` that `privacy.py` reads."""

    counts: Array
    marks: Floats
    progress: Progress

    def __post_init__(self) -> None:
        require_array(self.counts, (None, len(self.progress.totals)), np.float32)
        require_array(self.marks, (len(self.counts), 3))

    @classmethod
    def of(cls, counts: Floats, marks: Floats, n_rows: float, unit: float) -> "Memory":
        totals = counts.sum(axis=0)
        progress = Progress(n_rows, unit, totals, totals / max(totals.sum(), 1e-300))
        return cls(counts.astype(np.float32), marks, progress)

    def with_classes(self, places: Array, n_classes: int) -> "Memory":
        totals, shares = (
            placed(own, places, n_classes, axis=0)
            for own in (self.progress.totals, self.progress.shares)
        )
        progress = replace(self.progress, totals=totals, shares=shares)
        return Memory(placed(self.counts, places, n_classes, axis=1), self.marks, progress)


class LearnedWeights(ChangingWeights):
    """The weights in a table of weights, counts and marks."""

    rich = True

    def __init__(self, table: WordTable, n_words: int, offset: Floats) -> None:
        self.table, self.n_words, self.offset = table, n_words, offset

    @property
    def tokenizer(self) -> int:
        return self.table.tokenizer

    def word_table(self) -> tuple[Vocabulary, Floats]:
        words, (weights, _, _) = self.table.whole
        return words, weights

    def look_up(self, keys: Array) -> tuple[Floats, Codes]:
        # A repeated n-gram must keep one id, since it counts at most twice.
        ids, firsts = KeyIndex().add(keys)
        (weights,), is_known = self.table.of(keys[firsts], n_arrays=1)
        ids[~is_known[ids]] = -1
        return weights, ids
