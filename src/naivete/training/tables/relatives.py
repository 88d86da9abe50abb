"""Finding groups that the user did not name, such as the rows of one customer.

If a row's relatives stayed in when it is held out, the model would be rewarded for knowing the
customer. They often share their class, and agree in far more columns than chance allows, or lie far
nearer to each other than to any other row.
"""

import numpy as np

from naivete.arrays import Array, Codes
from naivete.core.data.labels import UNGROUPED, Labels
from naivete.kernels.held_out import most_alike
from naivete.training.hashing import fingerprints, row_keys

PROBES = 24
MAX_COLUMNS, NEAR_COLUMNS = 64, 24
MIN_ROWS = 50
# In nats, beyond the log of the number of rows.
MIN_SURPRISE = 4.0
# The share of rows that must have relatives, and of those in which a fixed column must agree.
MIN_RELATED = 0.45
MIN_AGREEMENT = 0.9
# Cohen's kappa of the relatives' classes.
MIN_KAPPA = 0.4
# Fewer groups than this for each class are its natural clusters.
MIN_GROUPS = 10
# Relatives are among this many nearest rows, and the next row is this many times as far.
NEIGHBOURS, MIN_GAP = 40, 3.5
LINKS = 8
# In standard deviations: about the width of a bin, and that in which relatives are first sought.
RESOLUTION, COARSE = 0.03, 0.5


def find_groups(codes: Codes, n_numbers: int, keys: Array, labels: Labels) -> Array:
    """Return a number for each row that its relatives share, or none. `keys` tell rows apart."""
    codes, n_rows = codes[:MAX_COLUMNS], codes.shape[1]
    if n_rows < MIN_ROWS or len(codes) < 3:
        return UNGROUPED
    keys = row_keys(keys)
    probes = np.argpartition(keys, PROBES)[:PROBES]
    groups = _by_fixed_columns(codes, keys, probes)
    if groups is None and n_numbers:
        groups = _by_nearness(codes[:NEAR_COLUMNS], n_numbers, keys, probes)
    if groups is None:
        return UNGROUPED
    order = np.lexsort((keys, groups))
    is_pair = np.diff(groups[order]) == 0
    first, second = labels.codes[order][:-1][is_pair], labels.codes[order][1:][is_pair]
    if not MIN_RELATED * n_rows / 2 <= len(first) <= n_rows - MIN_GROUPS * labels.n_classes:
        return UNGROUPED
    by_chance = np.square(np.bincount(first) / len(first)).sum()
    is_telling = (first == second).mean() - by_chance >= MIN_KAPPA * (1 - by_chance)
    return groups if is_telling else UNGROUPED


def _by_fixed_columns(codes: Codes, keys: Array, probes: Array) -> Array | None:
    surprises = np.empty((PROBES, len(codes)), np.float32)
    nearest = most_alike(codes, keys, probes, surprises)
    agrees = (codes[:, probes] == codes[:, nearest]).T
    least = np.log(len(keys)) + MIN_SURPRISE
    is_related = (surprises * agrees).sum(axis=1) > least
    if is_related.mean() < MIN_RELATED:
        return None
    is_fixed = agrees[is_related].mean(axis=0) >= MIN_AGREEMENT
    if np.median(surprises[is_related] @ is_fixed) < least:
        return None
    return fingerprints(list(codes[is_fixed]), len(keys))


def _by_nearness(codes: Codes, n_numbers: int, keys: Array, probes: Array) -> Array | None:
    """Link each row with its near copies, such as repeated measurements, by the steady columns."""
    points = codes.astype(np.float32)
    points[n_numbers:] = np.sin(2 * points[n_numbers:])  # Any two categories are about as far.
    points /= points.std(axis=1, keepdims=True) + 1e-9
    coarse = np.vstack([(points[:n_numbers] / COARSE).astype(np.int32), codes[n_numbers:]])
    alike = most_alike(coarse, keys, probes, np.empty((PROBES, len(codes)), np.float32))
    points = points[np.median(np.abs(points[:, probes] - points[:, alike]), axis=1) < COARSE / 4]
    squares = np.einsum("ji,ji->i", points, points)
    squares = squares + squares[probes, np.newaxis] - 2 * points[:, probes].T @ points
    nearest = np.sort(np.partition(squares, NEIGHBOURS)[:, : NEIGHBOURS + 1])[:, 1:]
    distances = np.sqrt(nearest.clip(0)) + RESOLUTION
    gaps = distances[:, 1:] / distances[:, :-1]
    # Rows in the same bins are twins, which a table of few values has anyway.
    is_related = (gaps.max(axis=1) >= MIN_GAP) & (distances[:, 0] > 1.5 * RESOLUTION)
    if is_related.mean() < MIN_RELATED:
        return None
    from scipy.sparse import coo_array, csgraph  # They are slow to import.
    from scipy.spatial import KDTree

    radius = 2 * np.median(distances[np.arange(PROBES), gaps.argmax(axis=1)][is_related])
    tree, n_rows = KDTree(points.T), codes.shape[1]
    links = tree.query(tree.data, LINKS + 1, eps=1, distance_upper_bound=2 * radius)
    rows, places = np.nonzero(links[0] <= radius)
    graph = coo_array((np.ones(len(rows)), (rows, links[1][rows, places])), (n_rows, n_rows))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1] + 1)
