"""Where to operate a model: how sure it must be to call a row positive, or to answer at all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from naivete.arrays import Floats
from naivete.evaluation.scored import Scored

THRESHOLDS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
RECALLS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99)
ANSWERED = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.25)


@dataclass(frozen=True)
class Threshold:
    """What happens if rows whose probability is over `threshold` are called positive."""

    threshold: float
    recall: float | None
    precision: float | None
    false_positives: float
    false_negatives: float
    false_positive_rate: float | None
    cost: float
    in_use: bool


def threshold_table(scored: Scored, positive: int, costs: Floats, passes: float) -> list[Threshold]:
    """`costs` holds the cost of missing each class, from which the threshold in use follows.

    Counts are divided by the number of `passes` over the rows that the answers amount to.
    """
    negative = 1 - positive
    in_use = float(costs[negative] / costs.sum()) if costs.any() else 0.5
    probabilities = np.exp(scored.logs[:, positive])
    positives = scored.weights * (scored.truth == positive) / passes
    negatives = scored.weights * (scored.truth != positive) / passes
    lines = {*THRESHOLDS, *_cuts(probabilities, positives, RECALLS)}
    table = []
    for threshold in sorted([in_use, *(t for t in lines if abs(t - in_use) > 1e-9)]):
        # At the threshold in use, ties must fall as they did in the confusion matrix.
        called = scored.predicted == positive if threshold == in_use else probabilities > threshold
        hits, alarms, misses = positives @ called, negatives @ called, positives @ ~called
        table.append(
            Threshold(
                threshold,
                recall=ratio(hits, hits + misses),
                precision=ratio(hits, hits + alarms),
                false_positives=float(alarms),
                false_negatives=float(misses),
                false_positive_rate=ratio(alarms, negatives.sum()),
                cost=float(alarms * costs[negative] + misses * costs[positive]),
                in_use=threshold == in_use,
            )
        )
    return table


@dataclass(frozen=True)
class Answered:
    """The `share` of rows whose prediction has at least this probability, and their accuracy."""

    min_confidence: float
    share: float
    accuracy: float


def answered_table(scored: Scored) -> list[Answered]:
    confidences, table = scored.confidences, {}
    for least in [0.0, *sorted(_cuts(confidences, scored.weights, ANSWERED))]:
        weights = scored.weights * (confidences >= least)
        share = float(weights.sum() / scored.weights.sum())
        if share not in table:
            table[share] = Answered(least, share, float(weights @ scored.is_right / weights.sum()))
    return list(table.values())


def _cuts(probabilities: Floats, weights: Floats, shares: Sequence[float]) -> set[float]:
    """Return short numbers above which lie at least these shares of the weight."""
    if not weights.any():
        return set()
    order = np.argsort(-probabilities, kind="stable")
    above = weights[order].cumsum()
    reached = probabilities[order[above.searchsorted(np.array(shares) * above[-1] * (1 - 1e-12))]]
    return {_just_below(own) for own in reached.tolist() if 1e-12 < own < 1 - 1e-12}


def _just_below(probability: float) -> float:
    """Keep three digits of its distance from 0 or from 1."""
    digits = 2 - math.floor(math.log10(min(probability, 1 - probability)))
    return round((math.ceil(probability * 10.0**digits) - 1) / 10.0**digits, digits)


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
