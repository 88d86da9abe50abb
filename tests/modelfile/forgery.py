"""Model files with a right checksum, in which one entry does not fit the rest."""

import contextlib
import hashlib
import json
import math
import pickle

import numpy as np
import pyarrow as pa
from modelfile.reference import unpacked
from modelfile.samples import LABELS
from numpy.testing import assert_allclose

from naivete import InputError
from naivete.io.modelfile.container import CHECKSUM_BYTES, PREAMBLE

NUMBERS = -1, 0, 1, 1000, 2**31 - 1, 2**40, 0.5, 1e300, math.nan, math.inf
OTHERS = None, "x", 1, [], {"keys": [], "values": []}


def opened(content):
    """Return a file's description and the bytes of its arrays."""
    body, length = unpacked(content), PREAMBLE.unpack_from(content)[2]
    return json.loads(body[:length]), bytes(body[length:])


def slots(value, path=(), field=""):
    """Yield the path to each entry, and its record and field. Long lists give only their ends."""
    yield path, field, value
    if isinstance(value, list):
        for place in sorted({0, len(value) - 1}) if value else ():
            yield from slots(value[place], (*path, place), f"{field}[]")
        for place, item in enumerate(value[1:-1], 1):
            if isinstance(item, dict) and kind_of(item) != kind_of(value[0]):
                yield from slots(item, (*path, place), f"{field}[]")
    elif isinstance(value, dict) and "array" not in value:
        for key, item in value.items():
            yield from slots(item, (*path, key), f"{kind_of(value) or field}.{key}")


def kind_of(entry):
    return entry.get("type", entry.get("record")) if isinstance(entry, dict) else None


def changes(value):
    """Return what may take an entry's place. A tuple is a change to an array."""
    if isinstance(value, dict) and "array" in value:
        axes = range(len(value["shape"]))
        sizes = [("size", axis, size) for axis in axes for size in ("less", "more", "none")]
        cells = [("cell", place, number) for place in (0, -1) for number in NUMBERS]
        return [*OTHERS, *sizes, *cells, ("type", "<i4"), ("type", "<f8"), ("flat",), ("hollow",)]
    if isinstance(value, list) and value:
        return [*OTHERS, value[1:], value[::-1], [*value, value[0]]]
    if isinstance(value, bool):
        return [*OTHERS, not value]
    if isinstance(value, int | float):
        return [*OTHERS, *NUMBERS, value + 1]
    return list(OTHERS)


def changed_array(entry, arrays, change):
    """Return the entry of the changed array, and its bytes, which go after the others."""
    shape, order = entry["shape"], entry["order"]
    array = np.frombuffer(arrays, entry["array"], math.prod(shape), entry["at"])
    array = array.reshape(shape, order=order).copy()
    match change:
        case "size", axis, size:
            places = np.arange(shape[axis])
            chosen = {"less": places[1:], "more": [*places, *places[:1]], "none": places[:0]}[size]
            array = array.take(np.array(chosen, int), axis)
        case "cell", place, number if array.size:
            with np.errstate(all="ignore"):
                array.flat[place] = np.array(number).astype(array.dtype)
        case "type", dtype if array.dtype.kind != "U":
            array = array.astype(dtype)
        case ("flat",):
            array = array.ravel()
        case ("hollow",):
            array = np.empty((2**40, 0), array.dtype)
    new = {"array": array.dtype.str, "shape": array.shape, "at": len(arrays)}
    return entry | new, array.tobytes(order) + bytes(-array.nbytes % 8)


def forged(content, path, change):
    description, arrays = opened(content)
    holder = top = [description]
    *way, last = (0, *path)
    for key in way:
        holder = holder[key]
    added = b""
    if isinstance(change, tuple):
        change, added = changed_array(holder[last], arrays, change)
    holder[last] = change
    return packed(PREAMBLE.unpack_from(content)[1], top[0], arrays + added)


def packed(version, description, arrays):
    text = json.dumps(description).encode()
    text += b" " * (-len(text) % 8)
    body = text + arrays
    if version > 1:
        body = len(body).to_bytes(8, "little") + pa.compress(body, "zstd", asbytes=True)
    return sealed(version, len(text), body)


def sealed(version, text_length, body):
    size = PREAMBLE.size + len(body) + CHECKSUM_BYTES
    body = PREAMBLE.pack(b"\x89naivete", version, text_length, size) + body
    return body + hashlib.sha256(body).digest()


def uses(estimator, data):
    """Return what a user may do with a model. Each call must work, or raise an InputError."""
    model = estimator.model_
    calls = {
        "predict": lambda: assert_allclose(model.probabilities(data).sum(axis=1), 1),
        "labels": lambda: model.predict(data),
        "explain": lambda: model.explain(data).reasons(2),
        "show": lambda: (model.tables(), model.notes, model.layers),
        "sets": lambda: model.sets(data, 0.9),
        "pickle": lambda: pickle.loads(pickle.dumps(estimator)),
        "sql": lambda: estimator.to_sql("t"),
        "onnx": estimator.to_onnx,
    }
    if hasattr(estimator, "drift"):
        calls["drift"] = lambda: estimator.drift(data)
        calls["importances"] = lambda: estimator.feature_importances_
    if hasattr(estimator, "scan"):
        calls["scan"] = lambda: estimator.scan(data[:8].reshape(-1, 2 * data.shape[2]))
    if isinstance(data, dict):
        calls["one"] = lambda: model.predict_one({name: cells[0] for name, cells in data.items()})
    if hasattr(estimator, "partial_fit"):
        calls["update"] = lambda: estimator.partial_fit(data, LABELS).model_.probabilities(data)
    return calls


def use(estimator, data):
    for call in uses(estimator, data).values():
        with contextlib.suppress(InputError):
            call()
