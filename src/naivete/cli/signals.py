"""End the program at once on Ctrl-C, SIGTERM or SIGHUP, and leave nothing behind.

Raising an exception is not enough. It must wait for a long call into compiled code to return, and
it is dropped if it arises in a callback. So a thread of its own cleans up and exits.
"""

import atexit
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from naivete.io.cleanup import clean_up

_ENDING = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_EXIT_HANDLER_SECONDS = 0.4


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Exit with 128 plus the number of a signal that arrives during the block."""
    # A signal that the parent ignores, as nohup does, stays ignored.
    numbers = [number for number in _ENDING if signal.getsignal(number) != signal.SIG_IGN]
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    # Python writes each signal's number here straight away, whatever the main thread is in.
    signal.set_wakeup_fd(sender.fileno())
    threading.Thread(target=_watch, args=(receiver,), daemon=True).start()

    def halt(number: int, _: object) -> None:
        """Keep the main thread from going on, and perhaps saving a model."""
        sender.send(bytes([number]))
        while True:
            time.sleep(1)

    for number in numbers:
        signal.signal(number, halt)
    try:
        yield
    finally:
        # The work is over, and the exit status must say how it went.
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        signal.set_wakeup_fd(-1)
        sender.close()


def _watch(receiver: socket.socket) -> None:
    with receiver:
        while received := receiver.recv(1):
            if received[0] in _ENDING:
                _exit(128 + received[0])


def _exit(status: int) -> None:
    try:
        # These remove temporary folders. One may wait for a lock that the main thread holds.
        handlers = threading.Thread(target=atexit._run_exitfuncs, daemon=True)
        handlers.start()
        handlers.join(_EXIT_HANDLER_SECONDS)
        clean_up()
    finally:
        os._exit(status)
