"""Finding rows that oversampling has drawn on the line between two others, as SMOTE does.

Such a row is a copy in disguise: held out, it is vouched for by its neighbours on that line.
"""

import numpy as np

from naivete.arrays import Array, Codes, Floats

MIN_COLUMNS, MAX_COLUMNS = 3, 32
MIN_ROWS, MAX_CLASSES = 40, 30
PROBES, NEIGHBOURS = 12, 16
# The neighbours that each round looks at.
ROUNDS = (6, 16, 48, 48)
# A neighbour may be this many times further than the true one, which is found far sooner.
SLACK = 4
# A row is between two others if the cosine of its angle to them is this close to -1.
TOLERANCE = 1e-6
# The share of a class's probes that must be between others.
MIN_BETWEEN = 0.3
BLOCK_ROWS = 1024


def find_originals(fractions: list[Floats], labels: Codes, n_classes: int) -> Array | None:
    """Return each row's own position or, if it was interpolated, that of a real row of its class.

    `fractions` are the columns that are not whole numbers. Returns None if all rows are real.
    """
    if len(fractions) < MIN_COLUMNS or not 1 < n_classes <= MAX_CLASSES:
        return None
    points = np.nan_to_num(np.array(fractions[:MAX_COLUMNS]))
    points = (points / (np.abs(points).max(axis=1, keepdims=True) + 1e-300)).T
    members = [np.flatnonzero(labels == code) for code in range(n_classes)]
    members = [rows for rows in members if len(rows) >= MIN_ROWS]
    shares = [_share_between(points[rows]) for rows in members]
    # Oversampling leaves some class alone. Rows on a grid or a smooth path line up in all.
    if not shares or min(shares) > 0 or max(shares) < MIN_BETWEEN:
        return None
    originals = np.arange(len(labels))
    for rows, share in zip(members, shares, strict=True):
        if share >= MIN_BETWEEN:
            ordered = rows[np.lexsort(points[rows].T)]
            is_real = _are_real(_standardised(points[ordered]))
            originals[ordered[~is_real]] = np.resize(ordered[is_real], np.count_nonzero(~is_real))
    return originals


def _are_real(points: Floats) -> Array:
    """Take away the points between others, in rounds: each clears the view for the rest."""
    from scipy.spatial import KDTree  # It is slow to import.

    is_real = np.ones(len(points), bool)
    for most in ROUNDS:
        rows = np.flatnonzero(is_real)
        tree, count = KDTree(points[rows]), min(most, len(rows))
        for some in np.array_split(rows, -(-len(rows) // BLOCK_ROWS)):
            nearest = tree.query(points[some], range(1, count + 1), eps=SLACK - 1)[1]
            is_real[some] = ~_are_between(points[some], tree.data[nearest])
    return is_real


def _standardised(points: Floats) -> Floats:
    centred = points - points.mean(axis=0)
    return np.asarray(centred / (np.sqrt(np.einsum("ij,ij->j", centred, centred)) + 1e-300))


def _share_between(points: Floats) -> float:
    """Probe rows at even ranks of the first column, so that their order cannot matter."""
    points, ranks = _standardised(points), (np.arange(PROBES) + 0.5) * len(points) / PROBES
    probes = points[points[:, 0].argsort()[ranks.astype(int)]]
    distances = np.einsum("ij,ij->i", points, points) - 2 * probes @ points.T
    nearest = distances.argpartition(NEIGHBOURS)[:, :NEIGHBOURS]
    return float(_are_between(probes, points[nearest]).mean())


def _are_between(points: Floats, neighbours: Floats) -> Array:
    """Tell for each point whether two of its `neighbours[point]` lie in opposite directions."""
    steps = neighbours - points[:, np.newaxis]
    steps /= np.linalg.norm(steps, axis=2, keepdims=True) + 1e-300
    return np.asarray((steps @ steps.transpose(0, 2, 1)).min(axis=(1, 2)) < TOLERANCE - 1)
