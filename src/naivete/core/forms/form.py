"""What a scorer needs of a form."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from naivete.arrays import Floats
from naivete.core.data.blocks import Block
from naivete.errors import InputError
from naivete.kernels.lanes import LANES
from naivete.kernels.strips import CACHE_LINE


class Form(ABC):
    """Adds one block's evidence to the scores."""

    @property
    @abstractmethod
    def n_classes(self) -> int: ...

    @property
    def constant(self) -> Floats | float:
        """What every row scores for each class besides what `add` adds."""
        return 0.0

    @abstractmethod
    def add(self, tile: Any, scores: Floats, /) -> None:
        """Add to `scores[class, row]`."""

    @property
    def additive(self) -> bool:
        """Whether two sparse entries for one cell score the same as their sum."""
        return False

    def evidence(self, tile: Any) -> Floats:
        """Return each cell's scores, indexed [row, column, class], if each column is a term."""
        raise NotImplementedError

    def scaled(self, weight: float) -> "Form":
        """Return the form with its evidence multiplied, if the stacker may weigh it."""
        raise NotImplementedError

    @abstractmethod
    def relative(self) -> "Form":
        """Return a form that gives the same probabilities with less work or less rounding.

        It may have one class fewer: the first class then scores zero.
        """


def padded(table: Floats, spare_rows: int = 0, lanes: int = LANES) -> Floats:
    """Return a C-ordered copy, with zeros added to fill whole registers and cache lines."""
    width = 1 if table.shape[1] == 1 and lanes == LANES else -(-table.shape[1] // lanes) * lanes
    size = (len(table) + spare_rows) * width
    memory = np.zeros(size + CACHE_LINE // 8)
    first = -memory.ctypes.data % CACHE_LINE // 8
    result = memory[first : first + size].reshape(len(table) + spare_rows, width)
    result[: len(table), : table.shape[1]] = table
    return result


def check_shapes(tile: Block, n_columns: int, scores: Floats, n_classes: int) -> None:
    """Kernels check no bounds, so this stands before each."""
    if tile.n_columns != n_columns or scores.shape != (n_classes, tile.n_rows):
        raise InputError(f"The model takes {n_columns} columns, but got {tile.n_columns}.")
