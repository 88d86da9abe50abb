"""Boosting oblivious trees, each fitted to what the model so far still misses."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.encoders.grid import Axis, Grid, Term
from naivete.core.forms.tables import Tables
from naivete.kernels.boosting import (
    DIRECTIONS,
    apply_factors,
    choose_cuts,
    draw_rows,
    find_leaves,
    sum_leaves,
)
from naivete.kernels.lanes import LANES
from naivete.training.config import Config
from naivete.training.tables.monotone import make_monotone
from naivete.training.targets import Targets

MAX_STEP = 3.0
# Given cuts begin each tree until their steps add up to this much.
GIVEN_STEPS = 4.0


@dataclass(frozen=True)
class Pace:
    """How boldly trees are grown."""

    depth: int
    rate: float
    drawn_rows: float


def padded_chances(scores: Array) -> Floats:
    """Return the softmax of `scores[row, class]`, padded with zeros to whole registers."""
    by_class = np.array(scores.T, np.float64, order="C")
    odds = np.exp(np.maximum(by_class - by_class.max(axis=0), -60.0))
    chances = np.zeros((len(scores), -(-len(odds) // LANES) * LANES))
    chances[:, : len(odds)] = (odds / odds.sum(axis=0)).T
    return chances


def leaf_sums(leaves: Array, n_leaves: int, chances: Floats, rows: Targets) -> Floats:
    """Return the weighted sums of the chances, their squares and the labels: [3, leaf, class]."""
    sums = np.zeros((3, n_leaves, chances.shape[1]))
    sum_leaves(leaves, chances, rows.labels, rows.weights, sums)
    return sums


class Leaves:
    """The rows' `cells` in a table of this `size`, of which some may be unknown."""

    def __init__(self, cells: Codes, size: int) -> None:
        self.leaves, self.size = np.where(cells < 0, np.int32(size), cells), size

    def sums(self, chances: Floats, rows: Targets) -> Floats:
        return leaf_sums(self.leaves, self.size + 1, chances, rows)[:, :-1]

    def step(self, steps: Floats, chances: Floats) -> None:
        """Move the `chances` as if `steps[cell, padded class]` were added to the table."""
        apply_factors(self.leaves, np.exp(np.vstack([steps, np.zeros(steps.shape[1])])), chances)


class Fit:
    """The probabilities of some rows, as trees are added. `levels[axis, row]` are their levels."""

    def __init__(self, levels: Array, rows: Targets, scores: Array) -> None:
        self.levels, self.rows, self.chances = levels, rows, padded_chances(scores)
        self._leaves = np.empty(len(rows), np.uint8)
        self._own = np.arange(len(rows)) * self.chances.shape[1] + rows.labels

    @property
    def loss(self) -> float:
        return float(-self.rows.weights @ np.log(self.chances.take(self._own)))

    @property
    def scores(self) -> Floats:
        return np.log(self.chances[:, : self.rows.n_classes])

    def learn(self, cuts: Array, rate: float, ridge: float, directions: Array) -> Floats:
        """Add a damped Newton step in each cell of a tree, and return those steps."""
        rows = self.rows
        find_leaves(self.levels, cuts, self._leaves)
        expected, squares, found = leaf_sums(self._leaves, 1 << len(cuts), self.chances, rows)
        curvatures = expected - squares + ridge
        # Each class steps as if alone, and two of them pull the same odds.
        steps = ((found - expected) / curvatures).clip(-MAX_STEP, MAX_STEP)
        steps *= rate * (1 - 1 / rows.n_classes)
        if (own := directions[cuts[:, 0]]).any():
            odds, shape = steps[:, 1] - steps[:, 0], (2,) * len(cuts)
            weights = (curvatures[:, 1] - ridge).clip(0).reshape(shape)
            make_monotone(odds.reshape(shape), weights, own.tolist(), shape)
            steps[:, 0], steps[:, 1] = 0, odds
        apply_factors(self._leaves, np.exp(steps), self.chances)
        return np.asarray(steps)

    def follow(self, cuts: Array, steps: Floats) -> None:
        """Add a tree that other rows have learned."""
        find_leaves(self.levels, cuts, self._leaves)
        apply_factors(self._leaves, np.exp(steps), self.chances)


