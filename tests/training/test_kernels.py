"""The tuning kernels against slow, obvious references."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.isotonic import isotonic_regression

from naivete.core.encoders.grid import Axis, Bins, Grid, Projections
from naivete.core.forms.shares import Shares
from naivete.core.forms.tables import Tables
from naivete.kernels.boosting import choose_cuts
from naivete.terms.binned.purify import purified
from naivete.training.config import Config
from naivete.training.minimise import minimise
from naivete.training.sampled_softmax import sample_softmax
from naivete.training.tables.boosting import Fit
from naivete.training.tables.counts import Counts
from naivete.training.tables.discriminant import discriminants
from naivete.training.tables.monotone import make_monotone
from naivete.training.tables.scales import Ruler, cut_numbers
from naivete.training.targets import Targets


@pytest.fixture
def random():
    return np.random.default_rng(0)


def terms():
    """An ordered axis of five levels by an unordered one of three, and each alone."""
    ordered = Ruler(
        Axis.of(0, np.int32([0, 1, 2, 3, 4, -1])), np.array([np.inf, 0.1, 0.3, 0.2, 0.1])
    )
    unordered = Ruler(Axis.of(1, np.int32([0, 1, 2, -1])), np.zeros(3))
    return [[ordered], [unordered], [ordered, unordered]]


def folded(random, n_rows, n_classes):
    labels, folds = np.int32(random.integers([[n_classes], [4]], size=(2, n_rows)))
    return Targets(labels, random.uniform(0.2, 3, n_rows), n_classes, folds, 4)


def three_sides(random):
    """Single tables of 4, 3 and 2 levels, and one of all three that cuts the first twice."""
    axes = tuple(Axis.of(s, np.int32([*range(size), -1])) for s, size in enumerate([4, 3, 2]))
    grid = Grid(axes, (((0,),), ((1,),), ((2,),), ((0, 0, 2), (1,), (2,))))
    codes = np.indices((4, 3, 2), np.int32).reshape(3, -1)
    return Tables(grid, random.integers(-999, 999, (grid.starts[-1], 3)) / 512), codes


def test_bins_equal_searchsorted(random):
    edges = [np.sort(random.integers(50, size=n)).astype(float) for n in (0, 1, 2, 7, 8, 127)]
    values = random.integers(-2, 52, size=(6, 700)).astype(float)
    values[:, ::9] = np.nan
    codes = np.empty(values.shape, np.int32)
    assert Bins.of(edges).find(values, codes) == -1
    expected = [cuts.searchsorted(line) for cuts, line in zip(edges, values, strict=True)]
    np.testing.assert_array_equal(codes, np.where(np.isnan(values), -1, expected))


def test_a_common_value_leaves_bins_for_the_rest(random):
    values = np.where(random.random(20_000) < 0.9, 0, random.exponential(size=20_000))
    codes = cut_numbers([values], len(values), 2, Config()).codes[0]
    assert 100 < codes.max() < 128 and ((codes == 0) == (values == 0)).all()


def test_projections_clip_and_skip_missing_values(random):
    numbers = random.normal(size=(4, 600))
    numbers[random.random(numbers.shape) < 0.4] = np.nan
    ranges, slopes = np.array([[-1, 0.2, 1], [-2, 0, 0.5]]), random.normal(size=(3, 2))
    shifted = (numbers[[3, 1]].T.clip(ranges[:, 0], ranges[:, 2]) - ranges[:, 1]).T
    expected = np.where(np.isnan(shifted).all(axis=0), np.nan, slopes @ np.nan_to_num(shifted))
    np.testing.assert_allclose(
        Projections(np.array([3, 1]), ranges, slopes).apply(numbers), expected
    )


def test_cells_are_in_c_order_unless_a_level_is_unknown():
    axes = Axis.of(0, np.int32([0, 0, 1, 2])), Axis.of(1, np.int32([1, 0, -1]), unseen=1)
    grid = Grid(axes, (((1,),), ((0,), (1,)), ((1,), (0, 1))))
    cells = grid.cells(np.int32([[0, 2, -1, -2, 1, 0], [0, 1, 0, 0, -1, -2]])).clip(-1)
    assert cells.tolist() == [[1, 0, 1, 1, -1, 1], [1, 2, 5, -1, -1, 1], [2, 0, 3, -1, -1, 2]]


@pytest.mark.parametrize("n_classes", [2, 6])
@pytest.mark.parametrize("hidden", [[], [1, 2]])
def test_held_out_evidence_equals_counting_again_without_the_fold(random, n_classes, hidden):
    rows = folded(random, 400, n_classes)
    codes = np.int32([random.integers(5, size=400), random.integers(3, size=400)])
    found = Counts(terms(), codes, rows).evidence(np.tile([0.25, 0.1, 0.5], (3, 1)), hidden)
    places = np.array([0, 0.1, 0.4, 0.6, 0.7])
    fade, share = np.exp(-np.abs(places[:, None] - places) / 0.25), 0.1 + 0.9 * np.eye(3)
    for fold in range(5):
        left_out = [fold] if fold in (*hidden, 4) else [fold, *hidden]
        joint = np.zeros((5, 3, n_classes))
        np.add.at(joint, (*codes, rows.labels), rows.weights * ~np.isin(rows.folds, left_out))
        flat, totals = joint.reshape(15, -1), joint.sum(axis=(0, 1))
        smooth = np.vstack([fade @ joint.sum(1), share @ joint.sum(0), np.kron(fade, share) @ flat])
        near = smooth.sum(axis=1, keepdims=True)
        mass = (smooth * totals.sum() + near) / (totals + 1)
        np.testing.assert_allclose(found[:, fold], np.log((mass + 0.5) / (near + 0.5)), atol=1e-5)


def test_held_out_discriminants_equal_fitting_again_without_the_fold(random):
    rows = replace(folded(random, 3000, 3), weights=np.ones(3000))
    values = random.normal(size=(5, 5)) @ (
        random.normal(size=(5, 3000)) + np.eye(5)[:, rows.labels]
    )
    ((_, _, found),) = discriminants(np.float32(values), rows, 3000, [1e-6], np.zeros(5))
    for fold in range(4):
        is_held = rows.folds == fold
        peer = LinearDiscriminantAnalysis(priors=[1 / 3] * 3, solver="lsqr")
        expected = peer.fit(values.T[~is_held], rows.labels[~is_held]).decision_function(values.T)
        ours, theirs = (np.diff(scores[is_held]).ravel() for scores in (found, expected))
        assert np.corrcoef(ours, theirs)[0, 1] > 0.999 and 0.8 < ours.std() / theirs.std() < 1.2


def test_purifying_changes_no_score_and_leaves_partial_dependence_in_single_tables(random):
    (tables, codes), weights = three_sides(random), random.random(24)
    grid, cells = tables.grid, tables.grid.cells(codes)
    rows = Targets(np.zeros(24, np.int32), weights, 1).count(cells, grid.starts)[:, 0]
    pure, constant = purified(tables, rows)
    before = tables.scores(cells)
    np.testing.assert_array_equal(pure.scores(cells) + constant[:, None], before - before[0])
    for source in range(3):
        curve = []
        for code in range(grid.shapes[source][0]):
            moved = np.where(np.arange(3)[:, None] == source, code, codes).astype(np.int32)
            curve.append(np.average(pure.scores(grid.cells(moved)), axis=1, weights=weights))
        np.testing.assert_allclose(
            np.diff(curve, axis=0), np.diff(pure.of_term(source), axis=0), atol=0.004
        )


def test_shares_are_shapley_values(random):
    tables, codes = three_sides(random)
    frequencies = [np.append([0, 0], random.dirichlet(np.ones(size))) for size in (4, 3, 2)]
    found, cells = np.zeros((3, 24, 3)), tables.grid.cells(codes)
    Shares.of(tables, frequencies, range(3)).add(cells, np.ones(24), found)
    scores = tables.scores(cells).T.reshape(4, 3, 2, 3)

    def worth(known):
        value = scores
        for side in set(range(3)) - set(known):
            value = np.average(value, side, frequencies[side][2:], keepdims=True)
        return value

    for side in range(3):
        before = [order[: order.index(side)] for order in itertools.permutations(range(3))]
        expected = sum(worth([*own, side]) - worth(own) + 0 * scores for own in before) / 6
        gaps = found[side] - expected.reshape(24, 3)
        np.testing.assert_allclose(gaps - gaps[0], 0, atol=1e-12)
    np.testing.assert_allclose(found.sum(axis=0), scores.reshape(24, 3))


def test_a_cut_is_the_best_of_all_that_could_follow_the_last(random):
    levels, pulls = random.integers(7, size=(5, 300)).astype(np.uint8), random.normal(size=(300, 4))
    pulls[:, 3], cuts = random.random(300), np.zeros((3, 2), np.int64)
    arguments = np.full(5, 7), np.arange(5), np.arange(300, dtype=np.int32), pulls
    assert choose_cuts(levels, *arguments, (1.0, 0.0, 0.0, 0), 0, cuts) == 3

    def gain(tree):
        cells = sum((levels[axis] > cut) << depth for depth, (axis, cut) in enumerate(tree))
        sums = np.array([np.bincount(cells, line, 8) for line in pulls.T])
        return (np.square(sums[:3]).sum(axis=0) / (sums[3] + 1)).sum()

    for depth in range(3):
        trees = ([*cuts[:depth], cut] for cut in itertools.product(range(5), range(6)))
        assert gain(cuts[: depth + 1]) == pytest.approx(max(map(gain, trees)))


@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_tree_takes_newton_steps(random, n_classes):
    rows, scores = folded(random, 500, n_classes), random.normal(size=(500, n_classes))
    levels, cuts = random.integers(4, size=(3, 500)).astype(np.uint8), np.array([[2, 1], [0, 0]])
    fit, chances = Fit(levels, rows, scores), softmax(scores, axis=1)
    steps = fit.learn(cuts, 0.5, 2.0, np.zeros(3, int))[:, :n_classes]
    members = np.eye(4)[2 * (levels[2] > 1) + (levels[0] > 0)]
    weighted = members.T * rows.weights
    newton = weighted @ (np.eye(n_classes)[rows.labels] - chances)
    newton /= weighted @ (chances * (1 - chances)) + 2
    np.testing.assert_allclose(steps, 0.5 * (1 - 1 / n_classes) * newton)
    np.testing.assert_allclose(np.exp(fit.scores), softmax(scores + members @ steps, axis=1))


def test_monotone_tables_are_isotonic_regressions(random):
    odds, rows = random.normal(size=(9, 4)), random.uniform(1, 9, (9, 4))
    found = odds.copy()
    make_monotone(found, rows, [-1, 0], [8, 4])
    for line in range(4):
        weights = rows[:8, line] + 1e-3
        expected = isotonic_regression(odds[:8, line], sample_weight=weights, increasing=False)
        np.testing.assert_allclose(found[:, line], [*expected, odds[8, line]])
    make_monotone(odds, rows, [1, -1], [9, 4])
    assert (np.diff(odds, axis=0) >= 0).all() and (np.diff(odds, axis=1) <= 0).all()


def test_sampled_rows_and_rivals_stand_for_all(random):
    scores = (2 * random.normal(size=(8000, 30))).astype(np.float32)
    rows = Targets(np.int32(random.integers(30, size=8000)), np.ones(8000), 30)
    sample = sample_softmax(rows, np.arange(8000), scores, 2000, random)
    assert len(sample.rows) < 2200
    assert (sample.classes[:, 0] == rows.labels[sample.rows]).all()
    odds = np.exp(scores[sample.rows[:, None], sample.classes] + sample.shifts).sum(axis=1)
    np.testing.assert_allclose(odds.sum(), np.exp(scores[sample.rows]).sum(), rtol=0.02)
    np.testing.assert_allclose(sample.weights.sum(), 8000, rtol=0.05)


def test_minimise_finds_a_bounded_minimum(random):
    design, target = random.normal(size=(40, 10)) / 6, random.normal(size=40)
    best, distance = nnls(design, target)

    def objective(point):
        errors = design @ point - target
        return errors @ errors - distance**2 + 1e-6, 2 * design.T @ errors

    np.testing.assert_allclose(minimise(objective, np.ones(10), np.zeros(10), 100), best, atol=1e-3)
