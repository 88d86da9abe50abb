"""Rows that lie in parts, each of which one task reads and boils down."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from typing import Any, TypeAlias, cast

from dask.delayed import delayed

from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.method import Method
from naivete.core.model import Model
from naivete.distributed.sampling import PartitionSampler, measure
from naivete.training.config import Config
from naivete.training.draft import Draft, TunedMethod
from naivete.training.methods.naive_bayes import NaiveBayesMethod
from naivete.training.sample import draw_table, no_rows
from naivete.training.source import Source

# How many results one task of the tree merges.
BRANCHES = 8

# Takes a partition's batches, none of which is empty, and the partition's number.
Task: TypeAlias = Callable[[Iterable[Batch], int], Any]


class Partitions(Source):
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

    def agreed(self, method: Method) -> Method:
        is_typed = isinstance(method, NaiveBayesMethod)
        return replace(cast(Any, method), columns=self.kinds) if is_typed else method

    def tune(self, method: TunedMethod, config: Config) -> Draft:
        """One worker tunes, on the rows that all of them have drawn."""
        texts = [name for name, kind in self.kinds.items() if kind == "text"]
        sizes = self.compute(lazy_call(list, self.map(partial(measure, texts), texts)), "Surveying")
        draw = PartitionSampler.of(sizes, self.kinds, len(self.names), config)
        tune = partial(_tune, method, self.kinds, draw.threshold, config)
        return cast(Draft, self.compute(lazy_call(tune, self.map(draw)), "Sampling"))

    def fold(self, add: Callable[[Model | None, Batch], Model], title: str) -> Model:
        """The tree is fixed beforehand, so not even rounding depends on which worker does what."""
        level = self.map(partial(_add_all, add))
        while len(level) > 1:
            groups = [level[start : start + BRANCHES] for start in range(0, len(level), BRANCHES)]
            level = [lazy_call(_merge, group) for group in groups]
        merged: Model | None = self.compute(level[0], title)
        if merged is None:
            raise no_rows()
        return merged


def lazy_call(function: Callable[..., Any], *lazy: Any) -> Any:
    """Return a lazy call. Bind other arguments with `partial`, or Dask will take them apart."""
    return delayed(function)(*lazy)


def _tune(
    method: TunedMethod,
    kinds: Mapping[Name, str],
    threshold: int,
    config: Config,
    drawn: Sequence[Sequence[Batch]],
) -> Draft:
    return method.tune(draw_table(chain(*drawn), kinds, config, threshold), config)


def _add_all(
    add: Callable[[Model | None, Batch], Model], batches: Iterable[Batch], _: int
) -> Model | None:
    return reduce(add, batches, None)


def _merge(results: Iterable[Model | None]) -> Model | None:
    present = (result for result in results if result is not None)
    first = next(present, None)
    return None if first is None else reduce(lambda a, b: a.merge(b), present, first)
