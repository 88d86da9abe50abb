"""Fitting the model in layers, each of which must pay on rows that played no part in choosing it.

A few *members* each choose and weigh terms without some of the folds, and then score those folds.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.forms.tables import Tables
from naivete.core.part import Layer
from naivete.training.config import Config
from naivete.training.sampled_softmax import SoftmaxSample
from naivete.training.stacker import Weights
from naivete.training.tables.coding import Coded
from naivete.training.tables.constraints import Constraints
from naivete.training.tables.counts import Counts
from naivete.training.tables.forest import Forest
from naivete.training.tables.judge import Judge
from naivete.training.tables.pairs import PairSearch
from naivete.training.tables.parity import MAX_SOURCES, find_parity
from naivete.training.tables.singles import SINGLES, Singles
from naivete.training.tables.smoothing import smooth_joint
from naivete.training.tables.stack import Stack
from naivete.training.targets import Targets

PAIRS, LARGER = "pairs", "larger tables"
MIN_UNTUNED = 1e-3


@dataclass(frozen=True)
class Member:
    """A stack, weights that were fitted without the `hidden` folds, and all rows' scores."""

    hidden: list[int]
    stack: Stack
    weights: Weights
    sample: SoftmaxSample
    residuals: Array
    scores: Array

    @classmethod
    def fit(
        cls, hidden: list[int], stack: Stack, start: Weights, sample: SoftmaxSample
    ) -> "Member":
        sample = sample.take(np.flatnonzero(~stack.rows.are_in(hidden)[sample.rows]))
        weights, residuals = stack.fit(start, sample)
        return cls(hidden, stack, weights, sample, residuals, stack.scores(weights))


@dataclass(frozen=True)
class Tuned:
    """The tables and a `constant` for each class give log-odds relative to the sample's priors."""

    tables: Tables
    constant: Floats
    outside: dict[str, float]
    layers: tuple[Layer, ...]
    # The trees, if any, are the mean of this many sets.
    n_forests: int = 0


