"""A learner with the rows to train and test it on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.model import Model
from naivete.evaluation.learner import Learner
from naivete.evaluation.splits import Plan, Splits
from naivete.evaluation.times import TimeSplits


@dataclass(frozen=True)
class Study:
    """`dataset` is split by `plan`, `groups` and `times`, unless there is a separate `test` set.

    With one, `trained` may hold the learner's model of `dataset`, which spares a fit.
    """

    learner: Learner
    dataset: Batch
    plan: Plan
    test: Batch | None = None
    groups: Array | None = None
    trained: Model | None = None
    times: Floats | None = None

    @cached_property
    def splits(self) -> Splits | TimeSplits:
        if self.times is not None:
            return TimeSplits(self.plan, self.times, self.groups)
        return Splits(self.plan, self.dataset.labels, self.groups)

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

    def pair(self, train: Array | slice, test: Array | slice) -> tuple[Batch, Batch]:
        if self.test is not None:
            return self.dataset, self.test
        return self.dataset.take(train), self.dataset.take(test)

    def pairs(self) -> Iterator[tuple[Batch, Batch]]:
        return (self.pair(train, test) for train, test in self.positions())

    def within(self, train: Array | slice, folds: int) -> "Study":
        """Return a cross-validation of these training rows alone."""
        dataset = self.dataset.take(train)
        groups = None if self.groups is None else self.groups[train]
        units = len(dataset) if groups is None else len(set(groups.tolist()))
        times = None if self.times is None else self.times[train]
        plan = self.plan.inner(folds, units)
        return Study(self.learner, dataset, plan, groups=groups, times=times)
