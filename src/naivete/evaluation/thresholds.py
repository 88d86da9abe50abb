"""Where to operate a model of two classes."""

from dataclasses import dataclass

import numpy as np

from naivete.arrays import Floats
from naivete.evaluation.scored import Scored

THRESHOLDS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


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


def threshold_table(scored: Scored, positive: int, costs: Floats) -> list[Threshold]:
    """`costs` holds the cost of missing each class, from which the threshold in use follows."""
    negative = 1 - positive
    in_use = float(costs[negative] / costs.sum()) if costs.any() else 0.5
    probabilities = np.exp(scored.logs[:, positive])
    positives = scored.weights * (scored.truth == positive)
    negatives = scored.weights - positives
    table = []
    for threshold in sorted([in_use, *(t for t in THRESHOLDS if abs(t - in_use) > 1e-9)]):
        # At the threshold in use, ties must fall as they did in the confusion matrix.
        called = scored.predicted == positive if threshold == in_use else probabilities > threshold
        hits, alarms, misses = positives @ called, negatives @ called, positives @ ~called
        table.append(
            Threshold(
                threshold,
                recall=_ratio(hits, hits + misses),
                precision=_ratio(hits, hits + alarms),
                false_positives=float(alarms),
                false_negatives=float(misses),
                false_positive_rate=_ratio(alarms, negatives.sum()),
                cost=float(alarms * costs[negative] + misses * costs[positive]),
                in_use=threshold == in_use,
            )
        )
    return table


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
