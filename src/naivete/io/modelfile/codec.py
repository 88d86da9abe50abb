"""Records to JSON values and raw arrays, and back. Nothing but a registered record is built."""

import dataclasses
import math
from abc import ABCMeta
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from types import UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np

from naivete.arrays import Array
from naivete.core.forms.tables import STEP
from naivete.errors import InputError
from naivete.records import RECORD_CLASSES, RECORD_NAMES, field_values, stored

SCALARS = {str, int, float, bool, type(None)}
ARRAY_KINDS = "biufUSMm"


class ValueEncoder:
    def __init__(self) -> None:
        self.chunks: list[bytes | memoryview] = []
        self.size = 0
        # An array that the description and the state share is written once.
        self._written: dict[Any, tuple[Array, Any]] = {}

    def encode(self, value: Any) -> Any:
        if type(value) in SCALARS:
            return value
        value = stored(value)
        if type(value) in RECORD_NAMES:
            fields = {name: self.encode(item) for name, item in field_values(value).items()}
            return {"type": RECORD_NAMES[type(value)], **fields}
        if isinstance(value, np.generic):
            return self.encode(value.item())
        if isinstance(value, tuple):
            return self._sequence(value)
        if isinstance(value, range) and value == range(len(value)):
            return {"range": len(value)}
        if isinstance(value, list | range):
            return {"list": self._sequence(value)}
        if isinstance(value, Mapping):
            return {"keys": self._sequence(value), "values": self._sequence(value.values())}
        if isinstance(value, date):
            return {"datetime" if isinstance(value, datetime) else "date": value.isoformat()}
        if hasattr(value, "__array__"):
            array = np.asarray(value)
            key = array.ctypes.data, array.shape, array.strides, array.dtype
            if key not in self._written or not array.size:
                self._written[key] = array, self._array(array)
            return self._written[key][1]
        raise InputError(f"A model file cannot hold {value!r}, which is a {type(value).__name__}.")

    def _sequence(self, items: Any) -> list[Any]:
        return list(items if set(map(type, items)) <= SCALARS else map(self.encode, items))

    def _array(self, array: Array) -> Any:
        if array.dtype.kind not in ARRAY_KINDS:
            return {"objects": self._sequence(array.tolist())}
        by_column = array.ndim > 1 and abs(array.strides[0]) < abs(array.strides[-1])
        order: Any = "F" if by_column and min(array.shape) > 1 else "C"
        step = _step(array)
        if step:
            array, order = (array / step).astype(np.int16), "F"
        dtype = array.dtype.newbyteorder("<")
        flat = array.astype(dtype, copy=False).ravel(order)
        entry = {"array": dtype.str, "shape": array.shape, "order": order, "at": self.size}
        if step:
            entry["step"] = step
        padding = bytes(-flat.nbytes % 8)
        self.chunks += [flat.view(np.uint8).data, padding]
        self.size += flat.nbytes + len(padding)
        return entry


def _step(array: Array) -> float | None:
    """Return the step of a table of evidence, if two bytes hold each of its numbers exactly."""
    if array.dtype != np.float64 or array.ndim != 2 or not array.flags.c_contiguous:
        return None
    for part in array[:8], array:
        if not (np.abs(part) < 2**15 * STEP).all() or (part % STEP).any():
            return None
    return STEP


class ValueDecoder:
    def __init__(self, content: Array) -> None:
        self.content = content

    def decode(self, value: Any) -> Any:
        match value:
            case list():
                return tuple(value if set(map(type, value)) <= SCALARS else map(self.decode, value))
            case {"type": name, **fields}:
                return build(name, {str(key): self.decode(item) for key, item in fields.items()})
            case {"range": int(length)} if 0 <= length <= len(self.content):
                return range(length)
            case {"list": items}:
                return list(self.decode(items))
            case {"keys": keys, "values": values}:
                return dict(zip(self.decode(keys), self.decode(values), strict=True))
            case {"date": text}:
                return date.fromisoformat(text)
            case {"datetime": text}:
                return datetime.fromisoformat(text)
            case {"objects": items}:
                return np.fromiter(self.decode(items), object)
            case {"step": float(step), **entry}:
                return np.multiply(self.decode(entry), step, dtype=np.float64, order="C")
            case {"array": dtype, "shape": shape, "order": order, "at": at}:
                return self._array(np.dtype(dtype), shape, order, at)
            case dict():
                raise ValueError("An entry is of an unknown sort.")
        return value

    def _array(self, dtype: np.dtype[Any], shape: list[int], order: Any, at: int) -> Array:
        if dtype.kind not in ARRAY_KINDS or at % 8 or min([at, *shape]) < 0:
            raise ValueError("An array is of a sort that models never hold.")
        # An empty array takes no bytes, however long its other sides are.
        if max(shape, default=0) > len(self.content):
            raise ValueError("An array is longer than the file.")
        flat = np.frombuffer(self.content.data, dtype, math.prod(shape), at)
        if dtype.kind == "U" and (flat.view("<u4") > 0x10FFFF).any():
            raise ValueError("A label is not valid Unicode.")
        return flat.reshape(shape, order=order)


def build(name: str, fields: dict[str, Any]) -> Any:
    """Return the record of this name, if its fields have the right types."""
    if name not in RECORD_CLASSES:
        raise ValueError(f"It holds a {name!r}, which only a newer naivete knows.")
    cls = RECORD_CLASSES[name]
    for field in dataclasses.fields(cls):
        if field.name in fields and not is_of_type(fields[field.name], field.type):
            raise TypeError(f"Its {name} has the wrong type of {field.name}.")
    return cls(**fields)


def is_of_type(value: Any, annotation: Any) -> bool:
    """Check scalars, records, and tuples and mappings of them. Records check their own arrays."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return any(is_of_type(value, option) for option in arguments)
    if origin is tuple and arguments[-1] is Ellipsis:
        return type(value) is tuple and _are_of_type(value, arguments[0])
    if origin is tuple:
        is_whole = type(value) is tuple and len(value) == len(arguments)
        return is_whole and all(map(is_of_type, value, arguments))
    if origin is Sequence:
        return type(value) is range or is_of_type(value, tuple[arguments[0], ...])  # type: ignore[valid-type]
    if origin is dict:
        return type(value) is dict and all(map(_are_of_type, (value, value.values()), arguments))
    if annotation in SCALARS or annotation in RECORD_NAMES or isinstance(annotation, ABCMeta):
        return isinstance(value, (int, float) if annotation is float else annotation)
    return True


def _are_of_type(items: Any, annotation: Any) -> bool:
    one_of_each_type = {type(item): item for item in items}
    return all(is_of_type(item, annotation) for item in one_of_each_type.values())
