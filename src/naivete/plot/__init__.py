"""Plots of evaluations and models. Each takes optional matplotlib axes, and returns them."""

from naivete.plot.comparisons import accuracy_histogram, column_accuracies, smoothing_curve
from naivete.plot.confusion import confusion_matrix
from naivete.plot.curves import answered_curve, precision_recall_curve, reliability_curve, roc_curve
from naivete.plot.maps import decision_regions, likelihood_map, log_odds_map
from naivete.plot.terms import distribution, evidence

__all__ = [
    "accuracy_histogram",
    "answered_curve",
    "column_accuracies",
    "confusion_matrix",
    "decision_regions",
    "distribution",
    "evidence",
    "likelihood_map",
    "log_odds_map",
    "precision_recall_curve",
    "reliability_curve",
    "roc_curve",
    "smoothing_curve",
]
