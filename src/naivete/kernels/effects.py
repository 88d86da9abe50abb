"""The least squares that split an interaction's table into main effects and the rest."""

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, steps

# Shares a main effect evenly between axes that carry the same information, and mutes rare levels.
RIDGE, RIDGE_ROWS = 0.01, 0.5


@steps(lambda table, levels, work: (table.size + levels.size) * len(levels) + len(work) * work.size)
@exact_kernel
def take_main_effects(table: Floats, cell_rows: Floats, levels: Array, work: Floats) -> None:
    """Subtract from a table the sum of one effect for each axis that fits it best.

    `levels[axis, cell]` numbers the levels of all axes in turn. `work` holds zeros, in a column
    for each level and then for each class. The last of these end up holding the effects.
    """
    size, width = work.shape
    for cell in range(len(table)):
        if cell_rows[cell] > 0:
            for axis in range(len(levels)):
                level = levels[axis, cell]
                for other in range(len(levels)):
                    work[level, levels[other, cell]] += cell_rows[cell]
                for c in range(width - size):
                    work[level, size + c] += cell_rows[cell] * table[cell, c]
    for level in range(size):
        work[level, level] += RIDGE * work[level, level] + RIDGE_ROWS
    # Gauss-Jordan elimination, which needs no pivots here. LAPACK's call alone would cost more.
    for level in range(size):
        pivot = work[level, level]
        for x in range(width):
            work[level, x] /= pivot
        for other in range(size):
            factor = work[other, level]
            if other != level and factor != 0:
                for x in range(level, width):
                    work[other, x] -= factor * work[level, x]
    for axis in range(len(levels)):
        for cell in range(len(table)):
            for c in range(width - size):
                table[cell, c] -= work[levels[axis, cell], size + c]
