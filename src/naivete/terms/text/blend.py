"""Blend the candidates so that their held-out scores become calibrated evidence."""

from typing import NamedTuple

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.labels import Labels
from naivete.training.minimise import minimise

# The blend starts as naive Bayes, and stays so with fewer rows than this to learn it from.
MIN_ROWS = 20
START = np.array([0.5, 0.5, 0.0, 0.0])
SHARE_RIDGES = np.array([1.0, 1.0, 0.2, 0.2])
PRIOR_RIDGE = 0.5
OFFSET_RIDGE = 4.0
ROUNDS = 40


class Blend(NamedTuple):
    """The evidence is the candidates' scores times `shares`, plus `offsets[class]`."""

    shares: Floats
    offsets: Floats


def fit_blend(scores: Array, labels: Labels, log_priors: Floats) -> Blend:
    """Minimise the log-loss of held-out `scores[candidate, class, row]` added to `log_priors`."""
    n_candidates, n_classes, n_rows = scores.shape
    if n_rows < MIN_ROWS:
        return Blend(START, np.zeros(n_classes))
    weights = (labels.weights if len(labels.weights) else np.ones(n_rows)).astype(np.float32)
    truth = labels.codes, np.arange(n_rows)
    flat = scores.reshape(n_candidates, -1)
    # The candidates know the class sizes too, so one parameter takes the prior back out.
    sizes = log_priors - log_priors.mean()
    start = np.concatenate((START, np.zeros(1 + n_classes)))
    ridges = np.concatenate((SHARE_RIDGES, [PRIOR_RIDGE], np.full(n_classes, OFFSET_RIDGE)))
    spreads = np.append(scores[:, :, :500].var(axis=1).mean(axis=1), sizes.var())
    curvatures = 0.2 * np.concatenate((weights.sum() * spreads, labels.class_weights))
    units = 1 / np.sqrt(curvatures + ridges)

    def blend(values: Floats) -> Blend:
        shares, prior_share, offsets = np.split(values, [n_candidates, n_candidates + 1])
        return Blend(shares, prior_share * sizes + offsets)

    def objective(point: Floats) -> tuple[float, Floats]:
        shares, offsets = blend(point * units)
        logits = (shares.astype(np.float32) @ flat).reshape(n_classes, n_rows)
        logits += (offsets + log_priors).astype(np.float32)[:, np.newaxis]
        logits -= logits.max(axis=0)
        errors = np.exp(logits.clip(min=-60))  # Denormal numbers are slow.
        totals = errors.sum(axis=0)
        loss = np.sum(weights * (np.log(totals) - logits[truth]), dtype=np.float64)
        errors *= weights / totals
        errors[truth] -= weights
        by_class, moved = errors.sum(axis=1), point * units - start
        gradient = np.concatenate((flat @ errors.ravel(), [by_class @ sizes], by_class))
        return float(loss + ridges @ moved**2 / 2), (gradient + ridges * moved) * units

    lowest = np.where(np.arange(len(start)) < n_candidates, 0.0, -np.inf)
    return blend(minimise(objective, start / units, lowest, ROUNDS) * units)
