"""A hash table from n-gram keys to their ids, and loops over the ids of texts.

`slots` holds ids or -1, has a power of two for its length, and is never more than half full.
"""

from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import kernel

_u = np.uint64


@kernel
def _probe(slots: Array, known: Array, key: Any) -> Any:
    """Return the slot that holds `key`, or the empty one where it belongs."""
    mask = _u(len(slots) - 1)
    slot = key >> _u(32) & mask
    while slots[slot] >= 0 and known[_u(slots[slot])] != key:
        slot = (slot + _u(1)) & mask
    return slot


@kernel
def find_keys(slots: Array, known: Array, keys: Array, ids: Array) -> None:
    """Write each key's id, or -1."""
    mask = _u(len(slots) - 1)
    # With no branch to mispredict, the cache misses of the first two loops overlap.
    for place in range(len(keys)):
        ids[place] = slots[keys[place] >> _u(32) & mask]
    for place in range(len(keys)):
        guess = ids[place]
        is_other = (known[_u(max(guess, 0))] != keys[place]) & (guess >= 0)
        ids[place] = -2 if is_other else guess
    for place in range(len(keys)):
        if ids[place] == -2:
            ids[place] = slots[_probe(slots, known, keys[place])]


@kernel
def add_keys(slots: Array, known: Array, size: int, keys: Array, ids: Array, firsts: Array) -> int:
    """Give ids from `size` on to the keys whose id is -1. List where each new key came first."""
    added = 0
    for place in range(len(keys)):
        if ids[place] < 0:
            slot = _probe(slots, known, keys[place])
            if slots[slot] < 0:
                slots[slot], known[size + added], firsts[added] = size + added, keys[place], place
                added += 1
            ids[place] = slots[slot]
    return added


@kernel
def copy_spans(source: Array, spans: Array, target: Array) -> None:
    size = 0
    for span in range(len(spans)):
        for position in range(spans[span, 0], spans[span, 1]):
            target[_u(size)] = source[_u(position)]
            size += 1


@kernel
def count_ids(ids: Array, bounds: Array, codes: Array, weights: Floats, counts: Floats) -> None:
    """Add each row's weight to `counts[id, class]`, for each of its ids."""
    for row in range(len(codes)):
        weight = weights[row] if len(weights) else 1.0
        for place in range(bounds[row], bounds[row + 1]):
            counts[_u(ids[_u(place)]), _u(codes[row])] += weight


@kernel
def keep_known(
    ids: Array, bounds: Array, once: bool, places: Array, kept: Array, values: Floats
) -> None:
    """Move known ids to the front, noting their `places`, and each row's bounds in `kept`.

    With `once`, a row names an id only once, and its `values` have length 1 as a vector.
    """
    size = kept[0] = 0
    seen = np.empty(4 * len(ids) + 1 if once else 0, np.int32)
    for row in range(len(bounds) - 1):
        first = size
        for place in range(bounds[row], bounds[row + 1]):
            known = ids[_u(place)]
            ids[_u(size)], places[_u(size)] = known, place
            size += known >= 0
        if once:
            size = _drop_repeats(ids, places, first, size, seen)
        value = 1 / np.sqrt(size - first) if once else 1.0
        for place in range(first, size):
            values[_u(place)] = value
        kept[row + 1] = size


@kernel
def _drop_repeats(ids: Array, places: Array, first: int, stop: int, seen: Array) -> int:
    """Keep the first of each id, using `seen` as a hash set; return where the kept ids end."""
    n_slots = 1
    while n_slots < 8 * (stop - first) and 2 * n_slots <= len(seen):
        n_slots *= 2
    for slot in range(n_slots):
        seen[slot] = -1
    size = first
    for place in range(first, stop):
        known = ids[_u(place)]
        slot = known * 0x9E3779B1 >> 20 & n_slots - 1
        while (seen[_u(slot)] >= 0) & (seen[_u(slot)] != known):
            slot = slot + 1 & n_slots - 1
        ids[_u(size)], places[_u(size)] = known, places[_u(place)]
        size += seen[_u(slot)] < 0
        seen[_u(slot)] = known
    return size
