"""A method is an estimator's arguments, and the choice of terms that they stand for."""

from abc import ABC, abstractmethod
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np

from naivete.arrays import Floats
from naivete.core.batch import Batch
from naivete.core.data.schema import Schema
from naivete.errors import InputError

if TYPE_CHECKING:
    from naivete.core.model import Model

Ability: TypeAlias = Literal["update", "forget", "merge", "reject", "scan"]


class Method(ABC):
    """A record whose fields are the arguments that bear on training."""

    # The public class that takes these arguments.
    estimator_name: ClassVar[str]

    @property
    @abstractmethod
    def abilities(self) -> tuple[Ability, ...]:
        """What its models can do besides predicting and explaining."""

    @property
    def is_tuned(self) -> bool:
        """Whether terms are chosen and weighed on a sample, and not simply counted."""
        return False

    @property
    @abstractmethod
    def smoothing(self) -> Any:
        """The `alpha` that terms are given."""

    @abstractmethod
    def summarize(self, batch: Batch, schema: Schema | None = None) -> "Model":
        """Return the model of one batch. It merges with earlier models that have this `schema`."""

    def update(self, model: "Model", batch: Batch) -> "Model":
        """Return one of its models after more rows."""
        return model.merge(model.summarize(batch))

    @abstractmethod
    def model(self, **fields: Any) -> "Model":
        """Return a model of this method's class."""

    def class_priors(self, class_weights: Floats) -> Floats:
        return np.asarray(class_weights / class_weights.sum())


def check_amount(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
        raise InputError(f"The {name!r} parameter must be a number from 0 up, not {value!r}.")


def check_switch(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"The {name!r} parameter must be True or False, not {value!r}.")
