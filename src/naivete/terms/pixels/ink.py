"""The textbook's terms for images: Bernoulli on pixels."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Dense
from naivete.core.data.readings import ZERO_OR_ONE
from naivete.core.forms.linear import Linear
from naivete.core.part import Part, TermTable, importance
from naivete.core.statistics.fold import difference, placed
from naivete.core.statistics.sums import Sums
from naivete.core.terms import Terms
from naivete.records import record, require_array
from naivete.terms.discrete import bernoulli, bernoulli_levels
from naivete.terms.pixels.grid import GridSlider, Window
from naivete.terms.pixels.part import ImagePart, PixelEncoder, check_shape
from naivete.terms.pixels.pixels import ink, position_names


@record("ink")
class InkEncoder(PixelEncoder):
    """The block is 1 for each pixel with ink and 0 for the others, in reading order."""

    height: int
    width: int

    def encode(self, images: Array) -> Dense:
        return Dense.of(ink(images).reshape(len(images), self.height * self.width).T)


@record("ink-terms")
class InkTerms(Terms):
    """`ink[row, column, class]` is the weight of the images with ink there."""

    ink: Floats

    def __post_init__(self) -> None:
        require_array(self.ink, (None, None, None))

    @classmethod
    def of(cls, batch: Batch) -> "InkTerms":
        shape = batch.data.shape[1:]
        sums = Sums.of(InkEncoder(*shape).block(batch.data), batch.labels, ZERO_OR_ONE).sums
        return cls(np.ascontiguousarray(sums).reshape(*shape, -1))

    @property
    def name(self) -> str:
        return "ink"

    def summarize(self, batch: Batch) -> "InkTerms":
        return self.of(batch)

    def with_classes(self, places: Array, n_classes: int) -> "InkTerms":
        return InkTerms(placed(self.ink, places, n_classes, axis=2))

    def merge(self, other: "InkTerms") -> "InkTerms":
        check_shape(other.ink.shape[:2], self.ink.shape[:2])
        return InkTerms(self.ink + other.ink)

    def subtract(self, other: "InkTerms") -> "InkTerms":
        check_shape(other.ink.shape[:2], self.ink.shape[:2])
        return InkTerms(difference(self.ink, other.ink))

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        height, width, n_classes = self.ink.shape
        form = bernoulli(self.ink.reshape(-1, n_classes), class_weights, alpha, ZERO_OR_ONE)
        return [InkPart(InkEncoder(height, width), form, self.ink)]


@record("pixels")
class InkPart(ImagePart):
    encoder: InkEncoder
    form: Linear
    ink: Floats

    @cached_property
    def terms(self) -> Sequence[str]:
        return position_names(*map(range, self.ink.shape[:2]))

    def values(self, data: Array, term: int, rows: Array) -> Sequence[str]:
        marks = ink(data[rows]).reshape(len(rows), -1)[:, term]
        return [("blank", "ink")[mark] for mark in marks.tolist()]

    def _levels(self, class_weights: Floats) -> tuple[Floats, Floats]:
        return bernoulli_levels(self.form, self.ink.reshape(self.form.weights.shape), class_weights)

    def tables(self, class_weights: Floats) -> list[TermTable]:
        return [
            TermTable(
                term,
                "bernoulli",
                importance(logs, counts.sum(axis=1), class_weights),
                ("blank", "ink"),
                counts,
                np.exp(logs),
                logs - logs.mean(axis=1, keepdims=True),
            )
            for term, counts, logs in zip(self.terms, *self._levels(class_weights), strict=True)
        ]

    def slider(self, sought: int, class_weights: Floats) -> GridSlider:
        counts, table = (array.reshape(-1, 2).T for array in self._levels(class_weights))
        starts = np.arange(0, table.shape[1], 2).reshape(self.ink.shape[:2])
        window = Window(ink, self.ink.shape[:2], 1, starts, table, counts)
        return GridSlider(window, sought, is_calibrated=False)

    def on_pixels(self, values: Floats) -> Floats:
        return values.reshape(len(values), *self.ink.shape)
