"""Choosing the pairs, triples and quadruples of sources that explain what the model misses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.encoders.grid import Grid
from naivete.kernels.held_out import residual_gains
from naivete.parallel import map_ranges
from naivete.terms.binned.smoothing import Ruler
from naivete.training.sampled_softmax import SoftmaxSample
from naivete.training.stacker import Stacker
from naivete.training.tables.scales import Scale
from naivete.training.tables.tuner import Tuner
from naivete.training.targets import some_rows

# By number of sources: the levels of an axis in the search, and the most terms tried.
SEARCH_RESOLUTIONS = {2: 6, 3: 4, 4: 3}
MAX_CANDIDATES = {2: 1200, 3: 400, 4: 400}
MAX_SOURCES = 100
# A table of numbers has about a cell a row, within this range. Categories may make it larger.
USUAL_CELLS = (300, 2400)
MAX_CELLS = 4000
MAX_LEVELS = 20
MAX_TABLE_SIZE = 60_000
MAX_RESIDUALS = 6000
SMALLEST_RESIDUAL = 0.02
RIDGE = 2.0
# A candidate's gain is multiplied by this when all its sources have just been used.
REUSE = 0.8
# Plain columns are easier to read, so a candidate with a projection must gain more.
PROJECTION_DISCOUNT = 0.8


@dataclass(frozen=True)
class InteractionSearch:
    """The sources that interactions may use, best first, with the sample's codes."""

    scales: Sequence[Scale]
    codes: Codes
    pool: list[int]
    n_classes: int
    random: np.random.Generator
    first_projection: int

    @classmethod
    def of(
        cls,
        scales: Sequence[Scale],
        codes: Codes,
        gains: Floats,
        first_projection: int,
        tuner: Tuner,
    ) -> "InteractionSearch":
        pool = np.argsort(-gains, kind="stable")[:MAX_SOURCES].tolist()
        return cls(scales, codes, pool, tuner.rows.n_classes, tuner.random, first_projection)

    def resolution(self, order: int) -> int:
        """Tables grow with the rows, and shrink as the classes grow in number."""
        cells = min(np.clip(self.codes.shape[1], *USUAL_CELLS), MAX_TABLE_SIZE / self.n_classes)
        return min(MAX_LEVELS, round(float(cells) ** (1 / order)))

    def best_terms(self, parents: Grid, order: int, count: int, fit: Stacker) -> list[list[Ruler]]:
        """Return up to `count` terms that each add one source to one of the `parents`."""
        resolution = self.resolution(order)
        if resolution < 2 or len(self.pool) < order or not count:
            return []
        rulers = [self.scales[source].ruler(resolution) for source in self.pool]
        candidates = self._candidates(parents, order, np.array([len(r.gaps) for r in rulers]))
        if not len(candidates):
            return []
        gains = self._gains(candidates, *self._entries(fit.sample, fit.residuals))
        gains -= min(gains.min(), 0)
        has_projection = (np.array(self.pool)[candidates] >= self.first_projection).any(axis=1)
        gains[has_projection] *= PROJECTION_DISCOUNT
        return [[rulers[place] for place in term] for term in _varied(candidates, gains, count)]

    def _candidates(self, parents: Grid, order: int, sizes: Array) -> Array:
        """Return terms as positions in the pool."""
        places = {source: place for place, source in enumerate(self.pool)}
        if order == 2:
            later, earlier = np.tril_indices(len(places), -1)
            candidates = np.column_stack([earlier, later])
        else:
            axis_places = np.array([places[axis.source] for axis in parents.axes])
            stems = axis_places[np.array(parents.terms)]
            added = np.tile(np.arange(len(places)), len(stems))
            grown = np.column_stack([stems.repeat(len(places), axis=0), added])
            grown.sort(axis=1)
            grown = grown[(np.diff(grown, axis=1) > 0).all(axis=1)]
            keys = grown @ len(places) ** np.arange(order)
            candidates = grown[np.unique(keys, return_index=True)[1]]
        most_cells = min(MAX_CELLS, 2 * MAX_TABLE_SIZE // self.n_classes)
        candidates = candidates[sizes[candidates].prod(axis=1) <= most_cells]
        # Few rows cannot tell the best of many candidates from the luckiest.
        most = max(MAX_CANDIDATES[order], 3 * self.codes.shape[1] * (order == 2))
        return np.asarray(candidates[some_rows(len(candidates), most, self.random)])

    def _entries(self, sample: SoftmaxSample, residuals: Array) -> tuple[Array, Array, Array]:
        """Return the row, class and size of the residuals that matter."""
        if self.n_classes == 2:  # One class's residuals mirror the other's.
            residuals = residuals * (sample.classes == 0)
        sizes = np.abs(residuals).ravel()
        least = max(SMALLEST_RESIDUAL, float(sizes.sum()) / MAX_RESIDUALS)
        entries = np.flatnonzero(sizes > least * self.random.random(len(sizes), np.float32))
        values = np.copysign(np.maximum(sizes[entries], least), residuals.ravel()[entries])
        rows = sample.rows[entries // residuals.shape[1]]
        return rows, sample.classes.ravel()[entries], values

    def _gains(self, candidates: Array, rows: Array, classes: Array, residuals: Array) -> Floats:
        resolution = SEARCH_RESOLUTIONS[candidates.shape[1]]
        rulers = [self.scales[source].ruler(resolution) for source in self.pool]
        n_sides = 1 if self.n_classes == 2 else self.n_classes
        sizes = np.array([*(len(ruler.gaps) for ruler in rulers), n_sides])
        levels = np.array([r.levels.take(self.codes[r.source].take(rows)) for r in rulers])
        levels = levels.clip(0).astype(np.uint8)

        def gains(first: int, last: int) -> Floats:
            return residual_gains(levels, sizes, candidates[first:last], classes, residuals, RIDGE)

        return np.concatenate(map_ranges(gains, len(candidates), len(candidates) * len(rows)))


def _varied(candidates: Array, gains: Floats, count: int) -> list[list[int]]:
    """Take the best candidates in turn, marking down those that share sources with them."""
    order = candidates.shape[1]
    factors = np.ones((candidates.max() + 1, len(candidates)))
    factors[candidates.T, np.arange(len(candidates))] = REUSE ** (1 / order)
    chosen = []
    for _ in range(min(count, len(candidates))):
        best = gains.argmax()
        chosen.append(candidates[best].tolist())
        gains[best] = -np.inf
        gains *= factors[candidates[best]].prod(axis=0)
    return chosen
