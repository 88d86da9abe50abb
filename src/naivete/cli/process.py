"""The program's standard streams, and its end on Ctrl-C, SIGTERM or SIGHUP.

On a signal, raising an exception is not enough. It must wait for a long call into compiled code to
return, and it is dropped if it arises in a callback. So a thread of its own cleans up and exits.
"""

import atexit
import io
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from naivete.io.cleanup import clean_up

_ENDING = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_EXIT_HANDLER_SECONDS = 0.4


def prepare_streams() -> None:
    """Fill the place of each closed stream, which the next file opened would otherwise take."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # Notes may be lost, but a result may not: writing it here fails.
            descriptor = os.open(os.devnull, os.O_WRONLY if name == "stderr" else os.O_RDONLY)
            setattr(sys, name, os.fdopen(descriptor, mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def drop_unwritable() -> None:
    """Python flushes once more as it exits, which would complain of the same fault again."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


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
