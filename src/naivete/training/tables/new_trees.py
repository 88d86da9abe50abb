"""Larger tables for what a batch of new rows shows that a model still misses."""

from dataclasses import replace

import numpy as np

from naivete.arrays import Codes, Floats
from naivete.core.batch import Batch
from naivete.core.encoders.grid import Axis, Grid
from naivete.core.part import Layer
from naivete.terms.binned.part import BinnedPart
from naivete.training.config import Config
from naivete.training.tables.boosting import Booster, Pace
from naivete.training.tables.constraints import Constraints
from naivete.training.tables.layers import LARGER
from naivete.training.targets import Targets

MAX_LEVELS = 255
HELD_EVERY = 4
MIN_DEVIATIONS = 2.0


def with_new_trees(
    part: BinnedPart,
    codes: Codes,
    batch: Batch,
    others: Floats,
    allowed: Constraints,
    config: Config,
    random: np.random.Generator,
) -> BinnedPart:
    """Add empty trees if their cuts tell on held-out rows. `others` completes the part's scores."""
    main, grid = part.form.main, part.form.main.grid
    room = min(config.trees, allowed.max_joint) - (len(grid.terms) - grid.n_singles)
    count = min(config.new_trees, len(batch) // config.rows_per_tree, room)
    axes = [axis for axis in _joint_axes(grid) if not allowed.directions[axis.source]]
    if count < 1 or len(axes) < 2 or allowed.max_order < 3 or allowed.named is not None:
        return part
    weights = batch.weights / batch.weights.mean()
    is_held = random.permutation(len(batch)) % HELD_EVERY == 0
    rows = Targets(batch.labels.codes, weights, batch.labels.n_classes, is_held.astype(np.int32), 2)
    pace = Pace(min(config.tree_depth, allowed.max_order), config.tree_rate, config.tree_rows)
    booster = Booster(axes, codes, rows, allowed.directions, pace, config)
    scores = main.scores(grid.cells(codes)).T + others
    booster.start(is_held, scores, [], random)
    held, before = booster.held, booster.held.scores
    for _ in range(count):
        booster.grow()
    # The slope of each held row's log-likelihood toward the trees, apart from the classes' shares.
    moves = held.scores - before
    moves -= moves.mean(axis=0)
    slopes = moves[np.arange(len(moves)), held.rows.labels] - (np.exp(before) * moves).sum(axis=1)
    slopes *= held.rows.weights
    if slopes.sum() <= MIN_DEVIATIONS * np.sqrt(slopes @ slopes):
        return part
    trees = booster.tables(count, scores).scaled(0.0)
    trees = trees.keeping(np.array([len(term) > 1 for term in trees.grid.terms], bool))
    n_new, layers = len(trees.grid.terms), {layer.name: layer for layer in part.layers}
    layer = layers.get(LARGER, Layer(LARGER, 0, 0.0))
    layers[LARGER] = replace(layer, n_tables=layer.n_tables + n_new)
    return replace(
        part,
        form=replace(part.form, main=main.joined(trees)),
        importances=np.append(part.importances, np.zeros(n_new)),
        layers=tuple(layers.values()),
    )


def _joint_axes(grid: Grid) -> list[Axis]:
    """Return the finest axis that joint tables have of each source. With none, nothing has paid."""
    places = sorted({side[0] for term in grid.terms[grid.n_singles :] for side in term})
    axes = sorted((grid.axes[place] for place in places), key=lambda axis: axis.size)
    return list({axis.source: axis for axis in axes if axis.size <= MAX_LEVELS}.values())
