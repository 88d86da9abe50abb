"""Judging and calibrating layers by their scores on the rows that were held out."""

from collections.abc import Sequence

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.part import Layer
from naivete.training.config import Config
from naivete.training.sampled_softmax import every_class
from naivete.training.stacker import FIXED, Penalty, Stacker, Weights, leads_of
from naivete.training.targets import Targets

# What is left keeps the ranking of the rows.
MIN_FACTOR = 0.05
BLEND = np.array([0.4, 0.6])
ROUNDS = 12


class Judge:
    """`scores` are those of the layers kept so far, for each of the `helds` rows in turn."""

    def __init__(self, rows: Targets, helds: Sequence[Array], config: Config) -> None:
        self.helds, self.config, self.priors = helds, config, rows.priors
        self.rows = rows.take(np.concatenate([np.flatnonzero(held) for held in helds]))
        self.log_priors = np.log(rows.priors).astype(np.float32)
        self.scores: Array = np.tile(self.log_priors, (len(self.rows), 1))
        self.layers: list[Layer] = []
        # The share of the loss that the last joint layer took away.
        self.last_share = 0.0

    def _compare(self, scores: Array) -> tuple[float, float, bool]:
        """Return the fall in log-loss, its share of the loss, and whether it is clear."""
        weights, config = self.rows.weights / self.rows.totals.sum(), self.config
        before = self.rows.losses(self.scores)
        gains = before - self.rows.losses(scores)
        gain, loss = float(weights @ gains), float(weights @ before)
        error = np.sqrt(weights @ (gains - gain) ** 2 / self.rows.totals.sum())
        least = max(config.layer_errors * error, config.layer_share * loss, config.layer_gain)
        return gain, gain / (loss + 1e-12), bool(gain > least)

    def would_keep(self, scores: Array) -> bool:
        return self._compare(scores)[2]

    def consider(self, name: str, n_tables: int, scores: Array, *, is_forced: bool = False) -> bool:
        """Keep a layer if its scores are clearly better, and tell whether they were."""
        gain, share, is_clear = self._compare(scores)
        pays = is_forced or (is_clear and n_tables > 0)
        self.last_share = share if self.layers else 0.0
        self.layers.append(Layer(name, n_tables if pays else 0, gain))
        if pays:
            self.scores = scores
        return pays

    def toward_priors(self, scores: Array, share: float) -> Array:
        """Return scores with only this share of their evidence."""
        return np.asarray(self.log_priors + np.float32(share) * (scores - self.log_priors))

    def blend(self, scores: Array) -> tuple[Floats, Array]:
        """Return the best factors for the model so far and for another, and their joint scores."""
        both = [self.scores - self.log_priors, scores - self.log_priors]
        factors = self._factors(both, Penalty(self.config.blend_ridge, BLEND, MIN_FACTOR))
        return factors, self.log_priors + factors[0] * both[0] + factors[1] * both[1]

    def shrinkage(self) -> float:
        """Return the factor of the evidence that calibrates the model so far."""
        penalty = Penalty(self.config.shrinkage_ridge, np.ones(1), MIN_FACTOR)
        return float(self._factors([self.scores - self.log_priors], penalty)[0])

    def _factors(self, evidence: Sequence[Array], penalty: Penalty) -> Floats:
        rows = self.rows
        sample = every_class(rows, np.arange(len(rows)))
        stacker = Stacker(leads_of(sample, [own.T for own in evidence]), sample, self.priors)
        start = Weights.none(rows.n_classes).extended("factors", penalty.centre)
        return stacker.fit(start, {"factors": penalty}, FIXED, ROUNDS)["factors"]
