"""The files under a folder."""

import os
from collections import deque
from pathlib import Path

from naivete.errors import InputError


def is_visible(name: str) -> bool:
    """Tell a user's file or folder from those that systems leave beside it."""
    return name[:1] not in "." and name not in ("__MACOSX", "Thumbs.db", "desktop.ini")


def find_files(folder: Path) -> list[Path]:
    """Return the visible files under a folder in order of name, entering each folder once."""
    files, seen, waiting = [], set(folder.resolve().parents), deque([folder])
    while waiting:
        current = waiting.popleft()
        if current.resolve() in seen:
            continue
        seen.add(current.resolve())
        try:
            entries = sorted(os.scandir(current), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"Cannot read the folder {current}: {error.strerror}.") from error
        for path in [current / entry.name for entry in entries if is_visible(entry.name)]:
            if path.is_file():
                files.append(path)
            elif path.is_dir() and path.is_symlink():
                waiting.append(path)  # Last, so that a folder goes by its own name if it can.
            elif path.is_dir():
                waiting.appendleft(path)
    return sorted(files)
