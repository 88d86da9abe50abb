"""The layer of larger tables: each member boosts trees, and the model takes their mean."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from naivete.arrays import Array
from naivete.core.encoders.grid import Axis
from naivete.core.forms.tables import Tables
from naivete.training.config import Config
from naivete.training.tables.boosting import Booster, Pace
from naivete.training.tables.coding import Coded
from naivete.training.tables.constraints import Constraints
from naivete.training.targets import Targets

CHECK_EVERY = 5
MIN_LEVELS, MAX_LEVELS, ROWS_PER_LEVEL = 24, 128, 50
# A category's class shares are pulled toward the priors as if by this many rows.
PSEUDO_COUNT = 10


class Forest:
    """Trees cut the sources in the `pool`. The first ones begin with the cuts of any `parity`."""

    def __init__(
        self,
        coded: Coded,
        pool: Array,
        allowed: Constraints,
        parity: Sequence[tuple[int, Array]],
        config: Config,
        random: np.random.Generator,
    ) -> None:
        self.coded, self.pool, self.config, self.random = coded, pool.tolist(), config, random
        self.rows = rows = coded.tested
        self.parity = dict(parity)
        self.directions = allowed.directions
        # More rows bear bolder steps, and need them to finish in time.
        rate = config.tree_rate * (rows.totals.sum() / 10_000) ** config.tree_rate_power
        drawn = min(config.tree_rows, config.tree_share * len(rows))
        depth = min(config.tree_depth, allowed.max_order)
        self.pace = Pace(depth, float(np.clip(rate, 0.05, 0.6)), drawn)
        self.boosters: list[Booster] = []

    def grow(self, helds: Sequence[Array], starts: Sequence[Array], most: int) -> tuple[int, Array]:
        """Add trees while the held rows gain. Return how many did, and those rows' scores then."""
        config, codes = self.config, self.coded.codes[:, : len(self.rows)]
        for held, start in zip(helds, starts, strict=True):
            known = replace(self.rows, weights=self.rows.weights * ~held)
            axes = [self._axis(source, known) for source in self.pool]
            given = [
                (place, axis.levels[self.parity[axis.source] == 0].max())
                for place, axis in enumerate(axes)
                if axis.source in self.parity
            ]
            booster = Booster(axes, codes, self.rows, self.directions, self.pace, config)
            booster.start(held, start, given, self.random)
            self.boosters.append(booster)
        fits = [booster.held for booster in self.boosters]
        cost = config.tree_gain * len(fits) * sum(fit.rows.totals.sum() for fit in fits)
        best, n_trees, scores = sum(fit.loss for fit in fits), 0, [fit.scores for fit in fits]
        for count in range(1, most + 1):
            for booster in self.boosters:
                booster.grow()
            if count % CHECK_EVERY == 0 or count == most:
                loss = sum(fit.loss for fit in fits) + cost * count
                if loss < best:
                    best, n_trees, scores = loss, count, [fit.scores for fit in fits]
                elif count - n_trees >= max(config.tree_patience, n_trees // 5):
                    break
        return n_trees, np.concatenate(scores).astype(np.float32)

    def tables(self, n_trees: int, start: Array) -> Tables:
        """Return the mean of the members' first trees, learned anew from all rows."""
        parts = [booster.tables(n_trees, start) for booster in self.boosters]
        return reduce(Tables.joined, parts).scaled(1 / len(parts))

    def _axis(self, source: int, known: Targets) -> Axis:
        """Categories are put in the order of their class shares in the `known` rows."""
        resolution = int(np.clip(len(known) // ROWS_PER_LEVEL, MIN_LEVELS, MAX_LEVELS))
        scale = self.coded.scales[source]
        if source < self.coded.n_numbers:
            return scale.ruler(resolution).axis
        axis = scale.ruler(resolution // 2).axis
        if axis.size <= 2:
            return axis
        cells = axis.levels.take(self.coded.codes[source, : len(known)])
        counts = known.count(cells[np.newaxis], np.array([0, axis.size]))
        totals = counts.sum(axis=1, keepdims=True)
        shares = (counts - totals * known.priors) / (totals + PSEUDO_COUNT)
        direction = np.linalg.svd(shares * np.sqrt(totals), full_matrices=False)[2][0]
        keys = shares @ direction
        if source in self.parity:  # Its cut lies between the commonest category and the rest.
            keys[0] = -np.inf
        order = keys.argsort(kind="stable")
        ranks = np.append(order.argsort(), -1).astype(np.int32)
        return Axis(source, axis.size, ranks[axis.levels], int(ranks[axis.unseen]))
