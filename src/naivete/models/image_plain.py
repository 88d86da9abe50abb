"""The textbook model of images: Bernoulli on pixels. Its counts merge exactly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block
from naivete.core.data.readings import ZERO_OR_ONE
from naivete.core.forms.linear import Linear
from naivete.core.statistics.fold import difference, placed
from naivete.errors import InputError
from naivete.families.discrete import bernoulli
from naivete.models.image import ImageBatch, ImageModel, ImagePart, count_ink, encoded, ink_tile
from naivete.models.mergeable import Mergeable
from naivete.models.part import TermTable, importance
from naivete.records import record
from naivete.terms.pixels.pixels import ink, position_names
from naivete.terms.pixels.scan import Terms


@record("plain-image-model")
class PlainImageModel(ImageModel, Mergeable):
    plain = True

    @classmethod
    def of(cls, batch: ImageBatch, alpha: float) -> "PlainImageModel":
        return cls(batch.labels.classes, batch.labels.class_weights, alpha, count_ink(batch))

    def make_part(self) -> ImagePart:
        ones = self.ink.reshape(-1, len(self.classes))
        return PixelPart(bernoulli(ones, self.class_weights, self.alpha, ZERO_OR_ONE), self)

    def moved_statistics(self, places: Array, n_classes: int) -> dict[str, Any]:
        return {"ink": placed(self.ink, places, n_classes, axis=2)}

    def merge(self, other: "PlainImageModel") -> "PlainImageModel":
        return self._combined(other, np.add)

    def update(self, batch: ImageBatch) -> "PlainImageModel":
        return self.merge(self.of(batch, self.alpha))

    def forget(self, batch: ImageBatch) -> "PlainImageModel":
        """Return the model as if it had never learned these images."""
        rest = self._combined(self.of(batch, self.alpha), difference)
        difference(rest.class_weights + np.zeros_like(rest.ink), rest.ink)  # Blanks are counts too.
        if not rest.class_weights.any():
            raise InputError("Cannot forget these images: the model would have none left.")
        return rest

    def _combined(
        self, other: "PlainImageModel", combine: Callable[[Floats, Floats], Floats]
    ) -> "PlainImageModel":
        self.check_shape(other.shape)
        mine, theirs = self.paired(other)
        weights = combine(mine.class_weights, theirs.class_weights)
        return replace(mine, class_weights=weights, ink=combine(mine.ink, theirs.ink))


@dataclass
class PixelPart(ImagePart):
    form: Linear
    model: PlainImageModel

    @cached_property
    def terms(self) -> Sequence[str]:  # type: ignore[override]
        return position_names(*map(range, self.model.shape))

    def block(self, data: Array) -> Block:
        return encoded(data, ink_tile)

    def values(self, data: Array, term: int, rows: Array) -> Sequence[str]:
        marks = ink(data[rows]).reshape(len(rows), -1)[:, term]
        return [("blank", "ink")[mark] for mark in marks.tolist()]

    def _levels(self) -> tuple[Floats, Floats]:
        """Return counts and log-likelihoods, indexed [pixel, blank or ink, class]."""
        assert self.form.offsets is not None
        ones, blank = self.model.ink.reshape(self.form.weights.shape), self.form.offsets
        counts = np.stack([(self.model.class_weights - ones).clip(0), ones], axis=1)
        return counts, np.stack([blank, blank + self.form.weights], axis=1)

    def tables(self) -> list[TermTable]:
        return [
            TermTable(
                term,
                "bernoulli",
                importance(logs, counts.sum(axis=1), self.model.class_weights),
                ("blank", "ink"),
                counts,
                np.exp(logs),
                logs - logs.mean(axis=1, keepdims=True),
            )
            for term, counts, logs in zip(self.terms, *self._levels(), strict=True)
        ]

    def window_terms(self) -> Terms:
        counts, table = (array.reshape(-1, 2).T for array in self._levels())
        starts = np.arange(0, table.shape[1], 2).reshape(self.model.shape)
        return Terms(ink, self.model.shape, 1, starts, table, counts)

    def on_pixels(self, values: Floats) -> Floats:
        return values.reshape(len(values), *self.model.ink.shape)
