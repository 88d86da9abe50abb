"""Evidence that falls with the squared distance from a mean: the Gaussian."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Sparse, Tile, bad_cell
from naivete.core.forms.form import Form, check_shapes
from naivete.kernels.quadratic import add_entry_squares, add_row_squares, add_squares
from naivete.parallel import shared_property
from naivete.records import record, require_array

# Beyond this many scaled units between a mean and zero, a sparse column is scored in full.
FAR = 100.0


@record("quadratic")
class Quadratic(Form):
    """A cell x scores `offset - ((x - mean) * scale) ** 2`, and a missing cell nothing.

    The arrays are indexed [column, class].
    """

    mean: Floats
    scale: Floats
    offset: Floats

    def __post_init__(self) -> None:
        require_array(self.mean, (None, None))
        require_array(self.scale, self.mean.shape)
        require_array(self.offset, self.mean.shape)

    @property
    def n_classes(self) -> int:
        return int(self.mean.shape[1])

    @shared_property
    def _table(self) -> Floats:
        table = np.empty((*self.mean.shape, 3))
        return np.stack([self.mean, self.scale, self.offset], axis=2, out=table)

    @shared_property
    def _by_class(self) -> Floats:
        return np.array([self.mean.T, self.scale.T, self.offset.T], order="C")

    @shared_property
    def _sparse_plan(self) -> tuple[Array, Array, Floats]:
        """The far columns, each column's place among them, and what zeros score in the rest."""
        distance = self.mean * self.scale
        is_far = (np.abs(distance) > FAR).any(axis=1)
        places = np.where(is_far, np.cumsum(is_far) - 1, -1)
        at_zero = (self.offset[~is_far] - distance[~is_far] ** 2).sum(axis=0)
        return np.flatnonzero(is_far), places, at_zero[:, np.newaxis]

    def scaled(self, weight: float) -> "Quadratic":
        return Quadratic(self.mean, self.scale * weight**0.5, self.offset * weight)

    def relative(self) -> "Quadratic":
        """Silence the columns that treat all classes alike: their huge terms drown the others."""
        differs = (self._by_class != self._by_class[:, :1]).any(axis=(0, 1))[:, np.newaxis]
        if differs.all():
            return self
        return Quadratic(self.mean, self.scale * differs, self.offset * differs)

    def add(self, tile: Tile, scores: Floats) -> None:
        check_shapes(tile, len(self.mean), scores, self.n_classes)
        if isinstance(tile, Sparse):
            far, places, at_zero = self._sparse_plan
            entries = (*tile.entries(), tile.bounds())
            column = add_entry_squares(*entries, self._table, far, places, scores)
            scores += at_zero
        elif (rows := tile.few_rows()) is not None:
            column = add_row_squares(rows, self._by_class, scores)
        else:
            column = add_squares(tile.values, tile.start, self._by_class, scores)
        if column >= 0:
            raise bad_cell(tile, column, np.inf, "numbers")

    def evidence(self, tile: Tile) -> Floats:
        """Return each cell's scores, indexed [row, column, class]."""
        cells = tile.to_array().T[:, :, np.newaxis]
        return np.where(np.isnan(cells), 0.0, self.offset - ((cells - self.mean) * self.scale) ** 2)
