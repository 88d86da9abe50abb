"""Columns that the user gave a textbook family, inside the default model: one weight a family."""

from dataclasses import replace
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.labels import Labels
from naivete.core.data.schema import Schema
from naivete.core.data.table import Table
from naivete.core.forms.quadratic import Quadratic
from naivete.core.forms.scorer import Scorer
from naivete.models.part import Part
from naivete.models.plain import SUMMARIES
from naivete.models.summary import Summary
from naivete.records import record, require_array

KINDS = ("gaussian", "bernoulli", "poisson", "counts")
FOLDS = 5
# One wild score should not decide a weight.
MAX_EVIDENCE = 100.0


@record("families")
class Families:
    summaries: tuple[Summary, ...]
    weights: Floats

    def __post_init__(self) -> None:
        require_array(self.weights, (len(self.summaries),))

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        parts = []
        for summary, weight in zip(self.summaries, self.weights.tolist(), strict=True):
            for part in summary.parts(alpha, class_weights):
                part.form = _scaled(part.form, weight)
                parts.append(part)
        return parts


def _scaled(form: Any, weight: float) -> Any:
    if isinstance(form, Quadratic):
        return replace(form, scale=form.scale * weight**0.5, offset=form.offset * weight)
    offsets = None if form.offsets is None else form.offsets * weight
    return replace(form, weights=form.weights * weight, offsets=offsets)


def summarize_families(table: Table, schema: Schema, labels: Labels) -> tuple[Summary, ...]:
    named = [(kind, schema.of_kind(kind)) for kind in KINDS]
    return tuple(SUMMARIES[kind].of(table, kind, names, labels) for kind, names in named if names)


def held_out_families(table: Table, schema: Schema, labels: Labels, alpha: float) -> list[Floats]:
    """Return each family's evidence [row, class], from the folds that the row is not in."""
    n_families = sum(bool(schema.of_kind(kind)) for kind in KINDS)
    evidence = np.zeros((n_families, len(table), labels.n_classes))
    if not n_families or len(table) < FOLDS:
        return list(evidence)
    folds: Array = np.empty(len(table), np.int64)
    folds[np.argsort(labels.codes, kind="stable")] = np.arange(len(table)) % FOLDS
    for fold in range(FOLDS):
        inside, outside = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        known, tested = labels.take(inside), table.take(outside)
        for place, summary in enumerate(summarize_families(table.take(inside), schema, known)):
            parts = summary.parts(alpha, known.class_weights)
            scorer = Scorer(np.zeros(labels.n_classes), [part.form.relative() for part in parts])
            blocks = [part.block(tested) for part in parts]
            evidence[place, outside] = scorer.log_probabilities(blocks, len(outside))
    return list(np.maximum(evidence, -MAX_EVIDENCE))
