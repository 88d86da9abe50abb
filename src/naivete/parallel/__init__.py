"""Run work on threads that live for one call.

numba's own `parallel=True` kills forked children or aborts on concurrent calls, depending on its
back end, and a long-lived pool stalls a forked child. Kernels release the GIL instead.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, wraps
from itertools import pairwise
from typing import Any, TypeVar

from naivete.parallel.allowance import allowed_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting a thread costs about as much as this many simple operations.
WORK_PER_THREAD = 600_000
# Each thread holds a tile of a few megabytes. Past these few, a thread needs so much work that its
# tile is small beside its part of the input.
FEW_THREADS = 6
WORK_PER_FURTHER_THREAD = 30_000_000
SHORT_COLUMN = 5000


class _Worker(threading.local):
    # On one of our threads, this is set once the caller no longer waits for the result.
    abandoned: threading.Event | None = None


_worker = _Worker()


def thread_count(work: float) -> int:
    """Return how many threads pay off for about `work` simple operations."""
    if work < 2 * WORK_PER_THREAD or _worker.abandoned is not None:
        return 1
    useful = min(work // WORK_PER_THREAD, FEW_THREADS + work // WORK_PER_FURTHER_THREAD)
    return min(allowed_threads(), int(useful))


@contextmanager
def thread_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Yield a pool whose tasks start no threads, and stop soon after an error or Ctrl-C."""
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(
        threads, initializer=setattr, initargs=(_worker, "abandoned", abandoned)
    )
    try:
        yield pool
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def map_items(task: Callable[[Item], Result], items: Sequence[Item], work: float) -> list[Result]:
    """Return `task(item)` for each item, in order. Calls made inside a task stay serial."""
    threads = min(thread_count(work), len(items))
    if threads <= 1:
        return [task(item) for item in items]
    # The caller is one of the threads, and takes each item that no other has begun.
    with thread_pool(threads - 1) as pool:
        futures = dict(enumerate((pool.submit(task, item) for item in items[1:]), 1))
        _worker.abandoned = threading.Event()
        try:
            own = {n: task(item) for n, item in enumerate(items) if not n or futures[n].cancel()}
        finally:
            _worker.abandoned = None
        return [own[n] if n in own else futures[n].result() for n in range(len(items))]


def map_columns(
    task: Callable[[Item], Result], columns: Sequence[Item], n_rows: int
) -> list[Result]:
    """Short columns spend their time in Python, where a second thread only waits."""
    return map_items(task, columns, 10 * n_rows * len(columns) if n_rows > SHORT_COLUMN else 0)


def map_ranges(
    task: Callable[[int, int], Result], size: int, work: float, max_threads: int | None = None
) -> list[Result]:
    """Split `range(size)` into one stretch a thread and return each `task(start, stop)`."""
    threads = min(thread_count(work), size, size if max_threads is None else max_threads)
    if threads <= 1:
        return [task(0, size)]
    bounds = [size * thread // threads for thread in range(threads + 1)]
    return map_items(lambda stretch: task(*stretch), list(pairwise(bounds)), work)


def tiles(start: int, stop: int, size: int) -> Iterator[tuple[int, int]]:
    """Yield consecutive (start, stop) pairs of at most `size` rows."""
    for first in range(start, stop, size):
        if _worker.abandoned is not None and _worker.abandoned.is_set():
            raise CancelledError
        yield first, min(first + size, stop)


def shared_property(compute: Callable[[Any], Result]) -> cached_property[Result]:
    """A `cached_property` that one thread computes. From Python 3.12 on, each would make a copy."""
    lock = threading.RLock()

    @wraps(compute)
    def once(owner: Any) -> Any:
        with lock:
            if compute.__name__ not in vars(owner):
                vars(owner)[compute.__name__] = compute(owner)
            return vars(owner)[compute.__name__]

    return cached_property(once)
