"""Sets of classes that hold the truth as often as asked: conformal prediction.

A set has the classes whose probability reaches a threshold, which held-out rows give. That makes
the smallest sets on average (the least ambiguous set-valued classifier).
"""

from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Name
from naivete.core.forms.log_odds import log_shares
from naivete.errors import InputError
from naivete.records import record, require, require_array

# All classes together keep about this many quantiles, and each between these numbers.
QUANTILES, MIN_QUANTILES, MAX_QUANTILES = 8192, 8, 128
MAX_GROWTH = 1.25


class Truths(NamedTuple):
    """Each held-out row's class, the log-probability that it was given, and the row's weight."""

    codes: Array
    logs: Floats
    weights: Floats

    @classmethod
    def of(cls, scores: Array, codes: Array, weights: Floats) -> "Truths":
        margins = scores.astype(np.float64) - scores[np.arange(len(codes)), codes, np.newaxis]
        return cls(codes, -np.logaddexp.reduce(margins, axis=1), weights)

    @classmethod
    def joined(cls, parts: Sequence["Truths"]) -> "Truths":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@record("held-out")
class HeldOut:
    """`quantiles[class]` are of the log-probability that held-out rows gave to their own class.

    A model of `n_trained` rows scored them, under these `priors` and without the `unknown`
    columns. `rows` has each class's weight among them, and `shares` its share in the rows that
    they stand for. Keeping the classes apart lets other priors mix them anew.
    """

    classes: Array
    priors: Floats
    shares: Floats
    n_trained: float
    rows: Floats
    quantiles: Array
    unknown: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        for array in self.priors, self.shares, self.rows:
            require_array(array, self.classes.shape)
        require_array(self.quantiles, (len(self.classes), None), np.float32)
        require(
            self.quantiles.size and np.isfinite(self.shares).all(), "its held-out scores are void"
        )

    @classmethod
    def of(
        cls, classes: Array, priors: Floats, shares: Floats, n_trained: float, truths: Truths
    ) -> "HeldOut":
        edges = _edges(int(np.clip(QUANTILES // len(classes), MIN_QUANTILES, MAX_QUANTILES)))
        order = np.lexsort((truths.logs, truths.codes))
        order = order[truths.weights[order] > 0]
        rows = np.bincount(truths.codes, truths.weights, len(classes)).astype(np.float64)
        ranks = (rows.cumsum() - rows)[:, np.newaxis] + np.outer(rows, edges[1:] + edges[:-1]) / 2
        places = truths.weights[order].cumsum().searchsorted(ranks).clip(max=len(order) - 1)
        logs = np.maximum(truths.logs[order][places], -1e30).astype(np.float32)
        # Rounded down, so that a row with just this score stays in its set.
        return cls(
            classes, priors, shares, n_trained, rows, np.nextafter(logs, np.float32(-np.inf))
        )

    def truths(self, classes: Array, factor: float) -> Truths:
        """Return a row for each quantile, which weighs `factor` times the rows behind it."""
        size = self.quantiles.shape[1]
        weights = factor * np.outer(self.rows, np.diff(_edges(size)))
        codes = classes.searchsorted(self.classes).repeat(size)
        return Truths(codes, self.quantiles.ravel().astype(np.float64), weights.ravel())

    def fits(self, class_weights: Floats) -> bool:
        """Tell whether a model that may have learned more is still much the one that scored."""
        return bool(class_weights.sum() <= MAX_GROWTH * self.n_trained)

    def sets(self, classes: Array, priors: Floats, logs: Floats, coverage: float) -> Array:
        """Return `[row, class]`, given the log-probabilities of a model with these priors."""
        places = classes.searchsorted(self.classes)
        shifts = np.zeros(len(classes))
        shifts[places] = log_shares(priors)[places] - log_shares(self.priors)
        if np.abs(shifts).max() < 1e-9:
            threshold = self._threshold(self.shares, np.zeros(len(places)), coverage)
        else:
            # The quantiles hold for the earlier probabilities, each times its change of prior.
            logs = logs - np.logaddexp.reduce(logs - shifts, axis=1, keepdims=True)
            threshold = self._threshold(priors[places], shifts[places], coverage)
        return np.asarray((logs >= threshold) & (priors > 0))

    def _threshold(self, priors: Floats, shifts: Floats, coverage: float) -> float:
        tested = np.flatnonzero((self.rows > 0) & (priors > 0))
        if not len(tested):
            return -np.inf
        shares = priors[tested] / priors[tested].sum()
        n_rows = 1 / (shares**2 / self.rows[tested]).sum()
        # A new row is one of n + 1, so fewer rows may be missed than the coverage suggests.
        missed = ((1 - coverage) * (n_rows + 1) - 1) / n_rows
        if missed < 0:
            return -np.inf
        scores = (self.quantiles[tested] + shifts[tested, np.newaxis]).ravel()
        weights = np.outer(shares, np.diff(_edges(self.quantiles.shape[1]))).ravel()
        order = np.argsort(scores)
        return float(scores[order[weights[order].cumsum()[:-1].searchsorted(missed, "right")]])


def _edges(n_quantiles: int) -> Floats:
    """Each quantile stands for a stretch of ranks, which is narrow among the low scores."""
    return np.linspace(0, 1, n_quantiles + 1) ** 2


def likeliest(logs: Floats, coverage: float) -> Array:
    """Return each row's fewest classes whose probabilities add up to `coverage`."""
    ordered = -np.sort(-logs, axis=1)
    n_short = (np.exp(ordered).cumsum(axis=1)[:, :-1] < coverage).sum(axis=1)
    return np.asarray(logs >= ordered[np.arange(len(logs)), n_short, np.newaxis])


def check_coverage(coverage: object) -> None:
    if not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
        raise InputError(f"The coverage must be a share between 0 and 1, not {coverage!r}.")