class Booster:
    """Grows trees on the `known` rows, and scores the `held` ones."""

    def __init__(
        self,
        axes: Sequence[Axis],
        codes: Codes,
        rows: Targets,
        directions: Array,
        pace: Pace,
        config: Config,
    ) -> None:
        self.axes, self.rows, self.pace, self.config = tuple(axes), rows, pace, config
        levels = [axis.levels.clip(0).astype(np.uint8).take(codes[axis.source]) for axis in axes]
        self.levels, self.sizes = np.array(levels), np.array([axis.size for axis in axes])
        self.directions = directions[[axis.source for axis in axes]]
        self.trees: list[Array] = []
        self._drawn, self._pulls = np.empty(len(rows) + 1, np.int32), np.empty((len(rows), LANES))
        self._uses = np.ones(len(axes))

    def start(
        self,
        held: Array,
        scores: Array,
        given: Sequence[tuple[int, int]],
        random: np.random.Generator,
    ) -> None:
        """The first trees begin with the `given` cuts: (axis, level)."""
        self.given, self.random = np.array(given, np.int64).reshape(-1, 2), random
        self.known, self.held = (
            Fit(self.levels.take(own, axis=1), self.rows.take(own), scores[own])
            for own in (np.flatnonzero(~held), np.flatnonzero(held))
        )

    def _sketch(self) -> Floats:
        """Return directions for the residuals of the classes: random ones, if they are many."""
        n_classes = self.rows.n_classes
        if n_classes <= DIRECTIONS:
            return np.eye(n_classes, LANES)
        directions = self.random.standard_normal((n_classes, LANES))
        directions -= directions.sum(axis=0) / n_classes
        return np.asarray(
            directions * np.sqrt((n_classes - 1) / DIRECTIONS / np.square(directions).sum(axis=0))
        )

    def grow(self) -> None:
        pace, config, known = self.pace, self.config, self.known
        draws = self.random.random(len(self.axes) + 2)
        seeds = (draws[-2:] * 2**53).astype(np.int64).tolist()
        rows = known.rows.labels, known.rows.weights, self._sketch(), pace.drawn_rows, seeds[0]
        count = draw_rows(known.chances, *rows, self._drawn, self._pulls)
        # Axes that have been of use are tried more often.
        axes = (np.log1p(-draws[:-2]) / -np.sqrt(self._uses)).argsort()[: config.tree_axes]
        cuts = np.zeros((pace.depth, 2), np.int64)
        n_given = len(self.given) if len(self.trees) * pace.rate < GIVEN_STEPS else 0
        cuts[:n_given] = self.given[:n_given]
        settings = config.cut_ridge, config.cut_gain, config.tree_luck, seeds[1]
        drawn = self._drawn[:count], self._pulls[:count]
        cuts = cuts[: choose_cuts(known.levels, self.sizes, axes, *drawn, settings, n_given, cuts)]
        self._uses[cuts[:, 0]] += 1
        self.held.follow(cuts, known.learn(cuts, pace.rate, config.tree_ridge, self.directions))
        self.trees.append(cuts)

    def tables(self, n_trees: int, scores: Array) -> Tables:
        """Return the first trees, with their cells learned anew from all rows and these scores."""
        fit, terms, tables = Fit(self.levels, self.rows, scores), [], []
        for cuts in self.trees[:n_trees]:
            steps = fit.learn(cuts, self.pace.rate, self.config.tree_ridge, self.directions)
            if len(cuts):
                term, leaves = _as_term(cuts.tolist())
                terms.append(term)
                tables.append(steps[leaves, : self.rows.n_classes])
        table = np.concatenate([np.empty((0, self.rows.n_classes)), *tables])
        return Tables(Grid(self.axes, tuple(terms)), table)


def _as_term(cuts: list[list[int]]) -> tuple[Term, Array]:
    """Join the cuts of one axis in one side. Return the sides, and the leaf of each cell."""
    sides: dict[int, dict[int, int]] = {}
    for depth, (axis, cut) in enumerate(reversed(cuts)):
        bits = sides.setdefault(axis, {})
        bits[cut] = bits.get(cut, 0) + (1 << depth)
    leaves, term = [0], []
    for axis, bits in sorted(sides.items()):
        term.append((axis, *sorted(bits)))
        added = list(accumulate((bits[cut] for cut in term[-1][1:]), initial=0))
        leaves = [leaf + more for leaf in leaves for more in added]
    return tuple(term), np.array(leaves)
