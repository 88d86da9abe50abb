"""Turning `base[class] + scores[class, row]` into rows of output.

Kernels tell whether every row had a finite best score.
"""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inline, inner_kernel, steps
from naivete.kernels.scalars import fma, log

ROW_BLOCK = 256
LOG_2 = 0.6931471805599453
SMALLEST_EXPONENT = -708.0


@inline
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to 1e-13. Unlike the C library's, it vectorises."""
    clipped = x if x > SMALLEST_EXPONENT else SMALLEST_EXPONENT
    twos = np.int32(fma(clipped, 1 / LOG_2, -0.5))
    r = fma(twos, -LOG_2, clipped)
    tail = fma(r, fma(r, fma(r, 1 / 39916800, 1 / 3628800), 1 / 362880), 1 / 40320)
    tail = fma(r, fma(r, fma(r, fma(r, tail, 1 / 5040), 1 / 720), 1 / 120), 1 / 24)
    series: float = fma(r, fma(r, fma(r, fma(r, tail, 1 / 6), 1 / 2), 1.0), 1.0)
    power = np.int64((np.int64(twos) + 1023) << 52).view(np.float64)
    return series * power if x > SMALLEST_EXPONENT else 0.0


@steps(lambda scores: scores.size)
@exact_kernel
def write_best(scores: Floats, base: Floats, out: Array, start: int) -> bool:
    """Write each row's best class, the first if several tie."""
    n_classes, n_rows = scores.shape
    peak = np.empty(min(n_rows, ROW_BLOCK))
    unscored = 0
    for top in range(0, n_rows, ROW_BLOCK):
        height = min(ROW_BLOCK, n_rows - top)
        best = out[start + top :]
        for i in range(height):
            peak[i], best[i] = -np.inf, 0
        for c in range(n_classes):
            line, offset = scores[c, top:], base[c]
            for i in range(height):
                score, leader = line[i] + offset, peak[i]
                unscored += score != score
                peak[i] = score if score > leader else leader
                best[i] = max(best[i], c if score > leader else 0)
        for i in range(height):
            unscored += not abs(peak[i]) < np.inf
    return unscored == 0


@steps(lambda scores: 15 * scores.size)
@exact_kernel
def write_softmax(scores: Floats, base: Floats, out: Floats, start: int, logs: bool) -> bool:
    """Write each row's probabilities, or their logs. `scores` is overwritten."""
    n_classes, n_rows = scores.shape
    if n_rows == 1:
        return _write_one(scores, base, out[start], logs)
    peak = np.empty(min(n_rows, ROW_BLOCK))
    total = np.empty(len(peak))
    unscored = 0
    for top in range(0, n_rows, ROW_BLOCK):
        height = min(ROW_BLOCK, n_rows - top)
        for i in range(height):
            peak[i], total[i] = -np.inf, 0.0
        for c in range(n_classes):
            line, offset = scores[c, top:], base[c]
            for i in range(height):
                score = line[i] + offset
                unscored += score != score
                line[i] = score
                peak[i] = score if score > peak[i] else peak[i]
        for c in range(n_classes):
            line = scores[c, top:]
            for i in range(height):
                gap = line[i] - peak[i]
                odds = _exp(gap)
                total[i] += odds
                line[i] = gap if logs else odds
        for i in range(height):
            unscored += not abs(peak[i]) < np.inf
            row, column = np.uint64(start + top + i), np.uint64(top + i)
            times, plus = (1.0, -log(total[i])) if logs else (1 / total[i], 0.0)
            for c in range(n_classes):
                out[row, c] = scores[c, column] * times + plus
    return unscored == 0


@inner_kernel
def _write_one(scores: Floats, base: Floats, out: Floats, logs: bool) -> bool:
    """The same arithmetic for a single row, in loops that run along the classes."""
    peak, total, unscored = -np.inf, 0.0, 0
    for c in range(len(out)):
        score = scores[c, 0] + base[c]
        unscored += score != score
        peak = score if score > peak else peak
    for c in range(len(out)):
        out[c] = scores[c, 0] + base[c] - peak
    for c in range(len(out)):
        out[c] = _exp(out[c])
    for c in range(len(out)):
        total += out[c]
    if logs:
        shift = log(total)
        for c in range(len(out)):
            out[c] = scores[c, 0] + base[c] - peak - shift
    else:
        for c in range(len(out)):
            out[c] *= 1 / total
    return bool(unscored == 0 and abs(peak) < np.inf)
