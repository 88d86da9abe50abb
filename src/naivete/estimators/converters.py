"""skl2onnx's converters for the drop-ins, so that a whole pipeline becomes one ONNX graph."""

from typing import Any

from naivete.errors import InputError
from naivete.estimators import drop_ins

# Softmax and ReduceSum took their present form in this version of ONNX.
MIN_OPSET = 13


def register_skl2onnx() -> None:
    """Let skl2onnx convert pipelines that end in one of the five drop-in estimators."""
    from skl2onnx import update_registered_converter
    from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes

    for name in ("GaussianNB", "MultinomialNB", "ComplementNB", "BernoulliNB", "CategoricalNB"):
        update_registered_converter(
            getattr(drop_ins, name),
            f"Naivete{name}",
            calculate_linear_classifier_output_shapes,
            _convert,
            options={
                "zipmap": [True, False, "columns"],
                "nocl": [True, False],
                "output_class_labels": [False, True],
            },
        )


def _convert(scope: Any, operator: Any, container: Any) -> None:
    """The graph computes in doubles, between casts from and to the pipeline's own types."""
    from onnx import helper
    from skl2onnx.common.data_types import guess_proto_type

    from naivete.export.onnx.answers import matrix_answers
    from naivete.export.onnx.graph import DOUBLE, Graph, Tensor

    if container.target_opset < MIN_OPSET:
        raise InputError(f"The drop-ins need a target_opset of {MIN_OPSET} or more.")
    graph = Graph(prefix=scope.get_unique_variable_name("naivete") + "_")
    matrix = Tensor(graph, operator.inputs[0].full_name).cast(DOUBLE)
    answers = matrix_answers(operator.raw_operator.model_.scoring, matrix)
    for answer, output in zip(answers, operator.outputs, strict=True):
        answer.cast(guess_proto_type(output.type))
        graph.nodes[-1].output[0] = output.full_name
    for node in graph.nodes:
        attributes = {own.name: helper.get_attribute_value(own) for own in node.attribute}
        container.add_node(
            node.op_type,
            list(node.input),
            list(node.output),
            name=node.name,
            op_version=MIN_OPSET,
            **attributes,
        )
