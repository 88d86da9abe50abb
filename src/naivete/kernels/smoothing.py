"""Counting cells, sharing counts between neighbouring cells, and turning them into evidence.

Term t owns the cells from `starts[t]` to `starts[t + 1]`.
"""

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.jit import exact_kernel, inline, steps
from naivete.kernels.scalars import exp


@steps(lambda cells: cells.size)
@exact_kernel
def count_cells(
    cells: Codes, starts: Array, columns: Codes, weights: Floats, counts: Floats
) -> None:
    """Add each row's weight to `counts[cell, column]`."""
    for t in range(len(cells)):
        line, table = cells[t], counts[starts[t] :]
        for i in range(len(columns)):
            if line[i] >= 0:
                table[np.uint32(line[i]), np.uint32(columns[i])] += weights[i]


@steps(lambda starts, terms: 2 * (starts[-1] - starts[0]) * terms.shape[1])
@exact_kernel
def smooth_terms(
    flat: Floats, starts: Array, terms: Array, gaps: Floats, gap_starts: Array, spreads: Floats
) -> None:
    """Smooth each term along each of its axes, in place. A count keeps the weight 1 in its cell.

    `flat` is the flattened table, and `starts` are places in it. `spreads[t]` is (width, share).
    Along an ordered axis a count fades as exp(-distance / width). An axis with no order, whose
    first gap is 0, gives each other level the share.
    """
    for t in range(len(terms)):
        cells = flat[starts[t] : starts[t + 1]]
        inner, spare = len(cells), np.empty(len(cells), flat.dtype)
        for a in terms[t]:
            if a < 0:
                break
            steps = gaps[gap_starts[a] : gap_starts[a + 1]]
            inner //= len(steps)
            if steps[0] > 0:
                _fade(cells, steps, spreads[t, 0], inner, spare)
            elif spreads[t, 1] > 0:
                _share(cells, len(steps), spreads[t, 1], inner, spare)


@inline
def _fade(cells: Floats, gaps: Floats, width: float, inner: int, below: Floats) -> None:
    """Two running sums, one from each end, give the exponential kernel in linear time."""
    size, step = len(gaps), np.uint64(inner)
    for x in range(len(cells)):
        below[x] = 0.0
    for j in range(1, size):
        decay = np.float32(exp(-gaps[j] / width))
        for first in range((j - 1) * inner, len(cells), size * inner):
            for x in range(np.uint64(first), np.uint64(first) + step):
                below[x + step] = decay * (below[x] + cells[x])
    for j in range(size - 1, 0, -1):
        decay = np.float32(exp(-gaps[j] / width))
        for first in range((j - 1) * inner, len(cells), size * inner):
            for x in range(np.uint64(first), np.uint64(first) + step):
                cells[x] += decay * cells[x + step]
    for x in range(len(cells)):
        cells[x] += below[x]


@inline
def _share(cells: Floats, size: int, share: float, inner: int, totals: Floats) -> None:
    part = np.float32(share)
    for first in range(0, len(cells), size * inner):
        for x in range(inner):
            totals[x] = 0
        for start in range(first, first + size * inner, inner):
            for x in range(inner):
                totals[x] += cells[np.uint64(start + x)]
        for start in range(first, first + size * inner, inner):
            for x in range(inner):
                cells[np.uint64(start + x)] += part * (totals[x] - cells[np.uint64(start + x)])


@steps(lambda tables: 2 * tables.size)
@exact_kernel
def to_ratios(tables: Array, starts: Array, factors: Array, pseudo: Array) -> None:
    """Turn smoothed `tables[cell, fold, class]` into P(cell | class) / P(cell).

    A class's mass is its count times `factors[0, fold, class]`, plus the count of all classes
    times `factors[1, fold, class]`. Both sides of the ratio get `pseudo[term]` more rows.
    """
    for t in range(len(pseudo)):
        least = pseudo[t]
        for cell in range(starts[t], starts[t + 1]):
            for fold in range(tables.shape[1]):
                total = np.float32(0)
                for c in range(tables.shape[2]):
                    total += tables[cell, fold, c]
                scale = np.float32(1) / (total + least)
                for c in range(tables.shape[2]):
                    mass = tables[cell, fold, c] * factors[0, fold, c] + total * factors[1, fold, c]
                    tables[cell, fold, c] = (mass + least) * scale
