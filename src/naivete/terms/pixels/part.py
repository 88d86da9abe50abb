"""What the terms of images share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Lazy, tile_rows_for
from naivete.core.part import Part, TermTable, importance
from naivete.errors import InputError
from naivete.records import require, require_array
from naivete.terms.pixels.scan import Slider

_SHOWN_PATTERNS = 8


class PixelEncoder(ABC):
    """Encodes a tile of the images at a time. They are `height` x `width` pixels."""

    height: int
    width: int

    @abstractmethod
    def encode(self, images: Array) -> Any: ...

    def block(self, data: Array) -> Block:
        def encode(start: int, stop: int) -> Any:
            return self.encode(data[start:stop])

        pixels = self.height * self.width
        return Lazy(encode, len(data), pixels, pixels, tile_rows_for(pixels))

    def block_one(self, row: Array) -> Block:
        return self.block(row)


class ImagePart(Part):
    """Each term is a place. `ink[row, column, class]` weighs the images with ink there."""

    encoder: PixelEncoder
    ink: Floats

    def __post_init__(self) -> None:
        require_array(self.ink, (self.encoder.height, self.encoder.width, self.form.n_classes))
        require(self.ink.size, "its images have no pixels")

    @abstractmethod
    def slider(self, sought: int, class_weights: Floats) -> Slider:
        """Return the terms of a two-class model as a scan takes them."""

    @abstractmethod
    def on_pixels(self, values: Floats) -> Floats:
        """Lay `values[image, term, class]` out as [image, row, column, class], keeping the sum."""


def pattern_table(
    term: str,
    counts: Floats,
    evidence: Floats,
    describe: Callable[[int], str],
    class_weights: Floats,
) -> TermTable:
    """List the commonest patterns, from arrays that are indexed [code, class]."""
    frequencies = counts.sum(axis=1)
    shown = np.argsort(-frequencies, kind="stable")[:_SHOWN_PATTERNS]
    return TermTable(
        term,
        "pattern",
        importance(evidence, frequencies, class_weights),
        list(map(describe, shown.tolist())),
        counts[shown],
        counts[shown] / counts.sum(axis=0).clip(1e-300),
        evidence[shown] - evidence[shown].mean(axis=1, keepdims=True),
    )


def check_shape(found: tuple[int, ...], shape: tuple[int, ...]) -> None:
    if found != shape:
        raise InputError(
            f"The model takes images of {shape[0]} x {shape[1]} pixels (height x width), not "
            f"{found[0]} x {found[1]}."
        )
