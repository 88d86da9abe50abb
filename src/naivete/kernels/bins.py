"""Cutting a column of numbers into bins, and bins into coarser groups."""

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.jit import exact_kernel, inner_kernel, steps
from naivete.kernels.scalars import log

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


@inner_kernel
def _fit(running: Floats, start: int, stop: int) -> float:
    """The log-likelihood of the labels in these bins, given their own class shares."""
    total, fit = 0.0, 0.0
    for c in range(running.shape[1]):
        count = running[stop, c] - running[start, c]
        if count > 1e-9:
            total += count
            fit += count * log(count)
    return fit - total * log(total) if total > 0 else 0.0


@steps(lambda running, steps: 2 * running.size * len(steps))
@exact_kernel
def find_steps(running: Floats, least_gain: float, steps: Array) -> int:
    """Find the bins at which the class shares change most, best first; return how many.

    `running[j]` holds the class counts of all bins before j.
    """
    n_bins = len(running) - 1
    for found in range(len(steps)):
        best_gain, best, start = least_gain, 0, 0
        while start < n_bins:
            stop = n_bins
            for s in range(found):
                stop = steps[s] if start < steps[s] < stop else stop
            whole = _fit(running, start, stop)
            for j in range(start + 1, stop):
                gain = _fit(running, start, j) + _fit(running, j, stop) - whole
                if gain > best_gain:
                    best_gain, best = gain, j
            start = stop
        if best == 0:
            return found
        steps[found] = best
    return len(steps)


@exact_kernel
def group_bins(positions: Floats, steps: Array, wanted: int, groups: Codes, gaps: Floats) -> int:
    """Join bins into about `wanted` groups of equal length, with a border at each step.

    `gaps` gets the distance of each group from the one before. Returns the number of groups.
    """
    n_bins, count, start = len(positions), 0, 0
    members = 0
    while start < n_bins:
        stop = n_bins
        for step in steps:
            stop = step if start < step < stop else stop
        low = (positions[start - 1] + positions[start]) / 2 if start else 0.0
        high = (positions[stop - 1] + positions[stop]) / 2 if stop < n_bins else 1.0
        parts, previous = max(1, int((high - low) * wanted + 0.5)), -1
        for j in range(start, stop):
            along = (positions[j] - low) / (high - low + 1e-9)
            part = j if n_bins <= wanted else int(along * parts)
            if part != previous:
                gaps[count] = 0.0
                count, members, previous = count + 1, 0, part
            members += 1
            gaps[count - 1] += (positions[j] - gaps[count - 1]) / members
            groups[j] = count - 1
        start = stop
    for j in range(count - 1, 0, -1):
        gaps[j] -= gaps[j - 1]
    gaps[0] = np.inf
    return count
