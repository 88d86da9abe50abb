"""Fit the scale and class offsets that turn held-out sums of evidence into probabilities."""

from dataclasses import dataclass

import numpy as np

from naivete.arrays import Codes, Floats

_OFFSET_RIDGE = 2.0


@dataclass(frozen=True)
class Calibration:
    """Scores are `scale * evidence + offsets + log prior`. `losses` has each row's log-loss."""

    scale: float
    offsets: Floats
    losses: Floats


def calibrate(evidence: Floats, labels: Codes, weights: Floats, priors: Floats) -> Calibration:
    """Minimise the log-loss of `evidence` (classes, rows) by Newton's method."""
    n_classes, n_rows = evidence.shape
    weights = weights / weights.mean()
    evidence = evidence - evidence.max(axis=0)
    unit = -evidence.mean() or 1.0
    evidence /= unit
    # Platt's soft targets: classes that separate perfectly must not give certainty.
    doubt = 1 / (n_rows + 2)
    targets = np.repeat(doubt * priors[:, None], n_rows, axis=1)
    targets[labels, np.arange(n_rows)] += 1 - doubt
    ridge = np.append(np.full(n_classes, _OFFSET_RIDGE), 1e-6)
    log_priors = np.log(np.maximum(priors, 1e-300))

    def measure(point: Floats) -> tuple[float, Floats, Floats]:
        scores = evidence * point[-1] + (point[:-1] + log_priors)[:, None]
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        totals = odds.sum(axis=0)
        losses = weights * (np.log(totals) - np.einsum("kn,kn->n", targets, scores))
        return float(losses.sum() + ridge @ point**2 / 2), losses, odds / totals

    point = np.append(np.zeros(n_classes), 3.0)
    loss, losses, chances = measure(point)
    for _ in range(50):
        gradient, hessian = _derivatives(evidence, chances, targets, weights)
        gradient += ridge * point
        step = np.linalg.solve(hessian + np.diag(ridge), gradient)
        if gradient @ step < 1e-5 * n_rows:
            break
        while (trial := measure(point - step))[0] > loss:
            step /= 2
        point, (loss, losses, chances) = point - step, trial
    if point[-1] < 0:  # Evidence that only misleads is none.
        point = np.zeros(n_classes + 1)
        losses = measure(point)[1]
    return Calibration(float(point[-1] / unit), point[:-1], losses)


def _derivatives(
    evidence: Floats, chances: Floats, targets: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Return the gradient and Hessian of the log-loss in (offsets..., scale)."""
    errors, weighted = (chances - targets) * weights, chances * weights
    centred = evidence - np.einsum("kn,kn->n", chances, evidence)
    mixed = np.einsum("kn,kn->k", weighted, centred)
    among_offsets = np.diag(weighted.sum(axis=1)) - weighted @ chances.T
    in_scale = np.einsum("kn,kn,kn->", weighted, centred, centred)
    hessian = np.block([[among_offsets, mixed[:, None]], [mixed, in_scale]])
    return np.append(errors.sum(axis=1), np.vdot(errors, evidence)), hessian
