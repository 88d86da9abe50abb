"""The terms chosen so far and their weights, refitted as terms are added."""

from collections.abc import Sequence

import numpy as np

from naivete.arrays import Array, Floats
from naivete.parallel import map_ranges
from naivete.training.contests import MAX_CLASSES, Contests, every_contest, sample_contests
from naivete.training.held_out import Counted, own_parts
from naivete.training.rows import Rows, some_rows
from naivete.training.weights import Limits, WeightFit, Weights

# Budgets: scores of rows by classes, and evidence of rows by classes by terms.
MAX_SCORES = 2_000_000
MAX_EVIDENCE = 3_000_000
MIN_CONTESTS = 1000
# The most contests, and rounds, for a rough fit and for the last. Two classes need fewer of both.
EFFORTS = (5000, 12), (15_000, 30)
TWO_CLASS_EFFORTS = (2500, 6), (12_000, 30)
# The more terms share the evidence, the smaller each weight should be.
RIDGE_PER_TERM = 0.25
WHOLE_RIDGE = 3.0
# A column's own term may take back this much for each interaction that repeats it.
REPEAT_ALLOWANCE = 0.1
# With no fit, up to this many columns weigh 1 each. More of them mostly repeat each other.
UNTUNED_COLUMNS = 10
UNTUNED_BELLS = 0.25
# Rows of evidence are padded to whole vector registers.
LANES = 8


class Tuner:
    """First come the `whole` terms, each a model in itself, with evidence for the `tested` rows:
    those from outside, the Gaussian one and the linear one. Then come `groups`: the singles, and
    interactions.
    """

    def __init__(self, rows: Rows, outside: Sequence[Floats], random: np.random.Generator) -> None:
        self.rows, self.random, self.n_outside = rows, random, len(outside)
        self.tested = some_rows(len(rows), MAX_SCORES // rows.n_classes, random)
        # Offsets must not learn the chance by which the tested rows' class shares differ.
        totals = np.bincount(rows.labels[self.tested], rows.weights[self.tested], rows.n_classes)
        self._share_shifts = np.log((totals / rows.priors + 1) / (totals.sum() + 1))
        self.whole: list[Array] = [evidence[self.tested] for evidence in outside]
        self.groups: list[Counted] = []
        self.weights = Weights.none(rows.n_classes).extended(len(outside), 1.0)

    def add_whole(self, evidence: Array) -> None:
        self.whole.append(evidence)
        self.weights = self.weights.extended(1, 0.0)

    def add(self, group: Counted, weight: float) -> None:
        self.groups.append(group)
        self.weights = self.weights.extended(len(group), weight)

    @property
    def n_offered(self) -> int:
        """The number of terms so far, with those since dropped."""
        return len(self.whole) + sum(len(group.smoothing) for group in self.groups)

    def fit(self, *, is_last: bool) -> WeightFit:
        """Refit all weights: roughly, unless it is the last time."""
        most, rounds = (TWO_CLASS_EFFORTS if self.rows.n_classes == 2 else EFFORTS)[is_last]
        contests = self._contests(most)
        contests.shifts[:] += self._share_shifts[contests.classes]
        fit = WeightFit(self._evidence(contests), contests, self.rows, self._limits())
        self.weights = fit.run(self.weights, rounds)
        return fit

    def prune(self, least: float = 0.0) -> None:
        """Drop the interactions that weigh no more than `least`."""
        kept = self.weights.shared > least
        kept[: len(self.whole) + len(self.groups[0])] = True
        self.groups = [group.keeping(kept[terms]) for group, terms in self._spans()]
        self.weights = self.weights.keeping(kept)

    def temper(self, trust: float, untuned_share: float) -> None:
        """Multiply the fitted weights by `trust`, and mix them with ones that need no fit."""
        fitted, singles, factor = self.weights, self._spans()[0][1], trust * (1 - untuned_share)
        untuned = untuned_share * min(1, UNTUNED_COLUMNS / max(1, len(self.groups[0]))) ** 0.75
        shared = factor * fitted.shared
        shared[: self.n_outside] = fitted.shared[: self.n_outside]
        shared[self.n_outside] += untuned * UNTUNED_BELLS
        shared[singles] += untuned
        self.weights = Weights(shared, factor * fitted.deviations, factor * fitted.offsets)

    def _spans(self) -> list[tuple[Counted, slice]]:
        """Return each group with the place of its terms among all."""
        spans, first = [], len(self.whole)
        for group in self.groups:
            spans.append((group, slice(first, first + len(group))))
            first += len(group)
        return spans

    def _limits(self) -> Limits:
        # Weights stay positive, because negative ones could undo the leaving out of a row.
        lowest, singles = np.zeros(len(self.weights.shared)), self._spans()[0][1]
        repeated = [
            ruler.source
            for group in self.groups[1:]
            for term in group.active.tolist()
            for ruler in group.layout.term_rulers(term)
        ]
        np.subtract.at(lowest[singles], np.array(repeated, np.intp), REPEAT_ALLOWANCE)
        ridges = np.full(len(lowest), RIDGE_PER_TERM * self.n_offered)
        ridges[: singles.start] = min(ridges[0], WHOLE_RIDGE)
        return Limits(lowest, ridges, self.n_outside, singles)

    def _contests(self, most: int) -> Contests:
        rows, tested = self.rows, self.tested
        width = min(rows.n_classes, MAX_CLASSES)
        affordable = MAX_EVIDENCE // (width * max(100, len(self.weights.shared)))
        most = min(most, max(MIN_CONTESTS, affordable))
        if len(tested) <= most and width == rows.n_classes:
            return every_contest(rows, tested)
        weights = self.weights.by_class().astype(np.float32)
        scores = np.empty((len(tested), rows.n_classes), np.float32)
        scores[:] = np.log(rows.priors) + self.weights.offsets
        for evidence, weight in zip(self.whole, weights, strict=False):
            scores += evidence * weight
        for group, terms in self._spans():
            group.add_scores(rows, tested, weights[terms], scores)
        return sample_contests(rows, tested, scores, most, self.random)

    def _evidence(self, contests: Contests) -> Array:
        """Return held-out evidence [row, class, term], padded with zeros, and lastly with 1."""
        n_terms, own = len(self.weights.shared), own_parts(self.rows, contests.rows)
        evidence = np.empty((*contests.classes.shape, (n_terms // LANES + 1) * LANES), np.float32)
        spans = self._spans()

        def fill(first: int, last: int) -> None:
            rows, classes = contests.rows[first:last], contests.classes[first:last]
            out = evidence[first:last]
            out[..., n_terms:], out[..., : len(self.whole)] = 1, 1
            for group, terms in spans:
                group.fill(rows, classes, own[first:last], out, terms.start)
            np.log(out, out=out)
            out[..., -1] = 1
            places = self.tested.searchsorted(rows)[:, np.newaxis]
            for term, whole in enumerate(self.whole):
                out[..., term] = whole[places, classes]

        map_ranges(fill, len(evidence), 3 * evidence.size)
        return evidence
