"""Patterns: which cells of a small square are brighter than the square's mean."""

import numpy as np

from naivete.arrays import Array
from naivete.kernels.patterns import pattern_codes, sharpen_images
from naivete.records import record, require

# A share of the largest pixel. It keeps rounding from breaking ties in flat areas.
_ROUNDING = 1e-5


@record("pixel-pattern")
class Pattern:
    """A square of `size` x `size` cells, each the sum of `cell` x `cell` pixels.

    A cell's bit is set if it is above the square's mean by `margin` of the image's range, so
    brightness and contrast change nothing. With `solid`, a square full of ink differs from a blank
    one. Beforehand, large images are made `shrink` times smaller, and `sharpen` plays down the
    slow shading that depends on the light.
    """

    size: int = 3
    cell: int = 1
    margin: float = 0.0
    solid: bool = False
    sharpen: bool = False
    shrink: int = 1

    def __post_init__(self) -> None:
        sides = (self.size, self.cell, self.shrink)
        require(all(type(side) is int and side > 0 for side in sides), "a pattern has no size")
        require(self.size <= 3 and 0 <= self.margin < 1, "a pattern is of an unknown sort")

    @property
    def levels(self) -> int:
        """How many codes there are."""
        return 1 << self.size**2

    @property
    def span(self) -> int:
        """The side of the square, in pixels of the shrunken image."""
        return self.size * self.cell

    def grid(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """Return how many rows and columns of squares fit in an image."""
        return shape[0] // self.shrink - self.span + 1, shape[1] // self.shrink - self.span + 1

    def encode(self, images: Array) -> Array:
        """Return the uint16 code at each position: (images, positions in reading order)."""
        rows, columns = self.grid(images.shape[1:])
        planes = self.code_planes(_shrunk(images, self.shrink))
        return np.ascontiguousarray(planes[:, :rows, :columns]).reshape(-1, rows * columns)

    def describe(self, code: int) -> str:
        """Spell a code with `#` for a set bit and `/` between rows, such as `.#./.#./.#.`."""
        cells = f"{code:0{self.size**2}b}".replace("0", ".").replace("1", "#")
        return "/".join(cells[at : at + self.size] for at in range(0, len(cells), self.size))

    def code_planes(self, images: Array) -> Array:
        """Return codes in the shape of images that are already shrunken.

        A code stands at its square's top left pixel; those of squares that stick out mean nothing.
        """
        count, height, width = images.shape
        pixels = np.array(images, np.float32, order="C")
        if self.sharpen:
            sharpen_images(pixels)
        pixels = pixels.reshape(count, height * width)
        low, high = (end(axis=(1, 2)).astype(np.float32) for end in (images.min, images.max))
        slack = (self.margin * (high - low) + _ROUNDING * np.maximum(high, -low)) * self.cell**2
        cells = _running_sum(_running_sum(pixels, self.cell, 1), self.cell, width)
        steps = np.arange(self.size) * self.cell
        codes = np.zeros(pixels.shape, np.uint16)
        pattern_codes(
            cells, (steps[:, None] * width + steps).ravel(), slack, bool(self.solid), codes
        )
        return codes.reshape(images.shape)


def _running_sum(pixels: Array, length: int, stride: int) -> Array:
    """Add to each pixel the next `length - 1` that lie `stride` apart."""
    total = pixels.copy() if length > 1 else pixels
    for step in range(stride, length * stride, stride):
        total[:, :-step] += pixels[:, step:]
    return total


def _shrunk(images: Array, factor: int) -> Array:
    """Return the sums over blocks of `factor` x `factor` pixels."""
    if factor == 1:
        return images
    count, height, width = len(images), images.shape[1] // factor, images.shape[2] // factor
    bands = images[:, : height * factor].reshape(count, height, factor, -1).sum(2, np.float32)
    return np.asarray(sum(bands[:, :, start::factor][:, :, :width] for start in range(factor)))
