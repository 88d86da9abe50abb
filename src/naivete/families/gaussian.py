"""Bell curves, and the two rules for a class that shows no spread."""

from typing import NamedTuple

import numpy as np

from naivete.arrays import Floats
from naivete.core.forms.quadratic import Quadratic
from naivete.core.statistics.moments import Moments, share

# A standard deviation below this share of the mean is rounding, not spread.
RESOLUTION = 8 * np.finfo(np.float64).eps
# The share of a column's variance that classes take when none of them has any spread.
FALLBACK_SHARE = 0.01
# Stands in for var_smoothing=0 where a variance would be exactly zero.
MIN_SHARE = 1e-30


class Bells(NamedTuple):
    """Arrays indexed [column, class]. A column with a variance of 0 gives no evidence."""

    mean: Floats
    variance: Floats

    def form(self) -> Quadratic:
        spread = self.variance > 0
        variance = np.where(spread, self.variance, 1.0)
        scale, offset = (2 * variance) ** -0.5, -0.5 * np.log(2 * np.pi * variance)
        return Quadratic(self.mean, scale * spread, offset * spread)


def smoothed_bells(moments: Moments, class_weights: Floats, epsilon: float) -> Bells:
    """scikit-learn's rule: add the same `epsilon` to every variance."""
    column = moments.pooled()
    unobserved = (moments.weight == 0) & (class_weights > 0)
    mean = np.where(unobserved, column.mean, moments.mean)
    variance = np.where(unobserved, column.variance, moments.variance) + epsilon
    return Bells(mean, np.where(variance > 0, variance, MIN_SHARE * column.variance))


def pooled_bells(moments: Moments) -> Bells:
    """The rule that ignores units: a class with no spread borrows that of the other classes."""
    column = moments.pooled()
    own = _beyond_rounding(moments)
    within = share((own * moments.weight).sum(axis=1, keepdims=True), column.weight)
    borrowed = np.where(within > 0, within, FALLBACK_SHARE * column.variance)
    unobserved = moments.weight == 0
    variance = np.where(unobserved, column.variance, np.where(own > 0, own, borrowed))
    mean = np.where(unobserved, column.mean, moments.mean)
    return Bells(mean, variance * (_beyond_rounding(column) > 0))


def _beyond_rounding(moments: Moments) -> Floats:
    variance = moments.variance
    return np.where(np.sqrt(variance) > RESOLUTION * np.abs(moments.mean), variance, 0.0)
