"""From patches and backgrounds to a model: boost, and set the threshold."""

from dataclasses import replace

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.labels import Labels
from naivete.core.forms.lookup import Lookup
from naivete.core.forms.tables import rounded
from naivete.errors import InputError
from naivete.parallel import tiles
from naivete.terms.pixels.cascade import (
    LEVELS,
    Cascade,
    CascadePart,
    Frame,
    SquareEncoder,
    codes_of,
    integrals,
)
from naivete.terms.pixels.ink import InkTerms
from naivete.terms.pixels.pixels import as_bytes, resized
from naivete.training.config import DEFAULT, Config
from naivete.training.detector.backgrounds import (
    Readers,
    draw_patches,
    false_alarm_threshold,
    read_backgrounds,
)
from naivete.training.detector.boosting import grow
from naivete.training.detector.patches import Patches, is_symmetric
from naivete.training.methods.images import ImageMethod, ImageModel
from naivete.wording import counted, listing

_MIN_SIDE = 8
_BACKGROUND = "background"
_MAX_HELD_OUT = 300
_TESTED_WINDOWS = 1000
_IMAGES_AT_ONCE = 256


def train_detector(
    batch: Batch, readers: Readers, method: ImageMethod, config: Config = DEFAULT
) -> ImageModel:
    """Return a model of two classes: the thing, and the background with any patches of its own."""
    shape = batch.data.shape[1:]
    if method.plain:
        raise InputError("Backgrounds are for the default model, not the plain one.")
    if min(shape) < _MIN_SIDE:
        raise InputError(
            f"To train against backgrounds, patches need at least {_MIN_SIDE} pixels a side, not "
            f"{shape[0]} x {shape[1]}."
        )
    batch, sought = _two_classes(batch, method)
    frame, random = Frame.of(shape), np.random.default_rng(0)
    backgrounds = read_backgrounds(readers, frame, config, random)
    things, others = _patches(batch, sought, frame)
    order, n_held = random.permutation(len(things)), min(len(things) // 10, _MAX_HELD_OUT)
    trained = things.take(order[n_held:])
    cascade = grow(trained, others, backgrounds.mined, frame, method.alpha, config, random)
    cascade = replace(cascade, tables=rounded(cascade.tables).astype(np.float32))

    tested = things.take(order[:n_held]) if n_held else things
    scores = _scores(cascade, tested.windows(_TESTED_WINDOWS, cascade, random))
    mirrored = [own[:, ::-1] for own in backgrounds.held_out] if things.is_symmetric else []
    threshold = false_alarm_threshold(cascade, backgrounds.held_out + mirrored, config.false_boxes)
    # Where the things stand clear of the false alarms, the middle of the gap is safest.
    threshold = max(threshold, (threshold + float(np.quantile(scores, 0.05))) / 2)

    # As many patches are drawn as make the classes weigh the same, if the things weigh more.
    weights = batch.labels.class_weights
    lacking = max(0.0, weights[sought] - weights[1 - sought])
    drawn = draw_patches(backgrounds.held_out, len(things), frame, shape, random)
    codes, each = np.full(len(drawn), 1 - sought, np.int32), lacking / len(drawn)
    batches = [batch, Batch(drawn, Labels(batch.labels.classes, codes, np.full(len(drawn), each)))]
    part = _part(cascade, batches, sought, threshold)
    weights = weights + batches[1].labels.class_weights
    log_odds = threshold + np.log(weights[sought] / weights[1 - sought])
    notes = (
        f"Finds class {batch.labels.classes[sought]} with {len(cascade.squares):,} patterns, from "
        f"{round(cascade.side * cascade.first_scale)} pixels up. The threshold of {log_odds:.1f} "
        f"was set on {counted(len(backgrounds.held_out), 'held-out background')}.",
        *backgrounds.notes,
    )
    return method.model(
        classes=batch.labels.classes, class_weights=weights, tuned=(part,), remarks=notes
    )


def _two_classes(batch: Batch, method: ImageMethod) -> tuple[Batch, int]:
    """Return the batch with a class for the background, and the place of the thing's class."""
    labels = batch.labels
    names = labels.classes.tolist()
    if len(names) > 2:
        raise InputError(
            "With backgrounds, the patches have one class, or two if one is background too, but "
            f"these have {len(names):,}: {listing(names)}."
        )
    if len(names) == 2:
        sought = method.summarize(batch).sought_class()
    else:
        classes = np.union1d(labels.classes, _other_label(labels.classes))
        labels, sought = labels.among(classes), int(np.searchsorted(classes, labels.classes[0]))
    if not labels.class_weights[sought]:
        raise InputError("Nothing was learned: the sample weights are all zero.")
    return replace(batch, labels=labels), sought


def _other_label(classes: Array) -> Array:
    """Return "background" beside a word, and otherwise 0 or False, unless that is taken."""
    (label,) = classes.tolist()
    if label == _BACKGROUND:
        raise InputError(f"The patches show the thing to find, so do not label them {label!r}.")
    if isinstance(label, str):
        return np.array([_BACKGROUND])
    if not isinstance(label, int | float):
        raise InputError(f"With backgrounds, a label is a word or a number, not {label!r}.")
    return np.array([not label], type(label) if classes.dtype == object else classes.dtype)


def _patches(batch: Batch, sought: int, frame: Frame) -> tuple[Patches, Patches]:
    """Return the patches of the thing and of the other class, not much larger than the frame."""
    # Interpolation blurs, so a little more than the frame is kept.
    shape = np.minimum(batch.data.shape[1:], np.multiply((frame.height, frame.width), 4) // 3)
    chunks = (batch.data[slice(*rows)] for rows in tiles(0, len(batch), _IMAGES_AT_ONCE))
    images = np.concatenate([as_bytes(resized(chunk, tuple(shape))) for chunk in chunks])
    is_thing, counts = batch.labels.codes == sought, batch.weights > 0
    patches = Patches(images, batch.weights, is_symmetric(images[is_thing & counts]))
    return patches.take(is_thing & counts), patches.take(~is_thing & counts)


def _scores(cascade: Cascade, windows: Array) -> Floats:
    codes = codes_of(integrals(windows), cascade.squares)
    return np.asarray(np.take_along_axis(cascade.tables, codes, axis=1).sum(axis=0))


def _part(cascade: Cascade, batches: list[Batch], sought: int, threshold: float) -> CascadePart:
    height, width = batches[0].data.shape[1:]
    encoder = SquareEncoder(height, width, cascade.frame, cascade.squares)
    starts = LEVELS * np.arange(len(cascade.squares) + 1)
    table, counts = np.zeros((2, starts[-1], 2))
    table[:, sought] = cascade.tables.ravel()
    for batch in batches:
        for rows in tiles(0, len(batch), _IMAGES_AT_ONCE):
            own = batch.take(slice(*rows))
            places = starts[:-1, np.newaxis] + encoder.codes(own.data)
            np.add.at(counts, (places, own.labels.codes), own.weights)
    ink = InkTerms.of(batches[0]).merge(InkTerms.of(batches[1])).ink
    floors = cascade.floors.astype(float)
    return CascadePart(encoder, Lookup(table, starts), counts, ink, sought, floors, threshold)
