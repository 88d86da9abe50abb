"""Start Python as a user would, without the settings that the tests run under."""

import os
import signal
import subprocess
import sys
import time


def start(*arguments, cwd=None, stdin=None, stdout=subprocess.PIPE, **variables):
    environment = os.environ | {"NAIVETE_COMPILE": ""} | {k: str(v) for k, v in variables.items()}
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=environment,
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=_default_signals,
    )


def _default_signals():
    """A shell's background jobs, and those under nohup, inherit ignored signals."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def output(process):
    """Return what a process prints. It must succeed."""
    printed, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return printed.strip()


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.005)
