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
    own = (residuals * (sample.classes == coded.tested.totals.argmax())).sum(axis=1)
    # Rows are drawn by the size of their residual, so that signs which the model expects cancel.
    sizes = np.abs(own)
    drawn = np.flatnonzero(np.diff(np.cumsum(sizes) // max(sizes.max(), 1e-9)))
    drawn = drawn[: min(len(drawn), MAX_ROWS) // 64 * 64] + 1
    if len(pool) < 3 or not len(drawn):
        return []
    rows, sources = sample.rows[drawn], pool[:MAX_SOURCES].tolist()
    halves = [coded.scales[source].ruler(2).axis.levels.clip(max=1) for source in sources]
    sides = [
        half.take(coded.codes[s].take(rows)) > 0 for s, half in zip(sources, halves, strict=True)
    ]
    bits, signs = (np.packbits(x, axis=-1).view(np.uint64) for x in (sides, own[drawn] < 0))
    found = np.zeros(3, np.int64)
    lead = best_parity(bits, signs, found)
    return [(sources[j], halves[j]) for j in found] if lead > MIN_DEVIATIONS else []
