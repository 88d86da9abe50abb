"""Candidate weights for one class against the rest, with their scores on rows they did not see.

Two candidates are naive Bayes log-count ratios. Two more refine them: linear SVMs on n-grams
scaled by those ratios (after Wang and Manning 2012). Each is trained on every fold and on all rows
at once, in the lanes of one table.
"""

from typing import NamedTuple

import numpy as np

from naivete.arrays import Array
from naivete.core.data.labels import Labels
from naivete.kernels.text_svm import (
    LANES,
    add_products,
    descend,
    gather,
    new_table,
    smoothed_ratios,
    spread,
)
from naivete.training.text.corpus import Corpus

FOLDS = 3
# True is a pass over all rows. The others skip rows that every lane already gets clearly right.
PASSES = (True, False, True, False, False)
# A cautious setting and a bold one. The blend of the candidates chooses between them.
SMOOTHINGS = (4.0, 0.5)
COSTS = (0.4, 3.0)

# Lane l has setting l // 4 and leaves out fold l % 4. No row is in fold 3.
_FIRST_LANES = np.array([0, FOLDS + 1])
_WHOLE = slice(FOLDS, None, FOLDS + 1)
_LANE_FOLDS = np.arange(LANES) % (FOLDS + 1)
_LANE_SMOOTHINGS = np.repeat(np.array(SMOOTHINGS, np.float32), FOLDS + 1)
_LANE_COSTS = np.repeat(np.array(COSTS, np.float32), FOLDS + 1)
_TINY = np.float32(1e-6)


class Candidates(NamedTuple):
    """Weights (n-grams, 4), biases (4,) and held-out scores (checked rows, 4), in F order."""

    weights: Array
    biases: Array
    held_out: Array


class Refiner:
    """Holds what is the same for all classes. Every fold knows the n-grams that are `given`."""

    def __init__(
        self,
        corpus: Corpus,
        labels: Labels,
        folds: Array,
        checked: Array,
        alpha: float,
        given: Array | None = None,
    ) -> None:
        self._smoothings = _LANE_SMOOTHINGS * np.float32(min(max(alpha, 1e-6), 1e6))
        self._corpus = corpus.ids, corpus.bounds
        self._codes, self._checked = labels.codes, checked
        self._n_ngrams, every = corpus.n_ngrams, np.arange(len(folds))
        filled = np.flatnonzero(np.diff(corpus.bounds))
        random = np.random.default_rng(0)
        self._orders = [random.permutation(filled) for _ in PASSES]
        self._members = (folds[:, np.newaxis] != _LANE_FOLDS).astype(np.float32)
        if len(labels.weights):
            self._members *= labels.weights[:, np.newaxis]
        self._counts = self._spread(every, self._members)
        self._totals = _column_sums(self._counts)
        self._sizes = np.diff(corpus.bounds).astype(np.float64)
        known = np.sign(self._counts)
        if given is not None:
            known[given] = 1
        lengths = self._gather(known, every)
        values = (lengths > 0) / np.sqrt(np.maximum(lengths, 1))
        self._members *= lengths > 0
        self._values = values * (self._members > 0)
        self._usage = self._spread(every, self._members * values**2)
        self._usage /= np.maximum(_column_sums(self._members), 1)
        self._ridges = 0.5 / (_LANE_COSTS * np.maximum(self._members, _TINY))
        self._held_out_lanes = folds[checked] + _FIRST_LANES[:, np.newaxis]
        self._held_out_cells = np.arange(len(checked)) * LANES + self._held_out_lanes
        self._held_out_values = values[checked].take(self._held_out_cells)

    @property
    def informed(self) -> Array:
        """Which checked rows have an n-gram that the other folds have too."""
        return np.asarray(self._held_out_values[0] > 0)

    def against_rest(self, code: int) -> Candidates:
        ratios = self._log_ratios(code)
        weights, biases = self._refine(code, np.abs(ratios))
        plain, refined = (
            self._gather(table, self._checked).take(self._held_out_cells) * self._held_out_values
            for table in (ratios, weights)
        )
        refined += biases.take(self._held_out_lanes) * (self._held_out_values > 0)
        return Candidates(
            np.array([*ratios.T[_WHOLE], *weights.T[_WHOLE]]).T,
            np.concatenate((np.zeros(2), biases[_WHOLE])),
            np.vstack((plain, refined)).T,
        )

    def _log_ratios(self, code: int) -> Array:
        """Return how much likelier each n-gram is in this class than in the others.

        Smoothing is shared out by the size of the two sides. Equal amounts would make every rare
        n-gram speak for the smaller side.
        """
        rows = np.flatnonzero(self._codes == code)
        inside, total = self._spread(rows, self._members), self._sizes[rows] @ self._members[rows]
        share = (total / np.maximum(self._totals, _TINY)).clip(_TINY, 1 - _TINY)
        factors = 1 / (np.array([share, 1 - share]) * self._smoothings)
        smoothed_ratios(inside, self._counts, factors.astype(np.float32))
        return np.log(inside, out=inside)

    def _refine(self, code: int, scales: Array) -> tuple[Array, Array]:
        # Rows get a mean length of 1, so that the costs mean the same for any data.
        lengths = np.zeros(LANES)
        add_products(scales, self._usage, lengths)
        scales /= np.maximum(lengths, _TINY).astype(np.float32)
        signs = np.where(self._codes == code, np.float32(1), np.float32(-1))
        weights, biases, duals = new_table(len(scales)), new_table(1), new_table(len(signs))
        state = (self._values, duals, self._ridges)
        for rows, is_full in zip(self._orders, PASSES, strict=True):
            if not is_full:
                rows = rows[(duals @ np.ones(LANES, np.float32) > 0)[rows]]
            descend(*self._corpus, rows, signs, state, (weights, scales, biases))
        return weights, biases[0]

    def _spread(self, rows: Array, amounts: Array) -> Array:
        table = new_table(self._n_ngrams)
        spread(*self._corpus, rows, amounts, table)
        return table

    def _gather(self, table: Array, rows: Array) -> Array:
        sums = new_table(len(rows))
        gather(*self._corpus, rows, table, sums)
        return sums


def _column_sums(table: Array) -> Array:
    return np.asarray(np.einsum("ij->j", table, dtype=np.float64), np.float32)
