"""Splitting an interaction's table into main effects and the rest."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import kernel

SWEEPS = 12
# Keeps the effect of a level with no rows at zero.
EXTRA_ROWS = 0.5


@kernel
def take_main_effects(table: Floats, cell_rows: Floats, shape: Array, effects: Floats) -> None:
    """Subtract from `table[cell, class]` a sum of one effect for each axis, by least squares.

    `effects[level, class]` starts at zero and lists the levels of the axes in turn.
    """
    n_levels, n_classes = effects.shape
    levels = np.empty((len(table), len(shape)), np.uint32)
    first, inner = 0, len(table)
    for axis in range(len(shape)):
        inner //= shape[axis]
        for outer in range(0, len(table), inner * shape[axis]):
            for level in range(shape[axis]):
                for cell in range(outer + level * inner, outer + (level + 1) * inner):
                    levels[cell, axis] = first + level
        first += shape[axis]

    # Each level's rows in common with each other level, and then its unexplained sums.
    normal = np.zeros((n_levels, n_levels + n_classes))
    for cell in range(len(table)):
        if cell_rows[cell] > 0:
            for axis in range(len(shape)):
                level = levels[cell, axis]
                for other in range(len(shape)):
                    normal[level, levels[cell, other]] += cell_rows[cell]
                for c in range(n_classes):
                    normal[level, n_levels + c] += cell_rows[cell] * table[cell, c]

    # All axes step together, each by its share, so that none is favoured for coming first.
    steps = np.empty(n_levels)
    for c in range(n_classes):
        for _ in range(SWEEPS):
            for j in range(n_levels):
                left = normal[j, n_levels + c]
                for other in range(n_levels):
                    left -= normal[j, other] * effects[other, c]
                steps[j] = left / (len(shape) * (normal[j, j] + EXTRA_ROWS))
            for j in range(n_levels):
                effects[j, c] += steps[j]

    for cell in range(len(table)):
        for axis in range(len(shape)):
            level = levels[cell, axis]
            for c in range(n_classes):
                table[cell, c] -= effects[level, c]
