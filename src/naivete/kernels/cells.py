"""From a row's values to the cell it falls in, for each term of a tuned model.

Arrays are indexed [column, row]. Ragged lists are flat, with item j from `starts[j]` to
`starts[j + 1]`.
"""

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.jit import exact_kernel, steps

ROW_BLOCK = 256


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


@steps(lambda axes, terms, codes: (len(axes) + terms.size) * codes.shape[1])
@exact_kernel
def find_cells(codes: Codes, axes: Array, groups: Codes, terms: Array, cells: Codes) -> None:
    """Combine each term's levels into one code, last axis fastest; -1 if a level is unknown.

    `axes[a]` is (source, start in `groups`, levels). `groups[start + code]` is a code's level,
    for codes from -2 up. `terms[t]` lists axes, padded with -1.
    """
    n_rows = codes.shape[1]
    levels = np.empty((len(axes), min(n_rows, ROW_BLOCK)), np.int32)
    for top in range(0, n_rows, ROW_BLOCK):
        height = min(ROW_BLOCK, n_rows - top)
        for a in range(len(axes)):
            line, start, level = codes[axes[a, 0], top:], axes[a, 1], levels[a]
            for i in range(height):
                level[i] = groups[np.uint64(start + line[i])]
        for t in range(len(terms)):
            out, level = cells[t, top:], levels[terms[t, 0]]
            for i in range(height):
                out[i] = level[i]
            for place in range(1, terms.shape[1]):
                a = terms[t, place]
                if a < 0:
                    break
                level, size = levels[a], np.int32(axes[a, 2])
                for i in range(height):
                    known = (out[i] | level[i]) >= 0
                    out[i] = np.int32(out[i] * size + level[i]) if known else np.int32(-1)
