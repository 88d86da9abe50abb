"""The interface of every type of term."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.categories import Categories
from naivete.core.forms.scorer import Scorer
from naivete.core.part import Part
from naivete.core.statistics.fold import never_learned
from naivete.errors import InputError

# One wild score should not decide a weight.
MAX_EVIDENCE = 100.0


class Terms(ABC):
    """The statistics of some terms of one type. They are immutable, and their arguments have
    the same `name` and classes.

    Rows are summarised, summaries merge, and the result becomes parts that score.
    """

    @property
    @abstractmethod
    def name(self) -> str:
        """Tells these terms from the others of a model."""

    @abstractmethod
    def summarize(self, batch: Batch) -> Self:
        """Return the same terms, with the statistics of these rows alone."""

    @abstractmethod
    def merge(self, other: Self) -> Self: ...

    def subtract(self, other: Self) -> Self:
        """Undo `merge(other)`."""
        raise InputError(f"The {self.name} terms cannot forget rows.")

    @abstractmethod
    def with_classes(self, places: Array, n_classes: int) -> Self:
        """Return the terms with their classes moved to `places`, among new, empty ones."""

    @abstractmethod
    def parts(self, alpha: Any, class_weights: Floats) -> Sequence[Part]:
        """Smooth the statistics into forms."""

    def known_categories(self) -> Mapping[Name, Categories]:
        """Return the categories that have been seen so far in each column that has any."""
        return {}

    def kinds(self) -> dict[Name, str]:
        """Return the kind of each column whose values, and not the schema, settle it."""
        return {}

    def held_out(self, batch: Batch, folds: Array, alpha: float) -> Floats:
        """Return evidence [row, class] from the statistics of the folds that a row is not in."""
        evidence = np.zeros((len(batch), batch.labels.n_classes))
        for number in np.unique(folds).tolist() if np.ptp(folds) else ():
            rows = np.flatnonzero(folds == number)
            known, tested = batch.take(np.flatnonzero(folds != number)), batch.take(rows).data
            parts = self.summarize(known).parts(alpha, known.labels.class_weights)
            scorer = Scorer(np.zeros(evidence.shape[1]), [part.form.relative() for part in parts])
            evidence[rows] = scorer.log_probabilities([p.block(tested) for p in parts], len(rows))
        return np.maximum(evidence, -MAX_EVIDENCE)


def unite_names(first: Sequence[Name], second: Sequence[Name]) -> Sequence[Name]:
    """A column with no value yet is in no summary, so two summaries' columns can differ."""
    return first if first == second else tuple(dict.fromkeys([*first, *second]))


def places_among(names: Sequence[Name], every: Sequence[Name]) -> Array:
    if names == every:
        return np.arange(len(names))
    places = {name: place for place, name in enumerate(every)}
    if not places.keys() >= set(names):
        raise never_learned()
    return np.array([places[name] for name in names], np.intp)
