"""Three columns that tell together although no two of them do.

Neither the search for pairs nor a tree that takes one cut at a time can find those.
"""

import numpy as np

from naivete.arrays import Array
from naivete.kernels.boosting import best_parity
from naivete.training.sampled_softmax import SoftmaxSample
from naivete.training.tables.coding import Coded

MAX_SOURCES, MAX_ROWS = 100, 2048
# The best of all triples is this many standard deviations from chance only if it is real.
MIN_DEVIATIONS = 6.0


def find_parity(
    coded: Coded, pool: Array, sample: SoftmaxSample, residuals: Array
) -> list[tuple[int, Array]]:
    """Return three sources, each with the side of every code, or none."""
    n_rows = min(len(sample.rows), MAX_ROWS) // 64 * 64
    if len(pool) < 3 or not n_rows:
        return []
    rows, sources = sample.rows[:n_rows], pool[:MAX_SOURCES].tolist()
    halves = [coded.scales[source].ruler(2).axis.levels.clip(max=1) for source in sources]
    sides = [
        half.take(coded.codes[s].take(rows)) > 0 for s, half in zip(sources, halves, strict=True)
    ]
    largest = coded.tested.totals.argmax()
    is_above = (residuals[:n_rows] * (sample.classes[:n_rows] == largest)).sum(axis=1) < 0
    bits, signs = np.packbits(sides, axis=1).view(np.uint64), np.packbits(is_above).view(np.uint64)
    found = np.zeros(3, np.int64)
    lead = best_parity(bits, signs, found)
    return [(sources[j], halves[j]) for j in found] if lead > MIN_DEVIATIONS else []
