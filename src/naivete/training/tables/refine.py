"""Moving tables toward what all rows say, given their gradients and a sample of the rows.

Each table takes a damped Newton step in turn. The tables overlap, so the sample tells how much of
a table's gradient the earlier steps have used up.
"""

import math

import numpy as np

from naivete.arrays import Codes, Floats
from naivete.core.forms.tables import Tables
from naivete.training.config import Config
from naivete.training.tables.boosting import MAX_STEP, Leaves, padded_chances
from naivete.training.targets import Targets

MAX_CELLS = 30_000_000
# Keeps a cell with hardly any sampled row from being judged by that row.
SAMPLED_RIDGE = 1.0


def refined(
    tables: Tables,
    base: Floats,
    gradients: Floats,
    total: float,
    codes: Codes,
    rows: Targets,
    config: Config,
) -> Tables:
    """`gradients[cell, class]` holds the gradient and curvature of the last classes, summed over
    rows of this `total` weight.
    """
    grid, n_classes = tables.grid, rows.n_classes
    n_rows = min(MAX_CELLS // len(grid.terms), len(rows))
    cells = grid.cells(codes[:, :n_rows])
    chances = padded_chances(tables.scores(cells).T + base)
    own = slice(n_classes - gradients.shape[1], n_classes)
    used, spare = slice(n_rows // 5, n_rows), slice(max(1, n_rows // 5))
    steps = _sweep(tables, gradients, cells[:, used], chances[used], rows.take(used), config)
    # Rows that the sweep did not see tell whether all steps together go too far.
    moves = steps.scores(np.ascontiguousarray(cells[:, spare])).T
    chances = chances[spare, :n_classes]
    variances = (chances * moves**2).sum(axis=1) - (chances * moves).sum(axis=1) ** 2
    curvature = total * np.average(variances, weights=rows.weights[spare])
    slope = np.vdot(steps.table[:, own], gradients[..., 0])
    return Tables(grid, tables.table + steps.table * np.clip(slope / (curvature + 1e-9), 0, 1))


def _sweep(
    tables: Tables, gradients: Floats, cells: Codes, before: Floats, rows: Targets, config: Config
) -> Tables:
    grid, n_classes = tables.grid, rows.n_classes
    own = slice(n_classes - gradients.shape[1], n_classes)
    chances, table = before.copy(), np.zeros(tables.table.shape)
    # With a sum for each class, each steps as if alone, and two of them pull the same odds.
    rate = config.refining_rate * (1 if own.start else 1 - 1 / n_classes)
    for term, shape in enumerate(grid.shapes):
        span, leaves = grid.span(term), Leaves(cells[term], math.prod(shape))
        expected, squares, _ = leaves.sums(before, rows)[..., own]
        now = leaves.sums(chances, rows)[0, :, own]
        gradient, curvature = gradients[span, :, 0], gradients[span, :, 1]
        used = (now - expected) * curvature / (expected - squares + SAMPLED_RIDGE)
        steps = np.zeros((leaves.size, chances.shape[1]))
        steps[:, own] = (gradient - used) / (curvature + config.refining_ridge)
        steps = rate * steps.clip(-MAX_STEP, MAX_STEP)
        leaves.step(steps, chances)
        table[span] = steps[:, :n_classes]
    return Tables(grid, table)
