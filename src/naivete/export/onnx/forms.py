"""The forms as ONNX. Each turns doubles [row, column] into scores [row, class].

A row that Python would refuse scores NaN.
"""

import sys

import numpy as np

from naivete.core.forms.linear import Linear
from naivete.core.forms.lookup import Lookup
from naivete.core.forms.quadratic import Quadratic
from naivete.export.onnx.graph import DOUBLE, INT64, Tensor


def refusing(scores: Tensor, is_fault: Tensor) -> Tensor:
    """Return the scores with NaN in each row that has a fault in any column."""
    return scores + is_fault.choose(np.nan, 0.0).sum(1, keepdims=True)


def is_infinite(cells: Tensor) -> Tensor:
    return cells.op("Abs") > sys.float_info.max


def linear(form: Linear, cells: Tensor) -> Tensor:
    """As in Python, the offsets are in the base, and a missing cell takes its own back."""
    reading, is_missing, amounts = form.reading, cells.is_nan(), cells
    if reading.threshold is not None:
        # A float32 cell that holds the threshold is not above it, though as a double it may be.
        narrow = reading.rule(np.empty(0, np.float32))[2]
        is_above = (cells > float(reading.threshold)) & cells.equals(narrow).op("Not")
        amounts = is_above.cast(DOUBLE)
    if reading.binary:
        is_missing = (cells.equals(0.0) | cells.equals(1.0)).op("Not")
    scores = is_missing.choose(0.0, amounts) @ form.weights
    if form.offsets is not None:
        scores -= is_missing.cast(DOUBLE) @ form.offsets
    return refusing(scores, (cells < reading.low) | (cells > reading.high))


def quadratic(form: Quadratic, cells: Tensor) -> Tensor:
    def score(tile: Tensor) -> Tensor:
        """Multiplying the square out would be quicker, and lose the digits of a far mean."""
        is_missing = tile.is_nan()
        is_known = is_missing.op("Not").cast(DOUBLE)
        distance = (is_missing.choose(0.0, tile).op("Unsqueeze", [1]) - form.mean.T) * form.scale.T
        distance *= is_known.op("Unsqueeze", [1])
        return is_known @ form.offset - (distance * distance).sum(2)

    return refusing(cells.graph.by_tiles(cells, score, form.mean.size), is_infinite(cells))


def lookup(form: Lookup, codes: Tensor) -> Tensor:
    table = np.vstack([form.table, np.zeros(form.n_classes)])

    def score(tile: Tensor) -> Tensor:
        is_known = (tile > -1.0) & (tile < np.diff(form.starts).astype(np.float64))
        places = is_known.choose(tile + form.starts[:-1].astype(np.float64), -1.0).cast(INT64)
        return places.transposed().look_up(table).sum(0)

    scores = codes.graph.by_tiles(codes, score, len(form.starts) * form.n_classes)
    if not form.strict:
        return refusing(scores, codes.is_nan())
    return refusing(scores, (codes < 0.0) | (codes > codes.op("Floor")) | is_infinite(codes))
