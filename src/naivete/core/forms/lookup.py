"""Evidence that is read from a table: categories, bins, pairs and pixel patterns."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Tile, bad_code
from naivete.core.forms.form import Form, check_shapes, padded
from naivete.core.statistics.levels import require_starts
from naivete.kernels.levels import look_up
from naivete.parallel import shared_property
from naivete.records import record, require_array


@record("lookup")
class Lookup(Form):
    """A code scores `table[starts[column] + code]`, and one outside its column's levels nothing.

    If `strict`, the codes come from the user, and a negative or fractional one is an error.
    """

    table: Floats
    starts: Array
    strict: bool = False

    def __post_init__(self) -> None:
        require_array(self.table, (None, None))
        require_starts(self.starts, len(self.table))

    @property
    def n_classes(self) -> int:
        return int(self.table.shape[1])

    @shared_property
    def _padded(self) -> Floats:
        """The table with a last place that scores zero."""
        return padded(self.table, spare_rows=1)

    def relative(self) -> "Lookup":
        return Lookup(self.table[:, 1:] - self.table[:, :1], self.starts, self.strict)

    def add(self, tile: Tile, scores: Floats) -> None:
        check_shapes(tile, len(self.starts) - 1, scores, self.n_classes)
        dense = tile.dense()
        if look_up(dense.values, dense.start, self.starts, self._padded, self.strict, scores):
            raise bad_code(dense)

    def evidence(self, tile: Tile) -> Floats:
        """Return each cell's scores, indexed [row, column, class]."""
        codes = tile.dense().window().T
        known = (codes >= 0) & (codes < np.diff(self.starts))
        places = np.where(known, codes + self.starts[:-1], len(self.table)).astype(np.intp)
        return self._padded[places, : self.n_classes]
