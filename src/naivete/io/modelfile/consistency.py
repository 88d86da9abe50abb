"""Check that the records of a loaded model fit together. Each has checked its own fields."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from naivete.core.data.blocks import Name
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.columns import CategoryCodes, Numbers
from naivete.core.model import Model
from naivete.core.table_model import TableModel
from naivete.core.values.zones import find_zone
from naivete.records import require


def check_model(model: Model) -> None:
    n_classes, weights = len(model.classes), model.class_weights
    require(len(set(model.labels)) == n_classes, "a class stands twice")
    require(np.isfinite(weights).all() and weights.min() >= 0, "a class's weight is impossible")
    require(
        all(part.form.n_classes == n_classes for part in model.parts),
        "its parts have different classes",
    )
    require(not np.isnan(model.scorer.base).any(), "a class's score is not a number")
    require(model.method.is_tuned or not model.tuned, "a plain model has tuned parts")
    if model.held_out is not None:
        tested = model.held_out.classes
        found = model.classes.take(model.classes.searchsorted(tested), mode="clip")
        require(np.array_equal(found, tested), "its held-out scores are of other classes")
    # A drop-in saves no schema, and makes one from its only part.
    if isinstance(model, TableModel) and "schema" in vars(model):
        names = set(model.schema.names)
        is_known = all(names.issuperset(_inputs(part.encoder)) for part in model.parts)
        require(is_known and names.issuperset(model.unknown), "it names a column that it lacks")
        for profile in model.schema.profiles.values():
            find_zone(profile.zone or "UTC")


def _inputs(encoder: Any) -> Iterable[Name]:
    if isinstance(encoder, CellEncoder):
        return *encoder.numbers, *encoder.categories
    return encoder.columns if isinstance(encoder, Numbers | CategoryCodes) else [encoder.column]