class Layers:
    """`outside` has the held-out evidence of the terms that were learned elsewhere.

    `unlabeled` has the codes of any rows without a class.
    """

    def __init__(
        self,
        coded: Coded,
        outside: Mapping[str, Floats],
        allowed: Constraints,
        alpha: float,
        config: Config,
        random: np.random.Generator,
        unlabeled: Codes | None = None,
    ) -> None:
        self.coded, self.allowed, self.alpha, self.config = coded, allowed, alpha, config
        self.random, self.rows = random, coded.tested
        self.singles = Singles(coded, allowed.directions, alpha, config)
        if unlabeled is not None:
            self.singles.add_unlabeled(unlabeled)
        wholes = {name: own[: len(self.rows)].astype(np.float32) for name, own in outside.items()}
        wholes |= self.singles.wholes
        groups = {SINGLES: self.singles.tables}
        self._smoothing: Floats | None = None
        # After `fit`: the model's evidence for rows that were held out, and those rows.
        self.tested: tuple[Array, Targets] | None = None
        self.stack = Stack(
            self.rows, wholes, frozenset(outside), groups, allowed.directions, config
        )

    def fit(self) -> Tuned:
        config, allowed, n_rows = self.config, self.allowed, self.rows.totals.sum()
        hidden = self._hidden_folds()
        can_fit = config.stacking and self.rows.n_classes > 1 and n_rows >= config.min_stacked_rows
        if not (hidden and can_fit):
            stack = self._with_terms(self.stack, allowed.named, []) if allowed.named else self.stack
            joint = np.zeros(len(allowed.named or ()))
            self._keep_tested(np.arange(len(self.rows)), np.zeros(1), 1.0)
            return self._tuned(stack, self.stack.untuned.extended(PAIRS, joint), None, ())
        judge = Judge(self.rows, list(map(self.rows.are_in, hidden)), config)
        # One member has seen nearly all rows, and can be the model. Several only judge.
        members = self._fit_singles(hidden if len(hidden) == 1 else [*hidden, []])
        judge.consider(SINGLES, len(self.singles.tables), _held_out(members), is_forced=True)
        if allowed.max_order > 1 and len(self.coded.scales) > 1:
            members = self._add_pairs(members, judge)
        stack, weights, trees = members[-1].stack, members[-1].weights, None
        if allowed.max_order > 2 and allowed.named is None and len(self.coded.scales) > 1:
            factor, trees = self._add_trees(members, judge)
            weights = weights.scaled(factor)
        # Weights fitted to a few dozen rows are largely luck.
        untuned = min(1.0, config.min_stacked_rows / n_rows) ** 2
        factor = judge.shrinkage() if config.shrinkage and trees is None else 1.0
        weights = weights.scaled(factor).mixed(self.stack.untuned, untuned)
        held = np.concatenate([np.flatnonzero(own) for own in judge.helds])
        self._keep_tested(held, factor * (judge.scores - judge.log_priors), untuned)
        tuned = self._tuned(
            stack, weights, trees and trees.scaled(1 - untuned), tuple(judge.layers)
        )
        return replace(tuned, n_forests=len(hidden)) if trees else tuned

    def _keep_tested(self, held: Array, evidence: Array, untuned: float) -> None:
        """Mix in the `untuned` share as the model does. Rows that are bound to be missed count."""
        if untuned > MIN_UNTUNED:
            own = self.stack.scores(self.stack.untuned)[held] - np.log(self.rows.priors)
            evidence = (1 - untuned) * evidence + untuned * own
        self.tested = evidence, self.coded.rows.take(held)

    def _hidden_folds(self) -> list[list[int]]:
        """Hide a few folds from each member, until enough rows are held out."""
        rows, config = self.rows, self.config
        width = 1 if len(rows) >= config.one_fold_rows else max(1, rows.n_folds // config.members)
        wanted = math.ceil(config.judged_rows * rows.n_folds / (width * len(rows)))
        hidden = np.arange(width * min(wanted, rows.n_folds // width)).reshape(-1, width).tolist()
        is_filled = rows.fold_totals.sum(axis=1) > 0
        return [own for own in hidden if 0 < is_filled[own].sum() < is_filled.sum()]

    def _fit_singles(self, hidden: Sequence[list[int]]) -> list[Member]:
        stack = self.stack
        start = stack.start()
        sample = stack.sample(lambda: stack.scores(start), start.n_terms, self.random)
        stacks = [stack.with_group(SINGLES, self.singles.hiding(h)) if h else stack for h in hidden]
        return [Member.fit(h, own, start, sample) for h, own in zip(hidden, stacks, strict=True)]

    def _resolution(self, order: int) -> int:
        cells = min(self.config.joint_cells, self.config.joint_counts / self.rows.n_classes)
        return round(math.pow(cells, 1 / order))

    def _with_terms(self, stack: Stack, terms: list[tuple[int, ...]], hidden: list[int]) -> Stack:
        """Add joint terms to a stack. The first choice of smoothing serves all members."""
        coded = self.coded
        levels = {order: max(2, self._resolution(order)) for order in set(map(len, terms))}
        rulers = [[coded.scales[s].ruler(levels[len(term)]) for s in term] for term in terms]
        counts = Counts(rulers, coded.codes, coded.rows)
        if self._smoothing is None:
            self._smoothing = smooth_joint(counts, self.alpha, self.config)
        evidence = counts.evidence(self._smoothing, hidden)
        return stack.with_group(PAIRS, counts.constrained(evidence, self.allowed.directions))

    def _add_pairs(self, members: list[Member], judge: Judge) -> list[Member]:
        coded, named, last = self.coded, self.allowed.named, members[-1]
        count, n_classes = min(self.config.pairs, self.allowed.max_joint), self.rows.n_classes
        if not (named or (count and self._resolution(2) >= 2)):
            return members
        search = PairSearch(coded.scales, coded.codes, self.singles.ranking)
        seed = int(self.random.integers(2**32))
        sample = last.stack.sample(lambda: last.scores, last.weights.n_terms + count, self.random)

        def join(member: Member) -> Member:
            terms = named or search.best(count, member.sample, member.residuals, n_classes, seed)
            start = member.weights.extended(PAIRS, np.zeros(len(terms)))
            stack = self._with_terms(member.stack, terms, member.hidden)
            return Member.fit(member.hidden, stack, start, sample)

        joined = list(map(join, members[: len(judge.helds)]))
        if not (named or judge.would_keep(_held_out(joined))):
            judge.consider(PAIRS, 0, _held_out(joined))
            return members
        joined += map(join, members[len(joined) :])
        n_tables = int(self._are_used(joined[-1].weights).sum())
        pays = judge.consider(PAIRS, n_tables, _held_out(joined), is_forced=bool(named))
        return joined if pays else members

    def _are_used(self, weights: Weights) -> Array:
        """Tell which joint terms have a weight, or were named by the user."""
        return (weights[PAIRS] > 0) | bool(self.allowed.named)

    def _add_trees(self, members: list[Member], judge: Judge) -> tuple[float, Tables | None]:
        """Return the factor of the model so far, and any trees.

        Trees are slow, so they are tried only after a sign that columns act together.
        """
        config, judges, last = self.config, members[: len(judge.helds)], members[-1]
        n_tables = sum(layer.n_tables for layer in judge.layers[1:])
        most = min(config.trees, self.allowed.max_joint - n_tables) // len(judges)
        if most < 1 or self.rows.n_classes > config.tree_classes:
            return 1.0, None
        pool = self.singles.ranking[: config.tree_sources]
        first = members[0]
        has_sign = judge.last_share >= config.tree_sign
        sizes = [3] if has_sign else [n for n in MAX_SOURCES if n <= self.allowed.max_order]
        parity = find_parity(self.coded, pool, first.sample, first.residuals, sizes)
        if not (parity or has_sign):
            return 1.0, None
        forest = Forest(self.coded, pool, self.allowed, parity, config, self.random)
        # Trees that start from a part of the model learn most of it anew, and blend well with it.
        starts = [judge.toward_priors(m.scores, config.tree_start) for m in (*judges, last)]
        n_trees, scores = forest.grow(judge.helds, starts[:-1], most)
        (own, theirs), blended = judge.blend(scores)
        if not judge.consider(LARGER, n_trees * len(judges), blended) or not n_trees:
            return 1.0, None
        return own + theirs * config.tree_start, forest.tables(n_trees, starts[-1]).scaled(theirs)

    def _tuned(
        self, stack: Stack, weights: Weights, trees: Tables | None, layers: tuple[Layer, ...]
    ) -> Tuned:
        tables, constant = self.singles.weighted(weights)
        if PAIRS in stack.groups:
            joint = stack.groups[PAIRS].weighted(weights[PAIRS])
            tables = tables.joined(joint.keeping(self._are_used(weights)))
        outside = {name: float(weights[name][0]) for name in stack.outside}
        tables = tables if trees is None else tables.joined(trees)
        return Tuned(tables, constant + weights.offsets, outside, layers)


def _held_out(members: Sequence[Member]) -> Array:
    return np.concatenate([m.scores[m.stack.rows.are_in(m.hidden)] for m in members])
