"""Copies of the training patches, changed as a scan will meet them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from naivete.arrays import Array, Floats
from naivete.kernels.squares import warp_images
from naivete.terms.pixels.cascade import Cascade

# The spreads of the turn in radians, and of the logs of the size and of the aspect ratio.
_TURN, _ZOOM, _STRETCH = 0.1, 0.1, 0.03
# The spread of the change in light from the middle to one side, and the most noise, of 255.
_SHADING, _NOISE = 0.15, 6.0
_MIN_MIRRORED = 20


@dataclass(frozen=True)
class Patches:
    """Images in bytes, which are drawn in proportion to their weights."""

    images: Array
    weights: Floats
    is_symmetric: bool

    def __len__(self) -> int:
        return len(self.images)

    def take(self, rows: Array) -> "Patches":
        return Patches(self.images[rows], self.weights[rows], self.is_symmetric)

    def windows(self, count: int, cascade: Cascade, random: Generator) -> Array:
        """Return windows of patches that are shifted, turned, scaled, lit and made noisy."""
        chosen = random.choice(len(self), count, p=self.weights / self.weights.sum())
        windows = np.empty((count, *cascade.shape), np.float32)
        warp_images(self.images, chosen, self._maps(count, cascade, random), windows)
        each = (count, 1, 1)
        slope = random.normal(0, _SHADING, each) * np.linspace(-1, 1, cascade.shape[1])
        windows *= random.uniform(0.35, 0.9, each) * (1 + slope).clip(0.1)
        noise = random.standard_normal(windows.shape, np.float32)
        noise *= _NOISE * random.random(each) ** 2
        windows += noise
        return np.asarray(windows.round(out=windows).clip(0, 255, out=windows), np.uint8)

    def _maps(self, count: int, cascade: Cascade, random: Generator) -> Floats:
        turn, stretch = random.normal(0, _TURN, count), np.exp(random.normal(0, _STRETCH, count))
        shift = random.uniform(-0.5, 0.5, (2, count)) * cascade.stride
        mirror = random.choice([1, -1 if self.is_symmetric else 1], count)
        maps = np.array(
            [
                [np.cos(turn) * stretch, np.sin(turn) * mirror, shift[0]],
                [-np.sin(turn), np.cos(turn) / stretch * mirror, shift[1]],
            ]
        )
        maps *= np.exp(random.uniform(-_ZOOM, _ZOOM, count))
        scales = np.divide(self.images.shape[1:], (cascade.frame.height, cascade.frame.width))
        return np.ascontiguousarray(maps.transpose(2, 0, 1) * scales[:, np.newaxis])


def is_symmetric(images: Array) -> bool:
    """Tell whether mirror images are things too, as for faces and not for letters.

    They are, unless the way in which half of the images differ from theirs holds for the others.
    """
    if len(images) < _MIN_MIRRORED:
        return False
    sample = images[:: max(1, len(images) // 500)].astype(np.float32)
    differences = (sample - sample[:, :, ::-1]).reshape(len(sample), -1)
    agrees = differences[1::2] @ differences[::2].mean(axis=0) > 0
    return bool(agrees.mean() < 0.75)
