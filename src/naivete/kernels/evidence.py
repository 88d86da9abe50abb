"""Loops over `evidence[item, class]`, whose last axis is too short for NumPy to be quick."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel
from naivete.kernels.scalars import exp, log


@exact_kernel
def weigh_against_rest(evidence: Floats, targets: Array, log_priors: Floats, out: Floats) -> None:
    """Write the evidence for each item's target class against the others, mixed by their priors."""
    n_classes = evidence.shape[1]
    previous, rest = -1, 0.0
    for item in range(len(evidence)):
        target = targets[item]
        if target != previous:
            previous, rest = target, 0.0
            for c in range(n_classes):
                rest += exp(log_priors[c]) if c != target else 0.0
        peak = -np.inf
        for c in range(n_classes):
            peak = max(peak, evidence[item, c] + log_priors[c] if c != target else -np.inf)
        mixed = 0.0
        for c in range(n_classes):
            mixed += exp(evidence[item, c] + log_priors[c] - peak) if c != target else 0.0
        out[item] = evidence[item, target] - peak - log(mixed / rest)
