"""Read images from NumPy and MNIST idx files. `file.npz:NAME` names one array of several."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from naivete.arrays import Array
from naivete.errors import InputError
from naivete.io.readers.formats import IDX
from naivete.io.readers.streams import unpacked
from naivete.terms.pixels.pixels import as_images

_NUMPY = (".npy", ".npz")
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def split_name(source: Path) -> tuple[Path, str]:
    """Return the file, and the name of the array in it if one is given."""
    file, found, name = source.name.partition(".npz:")
    return (source.with_name(f"{file}.npz"), name) if found else (source, "")


def is_array_file(source: Path) -> bool:
    return split_name(source)[0].suffix.lower() in _NUMPY or is_idx(source)


def is_idx(path: Path) -> bool:
    if not path.is_file():
        return False
    with unpacked(path, str(path)) as (stream, _):
        return bool(re.match(IDX, stream.read(4)))


def read_idx(path: Path) -> Array:
    with unpacked(path, str(path)) as (stream, _):
        _, _, code, n_axes = stream.read(4)
        shape = np.frombuffer(stream.read(4 * n_axes), ">u4")
        values = np.frombuffer(stream.read(), _IDX_TYPES[code]).reshape(shape)
    return values.astype(values.dtype.newbyteorder("="))


def read_image_array(source: Path) -> tuple[Array, list[str] | None]:
    """Return the images, and their labels if the file leaves no doubt which those are."""
    path, name = split_name(source)
    is_numpy = path.suffix.lower() in _NUMPY
    arrays = _load_arrays(path) if is_numpy else {path.name: read_idx(path)}
    stacks = [key for key, array in arrays.items() if array.ndim > 2] or list(arrays)
    if not name and len(stacks) == 1:
        name = stacks[0]
    if name not in stacks:
        example = f"{path}:{stacks[0] if stacks else 'NAME'}"
        raise InputError(
            f"{path} holds the arrays {list(arrays)}. Name the images as in {example}."
        )
    images = as_images(arrays[name])
    fitting = [key for key, array in arrays.items() if array.shape == (len(images),)]
    if len(fitting) > 1:  # X_test goes with y_test.
        fitting = [key for key in fitting if key.partition("_")[2] == name.partition("_")[2]]
    return images, arrays[fitting[0]].astype(str).tolist() if len(fitting) == 1 else None


def _load_arrays(path: Path) -> Mapping[str, Array]:
    try:
        content = np.load(path, allow_pickle=False)
        if isinstance(content, np.ndarray):
            return {path.stem: content}
        with content:
            return {key: np.asarray(array) for key, array in content.items()}
    except (BadZipFile, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"{path} is not a whole NumPy file of plain arrays.") from error
