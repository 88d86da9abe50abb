"""Teaching the default model's tables a batch of rows, without the rows that they learned before.

*Anchors* stand in for those: rows that should keep the probabilities that the model gives them.
They are the batch's own rows and, for the classes of which it has few, rows drawn from the counts.
Each table then takes a damped Newton step on batch and anchors together.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from naivete.arrays import Codes, Floats
from naivete.core.bands import with_neighbours
from naivete.core.batch import Batch
from naivete.core.data.blocks import all_cells
from naivete.core.forms.log_odds import log_shares
from naivete.core.forms.tables import STEP, Tables
from naivete.terms.binned.growth import with_categories
from naivete.terms.binned.part import BinnedPart
from naivete.terms.binned.purify import purified, term_means
from naivete.training.config import Config
from naivete.training.tables.boosting import MAX_STEP, Leaves, padded_chances
from naivete.training.tables.constraints import Constraints
from naivete.training.tables.finish import source_doubts, spread_constant, term_importances
from naivete.training.tables.monotone import keep_monotone
from naivete.training.tables.new_trees import with_new_trees
from naivete.training.targets import Targets

# With this many rows of a class, half of its anchors are those rows.
HALF_OWN = 20
DRAWN_ROWS, MAX_DRAWN_SCORES = 1000, 200_000
MAX_CELLS = 30_000_000
# Joint tables learn only from a batch of this many rows.
MIN_JOINT_ROWS = 100
# A new class or category needs several steps to get from no evidence to its own.
LATE_ROUNDS, LATE_ROWS = 8, 20
# A column of more bins than this shares its steps between them, over at least this many.
FEW_BINS, MIN_REACH = 9, 2.0


@dataclass(frozen=True)
class Rehearsal:
    """The batch's rows and then drawn ones, with their weights as `new` rows and as `anchors`."""

    cells: Codes
    new: Targets
    anchors: Floats
    scores: Floats


def update_tables(
    part: BinnedPart,
    batch: Batch,
    others: Floats,
    before: Floats,
    allowed: Constraints,
    config: Config,
) -> BinnedPart:
    """`others[row, class]` is the evidence of other parts, and `before` the classes' weights."""
    part, rows = with_categories(part, batch.data), np.flatnonzero(batch.weights)
    width = len(part.form.main.grid.terms) + 10 * len(before)
    n_slices = math.ceil(len(rows) * width / MAX_CELLS)
    for first in range(n_slices):
        own = rows[first::n_slices]
        some = batch if len(own) == len(batch) else batch.take(own)
        part = _updated(part, some, others[own], before, allowed, config)
        before = before + some.labels.class_weights
    return part


def _updated(
    part: BinnedPart,
    batch: Batch,
    others: Floats,
    before: Floats,
    allowed: Constraints,
    config: Config,
) -> BinnedPart:
    labels, directions = batch.labels, allowed.directions
    after = before + labels.class_weights
    random = np.random.default_rng(abs(hash(float(after.sum()))))
    codes = all_cells(part.block(batch.data))
    # Drawn anchors are unlike real rows, and joint tables would learn that as the only class.
    is_joint = len(batch) >= MIN_JOINT_ROWS and np.count_nonzero(labels.class_weights) > 1
    if is_joint:
        rest = others + log_shares(after)
        part = with_new_trees(part, codes, batch, rest, allowed, config, random)
    grid = part.form.main.grid
    rehearsal = _rehearsal(part, codes, batch, others, before, random)
    n_terms = len(grid.terms) if is_joint else grid.n_singles
    terms = [
        t
        for t in range(n_terms)
        if t < grid.n_singles or not directions[list(grid.sources(t))].any()
    ]
    steps = _steps(part, rehearsal, terms, before, after, config)

    new = rehearsal.new.count(rehearsal.cells[: grid.n_singles], grid.starts[: grid.n_singles + 1])
    counts = part.counts + new
    weights = replace(rehearsal.new, weights=rehearsal.new.weights + rehearsal.anchors)
    rows = weights.count(rehearsal.cells, grid.starts).sum(axis=1)
    rows[: len(counts)] = counts.sum(axis=1)
    # Steps smaller than a table can hold are rounded up by chance, so that they still add up.
    steps -= steps[:, :1]
    steps[steps != 0] += STEP * (random.random(np.count_nonzero(steps)) - 0.5)
    change, constant = purified(Tables(grid, steps), rows)
    tables = Tables(grid, part.form.main.table + change.table)
    keep_monotone(tables, rows, directions)
    centred = tables.table - term_means(grid, tables.table, rows).repeat(np.diff(grid.starts), 0)
    importances = term_importances(Tables(grid, centred), rows, after)
    importances[n_terms:] = part.importances[n_terms:]
    spread_constant(tables, constant, importances)
    doubts = source_doubts(grid, importances, part.form.fallbacks, config)
    form = replace(part.form, main=tables, doubts=doubts)
    return replace(part, form=form, counts=counts, importances=importances)


