"""Single columns: into Arrow from any library, and out of it as numbers or category codes."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.arrays import Array, Codes
from naivete.core.data.blocks import Name
from naivete.errors import InputError
from naivete.wording import quote

ValueType: TypeAlias = Literal["number", "bool", "string", "time", "empty"]

VALUE_TYPES = ("number", "bool", "string", "time", "empty")
# Types of polars that do not pass to Arrow.
POLARS_ONLY = ("Object", "Int128", "UInt128")
_CONVERSION_ERRORS = (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError)
_COMMON_TYPES = {t.id for t in (pa.float64(), pa.int64(), pa.string(), pa.large_string())}
_SECONDS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def is_missing(value: Any) -> bool:
    """Tell None, NaN, NaT and pandas' NA from values."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA is neither equal nor unequal to itself.
        return True
    except ValueError:  # An array has no single answer.
        return False


def as_text(value: Any) -> str:
    """Spell a value so that 7 and 7.0, which pandas confuses, are the same category."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value)


def python_time(value: Any) -> Any:
    """Return NumPy's and pandas' times and durations as Python's, and anything else as it is."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value.astype(f"{value.dtype.kind}8[us]").item()
    return value.to_pytimedelta() if hasattr(value, "to_pytimedelta") else value


def to_arrow(values: Any) -> Any:
    """Return a chunked array of a common type. Objects of mixed types become their spellings."""
    if isinstance(values, pa.Array | pa.ChunkedArray) and values.type.id in _COMMON_TYPES:
        is_chunked = isinstance(values, pa.ChunkedArray)
        return values if is_chunked else pa.chunked_array([values], values.type)
    try:
        array = values if isinstance(values, pa.ChunkedArray) else _convert(values)
    except (*_CONVERSION_ERRORS, OverflowError, TypeError):
        array = _one_by_one(values)
    except UnicodeEncodeError as error:
        raise InputError(f"A string is not valid Unicode: {error}") from None
    column = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    kind = getattr(column.type, "value_type", column.type)
    if pa.types.is_run_end_encoded(column.type):
        return to_arrow(pc.run_end_decode(column))
    if kind == pa.float16() or kind == pa.bool8():
        return column.cast(pa.float32() if kind == pa.float16() else pa.bool_())
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        return column.cast(pa.decimal128(kind.precision, kind.scale))
    if pa.types.is_interval(column.type):
        return to_arrow(list(map(_duration, column.to_pylist())))
    # Such as pandas' intervals and periods, which are categories to anyone who reads them.
    if isinstance(kind, pa.BaseExtensionType):
        is_arrow = isinstance(values, pa.Array | pa.ChunkedArray)
        return to_arrow(_one_by_one(column.to_pylist() if is_arrow else values))
    return column


