"""Fitting a weight for each term, a small deviation for each class, and class offsets."""

from dataclasses import dataclass

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.held_out import loss_gradient
from naivete.training.contests import Contests
from naivete.training.minimise import minimise
from naivete.training.rows import Rows

DEVIATION_RIDGE = 50.0
OFFSET_RIDGE = 1.0
# The part of the ridge on single columns that pulls toward their mean weight, and not toward 0.
POOLING = 0.9
FIXED = 1e12


@dataclass(frozen=True)
class Weights:
    """Term t weighs `shared[t] + deviations[class, t]`; a term's deviations sum to 0."""

    shared: Floats
    deviations: Floats
    offsets: Floats

    @classmethod
    def none(cls, n_classes: int) -> "Weights":
        return cls(np.empty(0), np.empty((n_classes, 0)), np.zeros(n_classes))

    def by_class(self) -> Floats:
        """Return the weights indexed [term, class]."""
        return (self.shared + self.deviations).T

    def keeping(self, kept: Array) -> "Weights":
        return Weights(self.shared[kept], self.deviations[:, kept], self.offsets)

    def mixed(self, earlier: "Weights", share: float) -> "Weights":
        """Move a share of the way back to `earlier` weights, in which later terms weighed 0."""
        old = earlier.extended(len(self.shared) - len(earlier.shared), 0.0)
        return Weights(
            self.shared + share * (old.shared - self.shared),
            self.deviations + share * (old.deviations - self.deviations),
            self.offsets + share * (old.offsets - self.offsets),
        )

    def extended(self, n_terms: int, weight: float) -> "Weights":
        deviations = np.hstack([self.deviations, np.zeros((len(self.offsets), n_terms))])
        return Weights(np.append(self.shared, [weight] * n_terms), deviations, self.offsets)


@dataclass(frozen=True)
class Limits:
    """What holds each shared weight: its `lowest` value, and a ridge.

    The first `n_outside` terms are pulled toward 1, and weigh the same in every class.
    """

    lowest: Floats
    ridges: Floats
    n_outside: int
    singles: slice


class WeightFit:
    """The penalised log-loss of held-out `evidence[row, class, term]`.

    The last term is the constant 1, whose deviations are the offsets. The parameters form one
    matrix, with the shared weights in its first row, in units of their rough standard errors.
    """

    def __init__(self, evidence: Array, contests: Contests, rows: Rows, limits: Limits) -> None:
        self.evidence, self.contests, self.limits = evidence, contests, limits
        self.log_priors = np.log(rows.priors).astype(np.float32)[contests.classes]
        self.shifts = contests.shifts + self.log_priors
        self.residuals, self.loss = np.empty(contests.classes.shape, np.float32), 0.0
        self.ridges = np.full((rows.n_classes + 1, evidence.shape[2]), DEVIATION_RIDGE)
        self.ridges[0, : len(limits.ridges)] = limits.ridges
        self.ridges[1:, : limits.n_outside], self.ridges[:, -1] = FIXED, OFFSET_RIDGE
        some = evidence[:: max(1, len(evidence) // 200)]
        spread = np.square(some[:, 1:] - some[:, :1]).mean(axis=(0, 1), dtype=np.float64)
        shares = np.append(1.0, np.full(rows.n_classes, min(0.5, 2 / rows.n_classes)))
        curvature = np.outer(shares, 0.03 * rows.totals.sum() * spread)
        curvature[1:, -1] = 0.2 * rows.totals
        self.units = 1 / np.sqrt(curvature + self.ridges)

    @property
    def gain(self) -> float:
        """By how much the last weights tried beat the priors, in log-likelihood."""
        return float(-self.contests.weights @ self.log_priors[:, 0]) - self.loss

    def run(self, start: Weights, rounds: int) -> Weights:
        n_terms, units = len(start.shared), self.units
        point, bounds = np.zeros(units.shape), np.full(units.shape, -np.inf)
        point[0, :n_terms], point[1:, :n_terms] = start.shared, start.deviations
        point[1:, -1], bounds[0, :n_terms] = start.offsets, self.limits.lowest
        found = minimise(self.objective, (point / units).ravel(), (bounds / units).ravel(), rounds)
        best = found.reshape(units.shape) * units
        deviations = best[1:] - best[1:].mean(axis=0)
        return Weights(best[0, :n_terms], deviations[:, :n_terms], deviations[:, -1])

    def objective(self, point: Floats) -> tuple[float, Floats]:
        contests, limits, n_classes = self.contests, self.limits, len(self.units) - 1
        values = point.reshape(self.units.shape) * self.units
        weights = (values[1:] + (values[0] - values[1:].sum(axis=0) / n_classes)).astype(np.float32)
        by_class = np.zeros(weights.shape, np.float32)
        arguments = contests.classes, self.shifts, contests.weights, weights
        self.loss = loss_gradient(self.evidence, *arguments, by_class, self.residuals)
        values[0, : limits.n_outside] -= 1
        gradient = self.ridges * values
        singles = gradient[0, limits.singles]
        singles -= POOLING * singles.sum() / max(1, len(singles))
        penalty = float(np.vdot(gradient, values)) / 2
        total = by_class.sum(axis=0)
        gradient[0] += total
        gradient[1:] += by_class - total / n_classes
        return self.loss + penalty, (gradient * self.units).ravel()
