"""Training the default model: tune on a sample of the rows, then count them all."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.labels import Labels, unite_classes
from naivete.core.data.schema import Schema, infer_schema
from naivete.core.statistics.fold import placed
from naivete.core.statistics.levels import LevelCounts
from naivete.errors import InputError
from naivete.models.summary import Summary
from naivete.models.table_model import Batch, TableSettings
from naivete.models.tuned import TunedModel
from naivete.models.tuned_columns import Survey, survey_sample
from naivete.models.tuned_encoder import Encoder
from naivete.models.tuned_families import Families, held_out_families, summarize_families
from naivete.models.tuned_values import projection_measures
from naivete.models.words import TextTerm
from naivete.training.plan import Plan
from naivete.training.rows import weight_unit
from naivete.training.sample import Piece, Sample, capacity, sampled
from naivete.training.tune import INTERACTIONS, Options, tune

# Held-out evidence for text is an array of rows by classes.
MAX_TEXT_SCORES = 4_000_000
TEXT_ONLY_ROWS = 2000


def train_tuned(passes: Callable[[], Iterable[Batch]], settings: TableSettings) -> TunedModel:
    draft = Draft.of(draw_sample(passes(), settings), settings)
    if draft.sample_counts is not None:
        return draft.finish(draft.sample_counts)
    return draft.finish(reduce(Counts.merge, map(draft.counter.count, passes())))


def draw_sample(batches: Iterable[Batch], settings: TableSettings, first_row: int = 0) -> Sample:
    sample = None
    for batch in batches:
        sample = Sample.of(batch, settings.columns, first_row, sample)
        first_row += len(batch.table)
    if sample is None:
        raise InputError("There are no rows to learn from.")
    return sample.cut()


@dataclass(frozen=True)
class Counts:
    """What the second pass adds up: `cells[cell, class]`, and any textbook families."""

    classes: Array
    class_weights: Floats
    cells: Floats
    summaries: tuple[Summary, ...]

    def among(self, classes: Array, places: Array) -> "Counts":
        if len(classes) == len(self.classes):
            return self
        weights = placed(self.class_weights, places, len(classes), axis=0)
        summaries = tuple(s.with_classes(places, len(classes)) for s in self.summaries)
        return Counts(classes, weights, placed(self.cells, places, len(classes), 1), summaries)

    def merge(self, other: "Counts") -> "Counts":
        classes, my_places, their_places = unite_classes(self.classes, other.classes)
        mine, theirs = self.among(classes, my_places), other.among(classes, their_places)
        weights, cells = mine.class_weights + theirs.class_weights, mine.cells + theirs.cells
        pairs = zip(mine.summaries, theirs.summaries, strict=True)
        return Counts(classes, weights, cells, tuple(a.merge(b) for a, b in pairs))


@dataclass(frozen=True)
class Counter:
    """All that a worker needs for the second pass. It holds no rows."""

    schema: Schema
    encoder: Encoder

    def count(self, batch: Batch) -> Counts:
        table, labels, grid = self.schema.align(batch.table), batch.labels, self.encoder.grid
        cells = np.zeros((0, labels.n_classes))
        if grid.terms:
            cells = LevelCounts.of(self.encoder.block(table), labels, np.diff(grid.starts)).counts
        summaries = summarize_families(table, self.schema, labels)
        return Counts(labels.classes, labels.class_weights, cells, summaries)


@dataclass(frozen=True)
class Draft:
    """A tuned model that lacks only its counts. If the sample was all rows, it has those too.

    `classes` and their weights are as tuning saw them. `unit` is the weight that counts as a row.
    """

    settings: TableSettings
    counter: Counter
    plan: Plan
    classes: Array
    class_weights: Floats
    unit: float
    texts: tuple[tuple[TextTerm, Array], ...]
    notes: tuple[str, ...]
    sample_counts: Counts | None = None

    @classmethod
    def of(cls, sample: Sample, settings: TableSettings) -> "Draft":
        drawn, is_everything = sample.drawn()
        if not len(drawn.table):
            raise InputError("Nothing was learned: the sample weights are all zero.")
        schema = infer_schema(drawn.table, settings.columns)
        chosen, _ = sampled(
            drawn.labels, drawn.positions, _most_rows(schema, drawn.labels.n_classes)
        )
        survey = survey_sample(drawn.take(chosen), schema, settings.columns)
        draft = _tune(survey, drawn, settings)
        if not is_everything:
            return draft
        if len(survey.rows) < len(drawn.table):
            counts = draft.counter.count(Batch(drawn.table, drawn.labels))
        else:
            labels, places = drawn.labels, np.flatnonzero(drawn.labels.class_weights)
            cells = placed(draft.plan.counts * draft.unit, places, labels.n_classes, axis=1)
            summaries = summarize_families(drawn.table, survey.schema, labels)
            counts = Counts(labels.classes, labels.class_weights, cells, summaries)
        return replace(draft, sample_counts=counts)

    def finish(self, counts: Counts) -> TunedModel:
        classes, count_places, places = unite_classes(counts.classes, self.classes)
        counts = counts.among(classes, count_places)
        plan = self.plan.with_classes(places, len(classes))
        cells, grid = np.ascontiguousarray(counts.cells), plan.grid
        scales = self._scales(counts.class_weights, places)
        evidence = plan.evidence(cells * scales, counts.class_weights * scales)
        text_weights, family_weights = np.split(plan.outside_weights, [len(self.texts)])
        texts = [
            term.scaled(weight).with_classes(classes.searchsorted(own), len(classes))
            for (term, own), weight in zip(self.texts, text_weights.tolist(), strict=True)
        ]
        return TunedModel(
            classes,
            counts.class_weights,
            self.settings,
            self.counter.schema,
            self.counter.encoder,
            evidence,
            cells[: grid.starts[grid.n_singles]].copy(),
            _importances(evidence, cells, grid.starts, counts.class_weights),
            plan.offsets,
            tuple(texts),
            Families(counts.summaries, family_weights),
            self.notes,
        )

    def _scales(self, class_weights: Floats, places: Array) -> Floats:
        """Return factors that turn weights into rows, with the classes in the sample's shares."""
        rates = self.class_weights / np.maximum(class_weights[places], self.class_weights)
        scales = np.ones(len(class_weights))
        scales[places] = rates / rates.max()
        return scales / self.unit


