"""A method of training, with the rows to train and test it on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.labels import encode_labels
from naivete.core.decision import Decision
from naivete.core.method import Method
from naivete.core.model import Model
from naivete.errors import InputError
from naivete.evaluation.splits import SplitPlan, Splits, TimeSplits, group_codes
from naivete.records import field_values
from naivete.training.driver import train
from naivete.training.source import in_memory


@dataclass(frozen=True)
class Learner:
    """Priors and costs are set after the fit, because a fold may lack a class that they name."""

    method: Method
    decision: Decision

    def fit(self, rows: Batch) -> Model:
        labels = rows.labels
        present, codes = encode_labels(labels.codes)
        batch = Batch(rows.data, replace(labels, classes=labels.classes[present], codes=codes))
        return replace(train(in_memory(batch), self.method), decision=self.decision).checked()

    def with_alpha(self, alpha: float) -> "Learner":
        if "alpha" not in field_values(self.method):
            raise InputError(f"{self.method.estimator_name} has no smoothing constant alpha.")
        return self._with(alpha=alpha)

    def limited_to(self, names: Sequence[Name], every: Sequence[Name]) -> "Learner":
        """Return the learner for some of `every` column, without what was asked of the others."""
        given, wanted = field_values(self.method), set(names)
        if isinstance(given.get("monotonic_cst"), list):
            given["monotonic_cst"] = dict(zip(every, given["monotonic_cst"], strict=False))
        for setting in "columns", "monotonic_cst":
            if isinstance(by_column := given.get(setting), Mapping):
                given[setting] = {name: own for name, own in by_column.items() if name in wanted}
        if isinstance(terms := given.get("interactions"), list):
            given["interactions"] = [term for term in terms if wanted.issuperset(term)]
        return self._with(**given)

    def _with(self, **settings: Any) -> "Learner":
        return Learner(replace(cast(Any, self.method), **settings), self.decision)


@dataclass(frozen=True)
class Study:
    """`dataset` is split by `plan`, its groups and `times`, unless there is a separate `test` set.

    With one, `trained` may hold the learner's model of `dataset`, which spares a fit.
    """

    learner: Learner
    dataset: Batch
    plan: SplitPlan
    test: Batch | None = None
    trained: Model | None = None
    times: Floats | None = None

    @cached_property
    def splits(self) -> Splits | TimeSplits:
        if self.times is not None:
            return TimeSplits(self.plan, self.times, group_codes(self.dataset.labels))
        return Splits(self.plan, self.dataset.labels)

    @property
    def count(self) -> int:
        return self.splits.count if self.test is None else 1

    @property
    def scored(self) -> Batch:
        """The rows from which the held-out ones come."""
        return self.dataset if self.test is None else self.test

    def positions(self) -> Iterator[tuple[Array | slice, Array | slice]]:
        """Yield each split's rows, counting those of a test set on from the end of `dataset`."""
        if self.test is None:
            yield from self.splits
        else:
            yield slice(0, len(self.dataset)), slice(len(self.dataset), None)

    def pair(self, trained: Array | slice, tested: Array | slice) -> tuple[Batch, Batch]:
        if self.test is not None:
            return self.dataset, self.test
        return self.dataset.take(trained), self.dataset.take(tested)

    def pairs(self) -> Iterator[tuple[Batch, Batch]]:
        return (self.pair(trained, tested) for trained, tested in self.positions())

    def within(self, trained: Array | slice, folds: int) -> "Study":
        """Return a cross-validation of these training rows alone."""
        dataset = self.dataset.take(trained)
        times = None if self.times is None else self.times[trained]
        return Study(self.learner, dataset, self.plan.inner(folds, dataset.labels), times=times)
