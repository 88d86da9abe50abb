"""What the models of images share: their input, their maps, and scanning."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Dense, Lazy, tile_rows_for
from naivete.core.data.labels import Labels, read_labels
from naivete.core.data.readings import ZERO_OR_ONE
from naivete.core.statistics.sums import Sums
from naivete.errors import InputError
from naivete.models.base import Model
from naivete.models.part import Part
from naivete.models.table_model import check_amount
from naivete.records import record, require, require_array
from naivete.terms.pixels.pixels import as_image, as_images, ink
from naivete.terms.pixels.scan import Box, Detector, Search, Terms


class ImageBatch(NamedTuple):
    images: Array
    labels: Labels


def make_image_batch(images: Any, y: Any, weights: Any = None) -> ImageBatch:
    pixels = as_images(images)
    if not len(pixels):
        raise InputError("There are no images to learn from.")
    return ImageBatch(pixels, read_labels(y, weights, len(pixels)))


def encoded(images: Array, encode: Callable[[Array], Any]) -> Lazy:
    """Return a block that encodes a tile of the images at a time."""
    pixels = images.shape[1] * images.shape[2]
    return Lazy(
        lambda start, stop: encode(images[start:stop]),
        len(images),
        pixels,
        pixels,
        tile_rows_for(pixels),
    )


def count_ink(batch: ImageBatch) -> Floats:
    """Return the weight of the images with ink at each [row, column, class]."""
    sums = Sums.of(encoded(batch.images, ink_tile), batch.labels, ZERO_OR_ONE).sums
    return np.ascontiguousarray(sums).reshape(*batch.images.shape[1:], -1)


def ink_tile(images: Array) -> Dense:
    return Dense.of(ink(images).reshape(len(images), images.shape[1] * images.shape[2]).T)


class ImagePart(Part):
    """Each term is a position in the image."""

    def block_one(self, row: Array) -> Block:
        return self.block(row)

    @abstractmethod
    def window_terms(self) -> Terms:
        """Return the terms of a two-class model as a scan takes them."""

    @abstractmethod
    def on_pixels(self, values: Floats) -> Floats:
        """Lay `values[image, term, class]` out as [image, row, column, class], keeping the sum."""


@record("image-model")
class ImageModel(Model):
    """`ink[row, column, class]` is the weight of the training images with ink there."""

    plain: ClassVar[bool] = False

    alpha: float
    ink: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        check_amount("alpha", self.alpha)
        require_array(self.ink, (None, None, len(self.classes)))
        require(self.ink.size, "its images have no pixels")

    @property
    def estimator_name(self) -> str:
        return "ImageNB"

    def parameters(self) -> dict[str, Any]:
        return {
            "plain": self.plain,
            "alpha": self.alpha,
            "priors": self.decision.priors,
            "costs": self.decision.costs,
        }

    @property
    def shape(self) -> tuple[int, int]:
        """The (height, width) of an image."""
        return self.ink.shape[0], self.ink.shape[1]

    @abstractmethod
    def make_part(self) -> ImagePart: ...

    @cached_property
    def part(self) -> ImagePart:
        return self.make_part()

    def make_parts(self) -> Sequence[Part]:
        return [self.part]

    def prepare(self, data: Any) -> Array:
        images = as_images(data)
        self.check_shape(images.shape[1:])
        return images

    def prepare_one(self, row: Any) -> Array:
        image = as_image(row)
        self.check_shape(image.shape)
        return image[np.newaxis]

    def check_shape(self, shape: tuple[int, ...]) -> None:
        if shape != self.shape:
            raise InputError(
                f"The model takes images of {self.shape[0]} x {self.shape[1]} pixels (height x "
                f"width), not {shape[0]} x {shape[1]}."
            )

    def likelihood_maps(self) -> Floats:
        """Return the chance of ink at each [row, column, class], kept just off 0 and 1."""
        pseudo = min(1.0, self.class_weights.sum() / 100)
        return np.asarray((self.ink + pseudo) / (self.class_weights + 2 * pseudo))

    def log_odds_maps(self) -> Floats:
        """Return how far ink at each [row, column], not a blank, favours a class over the rest."""
        own = self.likelihood_maps()
        shares = self.fitted_priors
        others = (own @ shares)[..., np.newaxis] - own * shares
        rest = np.divide(others, 1 - shares, out=own.copy(), where=shares < 1 - 1e-9)
        return np.asarray(np.log(own / (1 - own)) - np.log(rest / (1 - rest)))

    def evidence_maps(self, data: Any) -> Floats:
        """Return `explain`'s evidence indexed [image, row, column, class]."""
        return self.part.on_pixels(self.explain(data).evidence)

    def sought_class(self, label: Any = None) -> int:
        """Return the position of the class to scan for.

        Unless `label` names it, it is 1 of 0 and 1, or else the class whose look depends most on
        position, since a background looks alike everywhere.
        """
        if len(self.classes) != 2 or not self.priors.all():
            raise InputError(
                f"Scanning needs a model of two classes, one to find and one for the background, "
                f"but this one predicts {np.count_nonzero(self.priors)}."
            )
        if label is not None:
            if label not in self.labels:
                raise InputError(f"{label!r} is not one of the classes: {self.labels}.")
            return self.labels.index(label)
        if self.labels in ([0, 1], ["0", "1"]):
            return 1
        return int(self.likelihood_maps().std(axis=(0, 1)).argmax())

    def scan(self, picture: Any, label: Any, search: Search) -> list[Box]:
        """Return the boxes that hold the sought class. Costs move the threshold."""
        sought = self.sought_class(label)
        if self.log_costs is not None:
            shift = self.log_costs[1 - sought] - self.log_costs[sought]
            search = replace(search, threshold=search.threshold + shift)
        bias = float(self.base[sought] - self.base[1 - sought])
        return Detector(self.part.window_terms(), sought, bias).scan(as_image(picture), search)
