"""Weight, mean and spread for each column and class."""

from functools import reduce

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Sparse, Tile, column_name
from naivete.core.data.labels import Labels
from naivete.core.statistics.fold import ROUNDING, difference, fold, never_learned, placed
from naivete.errors import InputError
from naivete.kernels.moments import moments_by_column, moments_by_row, moments_of_entries
from naivete.records import record, require_array


@record("moments")
class Moments:
    """Arrays indexed [column, class]. `squares` sums the squared deviations from `mean`."""

    weight: Floats
    mean: Floats
    squares: Floats

    def __post_init__(self) -> None:
        require_array(self.weight, (None, None))
        require_array(self.mean, self.weight.shape)
        require_array(self.squares, self.weight.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.weight.shape

    @property
    def variance(self) -> Floats:
        return share(self.squares, self.weight)

    @classmethod
    def of(cls, block: Block, labels: Labels) -> "Moments":
        """Summarise a block, skipping its missing cells."""
        n_classes, n_columns = labels.n_classes, block.n_columns
        probe = block.tile(0, 0)
        is_sparse = isinstance(probe, Sparse)
        shape = (n_classes, n_columns + 1, 5) if is_sparse else (n_classes, 4, n_columns)
        n_cells, by_class = 4 * n_classes * n_columns, isinstance(block, Sparse)
        states = fold(block, labels, n_cells, lambda: np.zeros(shape), _add, by_class)
        with np.errstate(invalid="ignore", over="ignore"):
            moments = reduce(cls.merge, map(_from_entries if is_sparse else _from_dense, states))
        if not np.isfinite(moments.squares).all():
            name = column_name(
                probe.names, np.isfinite(moments.squares).all(axis=1).argmin().item()
            )
            raise InputError(
                f"Column {name} contains infinity, or a number too large to square. Use a finite "
                "number, or NaN for a missing cell."
            )
        return moments

    def merge(self, other: "Moments") -> "Moments":
        weight = self.weight + other.weight
        theirs = share(other.weight, weight)
        gap = other.mean - self.mean
        # Stepping from the heavier side's mean keeps it exact when the other side is empty.
        mean = np.where(theirs > 0.5, other.mean - gap * (1 - theirs), self.mean + gap * theirs)
        between = (gap * self.weight) * (gap * theirs)
        return Moments(weight, mean, self.squares + other.squares + between)

    def subtract(self, other: "Moments") -> "Moments":
        """Undo `merge(other)`."""
        weight = difference(self.weight, other.weight)
        gap = self.mean - other.mean
        step = gap * share(other.weight, weight)
        squares = self.squares - other.squares - gap * step * self.weight
        noise = ROUNDING * (self.squares + np.abs(step * self.mean) * self.weight * 1e-3)
        kept = weight > 0
        if (kept & (squares < -1e3 * noise)).any():
            raise never_learned()
        mean = self.mean + step
        mean = np.where(kept & (np.abs(mean) > ROUNDING * np.abs(step)), mean, 0.0)
        return Moments(weight, mean, np.where(kept & (squares > noise), squares, 0.0))

    def placed(self, places: Array, length: int, axis: int) -> "Moments":
        arrays = (self.weight, self.mean, self.squares)
        return Moments(*(placed(array, places, length, axis) for array in arrays))

    def select(self, columns: Array) -> "Moments":
        return Moments(self.weight[columns], self.mean[columns], self.squares[columns])

    def pooled(self) -> "Moments":
        """Return the moments of all classes together, as one class."""
        weight = self.weight.sum(axis=1, keepdims=True)
        # Measured from one class's mean, equal means give a spread of exactly zero.
        origin = np.take_along_axis(self.mean, self.weight.argmax(axis=1, keepdims=True), axis=1)
        gaps = self.mean - origin
        step = share((self.weight * gaps).sum(axis=1, keepdims=True), weight)
        squares = self.squares + self.weight * (gaps - step) ** 2
        return Moments(weight, origin + step, squares.sum(axis=1, keepdims=True))


def share(part: Floats, whole: Floats) -> Floats:
    """Divide, giving 0 where `whole` is 0."""
    return np.asarray(part / np.where(whole > 0, whole, np.inf))


def _add(state: Floats, tile: Tile, labels: Labels) -> None:
    if isinstance(tile, Sparse):
        moments_of_entries(*tile.entries(), tile.bounds(), labels.codes, labels.weights, state)
    elif pieces := tile.row_pieces():
        for piece, rows in pieces:
            moments_by_row(rows, labels.codes[piece], labels.weights[piece], state)
    else:
        moments_by_column(tile.values, tile.start, labels.codes, labels.weights, state)


def _from_sums(shift: Floats, weight: Floats, first: Floats, second: Floats) -> Moments:
    step = share(first, weight)
    mean = np.where(weight > 0, shift + step, 0.0)
    return Moments(weight.copy(), mean, np.maximum(second - first * step, 0.0))


def _from_dense(state: Floats) -> Moments:
    return _from_sums(*state.transpose(1, 2, 0))


def _from_entries(state: Floats) -> Moments:
    shift, weight, first, second, stored = state.T
    zeros = stored[-1] - stored[:-1]
    nothing = np.zeros_like(zeros)
    entries = _from_sums(shift[:-1], weight[:-1], first[:-1], second[:-1])
    return entries.merge(Moments(np.maximum(zeros, 0.0), nothing, nothing))
