"""A model's label and probabilities as one ONNX graph."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import ModelProto, helper

from naivete.arrays import Array
from naivete.core.data.arrow import as_text
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.columns import CategoryCodes, Numbers
from naivete.core.forms.form import Form
from naivete.core.forms.linear import Linear
from naivete.core.forms.lookup import Lookup
from naivete.core.forms.quadratic import Quadratic
from naivete.core.forms.tables import Additive
from naivete.core.part import Part
from naivete.core.scoring import Scoring
from naivete.errors import InputError
from naivete.export.onnx import forms
from naivete.export.onnx.graph import DOUBLE, INT64, Graph, Tensor
from naivete.export.onnx.inputs import OUTPUTS, Inputs
from naivete.export.onnx.tables import additive
from naivete.export.refusals import exportable
from naivete.records import field_values

OPSETS = (("", 20), ("ai.onnx.ml", 2))
IR_VERSION = 9
# At eight bytes each, these stay under the 2 GB that a protocol buffer may have.
MAX_NUMBERS = 200_000_000
# A runtime names the node that failed, so this is the message that its user gets.
REFUSAL = "A cell is infinite, too large, or outside the range that its column allows"

_FORMS: dict[type[Form], Callable[[Any, Tensor], Tensor]] = {
    Linear: forms.linear,
    Quadratic: forms.quadratic,
    Lookup: forms.lookup,
}


def to_onnx(scoring: Scoring) -> ModelProto:
    """Return a graph with the outputs `label` and `probabilities`."""
    scoring = exportable(scoring, "ONNX")
    _check_size(scoring)
    if scoring.schema is None:
        graph = Graph()
        answers = matrix_answers(scoring, Tensor(graph, "X"))
        inputs = [helper.make_tensor_value_info("X", DOUBLE, ["rows", len(scoring.columns)])]
    else:
        read = Inputs(scoring.schema)
        graph, evidence = read.graph, [_evidence(part, read) for part in _informative(scoring)]
        answers = _answers(scoring, evidence, read.zeros)
        read.finish()
        inputs = [
            helper.make_tensor_value_info(name, read.types[column], ["rows", 1])
            for column, name in read.names.items()
            if column in read.types
        ]
    for answer, name in zip(answers, OUTPUTS, strict=True):
        graph.nodes.append(helper.make_node("Identity", [answer.name], [name]))
    labels = _labels(scoring)
    label_type = helper.np_dtype_to_tensor_dtype(labels.dtype)
    outputs = [
        helper.make_tensor_value_info(OUTPUTS[0], label_type, ["rows"]),
        helper.make_tensor_value_info(OUTPUTS[1], DOUBLE, ["rows", len(labels)]),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "naivete", inputs, outputs),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS],
        ir_version=IR_VERSION,
        producer_name="naivete",
    )
    helper.set_model_props(model, {"classes": json.dumps(labels.tolist())})
    return model


def matrix_answers(scoring: Scoring, matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Return the label and the probabilities of a drop-in, for doubles [row, column]."""
    evidence = [_of_form(part, matrix) for part in _informative(scoring)]
    zeros = matrix.take([0], axis=1).is_nan().choose(0.0, 0.0)
    return _answers(scoring, evidence, zeros)


def _informative(scoring: Scoring) -> list[Part]:
    return [part for part in scoring.parts if part.terms and len(scoring.labels) > 1]


def _evidence(part: Part, inputs: Inputs) -> tuple[Tensor, int]:
    """Return a part's scores, and for how many of the last classes they are."""
    match part.encoder, part.form:
        case Numbers(columns=names), _:
            return _of_form(part, inputs.numbers(names))
        case CategoryCodes(columns=names, categories=categories), _:
            return _of_form(part, inputs.codes(names, categories))
        case CellEncoder() as encoder, Additive() as form:
            return additive(encoder, form.relative(), inputs), form.n_classes - 1
    raise InputError(f"The term {part.terms[0]!r} cannot be written as ONNX.")


def _of_form(part: Part, cells: Tensor) -> tuple[Tensor, int]:
    form = part.form.relative()
    return _FORMS[type(form)](form, cells), form.n_classes


def _answers(
    scoring: Scoring, evidence: list[tuple[Tensor, int]], zeros: Tensor
) -> tuple[Tensor, Tensor]:
    scores = zeros + scoring.relative_base
    for own, width in evidence:
        scores += own if width == len(scoring.labels) else own.op("Pad", [0, 1, 0, 0])
    probabilities = scores.op("Softmax", axis=1)
    if scoring.log_costs is not None:
        scores += scoring.log_costs
    # ONNX has no way to raise an error but an index that is out of range.
    is_refused = probabilities.sum(1).is_nan().cast(INT64)
    passed = zeros.graph.op("Gather", [0], is_refused, name=f"{REFUSAL} ({is_refused.name})")
    best = scores.op("ArgMax", axis=1, keepdims=0) + passed
    return best.look_up(_labels(scoring)), probabilities


def _labels(scoring: Scoring) -> Array:
    """Numbers and truth values stay so, and all else is text."""
    labels, types = scoring.labels, set(map(type, scoring.labels))
    if types in ({bool}, {float}) or (types == {int} and max(map(abs, labels)) < 2**63):
        return np.array(labels)
    return np.array(list(map(as_text, labels)), object)


def _check_size(scoring: Scoring) -> None:
    holders = [
        part.form.main if isinstance(part.form, Additive) else part.form for part in scoring.parts
    ]
    fields = [value for holder in holders for value in field_values(holder).values()]
    size = sum(value.size for value in fields if isinstance(value, np.ndarray))
    if size > MAX_NUMBERS:
        raise InputError(
            f"The model has {size:,} numbers, and the limit for ONNX is {MAX_NUMBERS:,}. Use fewer "
            "columns, categories or classes."
        )
