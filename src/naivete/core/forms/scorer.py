"""Add up the forms' evidence a tile of rows at a time, so that memory is little but the output."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Dense
from naivete.core.data.sparse_columns import SparseColumns
from naivete.core.forms.form import Form
from naivete.errors import InputError
from naivete.kernels.outputs import write_best, write_softmax
from naivete.kernels.strips import STRIP
from naivete.parallel import map_ranges, tiles
from naivete.records import require

# Writes a tile's scores to the output from the given row on, and tells whether they were finite.
Writer: TypeAlias = Callable[[Floats, Floats, Array, int], bool]

# A tile's scores should stay in cache from one form to the next.
TILE_SCORES = 1 << 17
MIN_TILE_ROWS = 64
SMALL_WORK = 1 << 17


class Scorer:
    """`base[class]` plus the evidence of each form, which reads a block of its own."""

    def __init__(self, base: Floats, forms: Sequence[Form]) -> None:
        self.n_classes = len(base)
        self.base = base.copy()
        self.tile_rows = max(TILE_SCORES // self.n_classes, MIN_TILE_ROWS)
        self.forms = [(form, self.n_classes - form.n_classes) for form in forms]
        for form, first in self.forms:
            require(first in (0, 1), "its parts have different classes")
            self.base[first:] += form.constant

    def probabilities(self, blocks: Sequence[Block], n_rows: int) -> Floats:
        out = np.empty((n_rows, self.n_classes))
        return self._run(blocks, self.base, out, _write_probabilities)

    def log_probabilities(self, blocks: Sequence[Block], n_rows: int) -> Floats:
        out = np.empty((n_rows, self.n_classes))
        return self._run(blocks, self.base, out, _write_log_probabilities)

    def scores(self, blocks: Sequence[Block], n_rows: int) -> Floats:
        return self._run(blocks, self.base, np.empty((n_rows, self.n_classes)), _write_scores)

    def best(self, blocks: Sequence[Block], n_rows: int, bias: Floats | None = None) -> Array:
        """Return the position of each row's highest score, after adding `bias[class]`."""
        base = self.base if bias is None else self.base + bias
        return self._run(blocks, base, np.empty(n_rows, np.int64), write_best)

    def _run(self, blocks: Sequence[Block], base: Floats, out: Array, write: Writer) -> Array:
        n_rows = len(out)
        if n_rows == 1 or (len(blocks) == 1 and self._is_small(blocks[0])):
            self._score_tile(blocks, base, out, write, 0, n_rows)
            return out
        # Whole strips waste no lanes. An odd number keeps the classes' lines in other cache sets.
        size = (self.tile_rows // STRIP | 1) * STRIP
        size = min([size, *(block.tile_rows for block in blocks)])

        def run(start: int, stop: int) -> None:
            for first, last in tiles(start, stop, size):
                self._score_tile(blocks, base, out, write, first, last)

        row_cost = sum(block.row_cost for block in blocks) * (1 + self.n_classes / 4)
        work = n_rows * (row_cost + 2 * self.n_classes)
        limits = [block.max_threads for block in blocks if isinstance(block, SparseColumns)]
        map_ranges(run, n_rows, work, min(limits, default=None))
        return out

    def _is_small(self, block: Block) -> bool:
        """Planning tiles and threads would take about as long as scoring such a block."""
        return type(block) is Dense and block.values.size * self.n_classes <= SMALL_WORK

    def _score_tile(
        self,
        blocks: Sequence[Block],
        base: Floats,
        out: Array,
        write: Writer,
        start: int,
        stop: int,
    ) -> None:
        scores = np.zeros((self.n_classes, stop - start))
        for place, (form, first) in enumerate(self.forms):
            form.add(blocks[place].tile(start, stop), scores[1:] if first else scores)
        if not write(scores, base, out, start):
            raise InputError(
                "A row holds a number so large that no class can be scored. Check the data for "
                "placeholders such as 1e300."
            )


def _write_probabilities(scores: Floats, base: Floats, out: Floats, start: int) -> bool:
    return write_softmax(scores, base, out, start, False)


def _write_log_probabilities(scores: Floats, base: Floats, out: Floats, start: int) -> bool:
    return write_softmax(scores, base, out, start, True)


def _write_scores(scores: Floats, base: Floats, out: Floats, start: int) -> bool:
    np.add(scores.T, base, out=out[start : start + scores.shape[1]])
    return True