def _rehearsal(
    part: BinnedPart,
    codes: Codes,
    batch: Batch,
    others: Floats,
    before: Floats,
    random: np.random.Generator,
) -> Rehearsal:
    labels, n_classes = batch.labels, batch.labels.n_classes
    sizes = np.bincount(labels.codes, batch.weights > 0, n_classes)
    own = before * sizes**2 / (sizes**2 + HALF_OWN**2)
    rest = before - own
    n_drawn = min(DRAWN_ROWS, max(100, MAX_DRAWN_SCORES // n_classes))
    ranks = (np.arange(n_drawn) + 0.5) / n_drawn * rest.sum()
    drawn = rest.cumsum().searchsorted(ranks).clip(max=n_classes - 1).astype(np.int32)
    cells = part.form.main.grid.cells(np.hstack([codes, _drawn_codes(part, drawn, random)]))
    scores = part.form.main.scores(cells).T
    scores[: len(batch)] += others
    anchors = batch.weights * (own / np.maximum(labels.class_weights, 1e-300))[labels.codes]
    anchors = np.append(anchors, np.full(n_drawn, rest.sum() / n_drawn))
    weights = np.append(batch.weights, np.zeros(n_drawn))
    new = Targets(np.append(labels.codes, drawn), weights, n_classes)
    return Rehearsal(cells, new, anchors, scores)


def _drawn_codes(part: BinnedPart, classes: Codes, random: np.random.Generator) -> Codes:
    """Draw a row for each of these classes, with each column drawn on its own."""
    grid = part.form.main.grid
    codes = np.empty((grid.n_singles, len(classes)), np.int32)
    for source, line in enumerate(codes):
        levels = grid.own_levels(source)
        by_level = np.full(grid.shapes[source][0], -2, np.int32)
        by_level[levels[levels >= 0]] = np.flatnonzero(levels >= 0) - 2
        # All classes lie end to end on one scale, each with a length of 1.
        counts = part.counts[grid.span(source)].T + 1e-9
        bounds = (counts / counts.sum(axis=1, keepdims=True)).cumsum()
        places = bounds.searchsorted(classes + random.random(len(classes)))
        line[:] = by_level[places.clip(max=len(bounds) - 1) % len(by_level)]
    return codes


def _steps(
    part: BinnedPart,
    rehearsal: Rehearsal,
    terms: list[int],
    before: Floats,
    after: Floats,
    config: Config,
) -> Floats:
    """Return the change of each cell."""
    grid, new, n_classes = part.form.main.grid, rehearsal.new, len(before)
    kept = padded_chances(rehearsal.scores + log_shares(before))
    is_doubled = bool((after > 2 * before).any())
    # The classes' shares among batch and anchors, so that the steps need not learn those.
    start = log_shares(after - (0 if is_doubled else 1 - config.update_memory) * before)
    chances, table = padded_chances(rehearsal.scores + start), np.zeros(part.form.main.table.shape)
    anchors, sources = replace(new, weights=rehearsal.anchors), part.encoder.sources
    unit = min(1.0, float(new.weights[new.weights > 0].mean()))
    late = _late_terms(part, rehearsal, is_doubled=is_doubled)
    for term in late * (LATE_ROUNDS - 1) + terms:
        span, leaves = grid.span(term), Leaves(rehearsal.cells[term], math.prod(grid.shapes[term]))
        expected, squares, found = leaves.sums(chances, new)
        moved, moved_squares, mass = leaves.sums(chances, anchors)
        # Each of these pairs is a gradient and a curvature.
        pulls = np.array([leaves.sums(kept, anchors)[0] - moved, moved - moved_squares])
        ridge, rate = config.update_ridge * unit, config.update_joint_rate
        if term < grid.n_singles:
            few = 0.5 * before.sum() / len(new)
            pulls = _per_row(pulls, mass, few) * part.counts[span].sum(axis=1, keepdims=True)
            ridge, rate = config.update_single_ridge * unit, config.update_rate
        sums = pulls * (1 if term in late else config.update_memory)
        sums += found - expected, expected - squares
        if term < sources.first_category and (n_bins := len(sources.edges(term)) + 1) > FEW_BINS:
            reach = max(part.reaches[term], MIN_REACH)
            sums[:, :n_bins] = with_neighbours(sums[:, :n_bins], reach)
        sums[0, :, :n_classes] -= ridge * table[span]
        steps = (sums[0] / (sums[1] + ridge)).clip(-MAX_STEP, MAX_STEP) * rate * (1 - 1 / n_classes)
        leaves.step(steps, chances)
        table[span] += steps[:, :n_classes]
    return table


def _per_row(pulls: Floats, mass: Floats, few: float) -> Floats:
    """Return the anchors' mean pulls in each cell, as if it had a `few` usual anchors too."""
    usual = np.array([np.zeros(mass.shape[1]), pulls[1].sum(axis=0) / (mass.sum() + 1e-300)])
    rows = mass.sum(axis=1, keepdims=True)
    return np.asarray((pulls + few * usual[:, np.newaxis]) / (rows + few))


def _late_terms(part: BinnedPart, rehearsal: Rehearsal, *, is_doubled: bool) -> list[int]:
    """Return the columns' own terms that have a large new level, or all if a class doubles."""
    grid, sources = part.form.main.grid, part.encoder.sources
    if is_doubled:
        return list(range(grid.n_singles))
    new = rehearsal.new.count(rehearsal.cells[: grid.n_singles], grid.starts[: grid.n_singles + 1])
    is_late = new.sum(axis=1) >= LATE_ROWS + 2 * part.counts.sum(axis=1)
    categories = range(sources.first_category, sources.first_projection)
    return [source for source in categories if is_late[grid.span(source)].any()]
