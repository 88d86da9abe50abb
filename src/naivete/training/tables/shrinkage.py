"""How far to trust a tuned model: 1, or less if it does hardly better than on shuffled labels.

Terms are picked and weighed on the rows that judge them, so even noise seems to gain.
"""

import numpy as np

from naivete.arrays import Array
from naivete.training.stacker import Stacker
from naivete.training.tables.tuner import Tuner

# On shuffled labels a fit seldom gains more log-likelihood than LUCK, plus this for each term
# that was given or was picked from many, up to MAX_TERMS. Nor does it gain more than MAX_SHARE
# of all there is to gain.
GIVEN, PICKED = 0.4, 0.8
LUCK = 4.0
MAX_TERMS = 150
MAX_SHARE = 0.3
MIN_DEVIATIONS = 2.0
# What a picked term gains on average, and the most of their weight that interactions lose for it.
USUAL, MAX_LUCKY = 0.12, 0.2
# What is left keeps the ranking of the rows.
MIN_TRUST = 0.1


def trust_in_gain(fit: Stacker, tuner: Tuner, per_term: float) -> float:
    rows, weights = tuner.rows, fit.sample.weights
    by_terms = LUCK + per_term * min(tuner.n_offered, MAX_TERMS) * (rows.n_classes - 1) ** 0.8
    # Sampled rows that stand for many add noise, but only as far as they are still in doubt.
    squares = np.square(fit.residuals[:, 0], dtype=np.float64) + 1e-100
    by_terms *= squares.sum() / (squares / weights).sum()
    entropy = -rows.priors @ np.log(rows.priors)
    chance = min(by_terms, MAX_SHARE * weights.sum() * entropy)
    return float(np.clip(2 * (fit.gain / chance - 1.1), MIN_TRUST, 1))


def lucky_share(gain: float, n_picked: int, n_classes: int) -> float:
    """Return the part of the interactions' gain that picking them could give by itself."""
    luck = USUAL * n_picked * (n_classes - 1) ** 0.8
    return float(min(MAX_LUCKY, luck / max(gain, 1e-9)))


def trust_in_sums(fit: Stacker, tuner: Tuner) -> float:
    """Test unweighted sums of terms. As nothing in them was fitted, they show modest gains too."""
    wholes, every = fit.evidence[..., : len(tuner.whole)], fit.evidence[..., :-1]
    return max(_trust_in_sum(fit, wholes), _trust_in_sum(fit, every))


def _trust_in_sum(fit: Stacker, evidence: Array) -> float:
    sums = evidence.sum(axis=2)
    leads = fit.sample.weights * (sums[:, 0] - (sums * np.exp(fit.shifts)).sum(axis=1))
    deviations = leads.sum() / np.sqrt(leads @ leads + 1e-9)
    return float(np.clip(deviations - MIN_DEVIATIONS, 0, 1))
