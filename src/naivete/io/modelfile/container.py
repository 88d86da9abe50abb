"""The bytes of a model file: a preamble, compressed JSON and arrays, and a checksum."""

import hashlib
import json
import os
import struct
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.core.model import Model
from naivete.errors import InputError, ModelFileError
from naivete.io.atomic import replacing
from naivete.io.modelfile.codec import ValueDecoder, ValueEncoder
from naivete.io.modelfile.sections import decode_model, encode_model

MAGIC = b"\x89naivete"
FORMAT_VERSION = 2
# The magic, the format version, the length of the description and the length of the file.
PREAMBLE = struct.Struct("<8sQQQ")
UNPACKED_LENGTH = struct.Struct("<Q")
CHECKSUM_BYTES = 32
MAX_FILE_BYTES = 16 << 30


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model, or leave what is at `path` as it was."""
    checksum = hashlib.sha256()
    chunks = _chunks(model)
    with replacing(path) as temporary, temporary.open("wb") as file:
        for chunk in chunks:
            checksum.update(chunk)
            file.write(chunk)
        file.write(checksum.digest())


def _chunks(model: Model) -> list[Any]:
    encoder = ValueEncoder()
    description = json.dumps(encode_model(model, encoder), separators=(",", ":")).encode()
    description += b" " * (-len(description) % 8)
    if (unpacked := len(description) + encoder.size) > MAX_FILE_BYTES:
        raise InputError(f"The model takes {unpacked:,} bytes; a file may hold {MAX_FILE_BYTES:,}.")
    packed = pa.compress(b"".join([description, *encoder.chunks]), "zstd")
    length = PREAMBLE.size + UNPACKED_LENGTH.size + len(packed) + CHECKSUM_BYTES
    preamble = PREAMBLE.pack(MAGIC, FORMAT_VERSION, len(description), length)
    return [preamble, UNPACKED_LENGTH.pack(unpacked), packed]


def read_model(path: str | os.PathLike[str]) -> Model:
    """Read a model without importing scikit-learn, for a process that must answer quickly."""
    version, description_length, content = _verified_content(Path(path))
    try:
        if version > 1:
            content = _unpacked(content)
        description = json.loads(content[:description_length].tobytes())
        if version > 1:
            model = decode_model(description, ValueDecoder(content[description_length:]))
        else:
            from naivete.io.modelfile.format_1 import Format1Decoder

            model = Format1Decoder(content[description_length:]).decode(description)
        if not isinstance(model, Model):
            raise TypeError("it holds something else")
        _ = model.scorer  # Parts that do not fit together show now, not at the first prediction.
        return model
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelFileError(f"{path} does not hold a valid model. {error}") from error


def _unpacked(content: Array) -> Array:
    (length,) = UNPACKED_LENGTH.unpack(content[: UNPACKED_LENGTH.size].tobytes().ljust(8))
    if length > MAX_FILE_BYTES:
        raise ValueError(f"It would unpack to {length:,} bytes.")
    try:
        return np.frombuffer(pa.decompress(content[UNPACKED_LENGTH.size :], length, "zstd"), "u1")
    except (OSError, MemoryError) as error:
        raise ValueError(error) from None


def _verified_content(path: Path) -> tuple[int, int, Array]:
    """Return the version, the length of the description, and the bytes after the preamble."""
    with path.open("rb") as file:
        preamble = file.read(PREAMBLE.size)
        if not preamble or not preamble.startswith(MAGIC[: len(preamble)]):
            raise ModelFileError(f"{path} is not a naivete model file.")
        if len(preamble) < PREAMBLE.size:
            raise _damaged(path, "it is truncated")
        _, version, description_length, length = PREAMBLE.unpack(preamble)
        if version > FORMAT_VERSION:
            raise ModelFileError(
                f"{path} has format version {version}, which is newer than this naivete reads "
                f"({FORMAT_VERSION}). Upgrade naivete."
            )
        size = os.fstat(file.fileno()).st_size
        if size != length or not PREAMBLE.size + CHECKSUM_BYTES <= size <= MAX_FILE_BYTES:
            problem = "it is truncated" if size < length else "its length is wrong"
            raise _damaged(path, f"{problem} ({size:,} bytes, where {length:,} were written)")
        file.seek(0)
        content = np.fromfile(file, np.uint8)
    body = content[:-CHECKSUM_BYTES]
    if hashlib.sha256(body.data).digest() != content[-CHECKSUM_BYTES:].tobytes():
        raise _damaged(path, "its checksum does not match, so it was altered after it was saved")
    return version, description_length, body[PREAMBLE.size :]


def _damaged(path: Path, cause: str) -> ModelFileError:
    return ModelFileError(f"{path} is damaged: {cause}. Copy it again, or train the model again.")
