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
