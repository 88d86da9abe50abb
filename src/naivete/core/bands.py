"""Neighbouring levels of a column, joined into a few bands."""

import numpy as np

from naivete.arrays import Array, Floats


def even_bands(rows: Floats, most: int) -> Array:
    """Number each level's band, so that at most `most` bands hold about as many rows each.

    A level that fills several bands takes just one, and leaves the others to the rest.
    """
    if len(rows) <= most:
        return np.arange(len(rows))
    weights = rows + 1e-12 * (rows.sum() or 1.0)
    for _ in range(4 * most):
        weights = np.minimum(weights, max(weights.sum(), 0.1 * rows.sum()) / most)
    middles = (weights.cumsum() - weights / 2) / weights.sum()
    return np.unique((middles * most).astype(int), return_inverse=True)[1]


def band_sums(bands: Array, values: Floats, least: int = 0) -> Floats:
    """Add up `values[level, ...]` in each band, of which there are at `least` this many."""
    sums = np.zeros((bands.max(initial=least - 1) + 1, *values.shape[1:]))
    np.add.at(sums, bands, values)
    return sums


def alike_bands(evidence: Floats, rows: Floats, most: int, least_error: float) -> Array:
    """Number each level's band, by Ward's rule: join the neighbours that differ least.

    Joining goes on past `most` bands while it adds under `least_error` to the mean squared error.
    """
    weights = rows / (rows.sum() or 1.0) + 1e-12
    starts, sums = np.arange(len(rows)), evidence * weights
    while len(starts) > 1:
        errors = np.diff(sums / weights) ** 2 / (1 / weights[1:] + 1 / weights[:-1])
        left = int(errors.argmin())
        if len(starts) <= most and errors[left] >= least_error:
            break
        sums[left] += sums[left + 1]
        weights[left] += weights[left + 1]
        starts = np.delete(starts, left + 1)
        sums, weights = np.delete(sums, left + 1), np.delete(weights, left + 1)
    return np.asarray(starts.searchsorted(np.arange(len(rows)), "right") - 1)


def with_neighbours(values: Floats, reach: float) -> Floats:
    """Add to `values[..., bin, class]` those of the other bins, which fade to 1/e over `reach`."""
    bins = np.arange(values.shape[-2])
    return np.asarray(np.exp(-np.abs(bins - bins[:, np.newaxis]) / reach) @ values)
