"""Teach a tuned model more rows. They are held-out data for it, since it has not seen them."""

from dataclasses import replace

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.labels import unite_classes
from naivete.core.forms.scorer import Scorer
from naivete.core.part import Part
from naivete.core.statistics.fold import placed
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.terms.binned.part import BinnedPart
from naivete.terms.text.terms import LearningPart, NgramPart
from naivete.training.config import Config
from naivete.training.text.online import learning, update_text


def update_tuned(model: TableModel, batch: Batch, config: Config) -> TableModel:
    """Return the model after one more batch, whose classes may be new."""
    model = with_classes(model, batch.labels.classes)
    batch = Batch(model.prepare(batch.data), batch.labels.among(model.classes))
    class_weights = model.class_weights + batch.labels.class_weights

    scores = _held_out(model, batch, class_weights)
    parts = [_updated(part, batch, scores, class_weights, config) for part in model.tuned]
    return replace(model, class_weights=class_weights, tuned=tuple(parts))


def _held_out(model: TableModel, batch: Batch, class_weights: Floats) -> Floats:
    """Return the scores (rows, k) of the parts as they were. The priors include the new rows."""
    base = np.log(np.maximum(class_weights / class_weights.sum(), 1e-300))
    base += 0.0 if model.offsets is None else model.offsets
    return Scorer(base, [part.form for part in model.parts]).scores(*model.blocks(batch.data))


def with_classes(model: TableModel, others: Array) -> TableModel:
    """Return the model with these classes too, each with no rows if it is new."""
    classes, places, _ = unite_classes(model.classes, others)
    n_classes = len(classes)
    if n_classes == len(model.classes):
        return model
    priors = model.class_weights / model.class_weights.sum()
    return replace(
        model,
        classes=classes,
        class_weights=placed(model.class_weights, places, n_classes, axis=0),
        offsets=None if model.offsets is None else placed(model.offsets, places, n_classes, axis=0),
        tuned=tuple(_widened(part, places, n_classes, priors) for part in model.tuned),
    )


def _updated(
    part: Part, batch: Batch, scores: Floats, class_weights: Floats, config: Config
) -> Part:
    if isinstance(part, NgramPart | LearningPart):
        texts, labels = batch.data.strings(part.encoder.column), batch.labels
        were_wrong = scores.argmax(axis=1) != labels.codes
        return update_text(learning(part), texts, labels, class_weights, were_wrong, config)
    return part


def _widened(part: Part, places: Array, n_classes: int, priors: Floats) -> Part:
    if isinstance(part, NgramPart | LearningPart):
        return learning(part).settled().with_classes(places, n_classes)
    if isinstance(part, BinnedPart):
        return part.with_classes(places, n_classes, priors)
    raise InputError(
        f"The model cannot learn a new class, because of its term {part.terms[0]!r}. Fit it again "
        "on all the rows, or use the plain model."
    )
