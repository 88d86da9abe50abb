"""Replace a file in one step, so that a failure leaves the old one as it was."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from naivete.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty temporary file that takes the place of `path` if the block succeeds."""
    given = Path(path)
    if given.is_dir():
        raise InputError(f"Cannot write {given}: it is a folder. Give the name of a file.")
    if given.exists() and not given.is_file():
        yield given  # A pipe or a device cannot be replaced, only written to.
        return
    target = given.resolve()
    temporary = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(given)) from None
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
