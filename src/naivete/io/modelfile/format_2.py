"""A model as the three sections of format 2: its scoring, its training, and any state."""

import importlib
from dataclasses import fields
from typing import Any, cast

from naivete.arrays import Array, Floats
from naivete.core.conformal import HeldOut
from naivete.core.data.blocks import Name
from naivete.core.decision import Decision
from naivete.core.method import Method
from naivete.core.model import Model
from naivete.core.terms import Terms
from naivete.io.modelfile.codec import ValueDecoder, ValueEncoder, is_of_type
from naivete.records import field_values, record

# Records register themselves on import, and a program should import only its own model's.
METHOD_MODULES = {"NaiveBayes": "naive_bayes", "PValueClassifier": "pvalue", "ImageNB": "images"}


@record("training")
class Training:
    """What a model knows besides how to score. `offsets` are in the scoring's base already."""

    method: Method
    class_weights: Floats
    offsets: Floats | None
    remarks: tuple[str, ...]
    decision: Decision
    target: Name | None
    held_out: HeldOut | None = None


def encode_model(model: Model) -> tuple[dict[str, Any], list[bytes | memoryview]]:
    """Return the description, and the bytes of the arrays."""
    encoder = ValueEncoder()
    training = Training(*(getattr(model, each.name) for each in fields(Training)))
    sections = {"scoring": model.scoring, "training": training, "state": model.state or None}
    encoded = {name: encoder.encode(section) for name, section in sections.items()}
    if model.state and model.tuned:
        encoded["n_tuned"] = len(model.tuned)
    return encoded, encoder.chunks


def decode_model(sections: dict[str, Any], arrays: Array) -> Model:
    """A model with a state makes all but its first `n_tuned` parts from that, as it learns more."""
    module = METHOD_MODULES.get(sections["training"]["method"]["type"], "drop_ins")
    importlib.import_module(f"naivete.training.methods.{module}")
    decoder = ValueDecoder(arrays)
    training, state = decoder.decode(sections["training"]), decoder.decode(sections["state"])
    if not (isinstance(training, Training) and is_of_type(state, tuple[Terms, ...] | None)):
        raise TypeError("Its sections hold something else.")
    parts = sections["scoring"]["parts"][: sections.get("n_tuned", 0) if state else None]
    scoring = decoder.decode(sections["scoring"] | {"parts": parts})
    own = field_values(training) | {"classes": scoring.classes, "tuned": scoring.parts}
    if scoring.schema is not None:
        own["schema"] = scoring.schema
    return cast(Model, own.pop("method").model(state=state or (), **own))
