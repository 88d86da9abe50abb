"""Class labels and row weights."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.arrow import decoded, distinct_labels, to_arrow
from naivete.core.data.blocks import kernel_ready
from naivete.errors import InputError
from naivete.kernels.labels import add_weights, hash_texts

MAX_CLASSES = 50_000
UNWEIGHTED = np.empty(0)
UNGROUPED = np.empty(0, np.uint64)
# Up to here, sorting the labels is quicker than hashing them.
FEW_LABELS = 1000


@dataclass(frozen=True)
class Labels:
    """Each row's position in the sorted `classes`, and its weight (none if all weigh 1).

    Related rows have the same number in `groups`, which is empty if the user named none.
    """

    classes: Array
    codes: Codes
    weights: Floats
    groups: Array = field(default_factory=lambda: UNGROUPED)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def row_weights(self) -> Floats:
        return self.weights if len(self.weights) else np.ones(len(self.codes))

    @cached_property
    def class_weights(self) -> Floats:
        return _class_totals(self.codes, self.weights, self.n_classes)

    def take(self, rows: Array | slice) -> "Labels":
        """Return these rows' labels, with the same classes."""
        weights = self.weights[rows] if len(self.weights) else self.weights
        groups = self.groups[rows] if len(self.groups) else self.groups
        return Labels(self.classes, self.codes[rows], weights, groups)

    def among(self, classes: Array) -> "Labels":
        """Return the labels coded by `classes`, which must include all of this one's."""
        if len(classes) == self.n_classes:
            return Labels(classes, self.codes, self.weights, self.groups)
        places = np.searchsorted(classes, self.classes).astype(np.int32)
        return replace(self, classes=classes, codes=places[self.codes])


def _class_totals(codes: Codes, weights: Floats, n_classes: int) -> Floats:
    totals = np.zeros((n_classes, 2))
    if len(weights) not in (0, len(codes)) or not add_weights(codes, weights, totals):
        raise InputError("The labels do not match their classes or their weights.")
    return totals[:, 0] + totals[:, 1]


def read_labels(y: Any, weights: Any, n_rows: int, groups: Any = None) -> Labels:
    """Check and encode labels from a list, an array, a series or an Arrow column."""
    classes, codes = encode_labels(y)
    if len(codes) != n_rows:
        raise InputError(
            "Found input variables with inconsistent numbers of samples: "
            f"{n_rows:,} rows and {len(codes):,} labels."
        )
    return Labels(classes, codes, read_weights(weights, n_rows), read_groups(groups, n_rows))


def read_groups(groups: Any, n_rows: int) -> Array:
    """Return a hash of each row's group, the same in every part of the data, or 0 for none."""
    if groups is None:
        return UNGROUPED
    if np.ndim(groups) != 1 or len(groups) != n_rows:
        raise InputError(f"groups must have one value for each of the {n_rows:,} rows.")
    column = decoded(to_arrow(groups))
    is_named = ~pc.is_null(column, nan_is_null=True).to_numpy()
    return np.asarray(text_keys(column.cast(pa.large_string())) * is_named)


def text_keys(texts: Any) -> Array:
    """Return a hash of each string of an Arrow chunked array."""
    keys, first = np.empty(len(texts), np.uint64), 0
    for chunk in filter(len, texts.cast(pa.large_string()).fill_null("").chunks):
        _, offsets, data = chunk.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
        content = np.frombuffer(data or b"", np.uint8)
        hash_texts(kernel_ready(content), kernel_ready(bounds), keys[first : first + len(chunk)])
        first += len(chunk)
    return keys


def read_weights(weights: Any, n_rows: int) -> Floats:
    if weights is None:
        return UNWEIGHTED
    try:
        values = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Row weights must be numbers: {error}") from None
    if values.ndim == 0:
        values = np.full(n_rows, values)
    if values.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {values.shape}, expected ({n_rows},).")
    if n_rows and not (values.min() >= 0 and values.sum() < np.inf):
        raise InputError("Row weights must be finite and not negative, with none missing.")
    return values


