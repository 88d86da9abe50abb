"""The least squares that split an interaction's table into main effects and the rest."""

from naivete.arrays import Array, Floats
from naivete.kernels.jit import kernel


@kernel
def add_normal_equations(table: Floats, cell_rows: Floats, levels: Array, normal: Floats) -> None:
    """Give each level its rows in common with each other level, then its sum for each class.

    `levels[axis, cell]` numbers the levels of all axes in turn.
    """
    for cell in range(len(table)):
        if cell_rows[cell] > 0:
            for axis in range(len(levels)):
                level = levels[axis, cell]
                for other in range(len(levels)):
                    normal[level, levels[other, cell]] += cell_rows[cell]
                for c in range(table.shape[1]):
                    normal[level, len(normal) + c] += cell_rows[cell] * table[cell, c]
