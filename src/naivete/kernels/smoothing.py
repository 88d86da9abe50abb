"""Counting cells, sharing counts between neighbouring cells, and judging the result.

Tables are indexed [cell, class], and term t owns the cells from `starts[t]` to `starts[t + 1]`.
"""

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.jit import exact_kernel, inline, steps
from naivete.kernels.scalars import exp, log


@steps(lambda cells: cells.size)
@exact_kernel
def count_cells(
    cells: Codes, starts: Array, labels: Codes, weights: Floats, counts: Floats
) -> None:
    for t in range(len(cells)):
        line, table = cells[t], counts[starts[t] :]
        for i in range(len(labels)):
            if line[i] >= 0:
                table[np.uint32(line[i]), np.uint32(labels[i])] += weights[i]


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
        inner, spare = len(cells), np.empty(len(cells))
        for a in terms[t]:
            if a < 0:
                break
            steps = gaps[gap_starts[a] : gap_starts[a + 1]]
            inner //= len(steps)
            if steps[0] > 0:
                _fade(cells, steps, spreads[t, 0], inner, spare)
            elif spreads[t, 1] > 0:
                _share(cells, len(steps), spreads[t, 1], inner)


@inline
def _fade(cells: Floats, gaps: Floats, width: float, inner: int, below: Floats) -> None:
    """Two running sums, one from each end, give the exponential kernel in linear time."""
    size, step = len(gaps), np.uint64(inner)
    for x in range(len(cells)):
        below[x] = 0.0
    for j in range(1, size):
        decay = exp(-gaps[j] / width)
        for first in range((j - 1) * inner, len(cells), size * inner):
            for x in range(np.uint64(first), np.uint64(first) + step):
                below[x + step] = decay * (below[x] + cells[x])
    for j in range(size - 1, 0, -1):
        decay = exp(-gaps[j] / width)
        for first in range((j - 1) * inner, len(cells), size * inner):
            for x in range(np.uint64(first), np.uint64(first) + step):
                cells[x] += decay * cells[x + step]
    for x in range(len(cells)):
        cells[x] += below[x]


@inline
def _share(cells: Floats, size: int, share: float, inner: int) -> None:
    for first in range(0, len(cells), size * inner):
        for x in range(first, first + inner):
            total = 0.0
            for j in range(size):
                total += cells[np.uint64(x + j * inner)]
            for j in range(size):
                at = np.uint64(x + j * inner)
                cells[at] += share * (total - cells[at])


@steps(lambda starts, totals: 3 * (starts[-1] - starts[0]) * len(totals))
@exact_kernel
def held_out_gains(
    tables: tuple[Floats, Floats, Floats],
    starts: Array,
    totals: Floats,
    pseudo: Floats,
    blend: float,
) -> Floats:
    """Return by how much each term alone beats the priors in leave-one-out log-likelihood.

    `squares` counts squared row weights, and so gives the weight of a typical row in a cell.
    """
    counts, squares, smooth = tables
    gains, n_rows = np.empty(len(pseudo)), 0.0
    for total in totals:
        n_rows += total
    for t in range(len(gains)):
        gain = 0.0
        for cell in range(starts[t], starts[t + 1]):
            near = 0.0
            for c in range(len(totals)):
                near += smooth[cell, c]
            for c in range(len(totals)):
                if counts[cell, c] > 0:
                    own = squares[cell, c] / counts[cell, c]
                    alike, others = max(smooth[cell, c] - own, 0.0), max(near - own, 0.0)
                    mass = (alike * (n_rows - own) + blend * others) / (totals[c] - own + blend)
                    gain += counts[cell, c] * log((mass + pseudo[t]) / (others + pseudo[t]))
        gains[t] = gain
    return gains


@exact_kernel
def to_masses(
    table: Floats, starts: Array, totals: Floats, pseudo: Floats, blend: float, near: Floats
) -> None:
    """Divide smoothed counts by their class's share of the rows, and write their sums to `near`.

    Both get `pseudo[term]` more rows, which pulls their ratio toward 1.
    """
    n_rows = 0.0
    for total in totals:
        n_rows += total
    for t in range(len(pseudo)):
        for cell in range(starts[t], starts[t + 1]):
            total = 0.0
            for c in range(len(totals)):
                total += table[cell, c]
            for c in range(len(totals)):
                mass = (table[cell, c] * n_rows + blend * total) / (totals[c] + blend)
                table[cell, c] = mass + pseudo[t]
            near[cell] = total + pseudo[t]
