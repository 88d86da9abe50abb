"""Log-odds, which still rank the rows whose probabilities round to 1."""

import numpy as np

from naivete.arrays import Floats


def log_odds(logs: Floats) -> Floats:
    """Return log(p / (1 - p)) from log p, indexed [row, class]."""
    if logs.shape[1] == 2:
        return logs - logs[:, ::-1]
    rows, best = np.arange(len(logs)), logs.argmax(axis=1)
    others = logs.copy()
    others[rows, best] = -np.inf
    with np.errstate(divide="ignore"):
        rest = np.log1p(-np.exp(others))
    rest[rows, best] = np.logaddexp.reduce(others, axis=1)
    return np.asarray(logs - rest)


def log_shares(weights: Floats) -> Floats:
    """Return the log of each weight's share, which stays finite for a weight of zero."""
    return np.asarray(np.log(np.maximum(weights / weights.sum(), 1e-300)))


def contrasts(evidence: Floats, class_weights: Floats) -> Floats:
    """Return `evidence[..., class]` for each class against the others, mixed by their shares."""
    if len(class_weights) < 2:
        return np.zeros_like(evidence)
    shares = log_shares(class_weights)
    return _against_rest(evidence + shares) - _against_rest(shares)


def _against_rest(scores: Floats) -> Floats:
    rows = scores.reshape(-1, scores.shape[-1])
    logs = rows - np.logaddexp.reduce(rows, axis=1, keepdims=True)
    return log_odds(logs).reshape(scores.shape)
