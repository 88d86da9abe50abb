"""Records to JSON values and raw arrays, and back. Nothing but a registered record is built."""

import importlib
import math
import pkgutil
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

import numpy as np

import naivete.models
from naivete.arrays import Array
from naivete.errors import InputError
from naivete.records import RECORD_CLASSES, RECORD_NAMES, field_values

SCALARS = {str, int, float, bool, type(None)}
ARRAY_KINDS = "biufUSMm"


class Encoder:
    def __init__(self) -> None:
        self.chunks: list[bytes | memoryview] = []
        self.size = 0

    def encode(self, value: Any) -> Any:
        if type(value) in SCALARS:
            return value
        if type(value) in RECORD_NAMES:
            fields = {name: self.encode(item) for name, item in field_values(value).items()}
            return {"record": RECORD_NAMES[type(value)], "fields": fields}
        if isinstance(value, np.generic):
            return self.encode(value.item())
        if isinstance(value, tuple):
            return self._sequence(value)
        if isinstance(value, list | range):
            return {"list": self._sequence(value)}
        if isinstance(value, Mapping):
            return {"keys": self._sequence(value), "values": self._sequence(value.values())}
        if isinstance(value, date):
            return {"datetime" if isinstance(value, datetime) else "date": value.isoformat()}
        if hasattr(value, "__array__"):
            return self._array(np.asarray(value))
        raise InputError(f"A model file cannot hold {value!r}, which is a {type(value).__name__}.")

    def _sequence(self, items: Any) -> list[Any]:
        return list(items if set(map(type, items)) <= SCALARS else map(self.encode, items))

    def _array(self, array: Array) -> Any:
        if array.dtype.kind not in ARRAY_KINDS:
            return {"objects": self._sequence(array.tolist())}
        order = "F" if array.ndim > 1 and abs(array.strides[0]) < abs(array.strides[-1]) else "C"
        dtype = array.dtype.newbyteorder("<")
        flat = np.ravel(
            array.astype(dtype, copy=False).T if order == "F" else array.astype(dtype, copy=False)
        )
        entry = {"array": dtype.str, "shape": array.shape, "order": order, "at": self.size}
        padding = bytes(-flat.nbytes % 8)
        self.chunks += [flat.view(np.uint8).data, padding]
        self.size += flat.nbytes + len(padding)
        return entry


class Decoder:
    def __init__(self, content: Array) -> None:
        self.content = content

    def decode(self, value: Any) -> Any:
        match value:
            case list():
                return tuple(value if set(map(type, value)) <= SCALARS else map(self.decode, value))
            case {"record": name, "fields": fields}:
                return _record_class(name)(**{key: self.decode(v) for key, v in fields.items()})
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
            case {"array": dtype, "shape": shape, "order": order, "at": at}:
                return self._array(np.dtype(dtype), shape, order, at)
            case dict():
                raise ValueError("An entry is of an unknown sort.")
        return value

    def _array(self, dtype: np.dtype[Any], shape: list[int], order: Any, at: int) -> Array:
        if dtype.kind not in ARRAY_KINDS or at % 8 or min([at, *shape]) < 0:
            raise ValueError("An array is of a sort that models never hold.")
        flat = np.frombuffer(self.content.data, dtype, math.prod(shape), at)
        if dtype.kind == "U" and (flat.view("<u4") > 0x10FFFF).any():
            raise ValueError("A label is not valid Unicode.")
        return flat.reshape(shape, order=order)


def _record_class(name: str) -> type:
    # Records register themselves when imported, and most programs need few of their modules.
    modules = pkgutil.iter_modules(naivete.models.__path__, "naivete.models.")
    for module in [] if name in RECORD_CLASSES else modules:
        importlib.import_module(module.name)
        if name in RECORD_CLASSES:
            break
    if name not in RECORD_CLASSES:
        raise ValueError(f"It holds a {name!r}, which only a newer naivete knows.")
    return RECORD_CLASSES[name]
