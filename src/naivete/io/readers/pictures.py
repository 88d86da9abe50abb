"""Read picture files, and folders of them with one sub-folder for each class."""

import math
import os
import re
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from naivete.arrays import Array
from naivete.errors import InputError
from naivete.io.paths import expand, find_files
from naivete.parallel import map_items
from naivete.terms.pixels.pixels import as_image
from naivete.wording import counted

_SUFFIX = re.compile(r"(?i)\.(bmp|gif|jfif|jpe?g|p[bgp]m|png|tiff?|webp)")
# Some of Pillow's other formats start outside programs.
_FORMATS = ["BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP"]
# Photographs are shrunk as they are read, so that a folder of them fits in memory.
_MAX_SIDE = 128
MAX_PIXELS = 70_000_000
# The filters of warnings are shared by all threads.
_FILTERING = threading.Lock()


def read_picture(path: str | os.PathLike[str]) -> Array:
    """Return a picture as a viewer shows it, in uint8 grey."""
    with _opened(path) as picture:
        return grey_pixels(picture)


def grey_pixels(picture: Any) -> Array:
    """Return the checked grey pixels of a path, a Pillow image or an array."""
    if isinstance(picture, str | os.PathLike):
        return read_picture(picture)
    if isinstance(picture, Image.Image):
        return np.asarray(_to_grey(ImageOps.exif_transpose(picture)))
    return as_image(picture)


def picture_paths(patterns: Iterable[str | os.PathLike[str]]) -> tuple[list[Path], list[str]]:
    """Return the files that these name or match, and the pictures under those that are folders.

    A note tells of the folders' other files, which may be pictures of another format.
    """
    paths: list[Path] = []
    others: list[Path] = []
    for pattern in patterns:
        for source in [Path(pattern)] if Path(pattern).is_dir() else expand([pattern]):
            paths += pictures_in(source, others) if source.is_dir() else [source]
    return list(dict.fromkeys(paths)), passed_over(others)


def pictures_in(source: Path, others: list[Path]) -> list[Path]:
    """Return the pictures that a file is or a folder holds, and add the rest to `others`."""
    files = find_files(source) if source.is_dir() else [source]
    others += filterfalse(is_picture, files)
    if found := list(filter(is_picture, files)):
        return found
    raise InputError(f"{source} holds no PNG, JPEG or other picture files.")


def passed_over(others: Sequence[Path]) -> list[str]:
    if not others:
        return []
    return [f"Passed over {counted(len(others), 'other file')}, such as {others[0]}."]


def picture_readers(pictures: Any) -> list[Callable[[], Array]]:
    """Return a function that reads each picture: of a path, folder, image or array, or several."""
    is_array = isinstance(pictures, np.ndarray) and pictures.dtype.kind in "buif"
    is_one = is_array and (pictures.ndim < 3 or (pictures.ndim == 3 and pictures.shape[2] <= 4))
    if is_one or isinstance(pictures, str) or not isinstance(pictures, Iterable):
        pictures = [pictures]
    return [
        partial(grey_pixels, picture)
        for item in pictures
        for picture in (picture_paths([item])[0] if isinstance(item, str | os.PathLike) else [item])
    ]


def read_colour(path: Path) -> Image.Image:
    """Return a picture in RGB, to draw on."""
    with _opened(path) as picture:
        upright = ImageOps.exif_transpose(picture)
        is_simple = upright.mode[0] not in "IF" and not upright.has_transparency_data
        return (upright if is_simple else _to_grey(upright)).convert("RGB")


def read_pictures(paths: Sequence[Path], shape: tuple[int, int]) -> tuple[Array, int]:
    """Return uint8 (pictures, height, width), and how many had to be resized."""
    images = np.empty((len(paths), *shape), np.uint8)

    def read(number: int) -> bool:
        with _opened(paths[number]) as picture:
            picture.draft(None, (2 * max(shape), 2 * max(shape)))  # JPEG decodes faster small.
            ImageOps.exif_transpose(picture, in_place=True)
            grey = _to_grey(picture)
        images[number] = np.asarray(grey.resize(shape[::-1], Image.Resampling.BILINEAR))
        return grey.size != shape[::-1]

    # Small files are read mostly by Python code, which threads only slow down.
    work = 1e6 * len(paths) if math.prod(_upright_shape(paths[0])) > 50_000 else 0
    return images, sum(map_items(read, range(len(paths)), work))


def read_image_folder(
    folder: str | os.PathLike[str], shape: tuple[int, int] | None = None
) -> tuple[Array, Array]:
    """Return the pictures under a folder in grey, and for each the name of its sub-folder.

    They are resized to `shape`, which is (height, width), or else to their usual size.
    """
    paths = pictures_in(Path(folder), [])
    labels = folder_labels(Path(folder), paths)
    if None in labels:
        loose = paths[labels.index(None)]
        raise InputError(f"{loose} has no class. Put each picture in its class's sub-folder.")
    return read_pictures(paths, shape or usual_shape(paths))[0], np.array(labels)


def is_picture(path: Path) -> bool:
    return bool(_SUFFIX.fullmatch(path.suffix))


def folder_labels(folder: Path, paths: Sequence[Path]) -> list[str | None]:
    """Return the name of the sub-folder of `folder` that each picture is in, if any."""
    depth = len(folder.parts)
    return [path.parts[depth] if len(path.parts) > depth + 1 else None for path in paths]


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    try:
        # Given a path, Pillow maps a TIFF's bytes to its turned shape, which scrambles it.
        with Path(path).open("rb") as file:
            with _FILTERING, warnings.catch_warnings(action="ignore"):
                picture = Image.open(file, formats=_FORMATS)
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield picture
    except Image.DecompressionBombError:
        raise InputError(f"{path} is over the limit of {MAX_PIXELS:,} pixels. Shrink it.") from None
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is not a PNG, JPEG or other known kind of picture.") from error
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read the picture {path}: {cause}.") from error


def _to_grey(picture: Image.Image) -> Image.Image:
    if picture.mode[0] in "IF":  # Pillow's own conversion clips these at 255.
        values = np.nan_to_num(np.asarray(picture, np.float32)).clip(0)
        # Cameras often fill only 10 or 12 of the 16 bits.
        return Image.fromarray(np.rint(values * (255 / (values.max() or 1))).astype(np.uint8))
    if not picture.has_transparency_data:
        return picture.convert("L")
    grey, opacity = picture.convert("RGBA").convert("LA").split()
    # White strokes on a clear ground would vanish on white paper.
    shades = grey.histogram(opacity)
    paper = Image.new("L", picture.size, 255 if any(shades[:224]) else 0)
    return Image.composite(grey, paper, opacity)


def usual_shape(paths: Sequence[Path]) -> tuple[int, int]:
    """Return the most frequent (height, width) or, if none stands out, the median."""
    shapes = [_upright_shape(path) for path in paths[:: max(1, len(paths) // 199)]]
    shape, times = Counter(shapes).most_common(1)[0]
    sides = np.array(shape) if 4 * times > len(shapes) else np.median(shapes, axis=0)
    height, width = np.rint(sides * min(1, _MAX_SIDE / sides.max())).clip(1)
    return int(height), int(width)


def _upright_shape(path: Path) -> tuple[int, int]:
    with _opened(path) as picture:
        is_turned = picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        # A TIFF tells its size as it is shown.
        is_turned &= picture.format != "TIFF"
        return picture.size if is_turned else (picture.height, picture.width)