def _importances(evidence: Floats, cells: Floats, starts: Array, class_weights: Floats) -> Floats:
    """Return `part.importance` for all terms at once."""
    priors, frequencies = class_weights / class_weights.sum(), cells @ np.ones(len(class_weights))
    spreads = np.abs(evidence - (evidence @ priors)[:, np.newaxis]) @ priors
    moves, totals = np.add.reduceat([spreads * frequencies, frequencies], starts[:-1], axis=1)
    return np.asarray(2 * moves / np.maximum(totals, 1e-300))


def _most_rows(schema: Schema, n_classes: int) -> int:
    most = capacity(len(schema.names))
    if not schema.of_kind("text"):
        return most
    return TEXT_ONLY_ROWS if len(schema.used) == 1 else min(most, MAX_TEXT_SCORES // n_classes)


def _tune(survey: Survey, drawn: Piece, settings: TableSettings) -> Draft:
    """Tune on the surveyed rows. Text learns from all that were drawn."""
    piece, rows, columns = survey.piece, survey.rows, survey.columns
    present = np.flatnonzero(piece.labels.class_weights)
    labels = Labels(piece.labels.classes[present], rows.labels, piece.labels.weights)
    chosen = drawn.positions.searchsorted(piece.positions)
    texts = [
        TextTerm.learn(drawn.table, name, drawn.labels, chosen, settings.alpha)
        for name in survey.schema.of_kind("text")
    ]
    outside = [evidence[:, present] for _, evidence in texts]
    outside += held_out_families(piece.table, survey.schema, labels, settings.alpha)
    # A text term is calibrated already, so alone it needs no weight.
    is_settled = len(survey.schema.used) == len(texts) <= 1
    interactions = INTERACTIONS if settings.interactions is None else int(settings.interactions)
    options = Options(settings.alpha, interactions, not is_settled)
    plan = tune(replace(columns, outside=outside), rows, options)
    projected = projection_measures(plan.sources, survey.measures, columns.numbers)
    measures = (*survey.measures, *projected)
    encoder = Encoder(
        survey.numbers, survey.cycles, measures, survey.categories, plan.sources, plan.grid
    )
    terms = tuple((term, drawn.labels.classes) for term, _ in texts)
    notes = tuple(survey.notes[name] for name in survey.schema.names if name in survey.notes)
    return Draft(
        settings,
        Counter(survey.schema, encoder),
        plan,
        labels.classes,
        labels.class_weights,
        weight_unit(labels.weights),
        terms,
        notes,
    )
