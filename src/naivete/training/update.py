"""Teach a tuned model more rows. They are held-out data for it, since it has not seen them."""

from dataclasses import replace
from typing import Any, cast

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
from naivete.training.targets import log_shares
from naivete.training.text.online import learning, update_text
from naivete.wording import listing


def update_tuned(model: TableModel, batch: Batch, config: Config) -> TableModel:
    """Return the model after one more batch, whose classes may be new."""
    _check_columns(model, batch, config)
    model = with_classes(model, batch.labels.classes)
    batch = Batch(model.prepare(batch.data), batch.labels.among(model.classes))
    class_weights = model.class_weights + batch.labels.class_weights

    scores = _held_out(model, batch, class_weights)
    parts = [_updated(model, part, batch, scores, config) for part in model.tuned]
    state = tuple(terms.merge(terms.summarize(batch)) for terms in model.state)
    return replace(model, class_weights=class_weights, state=state, tuned=tuple(parts))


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


def _held_out(model: TableModel, batch: Batch, class_weights: Floats) -> Floats:
    """Return the scores (rows, k) of the parts as they were. The priors include the new rows."""
    base = log_shares(class_weights)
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
        state=tuple(terms.with_classes(places, n_classes) for terms in model.state),
        class_weights=placed(model.class_weights, places, n_classes, axis=0),
        offsets=None if model.offsets is None else placed(model.offsets, places, n_classes, axis=0),
        tuned=tuple(_widened(part, places, n_classes, priors) for part in model.tuned),
    )


def _updated(model: TableModel, part: Part, batch: Batch, scores: Floats, config: Config) -> Part:
    class_weights = model.class_weights + batch.labels.class_weights
    if isinstance(part, NgramPart | LearningPart):
        texts, labels = batch.data.strings(part.encoder.column), batch.labels
        were_wrong = scores.argmax(axis=1) != labels.codes
        return update_text(learning(part), texts, labels, class_weights, were_wrong, config)
    if isinstance(part, BinnedPart):
        # Only tables pay for these imports.
        from naivete.training.tables.update import update_tables
        from naivete.training.tables.wishes import Wishes

        own = Scorer(log_shares(class_weights), [part.form])
        others = scores - own.scores([part.block(batch.data)], len(batch))
        wishes = Wishes(cast(Any, model.method), model.schema, len(class_weights))
        shape = wishes.shape(part.encoder)
        return update_tables(part, batch, others, model.class_weights, shape, config)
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
