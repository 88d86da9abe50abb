"""What all statistics share: the pass over a block, and moving to a larger set of classes."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Tile
from naivete.core.data.labels import Labels
from naivete.errors import InputError
from naivete.parallel import map_items, map_ranges, thread_count, tiles

State = TypeVar("State")

# 4 GB of float64.
MAX_CELLS = 1 << 29
# All threads' states together stay under 8 MB, or under a twelfth of a sparse input's bytes.
SMALL_CELLS = 1 << 20
WORK_PER_CELL = 32
# Threads that share a state each read the whole input, so more would gain nothing.
MAX_SHARING_THREADS = 4
# Differences below this share of the numbers subtracted are rounding.
ROUNDING = 1e-11


def fold(
    block: Block,
    labels: Labels,
    n_cells: int,
    new_state: Callable[[], State],
    add: Callable[[State, Tile, Labels], None],
    by_class: bool = False,
) -> list[State]:
    """Add every tile to a state of `n_cells` numbers, and return each thread's state.

    `by_class` promises that `add` touches only the cells of the classes whose rows have weight.
    Threads can then share a state that is too large to have one each.
    """
    if n_cells > MAX_CELLS:
        raise InputError(
            f"The model would need {n_cells:,} counts for its {labels.n_classes:,} classes, and "
            f"the limit is {MAX_CELLS:,}. Use fewer classes, columns or categories."
        )
    if block.n_rows != len(labels.codes):
        raise InputError(f"There are {block.n_rows:,} rows but {len(labels.codes):,} labels.")

    def run(start: int, stop: int) -> State:
        state = new_state()
        for first, last in tiles(start, stop, block.tile_rows):
            add(state, block.tile(first, last), labels.take(slice(first, last)))
        return state

    # Each further thread fills and merges a state of its own, which must be worth its while.
    work = block.n_rows * block.row_cost
    max_states = int(max(SMALL_CELLS, work / WORK_PER_CELL) // max(1, n_cells))
    if by_class and max_states < 2 <= min(thread_count(work), labels.n_classes):
        return [_fold_by_class(block, labels, new_state(), add)]
    return map_ranges(run, block.n_rows, work if work > 4 * n_cells else 0, max_states)


def _fold_by_class(
    block: Block, labels: Labels, state: State, add: Callable[[State, Tile, Labels], None]
) -> State:
    """Give each thread some of the classes, with about equally many rows, and all the tiles."""
    work = block.n_rows * block.row_cost
    threads = min(thread_count(work), labels.n_classes, MAX_SHARING_THREADS)
    sizes = labels.class_weights
    middles = (np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), np.finfo(float).tiny)
    owners = np.minimum(middles * threads, threads - 1).astype(np.int64)

    def run(thread: int) -> None:
        is_own = (owners == thread).astype(np.float64)
        for first, last in tiles(0, block.n_rows, block.tile_rows):
            part = labels.take(slice(first, last))
            weights = is_own[part.codes] * (part.weights if len(part.weights) else 1.0)
            add(state, block.tile(first, last), Labels(part.classes, part.codes, weights))

    map_items(run, np.unique(owners).tolist(), work)
    return state


def total(arrays: list[Floats]) -> Floats:
    """Add up the threads' arrays, in the first one."""
    for other in arrays[1:]:
        arrays[0] += other
    return arrays[0]


def placed(array: Floats, places: Array, length: int, axis: int) -> Floats:
    """Return the array with its entries along `axis` moved to `places`, and zeros elsewhere."""
    if array.shape[axis] == length and (places == np.arange(length)).all():
        return array
    shape = list(array.shape)
    shape[axis] = length
    result = np.zeros(shape, array.dtype)
    np.moveaxis(result, axis, 0)[places] = np.moveaxis(array, axis, 0)
    return result


def difference(whole: Floats, part: Floats) -> Floats:
    """Subtract counts, and refuse to take away more than is there."""
    rest: Floats = whole - part
    if (rest < -ROUNDING * whole).any():
        raise never_learned()
    return np.where(rest > ROUNDING * whole, rest, 0.0)


def never_learned() -> InputError:
    return InputError(
        "Cannot forget these rows: the model did not learn them with these labels and weights, "
        "so a count would become negative."
    )
