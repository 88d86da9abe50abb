"""What must be undone even if a signal ends the program without unwinding it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_pending: dict[object, Callable[[], object]] = {}


@contextmanager
def on_interruption(action: Callable[[], object]) -> Iterator[None]:
    """Have `action` run, on any thread, if a signal ends the program during the block."""
    key = object()
    _pending[key] = action
    try:
        yield
    finally:
        _pending.pop(key, None)


def clean_up() -> None:
    """Run the actions of all open blocks, the latest first."""
    while _pending:
        with suppress(OSError, KeyError):
            _pending.popitem()[1]()
