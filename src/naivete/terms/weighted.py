"""Textbook terms in a tuned model: they keep counting, and keep the weight that tuning gave."""

from collections.abc import Sequence
from typing import Any

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.part import Part
from naivete.core.terms import Terms
from naivete.records import record


@record("weighted-terms")
class Weighted(Terms):
    terms: Terms
    weight: float

    @property
    def name(self) -> str:
        return self.terms.name

    def summarize(self, batch: Batch) -> "Weighted":
        return Weighted(self.terms.summarize(batch), self.weight)

    def merge(self, other: "Weighted") -> "Weighted":
        return Weighted(self.terms.merge(other.terms), self.weight)

    def with_classes(self, places: Array, n_classes: int) -> "Weighted":
        return Weighted(self.terms.with_classes(places, n_classes), self.weight)

    def parts(self, alpha: Any, class_weights: Floats) -> Sequence[Part]:
        return [part.scaled(self.weight) for part in self.terms.parts(alpha, class_weights)]
