"""Pictures that hold none of the thing: patches drawn from them, and false alarms mined in them."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from PIL import Image

from naivete.arrays import Array, Floats
from naivete.errors import InputError
from naivete.terms.pixels.cascade import Cascade, Frame
from naivete.terms.pixels.pixels import as_bytes, byte_gain, resized
from naivete.terms.pixels.pyramid import SCALE_STEP, Level, pyramid
from naivete.training.config import Config
from naivete.wording import counted

# Each reads one grey picture, so that they need not all be in memory.
Readers: TypeAlias = Sequence[Callable[[], Array]]
# To make room for more pictures, none is shrunk to less than about this.
_ENOUGH_PIXELS = 250_000
# This share of the pictures is mined enlarged, by up to so many times.
_SOFT_SHARE, _MAX_ZOOM = 0.15, 8


class Backgrounds(NamedTuple):
    mined: list[Array]
    held_out: list[Array]
    notes: list[str]


def read_backgrounds(
    readers: Readers, frame: Frame, config: Config, random: Generator
) -> Backgrounds:
    """Read pictures in a random order until memory has its share, and hold out a fifth of them."""
    if not readers:
        raise InputError("There are no backgrounds. Give pictures that hold none of the thing.")
    room = config.background_pixels
    pictures: list[Array] = []
    largest, notes, n_read, held = room // 4, [], 0, 0
    for number in random.permutation(len(readers)):
        picture, n_read = _shrunk(readers[number](), largest), n_read + 1
        if _is_usable(picture, frame):
            pictures.append(picture)
            held += picture.size
        # Many pictures teach more than a few large ones.
        while held > room and largest > _ENOUGH_PIXELS:
            largest //= 2
            shrunk = (_shrunk(own, largest) for own in pictures)
            pictures = [own for own in shrunk if _is_usable(own, frame)]
            held = sum(own.size for own in pictures)
        if held > room:
            break
    unusable = f"blank, or smaller than {frame.height} x {frame.width} pixels"
    if not pictures:
        raise InputError(f"Every background is {unusable}. Give whole pictures.")
    if len(pictures) < n_read:
        notes.append(f"Passed over {counted(n_read - len(pictures), 'background')}: {unusable}.")
    if n_read < len(readers):
        notes.append(f"Used {n_read:,} of the {len(readers):,} backgrounds, drawn at random.")
    if len(pictures) == 1:
        pictures = np.array_split(pictures[0], 2, axis=int(np.argmax(pictures[0].shape)))
        if not all(_is_usable(half, frame) for half in pictures):
            raise InputError(f"Half of the only background is {unusable}. Give more pictures.")
    n_held = math.ceil(len(pictures) / 5)
    return Backgrounds(pictures[n_held:], pictures[:n_held], notes)


def _shrunk(picture: Array, most: int) -> Array:
    """Return the picture in bytes, with at most about so many pixels."""
    scale = min(1, math.sqrt(most / picture.size))
    height, width = (math.ceil(side * scale) for side in picture.shape)
    return np.asarray(as_bytes(Level.of(picture, (height, width)).held().source[np.newaxis])[0])


def _is_usable(picture: Array, frame: Frame) -> bool:
    fits = picture.shape[0] >= frame.height and picture.shape[1] >= frame.width
    return bool(fits and picture.min() < picture.max())


def draw_patches(
    pictures: Sequence[Array], count: int, frame: Frame, shape: tuple[int, ...], random: Generator
) -> Array:
    """Return patches of this shape, from random places and of one to four times the frame."""
    patches, least = np.empty((count, *shape), np.uint8), np.array([frame.height, frame.width])
    for patch, number in zip(patches, random.integers(len(pictures), size=count), strict=True):
        picture = pictures[number]
        sides = (least * min(4 ** random.random(), *(picture.shape / least))).astype(int)
        top, left = random.integers(picture.shape - sides + 1)
        crop = picture[np.newaxis, top : top + sides[0], left : left + sides[1]]
        patch[:] = resized(crop, shape)[0].round()
    return patches


def mine(
    cascade: Cascade, pictures: Sequence[Array], count: int, random: Generator
) -> tuple[Array, Floats]:
    """Return up to `count` windows that pass the cascade, and the log of how many each stands for.

    A window's chance is in proportion to its odds (priority sampling), as boosting weighs it so.
    """
    found = [_Mined(np.empty((0, *cascade.shape), np.uint8), np.empty(0), np.empty(0))]
    bar = -np.inf
    for level, pixels in _pieces(cascade, pictures, random):
        rows, columns, scores = cascade.hits(pixels, level, 0.0)
        priorities = scores + random.exponential(size=len(scores))
        best = np.flatnonzero(priorities > bar)
        best = best[np.argsort(-priorities[best])[: count + 1]]
        cut = sliding_window_view(pixels, cascade.shape)[rows[best], columns[best]]
        cut = (cut - level.darkest) * byte_gain(level.darkest, level.lightest) + 0.5
        found.append(_Mined(cut.astype(np.uint8), scores[best], priorities[best]))
        if sum(len(own.scores) for own in found) > 2 * count:
            found = [_highest(found, count + 1)]
            bar = found[0].priorities[count]
    windows, scores, priorities = _highest(found, count + 1)
    first_left_out = priorities[count:].max(initial=-np.inf)
    return windows[:count], np.maximum(0, first_left_out - scores[:count])


class _Mined(NamedTuple):
    windows: Array
    scores: Floats
    priorities: Floats


def _highest(found: Sequence[_Mined], count: int) -> _Mined:
    joined = _Mined(*map(np.concatenate, zip(*found, strict=True)))
    ranked = np.argsort(-joined.priorities)[:count]
    return _Mined(*(field[ranked] for field in joined))


def _pieces(
    cascade: Cascade, pictures: Sequence[Array], random: Generator
) -> Iterator[tuple[Level, Array]]:
    """Each round sees other scales, and so other windows."""
    for whole in pictures:
        picture = _softened(whole, random) if random.random() < _SOFT_SHARE else whole
        scale = cascade.first_scale * SCALE_STEP ** random.random()
        for piece in cascade.pieces(pyramid(picture, scale, cascade.shape)):
            yield piece.level, cascade.pixels(piece)


def _softened(picture: Array, random: Generator) -> Array:
    """Enlarge a part to the picture's size. Else soft blobs, as out of focus, pass for things."""
    sides = np.ceil(np.divide(picture.shape, _MAX_ZOOM ** random.uniform(0.3, 1))).astype(int)
    top, left = random.integers(picture.shape - sides + 1)
    part = Image.fromarray(picture[top : top + sides[0], left : left + sides[1]])
    return np.asarray(part.resize(picture.shape[::-1], Image.Resampling.BICUBIC))


def false_alarm_threshold(cascade: Cascade, pictures: Sequence[Array], rate: float) -> float:
    """Return the score that false boxes pass at this rate for each million pixels.

    The best of them are fitted with an exponential tail, which is steadier than a count of a few,
    and reaches rates that small pictures cannot show.
    """
    found = [cascade.find(cascade.levels(own), own.shape, 0.0)[:, 4] for own in pictures]
    allowed = rate * sum(own.size for own in pictures) / 1e6
    tail = np.sort(np.concatenate(found))[-max(30, round(3 * allowed)) :]
    if len(tail) < 2:
        return float(tail.max(initial=cascade.floors[-1]))
    return float(tail[0] + (tail[1:] - tail[0]).mean() * math.log((len(tail) - 1) / allowed))
