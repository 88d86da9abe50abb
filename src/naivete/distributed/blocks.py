"""Run a function on each partition of a Dask dataframe, series or array."""

import math
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import dask.config
import numpy as np
from dask.base import is_dask_collection

from naivete.core.data.blocks import Name
from naivete.core.data.frames import column_names
from naivete.core.data.schema import absent_columns
from naivete.errors import InputError


def is_frame(data: Any) -> bool:
    """Tell a dataframe or a series from an array."""
    return hasattr(data, "map_partitions") and hasattr(data, "divisions")


def has_columns(data: Any) -> bool:
    return is_frame(data) and data.ndim == 2


def select(frame: Any, names: Sequence[Name]) -> Any:
    """Return some columns, so that Dask reads no others."""
    labels = dict(zip(column_names(list(frame.columns)), frame.columns, strict=True))
    if absent := [name for name in names if name not in labels]:
        raise absent_columns(absent, list(labels))
    return frame[[labels[name] for name in names]] if names else frame


def by_rows(data: Any) -> Any:
    """Check the user's data, and return it with whole rows in each partition."""
    if is_frame(data):
        return data
    if not (is_dask_collection(data) and hasattr(data, "chunks")):
        raise InputError(
            f"Expected a Dask dataframe, series or array, not {type(data).__name__}. For data in "
            "memory, call the estimator's own method."
        )
    if data.ndim not in (1, 2):
        raise InputError(f"Expected a table with rows and columns, got {data.ndim} dimensions.")
    return data.rechunk({1: -1}) if data.ndim == 2 else data


def beside(data: Any, values: Any, what: str) -> Any:
    """Return one value for each row, as a collection of the same kind and partitions as `data`."""
    if np.ndim(values) != 1 or (is_frame(data) and not is_dask_collection(values)):
        choices = "a column's name, or a Dask series" if is_frame(data) else "a 1-D array"
        raise InputError(f"{what} must be {choices} with one value for each row.")
    values = _as_series(values) if is_frame(data) else _as_array(values, data.chunks[0], what)
    if values.npartitions != data.npartitions:
        raise InputError(
            f"The data has {data.npartitions:,} partitions and {what} has {values.npartitions:,}. "
            "Partition both alike. An array's chunk sizes may need compute_chunk_sizes()."
        )
    return values


def _as_series(values: Any) -> Any:
    from dask.dataframe import from_dask_array

    return values if is_frame(values) else from_dask_array(values)


def _as_array(values: Any, chunks: tuple[float, ...], what: str) -> Any:
    from dask.array import from_array

    n_rows = sum(chunks)
    if is_frame(values):
        return values.to_dask_array()
    if not is_dask_collection(values):
        values = from_array(np.asarray(values), chunks=(chunks,) if len(values) == n_rows else -1)
    if math.isnan(n_rows + values.shape[0]):
        return values
    if len(values) != n_rows:
        raise InputError(f"The data has {n_rows:,} rows and {what} has {len(values):,}.")
    return values.rechunk((chunks,))


def map_blocks(function: Callable[..., Any], collections: Sequence[Any]) -> list[Any]:
    """Return the lazy `function(number, *blocks)` for each partition of the collections.

    Dask fuses it with the task that loads the blocks, so those are not sent between workers.
    """
    first, task = collections[0], _Numbered(function)
    if is_frame(first):
        from dask.dataframe import map_partitions

        plain = {"meta": (None, object), "enforce_metadata": False, "clear_divisions": True}
        # Left to itself, Dask joins partitions when few columns are read, and so renumbers them.
        with dask.config.set({"optimization.tune.active": False}):
            return list(map_partitions(task, *collections, **plain).to_delayed())
    from dask.array import blockwise, from_array

    arrays = [*collections, from_array(np.arange(first.npartitions), chunks=1)]
    indexed = [item for array in arrays for item in (array, "ij"[: array.ndim])]
    meta = np.empty((0,) * first.ndim, object)
    results = blockwise(task, "ij"[: first.ndim], *indexed, align_arrays=False, meta=meta)
    return list(results.to_delayed().ravel())


@dataclass(frozen=True)
class _Numbered:
    """Passes the partition's number on. The token spares Dask from hashing the function."""

    function: Callable[..., Any]
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    __name__ = "naivete"

    def __dask_tokenize__(self) -> str:
        return self.token

    def __call__(self, *blocks: Any, partition_info: dict[str, Any] | None = None) -> Any:
        if partition_info is None:
            return self.function(int(blocks[-1][0]), *blocks[:-1])
        return self.function(partition_info["number"], *blocks)
