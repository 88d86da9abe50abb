"""Labelled rows, converted once and then only sliced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Name
from naivete.core.data.labels import Labels
from naivete.core.data.table import Table
from naivete.errors import InputError


@dataclass(frozen=True)
class Dataset:
    """`data` is a `Table` or an array of images. `rows` gives each row's index in the input."""

    data: Any
    labels: Labels
    rows: Array

    @classmethod
    def of(cls, data: Any, labels: Labels) -> "Dataset":
        return cls(data, labels, np.arange(len(data)))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def weights(self) -> Floats:
        return self.labels.weights if len(self.labels.weights) else np.ones(len(self))

    def take(self, rows: Array | slice) -> "Dataset":
        data = self.data.take(rows) if isinstance(self.data, Table) else self.data[rows]
        return Dataset(data, self.labels.take(rows), self.rows[rows])

    def select(self, names: Sequence[Name]) -> "Dataset":
        """Return the same rows with only these columns."""
        table = self.data
        if table.matrix is None:
            chosen = Table(tuple(names), len(self), [table.column(name) for name in names])
        else:
            places = [table.positions[name] for name in names]
            chosen = Table(tuple(names), len(self), matrix=table.matrix[:, places])
        return replace(self, data=chosen)

    def cells(self, place: int) -> dict[Name, Any]:
        """Return one row of a table as Python values."""
        if not isinstance(self.data, Table):
            raise InputError("Only a table's row can be marked on the curves.")
        row = self.data.take(slice(place, place + 1))
        return {name: row.arrow(name)[0].as_py() for name in row.names}
