"""Tuning a table: from a sample to a draft that lacks only the sums of all rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import all_cells
from naivete.core.data.labels import Labels, text_keys
from naivete.core.data.schema import NUMBER, Schema, infer_schema
from naivete.core.forms.tables import Fallback
from naivete.core.table_model import TableModel
from naivete.parallel import tiles
from naivete.terms.binned.terms import CellSums, Weighing
from naivete.terms.textbook import TERM_TYPES, textbook_terms
from naivete.training.config import Config
from naivete.training.draft import Draft
from naivete.training.sample import Sample, row_width, sampled, sampling_rates
from naivete.training.tables.coding import Coded, code_sample
from naivete.training.tables.constraints import ColumnConstraints
from naivete.training.tables.fallback import fit_fallbacks
from naivete.training.tables.finish import TableDraft
from naivete.training.tables.layers import Layers, Tuned
from naivete.training.tables.sparse import row_digests, steadied, with_sparse_kinds
from naivete.training.tables.survey import Survey
from naivete.training.text.tune import tune_texts

if TYPE_CHECKING:
    from naivete.training.methods.naive_bayes import NaiveBayesMethod

# Held-out evidence for text is an array of rows by classes.
MAX_TEXT_SCORES = 4_000_000
TEXT_ONLY_ROWS = 2000
# The textbook kinds that are stacked as one term each.
FAMILIES = [kind for kind in TERM_TYPES if kind not in (NUMBER, "categorical", "text")]
MAX_REFINED_CLASSES = 1000
KEPT_ROWS = 25_000


def tune_table(sample: Sample, method: "NaiveBayesMethod", config: Config) -> Draft:
    """Choose the terms, their smoothing and their weights. Text learns from the whole sample."""
    drawn, seed = _without_empty_classes(sample.batch), method.random_state or 0
    random = np.random.default_rng(seed)
    schema = sample.schema or infer_schema(drawn.data, method.columns)
    schema = with_sparse_kinds(schema, drawn.data)
    constraints = ColumnConstraints(method, schema, drawn.labels.n_classes)
    drawn = replace(drawn, data=schema.align(drawn.data))
    unlabeled = None if sample.unlabeled is None else schema.align(sample.unlabeled)
    chosen, _ = sampled(
        drawn.labels, drawn.rows, _most_rows(schema, drawn, config), config.class_quota
    )
    batch = drawn if len(chosen) == len(drawn) else drawn.take(chosen)
    survey = Survey(batch, schema, constraints.kept, _other_keys(batch, schema), config)
    coded, schema = code_sample(survey, constraints.directions, config, random), survey.schema

    texts, outside, columns = {}, {}, sorted(schema.of_kind("text"), key=str)
    asked = chosen[coded.places]
    for part, evidence in tune_texts(drawn, columns, asked, method.alpha, config, seed, unlabeled):
        name = f"text {part.encoder.column!r}"
        texts[name], outside[name] = part, evidence
    state = [steadied(terms, batch.data) for terms in textbook_terms(batch, schema, FAMILIES)]
    if state:
        rows = _dealt(batch, coded, survey.distinct.unit)
        outside |= {t.name: t.held_out(rows, coded.rows.folds // 2, method.alpha) for t in state}
    # A text term is calibrated already, so alone it needs no weight.
    if len(schema.used) == len(texts) <= 1:
        config = replace(config, stacking=False)
    allowed = constraints.by_source(coded.encoder)
    more = None
    if unlabeled is not None and coded.scales:
        more = all_cells(coded.encoder.block(unlabeled))
    layers = Layers(coded, outside, allowed, method.alpha, config, random, more)
    tuned = layers.fit()

    labels, is_counted = batch.labels, sample.is_whole and batch.labels is sample.batch.labels
    model = TableModel(
        labels.classes,
        labels.class_weights,
        method,
        tuple(state),
        remarks=survey.notes,
        schema=schema,
    )
    scaled = tuple(part.scaled(tuned.outside[name]) for name, part in texts.items())
    if not coded.scales:
        return Draft(model, is_counted, tuned.outside, tuned.constant, scaled, tested=layers.tested)
    fallbacks: tuple[Fallback, ...] = ()
    if tuned.layers and len(coded.scales) > 1 and config.fallback:
        others = _weighted_sum(outside, tuned.outside, coded)
        fallbacks = fit_fallbacks(
            coded, layers.singles.ranking, allowed, others, method.alpha, random
        )
    is_larger = not (sample.is_whole and batch is drawn)
    can_refine = config.refining and 1 < labels.n_classes <= MAX_REFINED_CLASSES
    can_refine &= not (outside or survey.is_oversampled)
    sums = _sample_sums(batch, coded, survey, tuned, is_larger, refines=is_larger and can_refine)
    return TableDraft(
        replace(model, state=(sums, *state)),
        is_counted,
        tuned.outside,
        tuned.constant,
        scaled,
        codes=coded.codes[:, :KEPT_ROWS].copy(),
        rows=coded.rows.take(slice(KEPT_ROWS)),
        sampled=sums.gradients,
        directions=allowed.directions,
        fallbacks=fallbacks,
        reaches=layers.singles.reaches,
        layers=tuned.layers,
        sampled_weight=float(coded.rows.totals.sum()),
        n_forests=tuned.n_forests,
        config=config,
        tested=layers.tested,
    )


def _without_empty_classes(batch: Batch) -> Batch:
    labels = batch.labels
    if (is_present := labels.class_weights > 0).all():
        return batch
    codes = (is_present.cumsum() - 1).astype(np.int32)[labels.codes]
    return replace(batch, labels=replace(labels, classes=labels.classes[is_present], codes=codes))


def _most_rows(schema: Schema, batch: Batch, config: Config) -> int:
    most = config.capacity(row_width(batch.data))
    if not schema.of_kind("text"):
        return most
    if len(schema.used) == 1:
        return TEXT_ONLY_ROWS
    return min(most, MAX_TEXT_SCORES // batch.labels.n_classes)


def _other_keys(batch: Batch, schema: Schema) -> list[Array]:
    """Return numbers that tell rows apart by their columns that are not binned."""
    texts = [
        text_keys(batch.data.strings(name)) for name in sorted(schema.of_kind("text"), key=str)
    ]
    names = schema.of_kind(*FAMILIES)
    return [*texts, row_digests(batch.data, names)] if names else texts


def _dealt(batch: Batch, coded: Coded, unit: float) -> Batch:
    """Return the sample's rows as they were dealt to the folds."""
    labels = Labels(batch.labels.classes, coded.rows.labels, coded.rows.weights * unit)
    return Batch(batch.data.take(coded.places), labels)


