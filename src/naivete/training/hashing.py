"""Hashes of positions and of rows, which put rows in samples and folds."""

from collections.abc import Sequence

import numpy as np

from naivete.arrays import Array


def row_keys(positions: Array) -> Array:
    """Scramble positions as SplitMix64 does, so that no pattern in the rows survives."""
    keys = (positions + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    keys >>= np.uint64(1)
    return keys


def fingerprints(columns: Sequence[Array], n_rows: int) -> Array:
    """Return 64 bits for each row, which only equal rows share."""
    keys = np.zeros(n_rows, np.uint64)
    for factor, column in zip(row_keys(np.arange(len(columns))) | 1, columns, strict=True):
        bits = column.view(np.uint64) if column.itemsize == 8 else column.astype(np.uint64)
        # A round number's low bits are all 0.
        keys += (bits ^ bits >> np.uint64(32) if column.dtype.kind == "f" else bits) * factor
    return keys
