"""Moving tables toward what all rows say, given their gradients and a sample of the rows.

Each table takes a damped Newton step in turn. The tables overlap, so the sample tells how much of
a table's gradient the earlier steps have used up.
"""

import math

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.forms.tables import Tables
from naivete.kernels.boosting import apply_factors, sum_leaves
from naivete.training.config import Config
from naivete.training.tables.boosting import MAX_STEP, padded_chances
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
    moves, chances = (
        steps.scores(np.ascontiguousarray(cells[:, spare])).T,
        chances[spare, :n_classes],
    )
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
        span, size = grid.span(term), math.prod(shape)
        leaves = np.where(cells[term] < 0, np.int32(size), cells[term])
        expected, squares = _sums(leaves, size, before, rows)[..., own]
        now = _sums(leaves, size, chances, rows)[0, :, own]
        gradient, curvature = gradients[span, :, 0], gradients[span, :, 1]
        used = (now - expected) * curvature / (expected - squares + SAMPLED_RIDGE)
        steps = np.zeros((size + 1, chances.shape[1]))
        steps[:size, own] = (gradient - used) / (curvature + config.refining_ridge)
        steps = rate * steps.clip(-MAX_STEP, MAX_STEP)
        apply_factors(leaves, np.exp(steps), chances)
        table[span] = steps[:size, :n_classes]
    return Tables(grid, table)


def _sums(leaves: Array, size: int, chances: Floats, rows: Targets) -> Floats:
    sums = np.zeros((3, size + 1, chances.shape[1]))
    sum_leaves(leaves, chances, rows.labels, rows.weights, sums)
    return sums[:2, :size]
