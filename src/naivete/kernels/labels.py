"""Counting labels, and hashing the names of groups."""

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.jit import exact_kernel


@exact_kernel
def add_weights(codes: Codes, weights: Floats, totals: Floats) -> bool:
    """Add each row's weight to its class, and tell whether every code was a class.

    `totals[class]` has two places, so that neighbouring rows do not wait for each other.
    """
    for row in range(len(codes)):
        label = np.uint64(codes[row])
        if label >= len(totals):
            return False
        totals[label, row & 1] += weights[row] if len(weights) else 1.0
    return True


@exact_kernel
def hash_texts(data: Array, bounds: Array, keys: Array) -> None:
    """FNV-1a, of the bytes between each two bounds."""
    for row in range(len(keys)):
        key = np.uint64(0xCBF29CE484222325)
        for at in range(bounds[row], bounds[row + 1]):
            key = (key ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
        keys[row] = key
