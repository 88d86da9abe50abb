"""Rows that lie in parts, each of which one task reads and boils down."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, Protocol, Self, TypeAlias, TypeVar

from dask.delayed import delayed

from naivete.core.data.blocks import Name
from naivete.errors import InputError
from naivete.models.table_model import Batch

# How many results one task of the tree merges.
BRANCHES = 8

# Takes a partition's batches, none of which is empty, and the partition's number.
Task: TypeAlias = Callable[[Iterable[Batch], int], Any]


class Mergeable(Protocol):
    def merge(self, other: Self) -> Self: ...


Statistics = TypeVar("Statistics", bound=Mergeable)


class Partitions(ABC):
    # Of the columns to learn from.
    names: Sequence[Name]

    @property
    @abstractmethod
    def kinds(self) -> Mapping[Name, str]:
        """The user's kinds, and "text" or "categorical" for the other columns of strings."""

    @abstractmethod
    def map(self, task: Task, only: Sequence[Name] | None = None) -> list[Any]:
        """Return the task's lazy result for each partition. Reading is part of the same task.

        If the task needs `only` some columns of text, the batches may lack the others.
        """

    def compute(self, lazy: Any, title: str) -> Any:
        """Run one pass over the rows."""
        return lazy.compute()

    def fold(self, summarize: Callable[[Batch], Statistics], title: str) -> Statistics:
        """Return the merged statistics of all batches.

        The tree is fixed beforehand, so not even rounding depends on which worker does what.
        """
        level = self.map(partial(_summarize_all, summarize))
        while len(level) > 1:
            groups = [level[start : start + BRANCHES] for start in range(0, len(level), BRANCHES)]
            level = [call(_merge, group) for group in groups]
        merged: Statistics | None = self.compute(level[0], title)
        if merged is None:
            raise no_rows()
        return merged


def call(function: Callable[..., Any], *lazy: Any) -> Any:
    """Return a lazy call. Bind other arguments with `partial`, or Dask will take them apart."""
    return delayed(function)(*lazy)


def no_rows() -> InputError:
    return InputError("There are no rows to learn from.")


def _summarize_all(
    summarize: Callable[[Batch], Statistics], batches: Iterable[Batch], _: int
) -> Statistics | None:
    return _merge(map(summarize, batches))


def _merge(results: Iterable[Statistics | None]) -> Statistics | None:
    present = (result for result in results if result is not None)
    first = next(present, None)
    return None if first is None else reduce(lambda a, b: a.merge(b), present, first)
