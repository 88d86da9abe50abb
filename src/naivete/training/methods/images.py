"""The method of `ImageNB`, and what its models add: maps and scanning."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self, cast

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.labels import read_labels
from naivete.core.data.schema import Schema
from naivete.core.method import Ability, check_amount, check_switch
from naivete.core.model import Model
from naivete.core.statistics.fold import difference
from naivete.errors import InputError
from naivete.records import record, require
from naivete.terms.pixels.cascade import CascadePart
from naivete.terms.pixels.ink import InkTerms
from naivete.terms.pixels.part import ImagePart, check_shape
from naivete.terms.pixels.pixels import as_image, as_images
from naivete.terms.pixels.scan import Box, Search, as_boxes
from naivete.terms.pixels.terms import PatternTerms
from naivete.training.config import Config
from naivete.training.draft import Draft, TunedMethod
from naivete.training.images import capacity, choose
from naivete.training.sample import Sample, draw


def make_image_batch(images: Any, y: Any, weights: Any = None) -> Batch:
    pixels = as_images(images)
    if not len(pixels):
        raise InputError("There are no images to learn from.")
    return Batch(pixels, read_labels(y, weights, len(pixels)))


@record("ImageNB")
class ImageMethod(TunedMethod):
    estimator_name: ClassVar[str] = "ImageNB"

    plain: bool = False
    alpha: float = 1.0

    def __post_init__(self) -> None:
        check_switch("plain", self.plain)
        check_amount("alpha", self.alpha)

    @property
    def abilities(self) -> tuple[Ability, ...]:
        return ("scan", "update", "forget", "merge") if self.plain else ("scan",)

    @property
    def smoothing(self) -> float:
        return self.alpha

    def model(self, **fields: Any) -> "ImageModel":
        return ImageModel(method=self, **fields)

    def summarize(self, batch: Batch, schema: Schema | None = None) -> "ImageModel":
        labels = batch.labels
        return ImageModel(labels.classes, labels.class_weights, self, (InkTerms.of(batch),))

    def sample(self, batches: Iterable[Batch], config: Config) -> Sample:
        return draw(batches, lambda held: capacity(held[0].data, config), config.class_quota)

    def tune(self, sample: Sample, config: Config) -> Draft:
        batch, labels = sample.batch, sample.batch.labels
        choice, calibration = choose(batch, self.alpha, config)
        # Rows that will be counted later need not be counted now.
        terms = PatternTerms.of(batch if sample.is_whole else batch.take(slice(0, 1)), choice)
        notes = (choice.description(),)
        model = ImageModel(labels.classes, labels.class_weights, self, (terms,), remarks=notes)
        return Draft(model, sample.is_whole, {terms.name: calibration.scale}, calibration.offsets)


class ImageModel(Model):
    def __post_init__(self) -> None:
        super().__post_init__()
        require(len(self.state) + len(self.tuned) == 1, "it has no terms of pixels")

    @property
    def ink(self) -> Floats:
        """The weight of the training images with ink at each [row, column, class]."""
        terms: Any = self.state[0] if self.state else self.part
        return cast(Floats, terms.ink)

    @property
    def part(self) -> ImagePart:
        return cast(ImagePart, self.parts[0])

    def check_shape(self, shape: tuple[int, ...]) -> None:
        check_shape(shape, self.shape)

    def forget(self, batch: Batch) -> Self:
        rest = super().forget(batch)
        difference(rest.class_weights + np.zeros_like(rest.ink), rest.ink)  # Blanks are counts too.
        return rest

    @property
    def shape(self) -> tuple[int, int]:
        """The (height, width) of an image."""
        return self.ink.shape[0], self.ink.shape[1]

    def prepare(self, data: Any) -> Array:
        images = as_images(data)
        self.check_shape(images.shape[1:])
        return images

    def prepare_one(self, row: Any) -> Array:
        image = as_image(row)
        self.check_shape(image.shape)
        return image[np.newaxis]

    def likelihood_maps(self) -> Floats:
        """Return the chance of ink at each [row, column, class], kept just off 0 and 1."""
        pseudo = min(1.0, self.class_weights.sum() / 100)
        return np.asarray((self.ink + pseudo) / (self.class_weights + 2 * pseudo))

    def log_odds_maps(self) -> Floats:
        """Return how far ink at each [row, column], not a blank, favours a class over the rest."""
        own = self.likelihood_maps()
        shares = self.method.class_priors(self.class_weights)
        others = (own @ shares)[..., np.newaxis] - own * shares
        rest = np.divide(others, 1 - shares, out=own.copy(), where=shares < 1 - 1e-9)
        return np.asarray(np.log(own / (1 - own)) - np.log(rest / (1 - rest)))

    def evidence_maps(self, data: Any) -> Floats:
        """Return `explain`'s evidence indexed [image, row, column, class]."""
        return self.part.on_pixels(self.explain(data).evidence)

    def sought_class(self, label: Any = None) -> int:
        """Return the position of the class to scan for.

        Unless `label` names it, it is the one that was trained against backgrounds, 1 of 0 and 1,
        or else the class whose look depends most on position: a background looks alike everywhere.
        """
        if len(self.classes) != 2 or not self.priors.all():
            raise InputError(
                f"Scanning needs a model of two classes, one to find and one for the background, "
                f"but this one predicts {np.count_nonzero(self.priors)}."
            )
        if label is not None and label not in self.labels:
            raise InputError(f"{label!r} is not one of the classes: {self.labels}.")
        if isinstance(self.part, CascadePart):
            if label not in (None, thing := self.labels[self.part.sought]):
                raise InputError(f"The model was trained to find {thing!r}, not its background.")
            return self.part.sought
        if label is not None:
            return self.labels.index(label)
        if self.labels in ([0, 1], ["0", "1"]):
            return 1
        return int(self.likelihood_maps().std(axis=(0, 1)).argmax())

    def scan(self, picture: Any, label: Any, search: Search) -> list[Box]:
        """Return the boxes that hold the sought class. Costs move the threshold."""
        sought, pixels = self.sought_class(label), as_image(picture)
        slider = self.part.slider(sought, self.class_weights)
        levels = slider.levels(pixels, search.min_size)
        bias = float(self.base[sought] - self.base[1 - sought])
        if search.threshold is not None:
            least = search.threshold - bias
        else:
            # The default takes the place of the priors, which are those of patches.
            offsets = np.zeros(2) if self.offsets is None else self.offsets
            least = slider.default_threshold(levels, offsets[sought] - offsets[1 - sought])
        if self.log_costs is not None:
            least += self.log_costs[1 - sought] - self.log_costs[sought]
        found = slider.find(levels, pixels.shape, least)
        if search.threshold is None:
            least = slider.allow_for_clutter(found[:, 4], least)
        return as_boxes(found[found[:, 4] > least], bias, search.pad, pixels.shape)
