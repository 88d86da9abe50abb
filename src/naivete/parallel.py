"""Run work on threads that live for one call.

numba's own `parallel=True` kills forked children or aborts on concurrent calls, depending on its
back end, and a long-lived pool stalls a forked child. Kernels release the GIL instead.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting a thread costs about as much as this many simple operations.
WORK_PER_THREAD = 400_000

_worker = threading.local()


def thread_count(work: float) -> int:
    """Return how many threads pay off for about `work` simple operations."""
    if work < 2 * WORK_PER_THREAD or getattr(_worker, "busy", False):
        return 1
    # joblib and Dask set OMP_NUM_THREADS in their workers so that cores are not oversubscribed.
    setting = os.environ.get("NAIVETE_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    if setting.isdecimal():
        limit = max(1, int(setting))
    elif hasattr(os, "sched_getaffinity"):
        limit = len(os.sched_getaffinity(0))
    else:
        limit = os.cpu_count() or 1
    return min(limit, int(work // WORK_PER_THREAD))


def map_items(task: Callable[[Item], Result], items: Sequence[Item], work: float) -> list[Result]:
    """Return `task(item)` for each item, in order. Calls made inside a task stay serial."""
    threads = min(thread_count(work), len(items))
    if threads <= 1:
        return [task(item) for item in items]
    with ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "busy", True)) as pool:
        return list(pool.map(task, items))


def map_ranges(task: Callable[[int, int], Result], size: int, work: float) -> list[Result]:
    """Split `range(size)` into one stretch a thread and return each `task(start, stop)`."""
    threads = min(thread_count(work), size)
    if threads <= 1:
        return [task(0, size)]
    bounds = [size * thread // threads for thread in range(threads + 1)]
    return map_items(lambda stretch: task(*stretch), list(pairwise(bounds)), work)


def tiles(start: int, stop: int, size: int) -> Iterator[tuple[int, int]]:
    """Yield consecutive (start, stop) pairs of at most `size` rows."""
    for first in range(start, stop, size):
        yield first, min(first + size, stop)
