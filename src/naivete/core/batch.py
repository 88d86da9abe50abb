"""Labelled rows, converted once and then only sliced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Name
from naivete.core.data.frames import as_table
from naivete.core.data.labels import Labels, read_labels
from naivete.core.data.table import Table
from naivete.errors import InputError


@dataclass(frozen=True)
class Batch:
    """`data` is a `Table` or an array of images.

    `positions` are the rows' places in the whole input, if they do not simply count from 0.
    `by` numbers each row's value of the column by which an evaluation breaks down its figures.
    """

    data: Any
    labels: Labels
    positions: Array | None = None
    by: Array | None = None

    def __len__(self) -> int:
        return len(self.labels.codes)

    @property
    def rows(self) -> Array:
        return np.arange(len(self)) if self.positions is None else self.positions

    @property
    def weights(self) -> Floats:
        return self.labels.row_weights

    def take(self, rows: Array | slice) -> "Batch":
        data = self.data.take(rows) if isinstance(self.data, Table) else self.data[rows]
        by = None if self.by is None else self.by[rows]
        return Batch(data, self.labels.take(rows), self.rows[rows], by)

    def select(self, names: Sequence[Name]) -> "Batch":
        """Return the same rows with only these columns."""
        table = self.data
        if table.matrix is None:
            chosen = Table(tuple(names), len(self), [table.column(name) for name in names])
        else:
            places = [table.positions[name] for name in names]
            chosen = Table(tuple(names), len(self), matrix=table.matrix[:, places])
        return replace(self, data=replace(chosen, profiles=table.profiles))

    def cells(self, place: int) -> dict[Name, Any]:
        """Return one row of a table as Python values."""
        if not isinstance(self.data, Table):
            raise InputError("Only a table's row can be marked on the curves.")
        row = self.data.take(slice(place, place + 1))
        return {name: row.arrow(name)[0].as_py() for name in row.names}


def make_batch(data: Any, y: Any, weights: Any = None, groups: Any = None) -> Batch:
    table = as_table(data)
    if not table.n_rows or not table.names:
        what = "feature" if table.n_rows else "sample"
        raise InputError(
            f"Found 0 {what}(s) (shape={(table.n_rows, len(table.names))}) while a minimum of 1 "
            "is required."
        )
    return Batch(table, read_labels(y, weights, table.n_rows, groups))
