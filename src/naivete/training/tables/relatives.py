"""Finding groups that the user did not name, such as the rows of one customer.

If a row's relatives stayed in when it is held out, the model would be rewarded for knowing the
customer. They are rows that agree in far more columns than chance allows, and share their class.
"""

import numpy as np

from naivete.arrays import Array, Codes
from naivete.core.data.labels import UNGROUPED, Labels
from naivete.kernels.held_out import most_alike
from naivete.training.hashing import fingerprints, row_keys

PROBES = 24
MAX_COLUMNS = 64
MIN_ROWS = 50
# In nats, beyond the log of the number of rows.
MIN_SURPRISE = 4.0
# The share of rows that must have relatives, and of those in which a fixed column must agree.
MIN_RELATED = 0.45
MIN_AGREEMENT = 0.9
# Cohen's kappa of the relatives' classes.
MIN_KAPPA = 0.6


def find_groups(codes: Codes, keys: Array, labels: Labels) -> Array:
    """Return a number for each row that its relatives share, or none. `keys` tell rows apart."""
    codes, n_rows = codes[:MAX_COLUMNS], codes.shape[1]
    if n_rows < MIN_ROWS or len(codes) < 3:
        return UNGROUPED
    keys = row_keys(keys)
    probes = np.argpartition(keys, PROBES)[:PROBES]
    surprises = np.empty((PROBES, len(codes)), np.float32)
    nearest = most_alike(codes, keys, probes, surprises)
    agrees = (codes[:, probes] == codes[:, nearest]).T
    least = np.log(n_rows) + MIN_SURPRISE
    is_related = (surprises * agrees).sum(axis=1) > least
    if is_related.mean() < MIN_RELATED:
        return UNGROUPED
    is_fixed = agrees[is_related].mean(axis=0) >= MIN_AGREEMENT
    if np.median(surprises[is_related] @ is_fixed) < least:
        return UNGROUPED
    groups = fingerprints(list(codes[is_fixed]), n_rows)
    order = np.lexsort((keys, groups))
    is_pair = np.diff(groups[order]) == 0
    first, second = labels.codes[order][:-1][is_pair], labels.codes[order][1:][is_pair]
    if len(first) < MIN_RELATED * n_rows / 2:
        return UNGROUPED
    by_chance = np.square(np.bincount(first) / len(first)).sum()
    is_telling = (first == second).mean() - by_chance >= MIN_KAPPA * (1 - by_chance)
    return groups if is_telling else UNGROUPED
