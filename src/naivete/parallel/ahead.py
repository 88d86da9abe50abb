"""Work ahead on a stream without holding more than a few of its pieces."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from itertools import chain, islice
from typing import TypeVar

from naivete.parallel import thread_count, thread_pool

Result = TypeVar("Result")

# Each thread holds a block and its parsed columns, so more would only add memory.
_MAX_THREADS = 8


def in_order(tasks: Iterator[Callable[[], Result]]) -> Iterator[Result]:
    """Yield each task's result, working a few tasks ahead on other threads."""
    first = deque(islice(tasks, 2))
    threads = 1 if len(first) < 2 else min(thread_count(1e9), _MAX_THREADS)
    tasks = chain((first.popleft() for _ in range(len(first))), tasks)
    if threads == 1:
        yield from (task() for task in tasks)
        return
    with thread_pool(threads) as pool:
        ahead: deque[Future[Result]] = deque()
        for task in tasks:
            ahead.append(pool.submit(task))
            if len(ahead) > threads + 1:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
