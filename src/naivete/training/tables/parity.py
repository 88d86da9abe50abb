"""Columns that tell together although no fewer of them do.

Neither the search for pairs nor a tree that takes one cut at a time can find those.
"""

from collections.abc import Sequence

import numpy as np

from naivete.arrays import Array
from naivete.kernels.boosting import best_parity
from naivete.training.sampled_softmax import SoftmaxSample
from naivete.training.tables.coding import Coded

MAX_ROWS = 2048
# By the size of a set: the most sources among which all such sets are tried.
MAX_SOURCES = {3: 100, 2: 200, 4: 32, 5: 20, 6: 16}
# The best of all sets is this many standard deviations from chance only if it is real.
MIN_DEVIATIONS = 6.0


def find_parity(
    coded: Coded, pool: Array, sample: SoftmaxSample, residuals: Array, sizes: Sequence[int]
) -> list[tuple[int, Array]]:
    """Try these sizes in turn. Return a set of sources, each with the side of every code."""
    own = (residuals * (sample.classes == coded.tested.totals.argmax())).sum(axis=1)
    # Rows are drawn by the size of their residual, so that signs which the model expects cancel.
    drawn = np.flatnonzero(np.diff(np.cumsum(np.abs(own)) // max(np.abs(own).max(), 1e-9)))
    drawn = drawn[: min(len(drawn), MAX_ROWS) // 64 * 64] + 1
    if not len(drawn):
        return []
    rows, sources = sample.rows[drawn], pool[: max(MAX_SOURCES[size] for size in sizes)].tolist()
    halves = [coded.scales[source].ruler(2).axis.levels.clip(max=1) for source in sources]
    sides = [
        half.take(coded.codes[s].take(rows)) > 0 for s, half in zip(sources, halves, strict=True)
    ]
    bits, signs = (np.packbits(x, axis=-1).view(np.uint64) for x in (sides, own[drawn] < 0))
    for size in sizes:
        found = np.zeros(size, np.int64)
        if best_parity(bits[: MAX_SOURCES[size]], signs, found) > MIN_DEVIATIONS:
            return [(sources[j], halves[j]) for j in found]
    return []
