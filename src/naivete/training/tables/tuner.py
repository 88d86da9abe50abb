"""The terms chosen so far and their weights, refitted as terms are added."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from naivete.arrays import Array, Floats
from naivete.parallel import map_ranges
from naivete.training.config import Config
from naivete.training.sampled_softmax import MAX_CLASSES, SoftmaxSample, every_class, sample_softmax
from naivete.training.stacker import Penalty, Stacker, Weights, new_evidence
from naivete.training.tables.held_out import HeldOutTables, own_parts
from naivete.training.targets import Targets, some_rows

# Budgets: scores of rows by classes, and evidence of rows by classes by terms.
MAX_SCORES = 2_000_000
MAX_EVIDENCE = 3_000_000
MIN_STACKED_ROWS = 1000
# The most rows, and rounds, for a rough fit and for the last. Two classes need fewer of both.
EFFORTS = (5000, 12), (15_000, 30)
TWO_CLASS_EFFORTS = (2500, 6), (12_000, 30)
# With no fit, up to this many columns weigh 1 each. More of them mostly repeat each other.
UNTUNED_COLUMNS = 10
UNTUNED_GAUSSIAN = 0.25

SINGLES, GAUSSIAN, RIDGE_TERM = "single columns", "binned gaussian", "ridge"


class Tuner:
    """Each of the `whole` terms is a model in itself, with evidence for the `tested` rows.

    Those from `outside` were learned elsewhere. The `groups` are tables of counts: the single
    columns, and then interactions.
    """

    def __init__(
        self,
        rows: Targets,
        outside: Mapping[str, Floats],
        config: Config,
        random: np.random.Generator,
    ) -> None:
        self.rows, self.config, self.random, self.outside = rows, config, random, set(outside)
        self.tested = some_rows(len(rows), MAX_SCORES // rows.n_classes, random)
        # Offsets must not learn the chance by which the tested rows' class shares differ.
        totals = np.bincount(rows.labels[self.tested], rows.weights[self.tested], rows.n_classes)
        self._share_shifts = np.log((totals / rows.priors + 1) / (totals.sum() + 1))
        self.whole: dict[str, Array] = {}
        self.groups: dict[str, HeldOutTables] = {}
        self.weights = Weights.none(rows.n_classes)
        for name, evidence in outside.items():
            self.add_whole(name, evidence[self.tested], 1.0)

    def add_whole(self, name: str, evidence: Array, weight: float = 0.0) -> None:
        self.whole[name] = evidence
        self.weights = self.weights.extended(name, [weight])

    def add(self, name: str, group: HeldOutTables, weight: float) -> None:
        self.groups[name] = group
        self.weights = self.weights.extended(name, np.full(len(group), weight))

    @property
    def n_offered(self) -> int:
        """The number of terms so far, with those since dropped."""
        return len(self.whole) + sum(len(group.smoothing) for group in self.groups.values())

    def fit(self, *, is_last: bool) -> Stacker:
        """Refit all weights: roughly, unless it is the last time."""
        most, rounds = (TWO_CLASS_EFFORTS if self.rows.n_classes == 2 else EFFORTS)[is_last]
        sample, total = self._sample(most), self.rows.totals.sum()
        sample.shifts[:] += self._share_shifts[sample.classes]
        stacker = Stacker(self._evidence(sample), sample, self.rows.priors)
        penalties, offset_ridge = self._penalties(), self.config.offset_ridge
        self.weights = stacker.fit(self.weights, penalties, offset_ridge, rounds, total)
        return stacker

    def prune(self, least: float = 0.0) -> None:
        """Drop the interactions that weigh no more than `least`."""
        weights = self.weights
        kept = (weights.shared > least) | np.isin(weights.groups, [*self.whole, SINGLES])
        self.groups = {n: g.keeping(kept[weights.place(n)]) for n, g in self.groups.items()}
        self.weights = weights.keeping(kept)

    def shrink(self, factor: float, untuned_share: float) -> None:
        """Multiply the fitted weights by `factor`, and mix them with ones that need no fit."""
        fitted, factor = self.weights, factor * (1 - untuned_share)
        n_singles = max(1, len(self.groups[SINGLES]))
        untuned = untuned_share * min(1, UNTUNED_COLUMNS / n_singles) ** 0.75
        shared = np.where(np.isin(fitted.groups, list(self.outside)), 1, factor) * fitted.shared
        shared[fitted.place(GAUSSIAN)] += untuned * UNTUNED_GAUSSIAN
        shared[fitted.place(SINGLES)] += untuned
        deviations, offsets = factor * fitted.deviations, factor * fitted.offsets
        self.weights = Weights(fitted.groups, shared, deviations, offsets)

    def _penalties(self) -> dict[str, Penalty]:
        config = self.config
        table = Penalty(config.ridge_per_term * self.n_offered, class_ridge=config.class_ridge)
        whole = replace(table, ridge=np.minimum(table.ridge, config.whole_ridge))
        repeated = [
            ruler.source
            for name, group in self.groups.items()
            for term in (group.active.tolist() if name != SINGLES else ())
            for ruler in group.layout.term_rulers(term)
        ]
        repeats = np.bincount(np.array(repeated, np.intp), minlength=len(self.groups[SINGLES]))
        singles = replace(
            table, lowest=-config.repeat_allowance * repeats.astype(float), pooling=config.pooling
        )
        return (
            dict.fromkeys(self.whole, whole)
            | dict.fromkeys(self.outside, Penalty(whole.ridge, centre=1.0))
            | dict.fromkeys(self.groups, table)
            | {SINGLES: singles}
        )

    def _sample(self, most: int) -> SoftmaxSample:
        rows, tested, weights = self.rows, self.tested, self.weights
        width = min(rows.n_classes, MAX_CLASSES)
        affordable = MAX_EVIDENCE // (width * max(100, len(weights.shared)))
        most = min(most, max(MIN_STACKED_ROWS, affordable))
        if len(tested) <= most and width == rows.n_classes:
            return every_class(rows, tested)
        scores = np.empty((len(tested), rows.n_classes), np.float32)
        scores[:] = np.log(rows.priors) + weights.offsets
        for name, evidence in self.whole.items():
            scores += evidence * weights.of(name).astype(np.float32)
        for name, group in self.groups.items():
            group.add_scores(rows, tested, weights.of(name).astype(np.float32), scores)
        return sample_softmax(rows, tested, scores, most, self.random)

    def _evidence(self, sample: SoftmaxSample) -> Array:
        """Return held-out evidence as the stacker reads it."""
        n_terms, own = len(self.weights.shared), own_parts(self.rows, sample.rows)
        evidence = new_evidence(sample, n_terms)

        def fill(first: int, last: int) -> None:
            rows, classes = sample.rows[first:last], sample.classes[first:last]
            out = evidence[first:last]
            out[..., n_terms:], out[..., : len(self.whole)] = 1, 1
            for name, group in self.groups.items():
                group.fill(rows, classes, own[first:last], out, self.weights.place(name).start)
            np.log(out, out=out)
            places = self.tested.searchsorted(rows)[:, np.newaxis]
            for term, whole in enumerate(self.whole.values()):
                out[..., term] = whole[places, classes]

        map_ranges(fill, len(evidence), 3 * evidence.size)
        return evidence
