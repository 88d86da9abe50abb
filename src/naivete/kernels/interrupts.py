"""Keep Ctrl-C from being lost while numba works."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Run Python's signal handlers after the block, not in it.

    LLVM calls back into Python, and an exception raised there is printed and then dropped.
    """
    if threading.current_thread() is not threading.main_thread():
        yield  # Handlers run on the main thread alone.
        return
    handlers: dict[int, Any]
    handlers = {n: h for n in signal.valid_signals() if callable(h := signal.getsignal(n))}
    arrived: list[int] = []
    try:
        for number in handlers:
            signal.signal(number, lambda number, _: arrived.append(number))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in arrived:
            handlers[number](number, None)
