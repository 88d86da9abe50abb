"""Tuning: single columns, then rounds of pairs, triples and quadruples, each with a refit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.training.bells import Bells
from naivete.training.chance import GIVEN, PICKED, lucky_share, trust_in_gain, trust_in_sums
from naivete.training.grid import NO_PROJECTIONS, Sources
from naivete.training.held_out import Counted
from naivete.training.interactions import Search
from naivete.training.lines import fit_lines
from naivete.training.plan import Plan
from naivete.training.projections import find_projections
from naivete.training.rows import Rows
from naivete.training.scales import (
    EVERY_LEVEL,
    Binned,
    Scale,
    category_scale,
    cut_numbers,
    number_scales,
)
from naivete.training.smoothing import Layout, Tally, smooth_interactions, smooth_singles
from naivete.training.tuner import Tuner
from naivete.training.weights import WeightFit

INTERACTIONS = 75
ORDERS = (2, 3, 4)
MIN_ROWS = 20


@dataclass(frozen=True)
class Columns:
    """The sample, indexed [column, row]. NaN, or the code -1, is a missing cell.

    Each of `outside` is the held-out evidence [row, class] of a term that is learned elsewhere.
    """

    numbers: Floats
    categories: Codes
    category_counts: Array
    outside: Sequence[Floats] = ()


@dataclass(frozen=True)
class Options:
    """`alpha` multiplies every pseudo-count. Without `fits_weights`, none is fitted."""

    alpha: float = 1.0
    interactions: int = INTERACTIONS
    fits_weights: bool = True


def tune(columns: Columns, rows: Rows, options: Options) -> Plan:
    """Choose the terms, their smoothing and their weights."""
    random, binned = np.random.default_rng(0), cut_numbers(columns.numbers, rows.n_classes)
    can_tune = options.fits_weights and len(rows) >= MIN_ROWS and 1 < rows.n_classes < len(rows)
    can_combine = can_tune and options.interactions > 0
    sources, scales, codes = _make_sources(columns, binned, rows, random if can_combine else None)
    tally = Tally.of(Layout.of([[scale.ruler(EVERY_LEVEL)] for scale in scales]), codes, rows)
    smoothing, gains = smooth_singles(tally, options.alpha)
    bells = Bells.of(binned.values, tally.layout.grid.starts)
    tuner = Tuner(rows, columns.outside, random)
    tuner.add_whole(bells.held_out(tally, tuner.tested))
    lines, held_out = fit_lines(bells, tally, tuner.tested, random)
    tuner.add_whole(held_out)
    tuner.add(Counted.of(tally, smoothing), 1 / np.sqrt(len(scales) + 1))
    if can_tune:
        search = Search.of(scales, codes, gains, sources.first_projection, tuner)
        # Weights fitted to a few dozen rows are largely luck.
        tuner.temper(_fit_weights(tuner, search, options), (MIN_ROWS / len(rows)) ** 2)
    else:
        tuner.temper(0.0, 1.0)
    return Plan.of(sources, bells, lines, tuner)


def _fit_weights(tuner: Tuner, search: Search, options: Options) -> float:
    """Weigh the single terms, add any interactions, and return how far to trust the result."""
    fit = tuner.fit(is_last=not options.interactions)
    trust = trust_in_gain(fit, tuner, GIVEN)
    modest = trust_in_sums(fit, tuner) if trust < 1 else 0.0
    if options.interactions:
        singles, gain, n_offered = tuner.weights, fit.gain, tuner.n_offered
        fit = _add_interactions(tuner, search, fit, options)
        trust = max(trust, trust_in_gain(fit, tuner, PICKED))
        if trust < modest:  # Only the single terms have shown their worth.
            tuner.prune(least=np.inf)
            tuner.fit(is_last=True)
        else:
            share = lucky_share(fit.gain - gain, tuner.n_offered - n_offered, tuner.rows.n_classes)
            tuner.weights = tuner.weights.mixed(singles, share)
    return max(trust, modest)


def _make_sources(
    columns: Columns, numbers: Binned, rows: Rows, random: np.random.Generator | None
) -> tuple[Sources, list[Scale], Codes]:
    """Code the columns and, given a generator, projections of the numbers."""
    scales, counts = number_scales(numbers, rows, 0), columns.category_counts
    for codes, count in zip(columns.categories, counts, strict=True):
        scales.append(category_scale(len(scales), codes, count, rows.n_classes))
    projections, values = NO_PROJECTIONS, columns.numbers[:0]
    if random is not None:
        projections, values = find_projections(columns.numbers, numbers, rows, random)
    projected = cut_numbers(values, rows.n_classes)
    scales += number_scales(projected, rows, len(scales))
    codes = np.concatenate([numbers.codes, columns.categories, projected.codes])
    return Sources(numbers.bins, counts, projections, projected.bins), scales, codes


def _add_interactions(tuner: Tuner, search: Search, fit: WeightFit, options: Options) -> WeightFit:
    for turn, order in enumerate(ORDERS):
        count = (options.interactions + len(ORDERS) - 1 - turn) // len(ORDERS)
        terms = search.best_terms(tuner.groups[-1].layout.grid, order, count, fit)
        if not terms:
            break
        tally = Tally.of(Layout.of(terms), search.codes, tuner.rows)
        smoothing = smooth_interactions(tally, order, options.alpha)
        tuner.add(Counted.of(tally, smoothing), 0.0)
        fit = tuner.fit(is_last=False)
        tuner.prune()
    return tuner.fit(is_last=True)
