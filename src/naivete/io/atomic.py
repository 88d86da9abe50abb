"""Replace a file in one step, so that a failure leaves the old one as it was."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from naivete.errors import InputError
from naivete.io.cleanup import on_interruption

_MAX_LINKS = 40


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a stream to a new file that takes the place of `path` if the block succeeds.

    A pipe or a device cannot be replaced, and is simply written to.
    """
    given = Path(path)
    if given.is_dir():
        raise InputError(f"Cannot write {given}: it is a folder. Give the name of a file.")
    if (descriptor := _descriptor(given)) is not None:
        # Opening the name again would empty a file that the shell has opened for appending.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        with open(descriptor, "wb", closefd=False) as file:
            yield file
    elif given.exists() and not given.is_file():
        with given.open("wb") as file:
            yield file
    else:
        yield from _replace(given)


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Make processes that read, change and replace `path` take turns."""
    from filelock import FileLock

    target = Path(path).resolve()
    if not target.is_file():
        yield  # There is nothing to lose.
        return
    lock_path = target.with_name(f".{target.name}.lock")
    # Another user, whom the folder lets replace the file, must be able to wait for it too.
    with FileLock(lock_path, mode=0o666):
        try:
            with on_interruption(lock_path.unlink):
                yield
        finally:
            # filelock notices a file that was removed while held. On Windows it removes its own.
            with suppress(OSError):
                lock_path.unlink()


def _replace(given: Path) -> Iterator[IO[bytes]]:
    target = given.resolve()
    temporary = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    remove = partial(temporary.unlink, missing_ok=True)
    with on_interruption(remove):
        try:
            old = target.stat() if target.exists() else None
            temporary.touch(0o600 if old else 0o666, exist_ok=False)
            if old:
                _copy_access(target, temporary)
            with temporary.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if old:
                _give(temporary, old.st_uid, -1)
            temporary.replace(target)
        except OSError as error:
            if error.filename not in (temporary, str(temporary)):
                raise
            raise OSError(error.errno, error.strerror, str(given)) from None
        finally:
            with suppress(OSError):
                remove()


def _copy_access(old: Path, new: Path) -> None:
    """Let the same users at the new file as at the old one."""
    status = old.stat()
    _give(new, -1, status.st_gid)
    shutil.copystat(old, new)  # With the mode comes any access control list.
    if new.stat().st_gid != status.st_gid:
        # The members of this other group had the rights of anyone.
        new.chmod(status.st_mode & 0o707 | (status.st_mode & 0o007) << 3)


def _give(path: Path, user: int, group: int) -> None:
    """Set the owner or the group, as far as this process may."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, user, group)


def _descriptor(path: Path) -> int | None:
    """Return the open descriptor for which a name such as /dev/stdout or /dev/fd/3 stands."""
    for _ in range(_MAX_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    raise InputError(f"Cannot write {path}: its links go round in a circle.")
