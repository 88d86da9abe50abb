"""Read picture files, and folders of them with one sub-folder for each class."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from naivete.arrays import Array
from naivete.errors import InputError
from naivete.parallel import map_items

SUFFIXES = {
    ".bmp",
    ".gif",
    ".jpeg",
    ".jpg",
    ".pbm",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
}
# Some of Pillow's other formats start outside programs.
_FORMATS = ["BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP"]
# Photographs are shrunk as they are read, so that a folder of them fits in memory.
_MAX_SIDE = 128


def read_picture(path: str | os.PathLike[str], shape: tuple[int, int] | None = None) -> Array:
    """Return a picture as a viewer shows it, in uint8 grey, resized to (height, width) if given."""
    with _opened(path) as picture:
        if shape is not None:
            picture.draft(None, (2 * max(shape), 2 * max(shape)))  # JPEG decodes faster small.
        grey = _to_grey(ImageOps.exif_transpose(picture))
    if shape is not None:
        grey = grey.resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    return np.asarray(grey)


def read_pictures(paths: Sequence[Path], shape: tuple[int, int] | None = None) -> Array:
    """Return uint8 (pictures, height, width), resized to `shape` or to their commonest size."""
    size = shape or _commonest_shape(paths)
    # Small files are read mostly by Python code, which threads only slow down.
    work = sum(max(0, path.stat().st_size - 20_000) for path in paths if path.is_file()) * 20
    return np.stack(map_items(lambda path: read_picture(path, size), paths, work))


def read_image_folder(
    folder: str | os.PathLike[str], shape: tuple[int, int] | None = None
) -> tuple[Array, Array]:
    """Return the pictures under a folder, and for each the name of its sub-folder."""
    paths = list(find_pictures(Path(folder)))
    labels = folder_labels(Path(folder), paths)
    return read_pictures(paths, shape), labels


def find_pictures(folder: Path) -> Iterator[Path]:
    """Yield the picture files under a folder in order of name, passing over hidden ones."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "__MACOSX":
            continue
        if entry.suffix.lower() in SUFFIXES and not entry.is_dir():
            yield entry
        elif entry.is_dir() and not folder.resolve().is_relative_to(entry.resolve()):
            yield from find_pictures(entry)


def folder_labels(folder: Path, paths: Sequence[Path]) -> Array:
    """Return the name of the sub-folder of `folder` that each picture is in."""
    if not paths:
        raise InputError(f"{folder} holds no PNG, JPEG or other picture files.")
    for path in paths:
        if path.parent == folder:
            raise InputError(f"{path} has no class. Put each picture in its class's sub-folder.")
    return np.array([path.relative_to(folder).parts[0] for path in paths])


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as picture:
            yield picture
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{path} is not a PNG, JPEG or other known kind of picture.") from error
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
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


def _commonest_shape(paths: Sequence[Path]) -> tuple[int, int]:
    """Return the most frequent (height, width) or, if none stands out, the median."""
    shapes = [_upright_shape(path) for path in paths[:: max(1, len(paths) // 199)]]
    shape, times = Counter(shapes).most_common(1)[0]
    sides = np.array(shape) if 4 * times > len(shapes) else np.median(shapes, axis=0)
    height, width = np.rint(sides * min(1, _MAX_SIDE / sides.max())).clip(1)
    return int(height), int(width)


def _upright_shape(path: Path) -> tuple[int, int]:
    with _opened(path) as picture:
        is_turned = picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return picture.size if is_turned else (picture.height, picture.width)
