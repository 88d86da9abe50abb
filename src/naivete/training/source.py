"""Sources of labelled rows, which the driver passes over once or twice."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

from naivete.core.batch import Batch
from naivete.core.data.table import Table
from naivete.core.method import Method
from naivete.core.model import Model
from naivete.training.config import Config
from naivete.training.draft import Draft, TunedMethod
from naivete.training.sample import no_rows


class Source(ABC):
    """Rows in memory, in files or on a cluster."""

    # Whether the last sample came from some of the rows, and so may lack a class.
    has_skimmed = False

    def agreed(self, method: Method) -> Method:
        """Return the method for parts that cannot see each other's rows, and must read alike."""
        return method

    @abstractmethod
    def fold(self, add: Callable[[Model | None, Batch], Model], title: str) -> Model:
        """Add each batch to the model so far. The models of separate parts are merged."""

    @abstractmethod
    def tune(self, method: TunedMethod, config: Config) -> Draft:
        """Draw the method's sample, and return what the method makes of it."""


class Stream(Source):
    """Rows that one machine reads in order. Each call of `passes`, with a title, starts anew."""

    def __init__(
        self, passes: Callable[[str], Iterable[Batch]], unlabeled: Table | None = None
    ) -> None:
        self.passes, self.unlabeled = passes, unlabeled

    def fold(self, add: Callable[[Model | None, Batch], Model], title: str) -> Model:
        model = None
        for batch in self.passes(title):
            model = add(model, batch)
        if model is None:
            raise no_rows()
        return model

    def tune(self, method: TunedMethod, config: Config) -> Draft:
        sample = method.sample(self.passes("Sampling"), config)
        return method.tune(sample._replace(unlabeled=self.unlabeled), config)


def in_memory(*batches: Batch, unlabeled: Table | None = None) -> Stream:
    return Stream(lambda _: batches, unlabeled)
