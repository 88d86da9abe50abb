"""Building an ONNX graph with Python's operators."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from naivete.arrays import Floats
from naivete.core.statistics.levels import starts_of

DOUBLE, INT64, STRING = TensorProto.DOUBLE, TensorProto.INT64, TensorProto.STRING
# The largest tensor of a tile has about this many numbers, so memory does not grow with the rows.
TILE_NUMBERS = 1 << 18


def _operator(name: str, is_swapped: bool = False) -> Callable[["Tensor", Any], "Tensor"]:
    def apply(own: "Tensor", other: Any) -> "Tensor":
        return own.graph.op(name, other, own) if is_swapped else own.graph.op(name, own, other)

    return apply


@dataclass(frozen=True)
class Tensor:
    """A value in a graph. Beside it, a Python int is an int64, and a float a double."""

    graph: "Graph"
    name: str

    __add__, __sub__, __rsub__ = _operator("Add"), _operator("Sub"), _operator("Sub", True)
    __mul__, __truediv__, __matmul__ = _operator("Mul"), _operator("Div"), _operator("MatMul")
    __lt__, __gt__, equals = _operator("Less"), _operator("Greater"), _operator("Equal")
    __or__, __and__ = _operator("Or"), _operator("And")

    def op(self, operator: str, *others: Any, **attributes: Any) -> "Tensor":
        return self.graph.op(operator, self, *others, **attributes)

    def cast(self, to: int) -> "Tensor":
        return self.op("Cast", to=to)

    def choose(self, if_true: Any, if_false: Any) -> "Tensor":
        return self.op("Where", if_true, if_false)

    def take(self, places: Any, axis: int = 0) -> "Tensor":
        return self.op("Gather", np.asarray(places, np.int64), axis=axis)

    def look_up(self, table: Any) -> "Tensor":
        return self.graph.op("Gather", table, self)

    def sum(self, axis: int, keepdims: bool = False) -> "Tensor":
        return self.op("ReduceSum", [axis], keepdims=int(keepdims))

    def is_nan(self) -> "Tensor":
        return self.op("IsNaN")

    def transposed(self) -> "Tensor":
        return self.op("Transpose", perm=[1, 0])


class Graph:
    """Collects nodes. Their names begin with the `prefix`, and differ from those `taken`."""

    def __init__(self, taken: Iterable[str] = (), prefix: str = "t") -> None:
        used = set(taken)
        self.nodes: list[NodeProto] = []
        self._names = (name for n in count() if (name := f"{prefix}{n}") not in used)

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> Tensor:
        """Add a node, and return its first output. An input that is no tensor is a constant."""
        names = [(x if isinstance(x, Tensor) else self.constant(x)).name for x in inputs]
        outputs = [next(self._names) for _ in range(2 if operator == "StringSplit" else 1)]
        attributes.setdefault("name", outputs[0])
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return Tensor(self, outputs[0])

    def placeholder(self) -> Tensor:
        """Return a tensor that no node gives yet."""
        return Tensor(self, next(self._names))

    def constant(self, value: Any) -> Tensor:
        return self.op("Constant", value=numpy_helper.from_array(np.asarray(value)))

    def joined(self, tensors: Sequence[Any], axis: int) -> Tensor:
        return self.op("Concat", *tensors, axis=axis)

    def by_tiles(
        self, matrix: Tensor, score: Callable[[Tensor], Tensor], row_numbers: int
    ) -> Tensor:
        """Return `score` of a matrix of doubles, computed for some of its rows at a time."""
        shape = matrix.op("Shape")
        n_rows, width = shape.take([0]), shape.take([1])
        n_tiles = n_rows / max(1, TILE_NUMBERS // max(1, row_numbers)) + 1
        height = (n_rows + n_rows.equals(0).cast(INT64) + n_tiles - 1) / n_tiles
        padded = matrix.op("Pad", self.joined([[0, 0], n_tiles * height - n_rows, [0]], 0))
        tiles = padded.op("Reshape", self.joined([n_tiles, height, width], 0))

        outer, self.nodes = self.nodes, []
        tile = self.placeholder()
        names = tile.name, score(tile).name
        ends = [helper.make_tensor_value_info(name, DOUBLE, [None, None]) for name in names]
        body, self.nodes = helper.make_graph(self.nodes, tile.name, ends[:1], ends[1:]), outer
        scores = tiles.op("Scan", body=body, num_scan_inputs=1)
        return scores.op("Flatten", axis=2).op("Slice", [0], n_rows, [0])


def count_below(values: Tensor, edges: Sequence[Floats]) -> Tensor:
    """Return how many of the sorted `edges[j]` lie strictly below `values[row, j]`."""
    starts = starts_of([len(own) + 1 for own in edges])
    table = values.graph.constant(np.concatenate([np.append(own, np.inf) for own in edges]))
    left = np.diff(starts)
    place = values.is_nan().cast(INT64) * 0 + starts[:-1]
    while (half := left // 2).any():
        is_above = (place + np.maximum(half - 1, 0)).look_up(table) < values
        place, left = place + is_above.cast(INT64) * half, left - half
    return place - starts[:-1]