def _weighted_sum(
    evidence: Mapping[str, Floats], weights: Mapping[str, float], coded: Coded
) -> Floats:
    total = np.zeros((len(coded.tested), coded.rows.n_classes))
    for name, own in evidence.items():
        total += weights[name] * own[: len(total)]
    return total


def _sample_sums(
    batch: Batch, coded: Coded, survey: Survey, tuned: Tuned, is_larger: bool, *, refines: bool
) -> CellSums:
    """Return the sums of the sample. If the data `is_larger`, rare classes may be overdrawn."""
    rows, grid, distinct = coded.rows, tuned.tables.grid, survey.distinct
    limits = distinct.limits.copy()
    np.maximum.at(limits, distinct.labels.codes, distinct.labels.weights)
    rates = sampling_rates(batch) if is_larger else np.ones(rows.n_classes)
    singles = replace(grid, terms=grid.terms[: grid.n_singles])
    counts = rows.count(singles.cells(coded.codes), singles.starts) * distinct.unit
    n_summed = 1 if rows.n_classes == 2 else rows.n_classes
    sums = CellSums(
        coded.encoder,
        tuned.tables,
        np.log(rows.priors) + tuned.constant if refines else None,
        Weighing(distinct.unit, limits, rates),
        np.arange(rows.n_classes),
        counts.round(6),
        rows.totals,
        np.zeros((grid.starts[-1], n_summed if refines else 0, 2)),
    )
    for first, last in tiles(0, len(rows) if refines else 0, 1024):
        cells, own = grid.cells(coded.codes[:, first:last]), slice(first, last)
        sums.add_gradients(cells, rows.labels[own], rows.weights[own], sums.gradients)
    return sums
