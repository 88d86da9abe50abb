"""Models that hold only statistics, and so can take in more rows and more classes."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, Self

from naivete.arrays import Array
from naivete.core.data.labels import unite_classes
from naivete.core.statistics.fold import placed
from naivete.models.base import Model


class Mergeable(Model):
    @abstractmethod
    def merge(self, other: Any) -> Self:
        """Return the model of the rows of both, with this one's settings, priors and costs."""

    @abstractmethod
    def moved_statistics(self, places: Array, n_classes: int) -> dict[str, Any]:
        """Return the fields that hold statistics, with the classes at `places` among empty ones."""

    def with_classes(self, others: Array) -> Self:
        """Return the model with these classes too, each with no rows if it is new."""
        classes, places, _ = unite_classes(self.classes, others)
        if len(classes) == len(self.classes):
            return self
        weights = placed(self.class_weights, places, len(classes), axis=0)
        moved = self.moved_statistics(places, len(classes))
        return replace(self, classes=classes, class_weights=weights, **moved)

    def paired(self, other: Self) -> tuple[Self, Self]:
        """Return both models with the same classes."""
        mine = self.with_classes(other.classes)
        return mine, other.with_classes(mine.classes)
