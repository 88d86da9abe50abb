"""Naive Bayes tables from unlabelled rows too, by expectation-maximisation (Nigam et al. 2000).

They are stacked as one more term, so the labelled rows decide how far to trust them.
"""

import numpy as np
from scipy.sparse import csr_array

from naivete.arrays import Array, Codes, Floats
from naivete.training.em import balanced_guesses
from naivete.training.tables.counts import Counts

MAX_CELLS = 300_000
ROUNDS = 12
# All unlabelled rows together weigh at most this many times the labelled ones.
MAX_WEIGHT = 5.0
# Scores are scaled to this standard deviation. Smoothed guesses would otherwise fade to the priors.
SPREAD = 2.0


def em_evidence(counts: Counts, smoothing: Floats, codes: Codes) -> Array:
    """Return evidence [cell, fold, class].

    All folds guess the classes of the unlabelled `codes[source, row]` at once, each on its own.
    """
    starts, n_rows = counts.grid.starts, max(1, MAX_CELLS // len(codes))
    cells = counts.grid.cells(codes[:, :: -(-codes.shape[1] // n_rows)])
    terms, rows = np.nonzero(cells >= 0)
    places = rows, starts[terms] + cells[terms, rows]
    members = csr_array((np.ones(len(rows), np.float32), places), (cells.shape[1], starts[-1]))
    totals = counts.rows.totals_without + np.float32(1e-3)
    priors = totals / totals.sum(axis=1, keepdims=True)
    share = min(1.0, MAX_WEIGHT * float(counts.rows.totals.sum()) / cells.shape[1])
    evidence = counts.evidence(smoothing)
    for _ in range(ROUNDS):
        guesses = share * balanced_guesses(_scaled(members, evidence)[1], priors)
        more = (members.T @ guesses.reshape(len(guesses), -1)).reshape(evidence.shape)
        evidence = counts.evidence(smoothing, more=(more, guesses.sum(axis=0)))
    return _scaled(members, evidence)[0]


def _scaled(members: csr_array, evidence: Array) -> tuple[Array, Array]:
    """Return the evidence and the rows' scores, at the usual spread in each fold."""
    scores = (members @ evidence.reshape(len(evidence), -1)).reshape(-1, *evidence.shape[1:])
    spreads = (scores - scores.mean(axis=2, keepdims=True)).std(axis=0).mean(axis=1, keepdims=True)
    factors = SPREAD / np.maximum(spreads, 0.1)
    return evidence * factors, scores * factors
