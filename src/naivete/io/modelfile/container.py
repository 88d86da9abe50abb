"""The bytes of a model file: a preamble, compressed JSON and arrays, and a checksum."""

import hashlib
import json
import os
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.errors import InputError, ModelFileError
from naivete.io.atomic import replacing

MAGIC = b"\x89naivete"
FORMAT_VERSION = 2
# The magic, the format version, the length of the description and the length of the file.
PREAMBLE = struct.Struct("<8sQQQ")
UNPACKED_LENGTH = struct.Struct("<Q")
CHECKSUM_BYTES = 32
MAX_FILE_BYTES = 16 << 30
# Zstandard needs at least 4 bytes for each block of 128 KiB.
MAX_COMPRESSION = 1 << 15


def write(
    path: str | os.PathLike[str], description: Any, arrays: Sequence[bytes | memoryview]
) -> None:
    text = json.dumps(description, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    if (unpacked := len(text) + sum(map(len, arrays))) > MAX_FILE_BYTES:
        raise InputError(f"The model takes {unpacked:,} bytes; a file may hold {MAX_FILE_BYTES:,}.")
    packed = pa.compress(b"".join([text, *arrays]), "zstd")
    length = PREAMBLE.size + UNPACKED_LENGTH.size + len(packed) + CHECKSUM_BYTES
    start = PREAMBLE.pack(MAGIC, FORMAT_VERSION, len(text), length) + UNPACKED_LENGTH.pack(unpacked)
    checksum = hashlib.sha256(start)
    checksum.update(packed)
    with replacing(path) as file:
        file.writelines([start, packed, checksum.digest()])


def read(path: Path) -> tuple[int, Any, Array]:
    """Return the format version, the description, and the bytes of the arrays."""
    version, text_length, body = _verified(path)
    try:
        if version > 1:
            body = _unpacked(body)
        return version, json.loads(body[:text_length].tobytes()), body[text_length:]
    except (OSError, RecursionError, ValueError, struct.error) as error:
        raise _damaged(path, f"it cannot be unpacked ({error})") from None


def _verified(path: Path) -> tuple[int, int, Array]:
    """Return the version, the length of the description, and the bytes after the preamble."""
    with path.open("rb") as file:
        preamble = file.read(PREAMBLE.size)
        if not preamble or not preamble.startswith(MAGIC[: len(preamble)]):
            raise ModelFileError(f"{path} is not a naivete model file.")
        if len(preamble) < PREAMBLE.size:
            raise _damaged(path, "it is truncated")
        _, version, text_length, length = PREAMBLE.unpack(preamble)
        if version > FORMAT_VERSION:
            raise ModelFileError(
                f"{path} has format version {version}, which is newer than this naivete reads "
                f"({FORMAT_VERSION}). Upgrade naivete."
            )
        piped = None if file.seekable() else bytearray(preamble + file.read())
        size = len(piped) if piped else os.fstat(file.fileno()).st_size
        if size != length or not PREAMBLE.size + CHECKSUM_BYTES <= size <= MAX_FILE_BYTES:
            problem = "it is truncated" if size < length else "its length is wrong"
            raise _damaged(path, f"{problem} ({size:,} bytes, where {length:,} were written)")
        if not piped:
            file.seek(0)
        content = np.frombuffer(piped, np.uint8) if piped else np.fromfile(file, np.uint8)
    body = content[:-CHECKSUM_BYTES]
    if hashlib.sha256(body.data).digest() != content[-CHECKSUM_BYTES:].tobytes():
        raise _damaged(path, "its checksum does not match, so it was altered after it was saved")
    return version, text_length, body[PREAMBLE.size :]


def _unpacked(body: Array) -> Array:
    (length,) = UNPACKED_LENGTH.unpack_from(body.data)
    if length > min(MAX_FILE_BYTES, MAX_COMPRESSION * len(body)):
        raise ValueError(f"it claims {length:,} bytes")
    return np.frombuffer(pa.decompress(body[UNPACKED_LENGTH.size :], length, "zstd"), np.uint8)


def _damaged(path: Path, cause: str) -> ModelFileError:
    return ModelFileError(f"{path} is damaged: {cause}. Copy it again, or train the model again.")
