"""The stacker: a penalised softmax regression on the held-out evidence of terms.

It gives each term a weight, with a small deviation for each class, and each class an offset.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.held_out import add_gradient, score_rivals
from naivete.training.minimise import minimise
from naivete.training.sampled_softmax import SoftmaxSample

FIXED = 1e12
LANES = 8


@dataclass(frozen=True)
class Penalty:
    """A ridge pulls the weights of a group of terms toward `centre`, and none falls below `lowest`.

    The share `pooling` of it pulls toward their mean instead. `class_ridge` holds the deviations.
    Weights mostly stay positive, because negative ones could undo the leaving out of a row.
    """

    ridge: Floats | float
    centre: Floats | float = 0.0
    lowest: Floats | float = 0.0
    class_ridge: float = FIXED
    pooling: float = 0.0


@dataclass(frozen=True)
class Weights:
    """Term t, of the group `groups[t]`, weighs `shared[t] + deviations[class, t]`."""

    groups: Array
    shared: Floats
    deviations: Floats
    offsets: Floats

    @classmethod
    def none(cls, n_classes: int) -> "Weights":
        return cls(np.empty(0, str), np.empty(0), np.empty((n_classes, 0)), np.zeros(n_classes))

    def place(self, group: str) -> slice:
        """Return where the terms of a group stand."""
        places = np.flatnonzero(self.groups == group)
        return slice(places[0], places[-1] + 1) if len(places) else slice(0, 0)

    def of(self, group: str) -> Floats:
        """Return the weights of a group, indexed [term, class]."""
        place = self.place(group)
        return (self.shared[place] + self.deviations[:, place]).T

    def extended(self, group: str, weights: Any) -> "Weights":
        groups = np.append(self.groups, np.full(len(weights), group))
        deviations = np.hstack([self.deviations, np.zeros((len(self.offsets), len(weights)))])
        return Weights(groups, np.append(self.shared, weights), deviations, self.offsets)

    def scaled(self, factor: float) -> "Weights":
        shared, deviations = self.shared * factor, self.deviations * factor
        return Weights(self.groups, shared, deviations, self.offsets * factor)

    def mixed(self, earlier: "Weights", share: float) -> "Weights":
        """Move a share of the way back to `earlier` weights, in which later terms weighed 0."""
        old = earlier.extended("", np.zeros(len(self.shared) - len(earlier.shared)))
        return Weights(
            self.groups,
            self.shared + share * (old.shared - self.shared),
            self.deviations + share * (old.deviations - self.deviations),
            self.offsets + share * (old.offsets - self.offsets),
        )


def new_evidence(sample: SoftmaxSample, n_terms: int) -> Array:
    """Return room for evidence [row, class, term], in whole vector registers with one to spare."""
    return np.empty((*sample.classes.shape, (n_terms // LANES + 1) * LANES), np.float32)


def evidence_of(sample: SoftmaxSample, scores: Sequence[Array]) -> Array:
    """Lay out the `scores[class, row]` of each of a few terms as the stacker reads them."""
    evidence = new_evidence(sample, len(scores))
    evidence[..., len(scores) :] = 0
    places = sample.classes * np.intp(scores[0].shape[1]) + sample.rows[:, np.newaxis]
    for term, own in enumerate(scores):
        evidence[..., term] = own.take(places)
    return evidence


class Stacker:
    """Minimises the penalised log-loss of `evidence[row, class, term]`, padded with zeros.

    The last term becomes the constant 1, whose deviations are the offsets. The parameters form one
    matrix, with the shared weights in its first row, in units of their rough standard errors.
    `doubt` is Platt's soft target: the share of each label that goes to all classes by `priors`.
    """

    def __init__(
        self, evidence: Array, sample: SoftmaxSample, priors: Floats, doubt: float = 0.0
    ) -> None:
        evidence[..., -1] = 1
        self.evidence, self.sample, self.priors = evidence, sample, priors
        self.log_priors = np.log(priors.clip(1e-30)).astype(np.float32)[sample.classes]
        self.shifts = sample.shifts + self.log_priors
        self.residuals, self.loss = np.empty(sample.classes.shape, np.float32, order="F"), 0.0
        self._weights = sample.weights.astype(np.float32)
        self._soft, self._soft_loss = np.zeros((len(priors), evidence.shape[2]), np.float32), 0.0
        if doubt:
            moved = -priors[sample.classes]
            moved[:, 0] += 1
            moved *= doubt * sample.weights[:, np.newaxis]
            for term in np.flatnonzero(evidence[:100].any(axis=(0, 1))):
                sums = (moved * evidence[..., term]).ravel()
                self._soft[:, term] = np.bincount(sample.classes.ravel(), sums, len(priors))
            self._soft_loss = float(np.vdot(moved, self.shifts))

    @property
    def gain(self) -> float:
        """By how much the last weights tried beat the priors, in log-likelihood."""
        return float(-self.sample.weights @ self.log_priors[:, 0]) - self.loss

    def fit(
        self,
        start: Weights,
        penalties: Mapping[str, Penalty],
        offset_ridge: float,
        rounds: int,
        total: float,
    ) -> Weights:
        """Improve on `start`. `total` is the weight of the rows that the sample stands for."""
        n_terms, shape = len(start.shared), (len(self.priors) + 1, self.evidence.shape[2])
        point, centres, lowest = np.zeros(shape), np.zeros(shape), np.full(shape, -np.inf)
        point[0, :n_terms], point[1:, :n_terms] = start.shared, start.deviations
        point[1:, -1], ridges = start.offsets, np.full(shape, offset_ridge)
        pools = []
        for group, penalty in penalties.items():
            place = start.place(group)
            ridges[0, place], ridges[1:, place] = penalty.ridge, penalty.class_ridge
            centres[0, place], lowest[0, place] = penalty.centre, penalty.lowest
            if penalty.pooling:
                pools.append((place, penalty.pooling))
        units = 1 / np.sqrt(self._curvatures(total) + ridges)

        def objective(point: Floats) -> tuple[float, Floats]:
            values = point.reshape(shape) * units
            loss, gradient = self.loss_and_gradient(values)
            values -= centres
            pull = ridges * values
            for place, pooling in pools:
                pull[0, place] -= pooling * pull[0, place].sum() / max(1, place.stop - place.start)
            return loss + float(np.vdot(pull, values)) / 2, ((gradient + pull) * units).ravel()

        found = minimise(objective, (point / units).ravel(), (lowest / units).ravel(), rounds)
        best = found.reshape(shape) * units
        deviations = best[1:] - best[1:].mean(axis=0)
        return Weights(start.groups, best[0, :n_terms], deviations[:, :n_terms], deviations[:, -1])

    def loss_and_gradient(self, values: Floats) -> tuple[float, Floats]:
        sample, n_classes = self.sample, len(self.priors)
        weights = (values[1:] + (values[0] - values[1:].sum(axis=0) / n_classes)).astype(np.float32)
        by_class = self._soft.copy()
        # NumPy's exponential is vectorised, and numba's is not.
        lines = self.residuals.T
        score_rivals(self.evidence, sample.classes, self.shifts, weights, lines)
        own = lines[0].copy()
        totals = np.exp(np.maximum(lines, -30, out=lines), out=lines).sum(axis=0)
        self.loss = float(sample.weights @ (np.log(totals) - own))
        lines *= self._weights / totals
        lines[0] -= self._weights
        add_gradient(self.evidence, sample.classes, lines, by_class)
        gradient = np.empty(values.shape)
        gradient[0] = total = by_class.sum(axis=0)
        gradient[1:] = by_class - total / n_classes
        return self.loss + self._soft_loss + float(np.vdot(self._soft, weights)), gradient

    def _curvatures(self, total: float) -> Floats:
        some, n_classes = self.evidence[:: max(1, len(self.evidence) // 200)], len(self.priors)
        gaps = (some[:, 1:] - some[:, :1]).reshape(-1, some.shape[2])
        spread = np.einsum("ij,ij->j", gaps, gaps, dtype=np.float64) / max(1, len(gaps))
        shares = np.append(1.0, np.full(n_classes, min(0.5, 2 / n_classes)))
        curvatures = np.outer(shares, 0.03 * total * spread)
        curvatures[1:, -1] = 0.2 * total * self.priors
        return curvatures
