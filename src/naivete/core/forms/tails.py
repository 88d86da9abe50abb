"""Evidence that is the log of a two-sided tail probability under Student's t."""

import numpy as np

from naivete.arrays import Floats
from naivete.core.data.blocks import Tile, bad_cell
from naivete.core.forms.form import Form, check_shapes
from naivete.kernels.tails import N_COEFFICIENTS, add_log_tails
from naivete.parallel import shared_property
from naivete.records import record, require_array

LARGEST_KNEE = 3.0
# From this t on, the tail itself may underflow, and eight terms of its series are exact.
FAR, SERIES_TERMS = 30.0, 8
CHEBYSHEV_POINTS = np.cos(np.pi * (np.arange(N_COEFFICIENTS) + 0.5) / N_COEFFICIENTS)


@record("tails")
class Tails(Form):
    """A cell x scores log P(|T| > |x - mean| * scale), to 1e-9, and a missing cell nothing.

    The arrays are indexed [column, class]. T has `freedom` degrees of freedom, from 1 up.
    """

    mean: Floats
    scale: Floats
    freedom: Floats

    def __post_init__(self) -> None:
        require_array(self.mean, (None, None))
        require_array(self.scale, self.mean.shape)
        require_array(self.freedom, self.mean.shape)

    @property
    def n_classes(self) -> int:
        return int(self.mean.shape[1])

    def relative(self) -> "Tails":
        return self

    @shared_property
    def _table(self) -> Floats:
        distinct, places = np.unique(self.freedom, return_inverse=True)
        freedom = distinct[:, np.newaxis]
        knee = np.minimum(np.sqrt(freedom), LARGEST_KNEE)
        t = knee * (1 - CHEBYSHEV_POINTS) / (1 + CHEBYSHEV_POINTS)
        remainder = _log_scaled_tail(t, freedom) + np.log1p(t / knee)
        coefficients = np.linalg.solve(np.vander(CHEBYSHEV_POINTS), remainder.T).T
        shapes = np.hstack([freedom, knee, coefficients])[places.reshape(self.mean.shape)]
        return np.ascontiguousarray(np.dstack([self.mean, self.scale, shapes]))

    def add(self, tile: Tile, scores: Floats) -> None:
        check_shapes(tile, len(self.mean), scores, self.n_classes)
        self._add(tile, 0, scores)

    def evidence(self, tile: Tile) -> Floats:
        """Return each cell's scores, indexed [row, column, class]."""
        scores = np.zeros((self.mean.size, tile.n_rows))
        check_shapes(tile, len(self.mean), scores, self.mean.size)
        self._add(tile, self.n_classes, scores)
        return scores.T.reshape(tile.n_rows, *self.mean.shape)

    def _add(self, tile: Tile, step: int, scores: Floats) -> None:
        dense = tile.dense()
        column = add_log_tails(dense.values, dense.start, self._table, step, scores)
        if column >= 0:
            raise bad_cell(tile, column, np.inf, "numbers")


def _log_scaled_tail(t: Floats, freedom: Floats) -> Floats:
    """Return the log of P(|T| > t) * (1 + t^2 / freedom) ** ((freedom - 1) / 2)."""
    from scipy import special  # It is slow to import.

    near, far = np.minimum(t, FAR), np.maximum(t, FAR)
    exact = np.log(2 * special.stdtr(freedom, -near))
    exact += (freedom - 1) / 2 * np.log1p(near**2 / freedom)
    term, series = np.ones_like(t), np.ones_like(t)
    for n in range(SERIES_TERMS):
        term *= -(2 * n + 1) * freedom / ((freedom + 2 * n + 2) * far**2)
        series += term
    peak = special.poch(freedom / 2, 0.5) / np.sqrt(np.pi * freedom)
    return np.asarray(np.where(t < FAR, exact, np.log(2 * peak * series / far)))
