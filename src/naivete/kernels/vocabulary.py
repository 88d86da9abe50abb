"""A hash table from n-gram keys to their ids, and loops over the ids of texts.

`slots` holds ids or -1, has a power of two for its length, and is never more than half full.
"""

from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, inner_kernel, steps
from naivete.kernels.lanes import prefetch

_u = np.uint64
HOME = _u(32)  # The high bits of a key are the better mixed, so they choose its slot.
AHEAD = 24
_MIXER = _u(0x9E3779B97F4A7C15)


@steps(lambda keys: 4 * len(keys))
@exact_kernel
def find_keys(slots: Array, known: Array, keys: Array, ids: Array) -> None:
    """Write each key's id, or -1.

    All keys try their first slot, then those that met another key try the next. With no branch to
    mispredict, the cache misses overlap.
    """
    mask, last = _u(len(slots) - 1), len(keys) - 1
    waiting, n_waiting = np.empty(len(keys), np.int32), 0
    for place in range(len(keys)):
        prefetch(slots, np.int64(keys[_u(min(place + AHEAD, last))] >> HOME & mask))
        ids[place] = slots[keys[place] >> HOME & mask]
    for place in range(len(keys)):
        prefetch(known, np.int64(ids[_u(min(place + AHEAD, last))]))
        waiting[_u(n_waiting)] = place
        n_waiting += (ids[place] >= 0) & (known[_u(max(ids[place], 0))] != keys[place])
    step = _u(0)
    while n_waiting:
        step, n_tried, n_waiting = step + _u(1), n_waiting, 0
        for turn in range(n_tried):
            at = _u(waiting[turn])
            ids[at] = found = slots[(keys[at] >> HOME) + step & mask]
            waiting[_u(n_waiting)] = at
            n_waiting += (found >= 0) & (known[_u(max(found, 0))] != keys[at])


@steps(lambda keys: 2 * len(keys))
@exact_kernel
def add_keys(slots: Array, known: Array, size: int, keys: Array, ids: Array, firsts: Array) -> int:
    """Give ids from `size` on to the keys whose id is -1. List where each new key came first."""
    mask, added = _u(len(slots) - 1), 0
    for place in range(len(keys)):
        if ids[place] < 0:
            slot = keys[place] >> HOME & mask
            while slots[slot] >= 0 and known[_u(slots[slot])] != keys[place]:
                slot = slot + _u(1) & mask
            if slots[slot] < 0:
                slots[slot], known[size + added], firsts[added] = size + added, keys[place], place
                added += 1
            ids[place] = slots[slot]
    return added


@steps(lambda spans: 4 * len(spans))
@exact_kernel
def copy_spans(source: Array, spans: Array, target: Array) -> None:
    size = 0
    for span in range(len(spans)):
        for position in range(spans[span, 0], spans[span, 1]):
            target[_u(size)] = source[_u(position)]
            size += 1


@steps(lambda ids, codes: 2 * len(ids) + len(codes))
@exact_kernel
def count_ids(ids: Array, bounds: Array, codes: Array, weights: Floats, counts: Floats) -> None:
    """Add each row's weight to `counts[id, class]`, for each of its ids."""
    last = len(ids) - 1
    for row in range(len(codes)):
        weight = weights[row] if len(weights) else 1.0
        for place in range(bounds[row], bounds[row + 1]):
            prefetch(counts, ids[_u(min(place + AHEAD, last))] * counts.shape[1] + codes[row])
            counts[_u(ids[_u(place)]), _u(codes[row])] += weight


@steps(lambda ids, bounds: 4 * len(ids) + len(bounds))
@exact_kernel
def mark_ids(ids: Array, keys: Array, bounds: Array, weights: Floats, marks: Floats) -> None:
    """Add to `marks[id]` the moments 0, 1 and 2 of a 12-bit hash of the key and its whole text."""
    last = len(ids) - 1
    for row in range(len(bounds) - 1):
        weight, text = weights[row] if len(weights) else 1.0, _u(0)
        for place in range(bounds[row], bounds[row + 1]):
            text += keys[_u(place)]
        for place in range(bounds[row], bounds[row + 1]):
            prefetch(marks, np.int64(ids[_u(min(place + AHEAD, last))]) * 3)
            mark, at = np.float64((keys[_u(place)] ^ text) * _MIXER >> _u(52)), _u(ids[_u(place)])
            marks[at, 0] += weight
            marks[at, 1] += weight * mark
            marks[at, 2] += weight * mark * mark


@steps(lambda ids, bounds: 4 * len(ids) + len(bounds))
@exact_kernel
def keep_known(
    ids: Array, bounds: Array, damped: bool, places: Array, kept: Array, values: Floats
) -> int:
    """Move known ids to the front and count them; note their `places`, and row bounds in `kept`.

    If `damped`, a row names an id at most twice, and its n entries have the value 1 / sqrt(n).
    """
    size = kept[0] = 0
    seen = np.empty(4 * len(ids) + 1 if damped else 0, np.int32)
    for row in range(len(bounds) - 1):
        first = size
        for place in range(bounds[row], bounds[row + 1]):
            known = ids[_u(place)]
            ids[_u(size)], places[_u(size)] = known, place
            size += known >= 0
        if damped:
            size = _drop_repeats(ids, places, first, size, seen)
        value = 1 / np.sqrt(size - first) if damped else 1.0
        for place in range(first, size):
            values[_u(place)] = value
        kept[row + 1] = size
    return size


@inner_kernel
def _drop_repeats(ids: Array, places: Array, first: int, stop: int, seen: Array) -> int:
    """Keep the first two of each id, and return where the kept ids end.

    `seen` is a hash set of doubled ids, whose lowest bit says that one came twice.
    """
    n_slots = 1
    while n_slots < 8 * (stop - first) and 2 * n_slots <= len(seen):
        n_slots *= 2
    for slot in range(n_slots):
        seen[slot] = -1
    size = first
    for place in range(first, stop):
        known: Any = np.int64(ids[_u(place)])
        slot = known * 0x9E3779B1 >> 20 & n_slots - 1
        while (seen[_u(slot)] >= 0) & (seen[_u(slot)] >> 1 != known):
            slot = slot + 1 & n_slots - 1
        ids[_u(size)], places[_u(size)] = known, places[_u(place)]
        size += seen[_u(slot)] != 2 * known + 1
        seen[_u(slot)] = 2 * known + (seen[_u(slot)] >= 0)
    return size
