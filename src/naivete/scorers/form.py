"""What a scorer needs of a form."""

from typing import Any, Protocol

from naivete.arrays import Floats
from naivete.data.blocks import Tile
from naivete.errors import InputError


class Form(Protocol):
    """Adds one block's evidence to the scores."""

    @property
    def n_classes(self) -> int: ...

    @property
    def constant(self) -> Floats | float:
        """What every row scores for each class besides what `add` adds."""

    def add(self, tile: Any, scores: Floats) -> None:
        """Add to `scores[class, row]`."""

    def relative(self) -> "Form":
        """Return a form that gives the same probabilities with less work or less rounding.

        It may have one class fewer: the first class then scores zero.
        """


def check_shapes(tile: Tile, n_columns: int, scores: Floats, n_classes: int) -> None:
    """Kernels check no bounds, so this stands before each."""
    if tile.n_columns != n_columns or scores.shape != (n_classes, tile.n_rows):
        raise InputError(f"The model takes {n_columns} columns, but got {tile.n_columns}.")
