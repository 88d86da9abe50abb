"""The rows that a command works on, whatever kind of files they come from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from naivete.core.batch import Batch
from naivete.core.data.labels import read_labels

Result = TypeVar("Result")
# Yields the items, and may show a title and the share that is done.
Watcher = Callable[[Iterator[Any], str, Callable[[], float]], Iterator[Any]]


@dataclass(frozen=True)
class ColumnChoices:
    """Where the labels are, and what to do with the other columns."""

    target: str | None = None
    labels: str | None = None
    label: str | None = None
    height: int | None = None
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    columns: Sequence[str] = ()
    ignore: Sequence[str] = ()
    kinds: Mapping[str, str] = field(default_factory=dict)


class Chunk(NamedTuple):
    """Some rows. `inputs` is what a model takes: a `Table`, or an array of images.

    `kept` holds the columns that were asked for besides, as they were written. `positions`
    count from 0 through the files; they are None if no row can have been skipped.
    """

    inputs: Any
    labels: Any = None
    weights: Any = None
    kept: Sequence[Any] = ()
    positions: Any = None
    groups: Any = None
    times: Any = None

    def labelled(self) -> Batch:
        """Return the rows as training and evaluation take them."""
        labels = read_labels(self.labels, self.weights, len(self.inputs), self.groups)
        return Batch(self.inputs, labels, self.positions)


class Data(ABC):
    """Files that can be read any number of times."""

    # Every file that is read, so that none is written over.
    paths: Sequence[Path]
    # The name of the column of labels, the kinds chosen for the others, and the kept ones' names.
    target: str | None = None
    kinds: Mapping[str, str] = {}
    kept_names: Sequence[str] = ()
    watcher: Watcher = staticmethod(lambda items, _title, _done: items)

    @abstractmethod
    def rows(self) -> Iterator[Chunk]:
        """Yield the rows in order, in batches of bounded size."""

    @abstractmethod
    def whole(self) -> Chunk:
        """Return all the rows at once."""

    @property
    def notes(self) -> Sequence[str]:
        """What the user should know about the last pass over the rows."""
        return ()

    @property
    def progress(self) -> float:
        """The share of the current pass that is done."""
        return 1.0

    def retrying(self, work: Callable[[], Result]) -> Result:
        """Return `work()`, begun again if reading shows that the files must be read otherwise."""
        return work()

    def shown(self, title: str) -> Iterator[Chunk]:
        """Yield `rows`, through the `watcher`."""
        return self.watcher(self.rows(), title, lambda: self.progress)

    def batches(self, title: str) -> Iterator[Batch]:
        """Yield the same with their labels."""
        return map(Chunk.labelled, self.shown(title))
