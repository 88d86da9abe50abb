"""Cutting a column of numbers into bins, and bins into coarser groups."""

import numpy as np

from naivete.arrays import Codes, Floats
from naivete.kernels.jit import exact_kernel

# An edge sits just short of half-way, where a value met later is unlikely to tie with it.
EDGE_PLACE = 0.4990234375
# The part of a bin's position that comes from its value; the rest comes from its rank.
VALUE_SHARE = 0.3
# Values are clipped beyond the tails, which reach this part of the range between them further.
TAIL, TAIL_REACH = 0.01, 0.25
# Rounding hides the last bits, in which a change of units shows.
PRECISION = 2.0**24


@exact_kernel
def cut_sorted(values: Floats, edges: Floats, positions: Floats, limits: Floats) -> int:
    """Cut sorted values into at most `len(edges)` bins, and return how many.

    `positions[0]` gets each bin's position from 0 to 1, and `positions[1]` its place between the
    limits by value alone. A value seen m times takes room as sqrt(m) single
    values do, so that a common value does not crowd out the rest. `limits` gets the values
    between which all but the outliers lie.
    """
    distinct, ranks = np.empty(len(values)), np.empty(len(values))
    count, run, total = 0, 0, 0.0
    for i in range(len(values)):
        run += 1
        if i + 1 == len(values) or values[i + 1] != values[i]:
            room = np.sqrt(run)
            distinct[count], ranks[count] = values[i], total + room / 2
            count, run, total = count + 1, 0, total + room
    first, last = 0, count - 1
    while first < last and ranks[first] < TAIL * total:
        first += 1
    while last > first and ranks[last] > (1 - TAIL) * total:
        last -= 1
    reach = 2 * TAIL_REACH * (distinct[last] / 2 - distinct[first] / 2)
    low = max(distinct[0], distinct[first] - reach)
    high = min(distinct[count - 1], distinct[last] + reach)
    limits[0], limits[1] = low, high
    n_bins, members, previous = 0, 0, -1
    for j in range(count):
        position, along = ranks[j] / total, 0.0
        if high > low:
            along = (min(max(distinct[j], low), high) / 2 - low / 2) / (high / 2 - low / 2)
            position += VALUE_SHARE * (along - position)
        position = np.floor(position * PRECISION + 0.3) / PRECISION
        along = np.floor(along * PRECISION + 0.3) / PRECISION
        slot = j if count <= len(edges) else int(position * (len(edges) - 1e-6))
        if slot != previous:
            if n_bins:
                below, above = distinct[j - 1], distinct[j]
                edge = below * (1 - EDGE_PLACE) + above * EDGE_PLACE
                edges[n_bins - 1] = edge if below <= edge < above else below
            positions[0, n_bins], positions[1, n_bins] = 0.0, 0.0
            n_bins, members, previous = n_bins + 1, 0, slot
        members += 1
        positions[0, n_bins - 1] += (position - positions[0, n_bins - 1]) / members
        positions[1, n_bins - 1] += (along - positions[1, n_bins - 1]) / members
    return n_bins


@exact_kernel
def group_bins(positions: Floats, wanted: int, groups: Codes, gaps: Floats) -> int:
    """Join bins into about `wanted` groups of equal length, and return how many.

    `gaps` gets the distance of each group from the one before.
    """
    count, members, previous = 0, 0, -1
    for j in range(len(positions)):
        part = j if len(positions) <= wanted else int(positions[j] / (1 + 1e-9) * wanted)
        if part != previous:
            gaps[count] = 0.0
            count, members, previous = count + 1, 0, part
        members += 1
        gaps[count - 1] += (positions[j] - gaps[count - 1]) / members
        groups[j] = count - 1
    for j in range(count - 1, 0, -1):
        gaps[j] -= gaps[j - 1]
    gaps[0] = np.inf
    return count
