"""The bytes of a model file: a preamble, a JSON description, raw arrays and a checksum."""

import hashlib
import json
import os
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from naivete.arrays import Array
from naivete.errors import InputError, ModelFileError
from naivete.io.atomic import replacing
from naivete.io.modelfile.codec import Decoder, Encoder
from naivete.models.base import Model

MAGIC = b"\x89naivete"
FORMAT_VERSION = 1
# The magic, the format version, the length of the description and the length of the file.
PREAMBLE = struct.Struct("<8sQQQ")
CHECKSUM_BYTES = 32
MAX_FILE_BYTES = 16 << 30


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model, or leave what is at `path` as it was."""
    checksum = hashlib.sha256()
    chunks = list(_chunks(model))
    with replacing(path) as temporary, temporary.open("wb") as file:
        for chunk in chunks:
            checksum.update(chunk)
            file.write(chunk)
        file.write(checksum.digest())


def _chunks(model: Model) -> Iterator[bytes | memoryview]:
    encoder = Encoder()
    description = json.dumps(encoder.encode(model), separators=(",", ":")).encode()
    description += b" " * (-len(description) % 8)
    length = PREAMBLE.size + len(description) + encoder.size + CHECKSUM_BYTES
    if length > MAX_FILE_BYTES:
        raise InputError(f"The model takes {length:,} bytes; a file may hold {MAX_FILE_BYTES:,}.")
    yield PREAMBLE.pack(MAGIC, FORMAT_VERSION, len(description), length)
    yield description
    yield from encoder.chunks


def read_model(path: str | os.PathLike[str]) -> Model:
    """Read a model without importing scikit-learn, for a process that must answer quickly."""
    content, description_end = _verified_content(Path(path))
    try:
        description = json.loads(content[PREAMBLE.size : description_end].tobytes())
        model = Decoder(content[description_end:]).decode(description)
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


def _verified_content(path: Path) -> tuple[Array, int]:
    """Return the bytes before the checksum, and where the description ends."""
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
    return body, PREAMBLE.size + description_length


def _damaged(path: Path, cause: str) -> ModelFileError:
    return ModelFileError(f"{path} is damaged: {cause}. Copy it again, or train the model again.")
