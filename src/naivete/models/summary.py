"""What the plain model needs of the statistics of a group of columns."""

from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Name
from naivete.core.statistics.fold import never_learned
from naivete.models.part import Part


class Summary(Protocol):
    """Immutable. `merge` and `subtract` take a summary with the same `group` and classes."""

    @property
    def group(self) -> tuple[Name, ...]:
        """Tells this summary from the model's others."""

    def with_classes(self, places: Array, n_classes: int) -> Self:
        """Return the summary with its classes moved to `places`, among new, empty ones."""

    def merge(self, other: Self) -> Self: ...

    def subtract(self, other: Self) -> Self: ...

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]: ...


def unite_names(first: Sequence[Name], second: Sequence[Name]) -> tuple[Name, ...]:
    """A column with no value yet is in no summary, so two summaries' columns can differ."""
    return tuple(dict.fromkeys([*first, *second]))


def places_among(names: Sequence[Name], every: Sequence[Name]) -> Array:
    if names == every:
        return np.arange(len(names))
    places = {name: place for place, name in enumerate(every)}
    if not places.keys() >= set(names):
        raise never_learned()
    return np.array([places[name] for name in names], np.intp)
