"""Choosing the pairs of sources that explain what the model misses."""

from collections.abc import Sequence

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.held_out import residual_gains
from naivete.parallel import map_ranges
from naivete.training.sampled_softmax import SoftmaxSample
from naivete.training.tables.scales import Scale

# The levels of an axis in the search.
SEARCH_RESOLUTION = 6
MAX_SOURCES = 100
# Few rows cannot tell the best of many candidates from the luckiest.
MIN_CANDIDATES, CANDIDATES_PER_ROW = 1200, 3
MAX_RESIDUALS = 5000
SMALLEST_RESIDUAL = 0.02
RIDGE = 2.0
# A candidate's gain is multiplied by this when both its sources have just been used.
REUSE = 0.8


class PairSearch:
    """Looks among the sources that come first in `ranking`."""

    def __init__(self, scales: Sequence[Scale], codes: Codes, ranking: Array) -> None:
        self.pool, self.codes = ranking[:MAX_SOURCES], codes
        self.axes = [scales[source].ruler(SEARCH_RESOLUTION).axis for source in self.pool]
        later, earlier = np.tril_indices(len(self.pool), -1)
        most = max(MIN_CANDIDATES, CANDIDATES_PER_ROW * codes.shape[1])
        self.candidates = np.column_stack([earlier, later])[:most]

    def best(
        self, count: int, sample: SoftmaxSample, residuals: Array, n_classes: int, seed: int
    ) -> list[tuple[int, ...]]:
        """Return up to `count` pairs of sources in whose cells the residuals agree."""
        rows, classes, values = _entries(sample, residuals, n_classes, seed)
        sizes = np.array([*(axis.size for axis in self.axes), 1 if n_classes == 2 else n_classes])
        levels = np.array([a.levels.take(self.codes[a.source].take(rows)) for a in self.axes])
        levels, candidates = levels.clip(0).astype(np.uint8), self.candidates

        def judge(first: int, last: int) -> Floats:
            return residual_gains(levels, sizes, candidates[first:last], classes, values, RIDGE)

        gains = np.concatenate(map_ranges(judge, len(candidates), len(candidates) * len(rows)))
        chosen = _varied(candidates, gains - min(gains.min(), 0), count)
        return list(map(tuple, np.sort(self.pool[candidates[chosen]]).tolist()))


def _entries(
    sample: SoftmaxSample, residuals: Array, n_classes: int, seed: int
) -> tuple[Array, Array, Array]:
    """Return the row, class and size of the residuals that matter."""
    if n_classes == 2:  # One class's residuals mirror the other's.
        residuals = residuals * (sample.classes == 0)
    sizes = np.abs(residuals).ravel()
    least = max(SMALLEST_RESIDUAL, float(sizes.sum()) / MAX_RESIDUALS)
    draws = np.random.default_rng(seed).random(len(sizes), np.float32)
    entries = np.flatnonzero(sizes > least * draws)
    values = np.copysign(np.maximum(sizes[entries], least), residuals.ravel()[entries])
    return sample.rows[entries // residuals.shape[1]], sample.classes.ravel()[entries], values


def _varied(candidates: Array, gains: Floats, count: int) -> list[int]:
    """Take the best candidates in turn, marking down those that share sources with them."""
    factors = np.ones((candidates.max() + 1, len(candidates)))
    factors[candidates.T, np.arange(len(candidates))] = np.sqrt(REUSE)
    chosen, pairs = [], candidates.tolist()
    for _ in range(min(count, len(candidates))):
        chosen.append(best := int(gains.argmax()))
        gains[best] = -np.inf
        gains *= factors[pairs[best][0]] * factors[pairs[best][1]]
    return chosen
