"""Read pictures drawn in characters, stacked in one text file, and their file of labels."""

import codecs
import os
import sys
from pathlib import Path

import numpy as np

from naivete.arrays import Array
from naivete.errors import InputError
from naivete.io.readers.image_arrays import is_idx, read_idx
from naivete.io.readers.streams import decode

_UNKNOWN = 255
# NumPy pads short lines with zero bytes, which are blank too.
_LEVELS = dict(zip(b"\0 .+#", [0, 0, 0, 1, 2], strict=True))
_TO_LEVEL = bytes(_LEVELS.get(byte, _UNKNOWN) for byte in range(256))
_MAX_WIDTH = 4096


def read_ascii_images(
    path: str | os.PathLike[str],
    height: int | None = None,
    *,
    width: int | None = None,
    count: int | None = None,
) -> Array:
    """Return uint8 (images, height, width): 0 for a space or `.`, 1 for `+` and 2 for `#`.

    Give `height`, or `count` (the number of labels), from which it follows. If an editor has
    stripped trailing spaces and `width` is not given, the right margin is taken to match the left.
    """
    if height is None and count is None:
        raise InputError("Give the height of one image in lines, or the count of images.")
    for name, value in {"height": height, "width": width, "count": count}.items():
        if value is not None and (not isinstance(value, int | np.integer) or value < 1):
            raise InputError(f"The {name} must be a whole number above 0, not {value!r}.")
    lines = _read_text(path).encode().splitlines()
    grid, lengths = _to_grid(lines, path)
    marked = np.asarray(grid.any(axis=1))
    full = np.trim_zeros(lengths, "b")
    # If spaces were kept, empty last lines are surplus; if not, they may be the last image's.
    intact = len(full) > 0 and full.min() == full.max() and not grid[: len(full), -1].all()
    if intact:
        marked = marked[: len(full)]
    count, height = _layout(marked, bool(intact), height, count, path)
    width = _width(grid, lengths, height, width, path)
    images = np.zeros((count * height, width), np.uint8)
    kept = grid[: len(images), :width]
    images[: len(kept), : kept.shape[1]] = kept
    return images.reshape(count, height, width)


def read_label_file(path: str | os.PathLike[str]) -> list[str]:
    """Return the label on each line that is not blank, or those of an MNIST idx file."""
    if is_idx(Path(path)):
        if (numbers := read_idx(Path(path))).ndim != 1:
            raise InputError(f"{path} is an idx file of images, not of labels.")
        return list(map(str, numbers.tolist()))
    labels = [label for line in _read_text(path).splitlines() if (label := line.strip())]
    if not labels:
        raise InputError(f"{path} holds no labels. It needs one on each line.")
    return labels


def _read_text(path: str | os.PathLike[str]) -> str:
    try:
        content = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if b"\0" in content and not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{path} is a binary file, not text.")
    return decode(content, None, str(path))


def _to_grid(lines: list[bytes], path: object) -> tuple[Array, Array]:
    """Return the level of each character, padded to the longest line, and each line's length."""
    lengths = np.fromiter(map(len, lines), np.int64, len(lines))
    if not lengths.any():
        raise InputError(f"{path} is empty.")
    if lengths.max() > _MAX_WIDTH:
        raise InputError(f"Line {lengths.argmax() + 1} of {path} is over {_MAX_WIDTH} characters.")
    levels = np.array(lines, f"S{lengths.max()}").tobytes().translate(_TO_LEVEL)
    if _UNKNOWN in levels:
        line, column = divmod(levels.index(_UNKNOWN), lengths.max())
        found = lines[line][column:].decode(errors="replace")[0]
        raise InputError(
            f"Line {line + 1} of {path} holds {found!r}. "
            "Images are drawn with '#', '+' and spaces or dots."
        )
    return np.frombuffer(levels, np.uint8).reshape(len(lines), -1), lengths


def _layout(
    marked: Array, intact: bool, height: int | None, count: int | None, path: object
) -> tuple[int, int]:
    """Return the number of images and their height, given which lines hold a mark."""
    if height is None:
        assert count is not None
        height = _evident_height(marked, intact, count) or max(1, round(len(marked) / count))
        if _image_count(marked, intact, height) is None:
            raise InputError(
                f"{path} has {len(marked):,} lines, which do not divide among {count:,} labels."
            )
    found = _image_count(marked, intact, height)
    if found is None:
        raise InputError(
            f"{path} has {len(marked):,} lines, which do not make whole images of {height} lines"
            + (f" for {count:,} labels." if count else ".")
        )
    if count not in (None, found):
        raise InputError(
            f"{path} has {len(marked):,} lines, which make {found:,} images of {height} lines, "
            f"but there are {count:,} labels. Check the labels or, if that height is wrong, give "
            "the right one."
        )
    return found, height


def _image_count(marked: Array, intact: bool, height: int) -> int | None:
    """Return how many whole images the lines make, or None."""
    count, extra = divmod(len(marked), height)
    if count and not extra:
        return count
    if intact:
        return None
    # An editor that strips spaces may also drop the last image's blank bottom margin.
    if height - extra <= max(1, height // 3):
        return count + 1
    return count if count and not marked[count * height :].any() else None


def _evident_height(marked: Array, intact: bool, count: int) -> int | None:
    """Return the height at which blank lines part the images, if that is plain to see.

    The wrong file of labels can divide the lines evenly, and would cut the images up unnoticed.
    """
    implied = max(1, round(len(marked) / count))
    for height in range(8, min(256, len(marked) // 40) + 1):
        if not _is_parted(marked, height) or _image_count(marked, intact, height) is None:
            continue
        inked = marked[: len(marked) // height * height].reshape(-1, height)
        divides_evenly = height % implied == 0 and _is_parted(marked, implied)
        if np.mean(inked.mean(axis=1) > 0.4) > 0.95 and not divides_evenly:
            return height
    return None


def _is_parted(marked: Array, height: int) -> bool:
    """Tell whether nearly all images of this height would start, or end, with a blank line."""
    return any(
        marked[edge::height].sum() <= 0.02 * len(marked) / height for edge in (0, height - 1)
    )


def _width(grid: Array, lengths: Array, height: int, width: int | None, path: object) -> int:
    """Return the width of the images, which a file with stripped lines does not show."""
    columns = np.flatnonzero(grid.any(axis=0))
    left, used = (int(columns[0]), int(columns[-1]) + 1) if len(columns) else (0, 0)
    lines = np.flatnonzero(lengths)
    padded = lengths[lines][grid[lines, lengths[lines] - 1] == 0]
    shown = max(used, int(np.bincount(padded).argmax())) if len(padded) else None
    if width is None:
        if shown is not None:
            return shown
        is_square = used <= height <= used + 2 * left
        return height if is_square else used + left
    # A width that was itself taken from stripped lines may be a little off.
    if used > width or (shown is not None and abs(shown - width) > width // 4):
        raise InputError(f"The images in {path} are {shown or used} wide, but {width} is expected.")
    return width
