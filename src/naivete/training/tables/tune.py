"""Tuning: single columns, then rounds of pairs, triples and quadruples, each with a refit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.batch import Batch
from naivete.core.data.labels import Labels
from naivete.core.data.schema import NUMBER, Schema, infer_schema
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.grid import NO_PROJECTIONS, Sources
from naivete.core.table_model import TableModel
from naivete.terms.binned.gaussian import BinnedGaussians
from naivete.terms.binned.smoothing import Layout
from naivete.terms.binned.terms import BinnedTerms
from naivete.terms.textbook import TERM_TYPES, textbook_terms
from naivete.training.config import Config
from naivete.training.draft import Draft
from naivete.training.sample import Sample, sampled
from naivete.training.stacker import Stacker, Weights
from naivete.training.tables.held_out import HeldOutTables
from naivete.training.tables.interactions import InteractionSearch
from naivete.training.tables.projections import find_projections, projection_measures
from naivete.training.tables.ridge import fit_ridge
from naivete.training.tables.scales import (
    EVERY_LEVEL,
    Binned,
    Scale,
    category_scale,
    cut_numbers,
    number_scales,
)
from naivete.training.tables.shrinkage import (
    GIVEN,
    PICKED,
    lucky_share,
    trust_in_gain,
    trust_in_sums,
)
from naivete.training.tables.smoothing import CellCounts, smooth_interactions, smooth_singles
from naivete.training.tables.survey import Columns, Survey, survey_sample
from naivete.training.tables.tuner import GAUSSIAN, RIDGE_TERM, SINGLES, Tuner
from naivete.training.targets import Targets, weight_unit
from naivete.training.text.tune import tune_text

if TYPE_CHECKING:
    from naivete.training.methods.naive_bayes import NaiveBayesMethod

# Held-out evidence for text is an array of rows by classes.
MAX_TEXT_SCORES = 4_000_000
TEXT_ONLY_ROWS = 2000
# The textbook kinds that are stacked as one term each, and the folds that hold their rows out.
FAMILIES = [kind for kind in TERM_TYPES if kind not in (NUMBER, "categorical", "text")]
FOLDS = 5


def tune_table(sample: Sample, method: "NaiveBayesMethod", config: Config) -> Draft:
    """Choose the terms, their smoothing and their weights. Text learns from the whole sample."""
    drawn = _without_empty_classes(sample.batch)
    schema = infer_schema(drawn.data, method.columns)
    drawn = replace(drawn, data=schema.align(drawn.data))
    most = _most_rows(schema, drawn.labels.n_classes, config)
    chosen, _ = sampled(drawn.labels, drawn.rows, most, config.class_quota)
    rows = drawn if len(chosen) == len(drawn) else drawn.take(chosen)
    survey = survey_sample(rows, schema, method.columns, config)
    batch, schema, places = survey.batch, survey.schema, drawn.rows.searchsorted(survey.batch.rows)

    texts, outside = {}, {}
    for column in schema.of_kind("text"):
        name = f"text {column!r}"
        texts[name], outside[name] = tune_text(drawn, column, places, method.alpha, config)
    state, folds = textbook_terms(batch, schema, FAMILIES), _folds(batch.labels.codes)
    outside |= {terms.name: terms.held_out(batch, folds, method.alpha) for terms in state}
    # A text term is calibrated already, so alone it needs no weight.
    if len(schema.used) == len(texts) <= 1:
        config = replace(config, stacking=False)
    if method.interactions is not None:
        config = replace(config, interactions=int(method.interactions))
    binned, weights = _tune_binned(survey, outside, method.alpha, config)

    shared = {name: float(weights.shared[weights.place(name)][0]) for name in outside}
    model = TableModel(
        batch.labels.classes,
        batch.labels.class_weights,
        method,
        (*binned, *state),
        remarks=tuple(survey.notes[name] for name in schema.names if name in survey.notes),
        schema=schema,
    )
    is_counted = (
        sample.is_whole and len(batch) == len(drawn) and drawn.labels is sample.batch.labels
    )
    scaled = tuple(part.scaled(shared[name]) for name, part in texts.items())
    return Draft(model, is_counted, shared, weights.offsets, scaled)


def _without_empty_classes(batch: Batch) -> Batch:
    labels = batch.labels
    if (is_present := labels.class_weights > 0).all():
        return batch
    codes = (is_present.cumsum() - 1).astype(np.int32)[labels.codes]
    return replace(batch, labels=Labels(labels.classes[is_present], codes, labels.weights))


def _folds(codes: Codes) -> Array:
    """Deal out the rows of each class in turn. Too few rows all get one fold."""
    folds = np.zeros(len(codes), np.int64)
    if len(codes) >= FOLDS:
        folds[np.argsort(codes, kind="stable")] = np.arange(len(codes)) % FOLDS
    return folds


def _most_rows(schema: Schema, n_classes: int, config: Config) -> int:
    most = config.capacity(len(schema.names))
    if not schema.of_kind("text"):
        return most
    return TEXT_ONLY_ROWS if len(schema.used) == 1 else min(most, MAX_TEXT_SCORES // n_classes)


def _tune_binned(
    survey: Survey, outside: Mapping[str, Floats], alpha: float, config: Config
) -> tuple[list[BinnedTerms], Weights]:
    """Return the tables, if any column has one, and the weights of all terms."""
    rows, columns, random = survey.rows, survey.columns, np.random.default_rng(0)
    binned = cut_numbers(columns.numbers, rows.n_classes, config)
    can_tune = config.stacking and len(rows) >= config.min_stacked_rows
    can_tune &= 1 < rows.n_classes < len(rows)
    can_project = can_tune and config.interactions > 0 and config.projections
    sources, scales, codes = _make_sources(
        columns, binned, rows, config, random if can_project else None
    )
    counted = CellCounts.of(
        Layout.of([[scale.ruler(EVERY_LEVEL)] for scale in scales]), codes, rows
    )
    smoothing, gains = smooth_singles(counted, alpha, config)
    gaussians = BinnedGaussians.of(binned.values, counted.layout.grid.starts)
    tuner = Tuner(rows, outside, config, random)
    if config.gaussian:
        tables = gaussians.held_out(counted.counts, counted.squares)
        tuner.add_whole(GAUSSIAN, counted.scores(len(binned.values), tuner.tested, *tables))
    ridge = np.zeros((0, rows.n_classes))
    if config.ridge:
        ridge, held_out = fit_ridge(gaussians, counted, tuner.tested, random)
        tuner.add_whole(RIDGE_TERM, held_out)
    tuner.add(SINGLES, HeldOutTables.of(counted, smoothing), 1 / np.sqrt(len(scales) + 1))
    if can_tune:
        search = InteractionSearch.of(scales, codes, gains, sources.first_projection, tuner)
        factor = _fit_weights(tuner, search, alpha)
        # Weights fitted to a few dozen rows are largely luck.
        if config.shrinkage:
            tuner.shrink(factor, (config.min_stacked_rows / len(rows)) ** 2)
    else:
        tuner.shrink(0.0, 1.0)
    terms = [_gathered(survey, sources, gaussians, ridge, tuner)] if scales else []
    return terms, tuner.weights


def _gathered(
    survey: Survey, sources: Sources, gaussians: BinnedGaussians, ridge: Floats, tuner: Tuner
) -> BinnedTerms:
    """Gather the terms still in use."""
    groups, weights, labels = tuner.groups.values(), tuner.weights, survey.batch.labels
    terms = [(group, term) for group in groups for term in group.active.tolist()]
    layout = Layout.of([group.layout.term_rulers(term) for group, term in terms])
    counts = [g.counts[slice(*g.layout.grid.starts[t : t + 2])] for g, t in terms]
    projected = projection_measures(sources, survey.measures, survey.columns.numbers)
    measures, unit = (*survey.measures, *projected), weight_unit(labels.weights)
    return BinnedTerms(
        CellEncoder(
            survey.numbers, survey.cycles, measures, survey.categories, sources, layout.grid
        ),
        layout,
        np.concatenate([group.smoothing[group.active] for group in groups]),
        np.concatenate([weights.of(name) for name in tuner.groups]),
        gaussians,
        weights.of(GAUSSIAN).sum(axis=0),
        ridge * weights.of(RIDGE_TERM).sum(axis=0),
        labels.class_weights,
        unit,
        np.concatenate(counts) * unit,
    )


def _fit_weights(tuner: Tuner, search: InteractionSearch, alpha: float) -> float:
    """Weigh the single terms, add any interactions, and return how far to trust the result."""
    fit = tuner.fit(is_last=not tuner.config.interactions)
    trust = trust_in_gain(fit, tuner, GIVEN)
    modest = trust_in_sums(fit, tuner) if trust < 1 else 0.0
    if tuner.config.interactions:
        singles, gain, n_offered = tuner.weights, fit.gain, tuner.n_offered
        fit = _add_interactions(tuner, search, fit, alpha)
        trust = max(trust, trust_in_gain(fit, tuner, PICKED))
        if trust < modest:  # Only the single terms have shown their worth.
            tuner.prune(least=np.inf)
            tuner.fit(is_last=True)
        else:
            share = lucky_share(fit.gain - gain, tuner.n_offered - n_offered, tuner.rows.n_classes)
            tuner.weights = tuner.weights.mixed(singles, share)
    return max(trust, modest)


def _make_sources(
    columns: Columns,
    numbers: Binned,
    rows: Targets,
    config: Config,
    random: np.random.Generator | None,
) -> tuple[Sources, list[Scale], Codes]:
    """Code the columns and, given a generator, projections of the numbers."""
    scales, counts = number_scales(numbers, rows, 0, config), columns.category_counts
    for codes, count in zip(columns.categories, counts, strict=True):
        scales.append(category_scale(len(scales), codes, count, rows.n_classes, config))
    projections, values = NO_PROJECTIONS, columns.numbers[:0]
    if random is not None:
        projections, values = find_projections(columns.numbers, numbers, rows, random)
    projected = cut_numbers(values, rows.n_classes, config)
    scales += number_scales(projected, rows, len(scales), config)
    codes = np.concatenate([numbers.codes, columns.categories, projected.codes])
    return Sources(numbers.bins, counts, projections, projected.bins), scales, codes


def _add_interactions(
    tuner: Tuner, search: InteractionSearch, fit: Stacker, alpha: float
) -> Stacker:
    for turn, order in enumerate(tuner.config.orders):
        count = (tuner.config.interactions + len(tuner.config.orders) - 1 - turn) // len(
            tuner.config.orders
        )
        terms = search.best_terms([*tuner.groups.values()][-1].layout.grid, order, count, fit)
        if not terms:
            break
        counted = CellCounts.of(Layout.of(terms), search.codes, tuner.rows)
        smoothing = smooth_interactions(counted, order, alpha, tuner.config)
        tuner.add(f"order {order}", HeldOutTables.of(counted, smoothing), 0.0)
        fit = tuner.fit(is_last=False)
        tuner.prune()
    return tuner.fit(is_last=True)
