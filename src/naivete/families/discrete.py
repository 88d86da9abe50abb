"""Families of counts: Bernoulli, categorical, multinomial, complement and Poisson.

Arrays are indexed [column, class]. `alpha` is a number, or a column of one for each column.
"""

import numpy as np

from naivete.arrays import Floats
from naivete.core.data.readings import COUNTS, Reading
from naivete.core.forms.linear import Linear
from naivete.core.forms.lookup import Lookup
from naivete.core.statistics.fold import ROUNDING
from naivete.core.statistics.levels import LevelCounts
from naivete.core.statistics.moments import share

# No smoothing is scored as this much, which gives the limit as alpha falls instead of NaN.
TINY_ALPHA = 1e-100


def positive(alpha: Floats | float) -> Floats:
    return np.asarray(np.maximum(alpha, TINY_ALPHA))


def bernoulli(ones: Floats, observed: Floats, alpha: Floats | float, reading: Reading) -> Linear:
    alpha = positive(alpha)
    zeros = observed - ones
    log_zeros = np.log(zeros * (zeros > ROUNDING * observed) + alpha)
    offsets = log_zeros - np.log(observed + 2 * alpha)
    return Linear(np.log(ones + alpha) - log_zeros, offsets, reading)


def categorical(levels: LevelCounts, alpha: float, *, strict: bool = False) -> Lookup:
    smoothing, sizes = positive(alpha), levels.sizes
    totals = levels.column_totals() + smoothing * sizes[:, np.newaxis]
    table = np.log((levels.counts + smoothing) / np.repeat(totals, sizes, axis=0))
    return Lookup(table, levels.starts, strict)


def multinomial(counts: Floats, alpha: Floats | float) -> Linear:
    return Linear(_log_shares(counts + positive(alpha)), reading=COUNTS)


def complement(counts: Floats, alpha: Floats | float, *, norm: bool) -> Linear:
    """Score a class by how badly all other classes together fit (Rennie et al. 2003)."""
    logs = _log_shares(counts.sum(axis=1, keepdims=True) - counts + positive(alpha))
    return Linear(share(-logs, -logs.sum(axis=0)) if norm else -logs, reading=COUNTS)


def _log_shares(counts: Floats) -> Floats:
    """Overwrite the counts with the logs of their shares in each class."""
    counts *= 1 / counts.sum(axis=0)
    return np.log(counts, out=counts)


def poisson_rates(sums: Floats, observed: Floats, alpha: float) -> Floats:
    """Return each class's mean. One with no event at all is granted up to half of one."""
    events = np.where(sums > 0, sums, positive(min(alpha, 1.0) / 2))
    overall = share(sums.sum(axis=1, keepdims=True), observed.sum(axis=1, keepdims=True))
    rates = np.where(observed > 0, share(events, observed), overall)
    # A column with no event in any class gives no evidence.
    return np.where(overall > 0, rates, TINY_ALPHA)


def poisson(rates: Floats) -> Linear:
    """The factorial of the count is left out, because it is the same for every class."""
    return Linear(np.log(rates), -rates, COUNTS)
