"""The model for rows with unknown cells: the mean of small tables whose cells are known.

Each table is a sound model of its own one, two or three columns, as in averaged one-dependence
estimators (Webb et al. 2005). How much their mean must be sharpened depends on how many columns
are known, and is fitted on rows with cells hidden at random.
"""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.forms.tables import Fallback, Tables, rounded
from naivete.training.sampled_softmax import every_class
from naivete.training.stacker import FIXED, Penalty, Stacker, Weights, leads_of
from naivete.training.tables.coding import Coded
from naivete.training.tables.constraints import Constraints
from naivete.training.tables.counts import Counts, HeldOutTables
from naivete.training.tables.smoothing import MIN_ALPHA

# By the number of columns in a table: the most columns drawn on, and the most levels of each.
MAX_SOURCES = {1: 1 << 30, 2: 16, 3: 6}
RESOLUTIONS = {1: 48, 2: 16, 3: 12}
# The most cells of one order's joint tables, and the most cells times classes of any order.
MAX_CELLS, MAX_COUNTS = 10_000, 100_000
WIDTH, SHARE = 0.035, 0.01
COUNTED_ROWS, MASKED_ROWS, MASKED_SCORES = 10_000, 2000, 200_000
# The gain is linear in the share of columns known between these points.
KNOTS = (0.0, 0.1, 0.25, 0.5, 1.0)
RIDGE, ROUNDS = 3.0, 15


def fit_fallbacks(
    coded: Coded,
    ranking: Array,
    allowed: Constraints,
    others: Floats,
    alpha: float,
    random: np.random.Generator,
) -> tuple[Fallback, ...]:
    """`others` has the tested rows' held-out evidence from the terms outside the tables."""
    most = 1 if allowed.named is not None else min(allowed.max_order, len(ranking) - 1, 3)
    n_classes = coded.rows.n_classes
    orders = [order for order in range(1, most + 1) if order < 3 or len(ranking) <= MAX_SOURCES[3]]
    counted = (_count(coded, ranking, order, allowed, alpha) for order in orders)
    groups = [group for group in counted if group is not None]

    tested = coded.tested.take(slice(COUNTED_ROWS))
    places = np.arange(min(MASKED_ROWS, max(100, MASKED_SCORES // n_classes))) % len(tested)
    rows = tested.take(places)
    rows = replace(rows, weights=rows.weights * min(1, len(tested) / len(rows)))
    is_known = random.random((len(ranking), len(rows)), np.float32) < random.random(len(rows))
    is_known[random.integers(len(ranking), size=len(rows)), np.arange(len(rows))] = True
    codes = np.where(is_known, coded.codes[:, places], np.int32(-1))
    evidence, bases = [], []
    for group in groups:
        grid = group.grid.without(range(len(ranking)))
        scores = np.zeros((len(rows), n_classes), np.float32)
        masked = replace(group, cells=grid.cells(codes), folds=rows.folds)
        masked.add_scores(np.ones(len(group)), scores)
        sources = sorted({axis.source for axis in grid.axes})
        bases.append(_basis(len(sources), len(grid.terms[0])))
        evidence += [scores.T * line for line in bases[-1][:, is_known[sources].sum(axis=0)]]

    sample = every_class(rows, np.arange(len(rows)))
    sample.shifts[:] = np.take_along_axis(others[places], sample.classes, axis=1)
    centre = np.full(len(evidence), 1.0)
    start = Weights.none(n_classes).extended("gains", centre)
    stacker = Stacker(leads_of(sample, evidence), sample, coded.tested.priors)
    found = stacker.fit(start, {"gains": Penalty(RIDGE, centre)}, FIXED, ROUNDS)
    fallbacks = []
    for group, basis, gains in zip(
        groups, bases, found["gains"].reshape(-1, len(KNOTS)), strict=True
    ):
        table = group.tables[:, -1].astype(np.float64)
        tables = Tables(group.grid, rounded(table - table[:, :1]))
        fallbacks.append(Fallback(tables, gains @ basis))
    return tuple(fallbacks)


def _count(
    coded: Coded, ranking: Array, order: int, allowed: Constraints, alpha: float
) -> HeldOutTables | None:
    """Return the tables of all combinations of the best sources, unless they are too large."""
    sources = sorted(ranking[: MAX_SOURCES[order]].tolist())
    cells = min(MAX_COUNTS / coded.rows.n_classes, MAX_CELLS if order > 1 else np.inf)
    affordable = cells / math.comb(len(sources), order)
    resolution = min(RESOLUTIONS[order], int(affordable ** (1 / order)))
    if order > 1 and resolution < 2:
        return None
    rulers = [coded.scales[source].ruler(max(resolution, 4 // order)) for source in sources]
    n_rows = max(COUNTED_ROWS, 100 * coded.rows.n_classes)
    terms, rows = list(combinations(rulers, order)), coded.rows.take(slice(n_rows))
    counts = Counts(terms, coded.codes[:, :n_rows], rows)
    smoothing = WIDTH, SHARE * (order - 1), max(alpha, MIN_ALPHA)
    return counts.constrained(
        counts.evidence(np.tile(smoothing, (len(terms), 1))), allowed.directions
    )


def _basis(n_sources: int, order: int) -> Floats:
    """Return each knot's factor of a sum of tables, for each number of known sources."""
    known = np.arange(n_sources + 1)
    shares = (known - 1) / max(1, n_sources - 1)
    hats = np.array([np.interp(shares, KNOTS, line) for line in np.eye(len(KNOTS))])
    n_tables = np.array([max(1, math.comb(n, order)) for n in known.tolist()], np.float64)
    # Single columns add up, if less than in full. Tables of several overlap, and are averaged.
    return np.asarray(hats / (n_tables**0.75 if order == 1 else n_tables))
