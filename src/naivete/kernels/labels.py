"""Counting labels."""

import numpy as np

from naivete.arrays import Codes, Floats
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
