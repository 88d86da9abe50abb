"""Terms with held-out evidence, and weights for them that are fitted without some of the rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Floats
from naivete.training.config import Config
from naivete.training.sampled_softmax import MAX_CLASSES, SoftmaxSample, every_class, sample_softmax
from naivete.training.stacker import Penalty, Stacker, Weights, new_leads
from naivete.training.tables.counts import HeldOutTables
from naivete.training.tables.singles import GAUSSIAN, SINGLES
from naivete.training.targets import Targets

# A budget of rows by classes by terms.
MAX_EVIDENCE = 3_000_000
MIN_STACKED_ROWS = 1000
# More columns than this mostly repeat each other.
FEW_COLUMNS = 10
UNTUNED_GAUSSIAN = 0.25


@dataclass(frozen=True)
class Stack:
    """Each of the `wholes` is a model in itself, with scores for the `rows`.

    Those named in `outside` are calibrated already. The `groups` are tables of counts. A
    source with a direction keeps a positive weight.
    """

    rows: Targets
    wholes: Mapping[str, Array]
    outside: frozenset[str]
    groups: Mapping[str, HeldOutTables]
    directions: Array
    config: Config

    def with_group(self, name: str, tables: HeldOutTables) -> "Stack":
        return replace(self, groups={**self.groups, name: tables})

    @cached_property
    def untuned(self) -> Weights:
        """Weights that need no fit: columns whose evidence is alike share one vote."""
        return self._weights(1 / self.groups[SINGLES].redundancy(self.rows.labels))

    def start(self) -> Weights:
        """Return weights from which to begin a fit."""
        n_singles = len(self.groups[SINGLES])
        single = min(1, FEW_COLUMNS / max(1, n_singles)) ** 0.75
        return self._weights(np.full(n_singles, single / np.sqrt(min(n_singles, FEW_COLUMNS) + 1)))

    def _weights(self, singles: Floats) -> Weights:
        weights = Weights.none(self.rows.n_classes)
        for name in self.wholes:
            own = singles.mean() * UNTUNED_GAUSSIAN if name == GAUSSIAN else 0.0
            weights = weights.extended(name, [1.0 if name in self.outside else own])
        return weights.extended(SINGLES, singles)

    def scores(self, weights: Weights) -> Array:
        """Return the held-out `scores[row, class]`."""
        scores = np.empty((len(self.rows), self.rows.n_classes), np.float32)
        scores[:] = np.log(self.rows.priors) + weights.offsets
        for name, evidence in self.wholes.items():
            scores += evidence * weights[name].astype(np.float32)
        for name, group in self.groups.items():
            group.add_scores(weights[name], scores)
        return scores

    def sample(
        self, scores: Callable[[], Array], n_terms: int, random: np.random.Generator
    ) -> SoftmaxSample:
        """Choose the rows and rival classes that say most about the weights."""
        rows, width = self.rows, min(self.rows.n_classes, MAX_CLASSES)
        affordable = MAX_EVIDENCE // (width * max(50, n_terms))
        most = min(self.config.stacked_rows, max(MIN_STACKED_ROWS, affordable))
        if len(rows) <= most and width == rows.n_classes:
            return every_class(rows, np.arange(len(rows)))
        return sample_softmax(rows, np.arange(len(rows)), scores(), most, random)

    def fit(self, start: Weights, sample: SoftmaxSample) -> tuple[Weights, Array]:
        """Return better weights, and the sample's residuals under them."""
        leads, places, config = new_leads(sample, start.n_terms), start.places, self.config
        for name, whole in self.wholes.items():
            leads[..., places[name].start] = sample.leads(whole)
        for name, group in self.groups.items():
            group.fill(sample, leads, places[name].start)
        stacker, penalties = (
            Stacker(leads, sample, self.rows.priors),
            self._penalties(start.n_terms),
        )
        found = stacker.fit(start, penalties, config.offset_ridge, config.stacking_rounds)
        return found, stacker.residuals

    def _penalties(self, n_terms: int) -> dict[str, Penalty]:
        config = self.config
        table = Penalty(config.ridge_per_term * n_terms)
        whole = replace(table, ridge=np.minimum(table.ridge, config.whole_ridge))
        repeated = [
            source
            for name, group in self.groups.items()
            for term in (range(len(group)) if name != SINGLES else ())
            for source in group.grid.sources(term)
        ]
        repeats = np.bincount(np.array(repeated, np.intp), minlength=len(self.groups[SINGLES]))
        lowest = -config.repeat_allowance * repeats * (self.directions == 0)
        return (
            dict.fromkeys(self.wholes, whole)
            | dict.fromkeys(self.outside, Penalty(whole.ridge * len(self.outside), centre=1.0))
            | dict.fromkeys(self.groups, table)
            | {SINGLES: replace(table, lowest=lowest, pooling=config.pooling)}
        )
