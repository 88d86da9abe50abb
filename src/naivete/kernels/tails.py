"""The log of Student's two-sided tail probability, without a branch or a call.

With `t = |x - mean| * scale` and f degrees of freedom,

    log p = -(f - 1) / 2 * log(1 + t^2 / f) - log(1 + t / knee) + remainder

and the remainder is so smooth in `(knee - t) / (knee + t)` that one polynomial serves for every t.
`table[column, class]` holds the mean, the scale, f, the knee and that polynomial's coefficients.
"""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inline, steps, subroutine
from naivete.kernels.scalars import fma

N_COEFFICIENTS = 20
ROW_BLOCK = 256
LOG_2 = 0.6931471805599453
ROOT_2 = 1.4142135623730951
# Its square is still finite.
LARGEST_T = 1e150


@inline
def _log1p(y: float) -> float:
    """log(1 + y) for y >= 0, to 1e-14. Unlike the C library's, it vectorises."""
    exponent = np.float64(fma(y, ROOT_2, ROOT_2)).view(np.int64) >> 52
    twos = np.int32(exponent) - np.int32(1023)
    rest = fma(1 + y, np.int64((2046 - exponent) << 52).view(np.float64), -1.0) if twos else y
    s = rest / (2 + rest)
    q = s * s
    tail = fma(q, fma(q, fma(q, fma(q, 2 / 17, 2 / 15), 2 / 13), 2 / 11), 2 / 9)
    series = fma(q, fma(q, fma(q, fma(q, tail, 2 / 7), 2 / 5), 2 / 3), 2.0)
    return float(fma(np.int32(twos), LOG_2, s * series))


@steps(lambda columns, table, scores: 50 * len(columns) * table.shape[1] * scores.shape[1])
@exact_kernel
def add_log_tails(columns: Array, start: int, table: Floats, step: int, scores: Floats) -> int:
    """Add to `scores[column * step + class, row]`, and return the first infinite column or -1."""
    n_rows = scores.shape[1]
    values = np.empty(min(n_rows, ROW_BLOCK))
    for top in range(0, n_rows, ROW_BLOCK):
        height = min(ROW_BLOCK, n_rows - top)
        for j in range(len(columns)):
            infinite = 0
            for i in range(height):
                values[i] = columns[np.uint64(j), np.uint64(start + top + i)]
                infinite += abs(values[i]) == np.inf
            if infinite:
                return j
            for c in range(table.shape[1]):
                _add_one(values[:height], table[j, c], scores[j * step + c, top:])
    return -1


@subroutine
def _add_one(values: Floats, line: Floats, scores: Floats) -> None:
    mean, scale, freedom, knee = line[0], line[1], line[2], line[3]
    per_knee, per_freedom = 1 / knee, 1 / freedom
    for i in range(len(values)):
        t = abs(values[i] - mean) * scale
        t = t if t > 0 else 0.0  # A missing cell scores like one at the mean: log 1.
        t = t if t < LARGEST_T else LARGEST_T
        u = (knee - t) / (knee + t)
        # Two chains of multiplications run side by side.
        odd, even = line[4], line[5]
        for n in range(3, 2 + N_COEFFICIENTS // 2):
            odd, even = fma(odd, u * u, line[2 * n]), fma(even, u * u, line[2 * n + 1])
        log_p = fma(odd, u, even) - _log1p(t * per_knee)
        log_p = fma((1 - freedom) / 2, _log1p(t * t * per_freedom), log_p)
        scores[i] += log_p if t > 0 and log_p < 0 else 0.0
