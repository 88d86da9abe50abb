"""What expectation-maximisation on unlabelled rows does alike for tables and for text."""

import numpy as np

from naivete.arrays import Array

BALANCING_ROUNDS = 10


def balanced_guesses(scores: Array, priors: Array) -> Array:
    """Turn `scores[row, ..., class]` into probabilities whose means are `priors[..., class]`.

    Otherwise one class swallows the rest. This is Sinkhorn's scaling.
    """
    likelihoods = np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), -30))
    factors = priors
    for _ in range(BALANCING_ROUNDS):
        totals = np.einsum("i...c,...c->i...", likelihoods, factors)
        factors = priors * len(scores) / np.einsum("i...c,i...->...c", likelihoods, 1 / totals)
    likelihoods *= factors
    return np.asarray(likelihoods / likelihoods.sum(axis=-1, keepdims=True))
