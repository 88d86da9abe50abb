"""From a row's values to the cell it falls in, for each term of a tuned model.

Arrays are indexed [column, row]. Ragged lists are flat, with item j from `starts[j]` to
`starts[j + 1]`.
"""

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.jit import exact_kernel, steps

ROW_BLOCK = 256
# No move can raise this to a cell.
UNKNOWN, ZERO = np.int32(-(2**31)), np.int32(0)


@steps(lambda values: 6 * values.size)
@exact_kernel
def find_bins(values: Floats, edges: Floats, starts: Array, codes: Codes) -> int:
    """Count the edges below each value; NaN gets the code -1.

    Returns a column that holds infinity, or -1.
    """
    n_rows = values.shape[1]
    for j in range(len(values)):
        cuts, line, out = edges[starts[j] : starts[j + 1]], values[j], codes[j]
        infinite = 0
        for top in range(0, n_rows, ROW_BLOCK):
            cells, found = line[top : top + ROW_BLOCK], out[top : top + ROW_BLOCK]
            for i in range(len(cells)):
                found[i] = 0
            # All rows take each step of the search together, so that their loads overlap.
            left = len(cuts) + 1
            while left > 1:
                half = left >> 1
                for i in range(len(cells)):
                    found[i] += half * (cuts[np.uint32(found[i] + half - 1)] < cells[i])
                left -= half
            for i in range(len(cells)):
                found[i] = found[i] if cells[i] == cells[i] else -1
                infinite += abs(cells[i]) == np.inf
        if infinite:
            return j
    return -1


@steps(lambda columns, out: (len(columns) + 1) * out.size)
@exact_kernel
def project(values: Floats, columns: Array, ranges: Floats, slopes: Floats, out: Floats) -> None:
    """Sum `slopes[p, j] * (clipped value - centre)`, with `ranges[j]` = (low, centre, high).

    A missing value adds nothing, and the sum of no values is NaN.
    """
    n_rows = values.shape[1]
    shifted, present = np.empty(ROW_BLOCK), np.empty(ROW_BLOCK)
    for top in range(0, n_rows, ROW_BLOCK):
        height = min(ROW_BLOCK, n_rows - top)
        for i in range(height):
            present[i] = np.nan
        for j in range(len(columns)):
            cells = values[columns[j], top:]
            low, centre, high = ranges[j, 0], ranges[j, 1], ranges[j, 2]
            for i in range(height):
                x = cells[i]
                shifted[i] = min(max(x, low), high) - centre if x == x else 0.0
                present[i] = 0.0 if x == x else present[i]
            for p in range(len(slopes)):
                sums, slope = out[p, top:], slopes[p, j]
                for i in range(height):
                    sums[i] = (sums[i] if j else 0.0) + slope * shifted[i]
        for p in range(len(slopes)):
            sums = out[p, top:]
            for i in range(height):
                sums[i] += present[i]


@steps(lambda axes, moves, codes: (len(axes) + len(moves)) * codes.shape[1])
@exact_kernel
def find_cells(
    codes: Codes, start: int, axes: Array, groups: Codes, moves: Codes, cells: Codes
) -> bool:
    """Combine each term's levels into one cell, which is negative if a level is unknown.

    `axes[a]` is (source, start in `groups`). `groups[start + code]` is a code's level, for codes
    from -2 up. A move (term, axis, cut, stride) adds the stride if the level is above the cut or,
    if the cut is -1, once for each level. Tells whether any level is unknown.
    """
    n_rows, signs = cells.shape[1], ZERO
    levels = np.empty((len(axes), min(n_rows, ROW_BLOCK)), np.int32)
    for top in range(0, n_rows, ROW_BLOCK):
        height = min(ROW_BLOCK, n_rows - top)
        for a in range(len(axes)):
            source, first = axes[a, 0], axes[a, 1]
            for i in range(height):
                levels[a, i] = groups[np.uint64(first + codes[source, np.uint64(start + top + i)])]
            for i in range(height):
                signs = np.int32(signs | levels[a, i])
        for t in range(len(cells)):
            for i in range(height):
                cells[t, np.uint64(top + i)] = 0
        for m in range(len(moves)):
            term, axis = np.uint32(moves[m, 0]), np.uint32(moves[m, 1])
            cut, stride = moves[m, 2], moves[m, 3]
            for i in range(height):
                level, at = levels[axis, i], np.uint64(top + i)
                step = np.int32(level * stride) if cut < 0 else stride if level > cut else ZERO
                cells[term, at] = np.int32(cells[term, at] + step) if level >= 0 else UNKNOWN
    return bool(signs < 0)
