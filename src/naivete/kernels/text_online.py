"""Online learning of n-gram weights. Row i holds the n-grams `ids[bounds[i] : bounds[i + 1]]`."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inner_kernel, steps
from naivete.kernels.scalars import exp, log

_u = np.uint64
BISECTIONS = 16


@inner_kernel
def _add_up(ids: Array, start: int, stop: int, table: Floats, sums: Floats) -> None:
    for code in range(len(sums)):
        sums[code] = 0.0
    for entry in range(start, stop):
        for code in range(len(sums)):
            sums[code] += table[_u(ids[_u(entry)]), _u(code)]


@steps(lambda ids, weights: len(ids) * (weights.shape[1] + 1))
@exact_kernel
def score_known(
    ids: Array, bounds: Array, is_known: Array, weights: Floats, offset: Floats, scores: Floats
) -> None:
    """Write each row's evidence. The weights of n-grams that are not known are 0."""
    for row in range(len(bounds) - 1):
        size = 0
        for entry in range(bounds[row], bounds[row + 1]):
            size += 1 if is_known[_u(ids[_u(entry)])] else 0
        _add_up(ids, bounds[row], bounds[row + 1], weights, scores[row])
        for code in range(len(offset) if size else 0):
            scores[row, code] = scores[row, code] / np.sqrt(np.float64(size)) + offset[code]


@steps(lambda ids, bounds, rows, base: 3 * len(base) * len(rows) * (1 + len(ids) / len(bounds)))
@exact_kernel
def step_rows(
    ids: Array,
    bounds: Array,
    rows: Array,
    codes: Array,
    strengths: Floats,
    margin: float,
    base: Floats,
    variances: Floats,
    weights: Floats,
) -> None:
    """Take an implicit gradient step on each row's log-loss, with a margin against its own class.

    Each weight moves by its variance times the gradient *after* the step, so no step overshoots.
    """
    n_classes = len(base)
    scores, spreads = np.empty(n_classes), np.empty(n_classes)
    for row in rows:
        start, stop, own = bounds[row], bounds[row + 1], codes[row]
        value = 1 / np.sqrt(np.float64(max(stop - start, 1)))
        _add_up(ids, start, stop, weights, scores)
        _add_up(ids, start, stop, variances, spreads)
        top = -np.inf
        for code in range(n_classes):
            scores[code] = scores[code] * value + base[code]
            if code != own:
                top = max(top, scores[code])
        lead, total = scores[own] - top - margin, 0.0
        for code in range(n_classes):
            scores[code] = 0.0 if code == own else exp(scores[code] - top)
            total += scores[code]
        lead -= log(total)
        # From here, `scores` is the direction: away from each rival by its share.
        reach = 0.0
        for code in range(n_classes):
            scores[code] = 1.0 if code == own else -scores[code] / total
            reach += scores[code] * scores[code] * spreads[code]
        reach *= value * value * strengths[row]
        size, width = 0.0, 1.0
        for _ in range(BISECTIONS):
            width /= 2
            if (size + width) * (1 + exp(lead + (size + width) * reach)) < 1:
                size += width
        size *= value * strengths[row]
        for entry in range(start, stop if size > 0 else start):
            at = _u(ids[_u(entry)])
            for code in range(n_classes):
                weights[at, _u(code)] += size * scores[code] * variances[at, _u(code)]
