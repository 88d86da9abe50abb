"""The known values of a categorical column, matched by value and never by code."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.arrays import Codes
from naivete.core.data.arrow import as_text, factorize, is_missing, to_number, value_type
from naivete.core.data.blocks import Block, Dense, Lazy, Name
from naivete.core.data.table import Table
from naivete.errors import InputError
from naivete.records import record, require

Category: TypeAlias = str | int | float | bool

MAX_CATEGORIES = 2_000_000
MISSING = -1
UNSEEN = -2
# Up to here, a dictionary in Python is quicker than a call to Arrow.
FEW_VALUES = 200


@record("categories")
class Categories:
    """Distinct values in code order: all strings, or all numbers."""

    values: tuple[Category, ...]

    def __post_init__(self) -> None:
        types = set(map(type, self.values))
        require(types <= {str} or types <= {int, float, bool}, "categories are of mixed types")

    @classmethod
    def of(cls, values: Iterable[Category | None], name: Name) -> "Categories":
        """Return the distinct values, sorted. If some are strings, all become strings."""
        distinct: set[Any] = set(values) - {None}
        if {str} < set(map(type, distinct)):
            distinct = {as_text(value) for value in distinct}
        if len(distinct) > MAX_CATEGORIES:
            raise InputError(
                f"Column {name!r} has more than {MAX_CATEGORIES:,} categories. Give it the kind "
                "'ignore' if it is an identifier, or 'text' if it is free text."
            )
        return cls(tuple(sorted(distinct)))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def codes(self) -> dict[Any, int]:
        return {value: code for code, value in enumerate(self.values)}

    @cached_property
    def are_strings(self) -> bool:
        return bool(self.values) and isinstance(self.values[0], str)

    @cached_property
    def _arrow_strings(self) -> Any:
        return pa.array(self.values, pa.large_string())

    def code(self, value: Any) -> int:
        """Return the code of one value, MISSING or UNSEEN. The number 7 matches "7"."""
        try:
            return self.codes[value]
        except KeyError:
            if is_missing(value):
                return MISSING
        except TypeError:
            raise InputError(f"{value!r} cannot be a category.") from None
        if isinstance(value, float) and math.isinf(value):
            raise InputError("A categorical column contains infinity, which is not a category.")
        if self.are_strings:
            return self.codes.get(as_text(value), UNSEEN)
        if isinstance(value, int | np.integer):  # As a float, a long one could equal its neighbour.
            return UNSEEN
        try:
            return self.codes.get(to_number(value, ""), UNSEEN)
        except InputError:
            return UNSEEN

    def encode(self, column: Any) -> Codes:
        """Return `code` of each cell of an Arrow chunked array."""
        distinct, places = factorize(column)
        is_text = pa.types.is_string(distinct.type) or pa.types.is_large_string(distinct.type)
        if is_text and self.are_strings and len(distinct) > max(FEW_VALUES, len(self) // 8):
            found = pc.index_in(distinct.cast(pa.large_string()), self._arrow_strings)
            codes = found.fill_null(UNSEEN).to_numpy()
        else:
            codes = [self.code(value) for value in distinct.to_pylist()]
        return np.append(codes, MISSING).astype(np.int32).take(places)


def _refuse_infinity(column: Any, name: Name) -> None:
    if pa.types.is_floating(column.type) and pc.any(pc.is_inf(column)).as_py():
        raise InputError(f"Column {name!r} contains infinity, which is not a category.")


def distinct_values(column: Any, name: Name) -> tuple[list[Category | None], Codes]:
    """Return an Arrow column's values, None for NaN, and each cell's position or -1."""
    distinct, places = factorize(column)
    kind = value_type(distinct.type, name)
    if kind == "time" or pa.types.is_decimal(distinct.type):
        convert = as_text if kind == "time" else float
        return [None if v is None else convert(v) for v in distinct.to_pylist()], places
    values = distinct.to_pylist()
    if pa.types.is_floating(distinct.type):
        _refuse_infinity(distinct, name)
        values = [None if is_missing(v) else int(v) if v.is_integer() else v for v in values]
    return values, places


def codes_block(table: Table, names: Sequence[Name], known: Sequence[Categories]) -> Block:
    """Return the category codes of these columns, negative where missing or unseen."""
    columns = [table.arrow(name) for name in names]
    for column, name in zip(columns, names, strict=True):
        _refuse_infinity(column, name)

    def encode(start: int, stop: int) -> Dense:
        codes = np.empty((len(columns), stop - start), np.int32)
        for line, column, categories in zip(codes, columns, known, strict=True):
            line[:] = categories.encode(column[start:stop])
        return Dense.of(codes, names)

    tile_rows = min(1 << 16, max(1 << 12, (1 << 20) // max(1, len(names))))
    return Lazy(encode, table.n_rows, len(names), 10 * len(names), tile_rows)
