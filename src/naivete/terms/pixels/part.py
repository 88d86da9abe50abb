"""What the terms of images share."""

from abc import ABC, abstractmethod
from typing import Any

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Lazy, tile_rows_for
from naivete.core.part import Part
from naivete.errors import InputError
from naivete.records import require, require_array
from naivete.terms.pixels.scan import Window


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
    """Each term is a position. `ink[row, column, class]` weighs the images with ink there."""

    encoder: PixelEncoder
    ink: Floats

    def __post_init__(self) -> None:
        require_array(self.ink, (self.encoder.height, self.encoder.width, self.form.n_classes))
        require(self.ink.size, "its images have no pixels")

    @abstractmethod
    def window(self, class_weights: Floats) -> Window:
        """Return the terms of a two-class model as a scan takes them."""

    @abstractmethod
    def on_pixels(self, values: Floats) -> Floats:
        """Lay `values[image, term, class]` out as [image, row, column, class], keeping the sum."""


def check_shape(found: tuple[int, ...], shape: tuple[int, ...]) -> None:
    if found != shape:
        raise InputError(
            f"The model takes images of {shape[0]} x {shape[1]} pixels (height x width), not "
            f"{found[0]} x {found[1]}."
        )
