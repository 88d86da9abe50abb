"""Compiled kernels on disk: one file for each, which is either whole and right or a miss.

A file is `SOURCE-TOOLS/KERNEL-KEY.nbc`, where the capitals are hashes of all that its code depends
on. It begins with a checksum of that name and its content. So no index or lock is needed.
"""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Several environments may share a cache, so the newest few builds stay.
MAX_BUILDS = 4
CHECKSUM_BYTES = 32


def source_fingerprint() -> str:
    """Return a hash of the package's whole source, or "" if that is not there as files."""
    found = [(folder, name) for folder, _, names in os.walk(PACKAGE) for name in names]
    paths = sorted(f"{folder}/{name}" for folder, name in found if name.endswith(".py"))
    digest = hashlib.sha256()
    try:
        for path in paths:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path doubles the time)
                digest.update(f"\0{path.removeprefix(str(PACKAGE))}\0".encode() + file.read())
    except OSError:
        return ""
    return digest.hexdigest()[:24] if paths else ""


# Taken as the kernels are imported: the files may be upgraded while this process runs.
SOURCE = source_fingerprint()


def folders() -> list[Path]:
    """Return where entries are looked for. The first that can be written to takes new ones."""
    if not SOURCE:
        return []
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "naivete-kernels")]
    # Unlike Path's, this function does not fail for a user with no home.
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    places = [PACKAGE / "kernels" / "__pycache__", Path(user)]
    return [place / "naivete-kernels" for place in places if place.is_absolute()]


def entry_name(kernel: str, tools: object, key: object) -> str:
    """Name the code that `tools` make of a kernel. Their `repr` tells tools and keys apart."""
    tools_hash, key_hash = (hashlib.sha256(repr(x).encode()).hexdigest() for x in (tools, key))
    return f"{SOURCE}-{tools_hash[:16]}/{kernel}-{key_hash[:24]}.nbc"


def holds(kernel: str) -> bool:
    """Guess, without importing numba, whether the kernel could be loaded."""
    with suppress(OSError):
        return any(any(folder.glob(f"{SOURCE}-*/{kernel}-*.nbc")) for folder in folders())
    return False


def read(name: str) -> bytes | None:
    """Return an entry's content, or None if it is absent or damaged."""
    for folder in folders():
        with suppress(OSError):
            stored = (folder / name).read_bytes()
            content = stored[CHECKSUM_BYTES:]
            if stored[:CHECKSUM_BYTES] == _checksum(name, content):
                return content
    return None


def write(name: str, content: bytes) -> bool:
    """Save an entry, and tell whether there was a place for it."""
    if source_fingerprint() != SOURCE:
        return False  # This process may hold modules of both releases.
    for folder in folders():
        with suppress(OSError):
            _replace(folder / name, _checksum(name, content) + content)
            return True
    return False


def _checksum(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


def _replace(path: Path, stored: bytes) -> None:
    if not path.parent.is_dir():
        _drop_old_builds(path.parent.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{os.urandom(8).hex()}.tmp")
    try:
        temporary.write_bytes(stored)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _drop_old_builds(folder: Path) -> None:
    """Make room for one more build. Another process may be doing the same."""
    with suppress(OSError):
        builds = sorted(folder.iterdir(), key=lambda build: build.stat().st_mtime, reverse=True)
        for build in builds[MAX_BUILDS - 1 :]:
            shutil.rmtree(build, ignore_errors=True)
