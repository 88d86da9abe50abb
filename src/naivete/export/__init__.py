"""Write a model in forms that score rows without naivete."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from naivete.core.scoring import Scoring
from naivete.errors import InputError
from naivete.export.sql.answers import to_sql
from naivete.export.sql.dialects import DIALECTS

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["DIALECTS", "to_onnx", "to_sql"]


def to_onnx(scoring: Scoring) -> "ModelProto":
    """Return an ONNX graph with the outputs `label` and `probabilities`."""
    if find_spec("onnx") is None:
        raise InputError("ONNX export needs one more package. Install it with: pip install onnx")
    from naivete.export.onnx import answers

    return answers.to_onnx(scoring)
