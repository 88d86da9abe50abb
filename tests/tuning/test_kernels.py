"""The tuning kernels against slow, obvious references."""

import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.linear_model import Ridge

from naivete.core.encoders.grid import Axis, Bins, Grid, Projections
from naivete.terms.binned.smoothing import Layout, Ruler
from naivete.terms.binned.terms import purify
from naivete.training.config import Config
from naivete.training.minimise import minimise
from naivete.training.sampled_softmax import every_class, sample_softmax
from naivete.training.tables.held_out import HeldOutTables, own_parts
from naivete.training.tables.ridge import regress
from naivete.training.tables.scales import cut_numbers, number_scales
from naivete.training.tables.smoothing import CellCounts
from naivete.training.targets import Targets


@pytest.fixture
def random():
    return np.random.default_rng(0)


def layout():
    """An ordered axis of five levels by an unordered one of three, and each alone."""
    ordered = Ruler(0, np.int32([0, 1, 2, 3, 4, -1]), np.array([np.inf, 0.1, 0.3, 0.2, 0.1]))
    unordered = Ruler(1, np.int32([0, 1, 2, -1]), np.zeros(3))
    return Layout.of([[ordered], [unordered], [ordered, unordered]])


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
    codes = cut_numbers(values[np.newaxis], 2, Config()).codes[0]
    assert 100 < codes.max() < 128 and ((codes == 0) == (values == 0)).all()


def test_a_coarse_axis_breaks_where_the_class_does(random):
    values = random.integers(100, size=2000).astype(float)
    binned, rows = (
        cut_numbers(values[np.newaxis], 2, Config()),
        Targets(np.int32(values > 12), np.ones(2000), 2),
    )
    levels = number_scales(binned, rows, 0, Config())[0].ruler(4).axis.levels[binned.codes[0]]
    assert ((levels == 0) == (values <= 12)).all()


def test_projections_clip_and_skip_missing_values(random):
    numbers = random.normal(size=(4, 600))
    numbers[random.random(numbers.shape) < 0.4] = np.nan
    ranges, slopes = np.array([[-1, 0.2, 1], [-2, 0, 0.5]]), random.normal(size=(3, 2))
    shifted = (numbers[[3, 1]].T.clip(ranges[:, 0], ranges[:, 2]) - ranges[:, 1]).T
    expected = np.where(np.isnan(shifted).all(axis=0), np.nan, slopes @ np.nan_to_num(shifted))
    np.testing.assert_allclose(
        Projections(np.array([3, 1]), ranges, slopes).apply(numbers), expected
    )


def test_cells_are_in_c_order_unless_a_level_is_unknown(random):
    grid = Grid((Axis(0, np.int32([0, 0, 1, 2])), Axis(1, np.int32([1, 0, -1]))), ((1,), (0, 1)))
    codes = np.int32([[0, 2, -1, -2, 1], [0, 1, 0, 0, -1]])
    assert grid.cells(codes).tolist() == [[1, 0, 1, 1, -1], [1, 2, 5, -1, -1]]


def test_smoothing_is_a_product_of_kernels(random):
    counts, places = random.random((23, 4)), np.array([0, 0.1, 0.4, 0.6, 0.7])
    fade, share = np.exp(-np.abs(places[:, None] - places) / 0.25), 0.1 + 0.9 * np.eye(3)
    expected = [fade @ counts[:5], share @ counts[5:8], np.kron(fade, share) @ counts[8:]]
    found = layout().smooth(counts, np.tile([0.25, 0.1, 1], (3, 1)))
    np.testing.assert_allclose(found, np.concatenate(expected))


def test_held_out_evidence_equals_counting_again_without_the_row(random):
    terms, smoothing, n_rows = layout(), np.tile([0.25, 0.1, 0.5], (3, 1)), 400
    codes = np.int32([random.integers(-1, 5, n_rows), random.integers(3, size=n_rows)])
    rows = Targets(np.int32(random.integers(3, size=n_rows)), random.uniform(0.2, 3, n_rows), 3)
    counted, sample = CellCounts.of(terms, codes, rows), every_class(rows, np.arange(40))
    found = np.empty((40, 3, 3), np.float32)
    HeldOutTables.of(counted, smoothing).fill(
        sample.rows, sample.classes, own_parts(rows, sample.rows), found, 0
    )
    for row, classes in enumerate(sample.classes):
        others = Targets(rows.labels, rows.weights * (np.arange(n_rows) != row), 3)
        mass, near = terms.masses(
            CellCounts.of(terms, codes, others).counts, others.totals, smoothing
        )
        cells = counted.cells[:, row]
        expected = np.where(
            cells < 0, 1, (mass.T / near)[classes][:, terms.grid.starts[:-1] + cells]
        )
        # The rivals' shares of all rows keep the row, which is the same for each of them.
        np.testing.assert_allclose(found[row], expected, rtol=0.008)
        np.testing.assert_allclose(found[row, 0], expected[0], rtol=1e-3)


@pytest.mark.parametrize("n_columns", [3, 40])
def test_a_held_out_line_equals_fitting_again_without_the_row(random, n_columns):
    values, weights = random.normal(size=(n_columns, 20)), random.uniform(0.5, 2, 20)
    targets = random.normal(size=(20, 2))
    values -= np.average(values, 1, weights)[:, None]
    targets -= np.average(targets, 0, weights)
    found = regress(values, targets, weights)[2]
    for row in range(20):
        again = Ridge(n_columns).fit(values.T, targets, weights * (np.arange(20) != row))
        np.testing.assert_allclose(found[row], again.predict(values.T)[row])


def test_moving_main_effects_changes_no_score(random):
    grid = layout().grid
    table, codes = random.normal(size=(23, 2)), np.indices((5, 3), np.int32).reshape(2, -1)
    places = grid.cells(codes) + grid.starts[:-1, None]
    before = table[places].sum(axis=0)
    purify(grid, table, np.full(23, 1000.0))
    np.testing.assert_allclose(table[places].sum(axis=0), before)
    for axis in 0, 1:
        np.testing.assert_allclose(table[8:].reshape(5, 3, 2).mean(axis=axis), 0, atol=0.01)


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
