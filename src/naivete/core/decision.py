"""Priors and costs: what a user knows about the world that the training rows do not."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from naivete.arrays import Array, Floats
from naivete.errors import InputError
from naivete.records import record

Priors: TypeAlias = Mapping[Any, float] | str | None
Costs: TypeAlias = Mapping[Any, float] | None


@record("decision")
class Decision:
    """`priors` is "balanced" or maps each label to its share. `costs` maps a label to the cost
    of missing it, which is 1 if not given. `is_threshold` says that they only stand for one.
    """

    priors: Priors = None
    costs: Costs = None
    is_threshold: bool = False

    def __post_init__(self) -> None:
        if self.priors is not None and not _is_balanced(self.priors):
            shares = _checked("priors", self.priors, '"balanced" or a mapping from label to share')
            if not np.isclose(total := sum(shares.values()), 1.0):
                raise InputError(f"The priors must sum to 1, but sum to {total:g}.")
            object.__setattr__(self, "priors", shares)
        if self.costs is not None:
            costs = _checked("costs", self.costs, "a mapping from label to the cost of missing it")
            object.__setattr__(self, "costs", costs)

    def check_labels(self, classes: Array) -> None:
        """Refuse labels that the model lacks. A stream may yet bring them, so it skips this."""
        known = classes.tolist()
        for what, mapping in (("priors", self.priors), ("costs", self.costs)):
            if isinstance(mapping, Mapping) and (unknown := set(mapping) - set(known)):
                raise InputError(
                    f"The {what} name {sorted(unknown, key=str)}, but the classes are {known[:20]}."
                )

    def shares(self, classes: Array, seen: Array) -> Floats | None:
        """Return the prior of each class, if any are set. One with no rows is never predicted."""
        if self.priors is None:
            return None
        if isinstance(self.priors, str):
            return np.asarray(seen / seen.sum())
        if absent := [label for label in classes[seen].tolist() if label not in self.priors]:
            raise InputError(f"The priors give no share for the classes {absent[:20]}.")
        shares = np.array([self.priors.get(label, 0.0) for label in classes.tolist()]) * seen
        if not shares.any():
            raise InputError("The priors are zero for every class that the model has seen.")
        return np.asarray(shares / shares.sum())

    def class_costs(self, classes: Array) -> Floats | None:
        if self.costs is None:
            return None
        return np.array([self.costs.get(label, 1.0) for label in classes.tolist()])


def _is_balanced(priors: object) -> bool:
    return isinstance(priors, str) and priors == "balanced"


def _checked(what: str, mapping: Any, expected: str) -> dict[Any, float]:
    try:
        numbers = {_plain(label): float(number) for label, number in mapping.items()}
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"{what} must be {expected}, not {mapping!r}.") from None
    if not all(0 <= number < np.inf for number in numbers.values()):
        raise InputError(f"The {what} must be finite and not negative: {numbers}.")
    return numbers


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label