def encode_labels(y: Any) -> tuple[Array, Codes]:
    """Return the sorted distinct labels, and each label's position among them."""
    if y is None:
        raise InputError("Training requires y to be passed, but the target y is None.")
    in_arrow = hasattr(y, "__arrow_c_stream__") or hasattr(y, "__arrow_c_array__")
    if in_arrow and not isinstance(getattr(y, "dtype", None), np.dtype):
        classes, codes = _encode_by_hashing(y)
    else:
        classes, codes = _encode_array(_as_array(y))
    _check_classes(classes)
    return classes, codes


def _as_array(y: Any) -> Array:
    values = np.asarray(y)
    if values.ndim != 1:
        raise InputError(f"y should be a 1d array of labels, but has the shape {values.shape}.")
    if values.dtype.kind == "U" and isinstance(y, list | tuple) and len(set(map(type, y))) > 1:
        # NumPy would have turned NaN into the label "nan", and 1 into "1".
        return np.array(y, dtype=object)
    return values


def _encode_array(values: Array) -> tuple[Array, Codes]:
    kind = values.dtype.kind
    if kind == "c":
        raise InputError("Complex data not supported: labels must be classes.")
    if kind in "biuf" and len(values):
        low, high = values.min().item(), values.max().item()
        if high - low < min(len(values) + 1000, 1 << 20) and -(2**52) < low <= high < 2**52:
            return _encode_by_counting(values, int(low), int(high))
    if kind in "OT" or (kind in "US" and len(values) > FEW_LABELS):
        classes, codes = _encode_by_hashing(values)
        return (classes if kind == "O" else classes.astype(values.dtype)), codes
    classes, places = np.unique(values, return_inverse=True)
    return classes, places.astype(np.int32)


def _encode_by_counting(values: Array, low: int, high: int) -> tuple[Array, Codes]:
    if values.dtype.kind == "f" and (values != np.floor(values)).any():
        raise _continuous()
    codes = (values.astype(np.int64) - low if low else values).astype(np.int32)
    present = _class_totals(codes, UNWEIGHTED, high - low + 1) > 0
    classes = (present.nonzero()[0] + low).astype(values.dtype)
    if len(classes) == len(present):
        return classes, codes
    return classes, (np.cumsum(present, dtype=np.int32) - np.int32(1)).take(codes)


def _encode_by_hashing(y: Any) -> tuple[Array, Codes]:
    distinct, places = distinct_labels(y)
    if len(places) and places.min() < 0:
        raise _missing()
    order = np.argsort(distinct)
    return distinct[order], np.argsort(order).astype(np.int32).take(places)


def _missing() -> InputError:
    return InputError("Input y contains NaN: some rows have no label. Leave those rows out.")


def _continuous() -> InputError:
    return InputError(
        "Unknown label type: continuous. The labels have fractions, so they do not look like "
        "classes. Group them into classes first."
    )


def _check_classes(classes: Array) -> None:
    if classes.dtype.kind in "fMm":
        if np.isnan(classes).any():
            raise _missing()
        if classes.dtype.kind == "f" and np.isinf(classes).any():
            raise InputError("Input y contains infinity, which is not a class.")
        if classes.dtype.kind == "f" and (classes != np.floor(classes)).any():
            raise _continuous()
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The target has at least {len(classes):,} distinct values, so it does not look like "
            f"classes (the limit is {MAX_CLASSES:,}). Choose another target, or group its values."
        )


def unite_classes(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Return the sorted classes of both, and where those of each stand among them."""
    words = [isinstance(classes[:1].tolist()[0], str) for classes in (first, second)]
    if words[0] != words[1]:
        raise InputError(
            f"The labels are of different types: {first[:3].tolist()} and {second[:3].tolist()}."
        )
    if len(first) == len(second) and (first == second).all():
        places = np.arange(len(first))
        return first, places, places
    classes = np.union1d(first, second)
    if len(classes) == len(first):
        classes = first
    _check_classes(classes)
    return classes, np.searchsorted(classes, first), np.searchsorted(classes, second)
