"""Teach a tuned model more rows. They are held-out data for it, since it has not seen them."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from naivete.arrays import Floats
from naivete.core.batch import Batch
from naivete.core.conformal import HeldOut, Truths
from naivete.core.forms.log_odds import log_shares
from naivete.core.forms.scorer import Scorer
from naivete.core.part import Part
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.terms.binned.part import BinnedPart
from naivete.terms.text.terms import LearningPart, NgramPart
from naivete.training.config import Config
from naivete.training.text.online import learning, update_text
from naivete.wording import listing


def update_tuned(model: TableModel, batch: Batch, config: Config) -> TableModel:
    """Return the model after one more batch, whose classes may be new."""
    _check_columns(model, batch, config)
    model = model.with_classes(batch.labels.classes)
    batch = Batch(model.prepare(batch.data), batch.labels.among(model.classes))
    class_weights = model.class_weights + batch.labels.class_weights

    scores = _scores(model, batch, class_weights)
    parts = [_updated(model, part, batch, scores, config) for part in model.tuned]
    state = tuple(terms.merge(terms.summarize(batch)) for terms in model.state)
    model = replace(model, class_weights=class_weights, state=state, tuned=tuple(parts))
    # A few rows are too often corrections, and no fair draw.
    if np.count_nonzero(batch.weights) < config.min_stacked_rows:
        return model
    return replace(model, held_out=_held_out(model, batch, scores))


def _held_out(model: TableModel, batch: Batch, scores: Floats) -> HeldOut:
    """Add the batch's scores to those behind the sets. Older ones fade as the model grows."""
    weights, total = batch.weights, float(model.class_weights.sum())
    truths = Truths.of(scores, batch.labels.codes, weights / weights[weights > 0].mean())
    if (earlier := model.held_out) is not None:
        kept = earlier.truths(model.classes, min(1.0, earlier.n_trained / total))
        truths = Truths.joined([kept, truths])
    priors = model.class_weights / total
    return HeldOut.of(model.classes, priors, priors, total, truths)


def _check_columns(model: TableModel, batch: Batch, config: Config) -> None:
    """Columns that a few rows could not tell from constants would be lost for good."""
    chosen, n_rows = cast(Any, model.method).columns, model.class_weights.sum()
    if n_rows >= config.min_stacked_rows or isinstance(chosen, str):
        return
    meant = {*(chosen or ()), *batch.data.kinds}
    if lost := [name for name in model.schema.of_kind("ignore") if name not in meant]:
        raise InputError(
            f"The model was fitted on too few rows to use {listing(lost)}, and an update cannot "
            "bring a column back. Start with a larger batch, or use the plain model, which learns "
            "from the first row on."
        )


def _scores(model: TableModel, batch: Batch, class_weights: Floats) -> Floats:
    """Return the scores (rows, k) of the parts as they were. The priors include the new rows."""
    base = log_shares(class_weights) + (0.0 if model.offsets is None else model.offsets)
    return Scorer(base, [part.form for part in model.parts]).scores(*model.blocks(batch.data))


def _updated(model: TableModel, part: Part, batch: Batch, scores: Floats, config: Config) -> Part:
    class_weights = model.class_weights + batch.labels.class_weights
    if isinstance(part, NgramPart | LearningPart):
        texts, labels = batch.data.strings(part.encoder.column), batch.labels
        were_wrong = scores.argmax(axis=1) != labels.codes
        return update_text(learning(part), texts, labels, class_weights, were_wrong, config)
    if isinstance(part, BinnedPart):
        # Only tables pay for these imports.
        from naivete.training.tables.constraints import ColumnConstraints
        from naivete.training.tables.update import update_tables

        own = Scorer(log_shares(class_weights), [part.form])
        others = scores - own.scores([part.block(batch.data)], len(batch))
        constraints = ColumnConstraints(cast(Any, model.method), model.schema, len(class_weights))
        allowed = constraints.by_source(part.encoder)
        return update_tables(part, batch, others, model.class_weights, allowed, config)
    return part
