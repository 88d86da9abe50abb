"""Records: the frozen dataclasses that a model file may hold.

A record's name, and the name and meaning of each field, are the file format. To change a released
one, raise `FORMAT_VERSION`, add a migration, and run `python tests/modelfile/samples.py` to add the
new version's fixtures. Never rewrite an older version's.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, cast, dataclass_transform

import numpy as np

from naivete.errors import InputError

Class = TypeVar("Class", bound=type)

RECORD_CLASSES: dict[str, type] = {}
RECORD_NAMES: dict[type, str] = {}


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def record(name: str) -> Callable[[Class], Class]:
    """Make a class a frozen dataclass that is saved under `name`."""

    def register(cls: Any) -> Any:
        cls.__reduce__ = reduced
        RECORD_CLASSES[name] = dataclass(frozen=True, eq=False)(cls)
        RECORD_NAMES[cls] = name
        return cls

    return register


def field_values(instance: Any) -> dict[str, Any]:
    """Return the arguments that rebuild a record."""
    return {each.name: getattr(instance, each.name) for each in fields(instance) if each.init}


def stored(instance: Any) -> Any:
    """Return what files and pickles hold of it, which is less if its class has a `stored`."""
    return instance.stored if hasattr(type(instance), "stored") else instance


def reduced(instance: Any) -> tuple[Any, ...]:
    """A `__reduce__` that keeps cached properties out of pickles and copies."""
    instance = stored(instance)
    return _rebuild, (type(instance), field_values(instance))


def _rebuild(cls: type, values: dict[str, Any]) -> Any:
    return cls(**values)


def require(condition: object, what: str) -> None:
    """Refuse a record whose parts do not fit together, before a kernel can see it."""
    if not condition:
        raise InputError(f"The model is inconsistent: {what}.")


def require_array(array: object, shape: tuple[int | None, ...], dtype: type = np.float64) -> None:
    """Require an array of this type and shape, where None stands for any length."""
    fits = isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == len(shape)
    if fits and (found := cast(Any, array).shape) != shape:
        for wanted, got in zip(shape, found, strict=True):
            fits &= wanted is None or wanted == got
    require(fits, "an array has the wrong type or shape")
