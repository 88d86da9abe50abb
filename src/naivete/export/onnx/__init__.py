"""Write a model as an ONNX graph of standard operators."""

from importlib.util import find_spec

from naivete.errors import MissingExtraError

if find_spec("onnx") is None:
    raise MissingExtraError("ONNX export needs one more package. Install it with: pip install onnx")

from naivete.export.onnx.answers import to_onnx

__all__ = ["to_onnx"]