def _duration(interval: Any) -> timedelta | None:
    if interval is not None and interval.months:
        raise InputError("An interval of months or years has no fixed length. Give it in days.")
    return interval and timedelta(interval.days, microseconds=interval.nanoseconds // 1000)


def _one_by_one(values: Any) -> Any:
    """Convert what Arrow does not take: numbers to floats, if none loses digits, or else words."""
    if hasattr(values, "cat") and hasattr(values, "iloc"):
        return pa.array(values.cat.rename_categories(as_text))
    cells = [None if is_missing(value) else python_time(value) for value in values]
    present = [cell for cell in cells if cell is not None]
    are_numbers = all(issubclass(each, Real | Decimal) for each in set(map(type, present)))
    if are_numbers and all(abs(cell) <= 2**53 for cell in present):
        return pa.array([None if cell is None else float(cell) for cell in cells], pa.float64())
    return pa.array([None if cell is None else as_text(cell) for cell in cells], pa.large_string())


def _convert(values: Any) -> Any:
    if hasattr(values, "__arrow_c_stream__") and not hasattr(values, "iloc"):
        if str(getattr(values, "dtype", "")) in POLARS_ONLY:
            return _convert(values.to_list())
        return pa.chunked_array(values)
    dtype = getattr(values, "dtype", None)
    if hasattr(dtype, "fill_value"):  # pandas' sparse columns.
        return _convert(np.asarray(values))
    kind = values.dtype.kind if isinstance(values, np.ndarray) else None
    if kind in ("T", "S"):
        values = np.char.decode(values, errors="replace") if kind == "S" else values.astype(object)
    elif kind in ("m", "M"):
        values = values.astype(f"{kind}8[us]", copy=False)
    array = pa.array(values, from_pandas=True)
    if pa.types.is_temporal(array.type) and (dtype is None or dtype == np.dtype(object)):
        # Arrow would cut times down to dates, and take those without a zone for UTC.
        sorts = {
            (type(v) is date, getattr(v, "tzinfo", None) is None)
            for v in values
            if not is_missing(v)
        }
        if len(sorts) > 1:
            raise pa.ArrowInvalid("The times are of several sorts.")
    return array


def value_type(arrow_type: Any, name: Name) -> ValueType:
    kind = arrow_type.value_type if pa.types.is_dictionary(arrow_type) else arrow_type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return "string"
    if pa.types.is_boolean(kind):
        return "bool"
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        return "time"
    if pa.types.is_null(kind):
        return "empty"
    raise InputError(
        f"Column {name!r} holds values of type {kind}, which are not numbers, strings or times. "
        "Convert the column, or give it the kind 'ignore'."
    )


def decoded(column: Any) -> Any:
    """Return the column with neither a dictionary nor string views, which few functions take."""
    if pa.types.is_dictionary(column.type):
        if isinstance(column, pa.Array):
            return decoded(column.dictionary).take(column.indices)
        chunks = [decoded(chunk) for chunk in column.chunks]
        return pa.chunked_array(chunks) if chunks else pa.chunked_array([], pa.null())
    return column.cast(pa.large_string()) if column.type == pa.string_view() else column


def to_numbers(column: Any, name: Name) -> Array:
    """Return numbers with NaN for missing. Times count seconds, from 1970 or from midnight."""
    column = decoded(column)
    kind = column.type
    if pa.types.is_temporal(kind):
        if pa.types.is_date(kind):
            column, kind = column.cast(pa.timestamp("ms")), pa.timestamp("ms")
        ticks = column.cast(pa.int32() if kind.bit_width == 32 else pa.int64())
        return np.asarray(ticks.to_numpy() / _SECONDS[kind.unit])
    has_numpy_type = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    if pa.types.is_decimal(kind):  # Arrow's own cast may miss the nearest float.
        column = column.cast(pa.string())
    if not (has_numpy_type or (pa.types.is_boolean(kind) and not column.null_count)):
        try:
            column = column.cast(pa.float64())
        except _CONVERSION_ERRORS as error:
            raise InputError(f"Column {name!r} must hold numbers. {error}") from None
    return np.asarray(column.to_numpy())


def to_number(value: Any, name: Name) -> float:
    """Do for one value what `to_numbers` does for a column."""
    if is_missing(value):
        return math.nan
    if isinstance(value, np.datetime64 | np.timedelta64):
        origin: Any = np.datetime64(0, "s") if isinstance(value, np.datetime64) else 0
        return float(np.subtract(value, origin) / np.timedelta64(1, "s"))
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    if isinstance(value, date):
        return datetime.combine(value, time(), UTC).timestamp()
    if isinstance(value, time):
        return datetime.combine(date(1970, 1, 1), value, UTC).timestamp()
    if isinstance(value, timedelta):
        return value.total_seconds()
    try:
        return float(value)
    except (OverflowError, TypeError, ValueError):
        raise InputError(f"Column {name!r} must hold numbers, but got {quote(value)}.") from None


def factorize(column: Any) -> tuple[Any, Codes]:
    """Return an array of values, and each cell's position in it, -1 for a null.

    A column that came with a dictionary may list values that no cell has.
    """
    if not len(column) or pa.types.is_null(column.type):
        return pa.array([], pa.large_string()), np.full(len(column), -1, np.int32)
    is_coded = pa.types.is_dictionary(column.type)
    # Arrow cannot unite dictionaries of string views.
    if not is_coded or (column.num_chunks > 1 and column.type.value_type == pa.string_view()):
        column = pc.dictionary_encode(decoded(column))
    encoded = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    places = encoded.indices.cast(pa.int32())
    if places.null_count:
        places = places.fill_null(-1)
    return decoded(encoded.dictionary), places.to_numpy()


def distinct_labels(y: Any) -> tuple[Array, Codes]:
    """Return the distinct labels in any order, and each label's position, -1 if it is missing."""
    try:
        if isinstance(y, np.ndarray) and y.dtype.kind in "US":
            # Hashing the fixed-width bytes spares a conversion to UTF-8.
            buffers = [None, pa.py_buffer(np.ascontiguousarray(y).view(np.uint8))]
            array = pa.Array.from_buffers(pa.binary(y.itemsize), len(y), buffers)
            values, places = factorize(pa.chunked_array([array]))
            return np.frombuffer(values.buffers()[1], y.dtype, len(values)), places
        column = _convert(y)
        column = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
        if pa.types.is_nested(column.type):
            raise InputError("y should be a 1d array of labels, with one label for each row.")
        values, places = factorize(column)
    except _CONVERSION_ERRORS as error:
        raise InputError(f"Unknown label type: the labels are of mixed types. {error}") from None
    if pa.types.is_dictionary(column.type):
        used = np.bincount(places + 1, minlength=len(values) + 1)[1:] > 0
        renumbered = np.append(np.cumsum(used) - 1, -1).astype(np.int32)
        values, places = values.filter(pa.array(used)), renumbered[places]
    return values.to_numpy(zero_copy_only=False), places
