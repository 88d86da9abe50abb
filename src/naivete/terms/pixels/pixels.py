"""Check arrays of images, and turn their pixels into ink or characters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from naivete.arrays import Array
from naivete.errors import InputError

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_DRAWN = " +#"
_SHADED = " .:-=+*#%@"


def as_images(images: Any) -> Array:
    """Return a checked (images, height, width) array. Colour, on a last axis, becomes grey."""
    try:
        pixels = np.asarray(images)
    except ValueError as error:
        raise InputError("The images differ in size. Resize them to one size.") from error
    if pixels.dtype.kind not in "buif":
        raise InputError(f"Pixels must be numbers, not {pixels.dtype}.")
    if pixels.ndim == 4 and pixels.shape[3] in (1, 3, 4):
        pixels = pixels[..., 0] if pixels.shape[3] == 1 else pixels[..., :3] @ _LUMA
    if pixels.ndim != 3 or 0 in pixels.shape[1:]:
        raise InputError(
            "Images must have the shape (images, height, width), with RGB on a fourth axis if any, "
            f"not {pixels.shape}. Reshape flat rows; put a single image in a list."
        )
    if pixels.dtype.kind == "f" and pixels.size:
        # A NaN fails this test too.
        usable = np.maximum(pixels.max(axis=(1, 2)), -pixels.min(axis=(1, 2))) < np.float64(1e30)
        if not usable.all():
            raise InputError(f"Image {usable.argmin()} has a pixel that is NaN, infinite or huge.")
    return pixels.view(np.uint8) if pixels.dtype == bool else pixels


def as_image(image: Any) -> Array:
    """Return one checked (height, width) image."""
    shape = np.shape(image)
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)) or 0 in shape:
        raise InputError(
            "An image must have the shape (height, width), with RGB on a third axis if any, not "
            f"{shape or type(image).__name__}."
        )
    return np.asarray(as_images(np.asarray(image)[None])[0])


def resized(images: Array, shape: tuple[int, ...]) -> Array:
    """Return the images at this (height, width), in float32."""
    if images.shape[1:] == shape:
        return images.astype(np.float32)
    out = np.empty((len(images), *shape), np.float32)
    for image, target in zip(images, out, strict=True):
        picture = Image.fromarray(image.astype(np.float32))
        target[:] = picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    return out


def byte_gain(darkest: Any, lightest: Any) -> Any:
    """Return the factor that stretches this range of pixels to that of a byte."""
    return 255 / np.maximum(lightest - darkest, 1e-30)


def as_bytes(images: Array) -> Array:
    """Stretch each float32 image to run from 0 to 255."""
    darkest, lightest = (end(axis=(1, 2), keepdims=True) for end in (images.min, images.max))
    return np.asarray((images - darkest) * byte_gain(darkest, lightest) + 0.5, np.uint8)


def ink(images: Array) -> Array:
    """Return 1 where a pixel is above 0 and at least half of its image's brightest, else 0.

    So both `+` and `#` are ink, and no image depends on another, which keeps streaming exact.
    """
    top = images.max(axis=(1, 2), keepdims=True)
    half = top / 2 if images.dtype.kind == "f" else top - top // 2
    marks: Array = images >= np.where(top > 0, half, 1)
    return marks.view(np.uint8)


def is_drawing(images: Array) -> bool:
    """Tell whether the images use so few levels that they are marks on a ground, not shades."""
    return len(np.unique(images[:: max(1, images.size // 100_000)])) <= 4


def to_ascii(image: Array) -> str:
    """Draw an image in characters: as it was read if it is a drawing, otherwise in ten shades."""
    if np.isin(image, range(len(_DRAWN))).all() and image.max() != 1:
        characters = np.array(list(_DRAWN))[image.astype(int)]
    else:
        values = image.astype(float) - image.min()
        shades = _DRAWN if is_drawing(image[None]) else _SHADED
        steps = np.rint(values * (len(shades) - 1) / (values.max() or 1))
        characters = np.array(list(shades))[steps.astype(int)]
    return "\n".join(map("".join, characters))


def position_names(rows: Sequence[int], columns: Sequence[int]) -> list[str]:
    """Name each position in reading order: `r2c7` is row 2 and column 7, counted from 0."""
    return [f"r{row}c{column}" for row in rows for column in columns]
