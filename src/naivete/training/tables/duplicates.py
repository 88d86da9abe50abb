"""Rows that were repeated on purpose: an oversampled class, a bootstrap, a file read twice.

A row's copies would stay in when it is left out, and vouch for it. Twins that arise by themselves
must stay apart, because new rows will have such twins too.
"""

from dataclasses import replace

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.batch import Batch
from naivete.training.sample import row_keys
from naivete.training.targets import Targets

# A class was repeated if this share of its rows has an unlikely twin. A bootstrap gives 0.63.
MIN_SHARE = 0.45
# Twins are unlikely if there are this many times more than independent columns would give.
SURPRISE = 30.0
# Copies agree on the class, so twins are natural if more than this share of them do not.
MAX_DISPUTED = 0.15
# With this many rows for each distinct one in every class, new rows will be among those seen.
SATURATED = 10
MAX_COLUMNS = 100


def find_originals(numbers: Floats, categories: Codes, rows: Targets) -> Array | None:
    """Return for each row the first row that it copies, or itself. None means no copies."""
    keys = _fingerprints(numbers, categories)
    ordered = np.sort(keys)
    if (ordered[1:] != ordered[:-1]).all():
        return None
    has_twin = np.isin(keys, ordered[1:][ordered[1:] == ordered[:-1]])
    if not _in_full_class(has_twin, rows).any():
        return None
    _, firsts, groups, sizes = np.unique(keys, True, True, True)
    is_disputed = np.bincount(groups, rows.labels != rows.labels[firsts][groups])[groups] > 0
    if is_disputed.sum() > MAX_DISPUTED * has_twin.sum() or _is_saturated(firsts, sizes, rows):
        return None
    chance = _expected_twins([*numbers[:MAX_COLUMNS], *categories[:MAX_COLUMNS]], rows)
    is_copy = has_twin & ~is_disputed & (sizes[groups] > SURPRISE * chance)
    is_copy &= _in_full_class(is_copy, rows)
    return np.where(is_copy, firsts[groups], np.arange(len(rows))) if is_copy.any() else None


def _fingerprints(numbers: Floats, categories: Codes) -> Array:
    """Return 64 bits for each row, which only equal rows share."""
    factors = row_keys(np.arange(len(numbers) + len(categories) + 1)) | np.uint64(1)
    # A round number's low bits are all 0, so its halves are mixed in apart.
    halves = np.einsum("j,ji->i", factors[: len(numbers)], numbers.view(np.uint32))
    coded = np.einsum("j,ji->i", factors[len(numbers) : -1], categories.view(np.uint32))
    return np.asarray(halves[::2] * factors[-1] + halves[1::2] + coded)


def _in_full_class(is_marked: Array, rows: Targets) -> Array:
    """Tell for each row whether enough rows of its class are marked."""
    shares = np.bincount(rows.labels, is_marked) / np.bincount(rows.labels)
    return np.asarray(shares >= MIN_SHARE)[rows.labels]


def _is_saturated(firsts: Array, sizes: Array, rows: Targets) -> bool:
    """Copies of a whole table can be as many, but then the numbers of twins share a factor."""
    distinct = np.bincount(rows.labels[firsts], minlength=rows.n_classes)
    return bool(
        (np.bincount(rows.labels) >= SATURATED * distinct).all() and np.gcd.reduce(sizes) == 1
    )


def _expected_twins(columns: list[Array], rows: Targets) -> Floats:
    """Return how often each row would occur in its class if the columns were independent."""
    class_sizes = np.bincount(rows.labels)[rows.labels]
    expected = class_sizes.astype(np.float64)
    for column in columns:
        cells = np.unique(column, return_inverse=True)[1] * rows.n_classes + rows.labels
        _, places, counts = np.unique(cells, return_inverse=True, return_counts=True)
        expected *= counts[places] / class_sizes
    return expected


def merged(batch: Batch, originals: Array) -> Batch:
    """Keep only the rows named in `originals`, each with the weight of all that name it."""
    labels = replace(batch.labels, weights=np.bincount(originals, batch.weights).astype(float))
    return replace(batch, labels=labels).take(np.unique(originals))
