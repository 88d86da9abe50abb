"""Work ahead on a stream without holding more than a few of its pieces."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from naivete.parallel import thread_count

Result = TypeVar("Result")

# Each thread holds a block and its parsed columns, so more would only add memory.
_MAX_THREADS = 8


def in_order(tasks: Iterator[Callable[[], Result]]) -> Iterator[Result]:
    """Yield each task's result, working a few tasks ahead on other threads."""
    threads = min(thread_count(1e9), _MAX_THREADS)
    first = deque(islice(tasks, 2))
    is_short = len(first) < 2
    tasks = chain((first.popleft() for _ in range(len(first))), tasks)
    if threads == 1 or is_short:
        yield from (task() for task in tasks)
        return
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[Result]] = deque()
        for task in tasks:
            ahead.append(pool.submit(task))
            if len(ahead) > threads + 1:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
