"""Loops that slide a window over a picture's codes, and merge the hits."""

import numpy as np

from naivete.arrays import Array
from naivete.kernels.jit import kernel

STAGE = 8


@kernel
def score_windows(
    codes: Array, terms: Array, table: Array, floors: Array, corners: Array, scores: Array
) -> int:
    """Keep the windows whose running sum is over `floors` after each stage; return how many.

    `terms[stage, term]` is (offset in `codes`, start in `table`). The survivors' `corners`, which
    are places in `codes`, and their `scores` are moved to the front.
    """
    alive = len(corners)
    for stage in range(len(terms)):
        now, floor = terms[stage], floors[stage]
        kept = 0
        for window in range(alive):
            corner, score = corners[window], scores[window]
            for term in range(STAGE):
                score += table[now[term, 1] + codes[corner + now[term, 0]]]
            # Always writing avoids a branch that no processor can predict.
            corners[np.uint64(kept)], scores[np.uint64(kept)] = corner, score
            kept += score > floor
        alive = kept
    return alive


@kernel
def find_leaders(boxes: Array, overlap: float, leaders: Array) -> None:
    """Give each box the first leader that overlaps it, or make it a leader: its own.

    Two boxes overlap if they share more than `overlap` of the smaller one.
    """
    known, count = np.empty(len(boxes), np.int64), 0
    for index in range(len(boxes)):
        box = boxes[index]
        area = (box[2] - box[0]) * (box[3] - box[1])
        leaders[index] = index
        for earlier in range(count):
            other = boxes[known[earlier]]
            width = min(box[2], other[2]) - max(box[0], other[0])
            height = min(box[3], other[3]) - max(box[1], other[1])
            smaller = min(area, (other[2] - other[0]) * (other[3] - other[1]))
            if width > 0 and width * height > overlap * smaller:
                leaders[index] = known[earlier]
                break
        if leaders[index] == index:
            known[count] = index
            count += 1
