"""The files that paths, patterns and folders name."""

import glob
import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from naivete.errors import InputError

PathLike = str | os.PathLike[str]


def is_visible(name: str) -> bool:
    """Tell a user's file or folder from those that systems leave beside it."""
    return not name.startswith(".") and name not in ("", "__MACOSX", "Thumbs.db", "desktop.ini")


def find_files(folder: Path) -> list[Path]:
    """Return the visible files under a folder in order of name."""
    files = (file for _, found in _walk(folder) for file in found)
    return sorted(files, key=lambda file: file.parts)


def _walk(folder: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Yield each visible folder with its files, once however many links lead to it."""
    seen, waiting = set(folder.resolve().parents), deque([folder])
    while waiting:
        current = waiting.popleft()
        if current.resolve() in seen:
            continue
        seen.add(current.resolve())
        files = []
        try:
            entries = sorted(os.scandir(current), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"Cannot read the folder {current}: {error.strerror}.") from error
        for entry in [entry for entry in entries if is_visible(entry.name)]:
            path = current / entry.name
            if entry.is_file(follow_symlinks=False) or path.is_file():
                files.append(path)
            elif path.is_dir() and path.is_symlink():
                waiting.append(path)  # Last, so that a folder goes by its own name if it can.
            elif path.is_dir():
                waiting.appendleft(path)
        yield current, files


def _matches(pattern: str) -> list[str]:
    """The library's own ** follows links round in circles, and all but never ends."""
    above, stars, below = pattern.partition("**/")
    if not stars or above[-1:] not in ("", "/"):
        return glob.glob(pattern)  # noqa: PTH207 (may be absolute)
    folders = (folder for top in _matches(above or ".") for folder, _ in _walk(Path(top)))
    return [m for folder in folders for m in _matches(f"{glob.escape(str(folder))}/{below}")]


def expand(patterns: Sequence[PathLike]) -> list[Path]:
    """Return the paths that `patterns` name. A name that exists is never taken for a pattern."""
    paths = []
    for pattern in [os.fspath(pattern) for pattern in patterns]:
        if pattern == "-" or Path(pattern).exists():
            paths.append(Path(pattern))
        elif matches := _matches(pattern.replace(os.sep, "/")):
            # A link may lead to the same file again, by a longer path.
            shortest = {Path(m).resolve(): m for m in sorted(matches, key=len, reverse=True)}
            # A folder stands for all that it holds, which the pattern may match as well.
            found = dict.fromkeys(map(Path, sorted(shortest.values())))
            paths += [path for path in found if found.keys().isdisjoint(path.parents)]
        else:
            raise InputError(f"There is no file {pattern}.")
    return paths
