"""Functions of float64 values that round alike in Python and in machine code.

NumPy has an `exp` and a `log` of its own, whose last bit can differ from the C library's.
"""

import math
from typing import Any

import numpy as np

from naivete.kernels.jit import intrinsic


@intrinsic
def fma(first: Any, second: Any, total: Any) -> Any:
    """Return `first * second + total`, rounded once: one instruction in machine code."""
    first, second, total = float(first), float(second), float(total)
    if not (first and second and math.isfinite(first) and math.isfinite(second)):
        return np.float64(first * second + total)
    if not math.isfinite(total):
        return np.float64(total)
    (a, b), (c, d) = first.as_integer_ratio(), second.as_integer_ratio()
    e, f = total.as_integer_ratio()
    numerator = a * c * f + e * b * d
    try:
        return np.float64(numerator / (b * d * f))  # Python rounds a ratio of integers correctly.
    except OverflowError:
        return np.float64(np.inf if numerator > 0 else -np.inf)


@intrinsic
def exp(x: Any) -> Any:
    try:
        return np.float64(math.exp(x))
    except OverflowError:
        return np.float64(np.inf)


@intrinsic
def log(x: Any) -> Any:
    return np.float64(math.log(x)) if x > 0 else np.log(np.float64(x))
