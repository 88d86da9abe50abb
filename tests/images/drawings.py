"""Made-up images with known classes."""

import numpy as np
from PIL import Image, ImageDraw


def shapes(count, noise=0.0, size=(24, 32), seed=0):
    """Return triangles, squares and discs that vary in place and size, with labels 0, 1 and 2."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    images = np.empty((count, *size))
    for image, label in zip(images, labels, strict=True):
        picture = Image.new("L", size[::-1])
        centre = np.array(size[::-1]) * random.uniform(0.42, 0.58, 2)
        circle = (*centre, min(size) * random.uniform(0.25, 0.38))
        ImageDraw.Draw(picture).regular_polygon(circle, (3, 4, 40)[label], fill=2)
        image[:] = picture
    if noise:
        images = (60 + 60 * images + random.normal(0, noise, images.shape)).clip(0, 255)
    return images.astype(np.uint8), labels


def texture(shape, random):
    coarse = random.uniform(40, 200, (shape[0] // 4 + 1, shape[1] // 4 + 1)).astype(np.float32)
    return np.array(Image.fromarray(coarse).resize(shape[::-1], Image.Resampling.BICUBIC))


def target(side):
    """Return concentric rings."""
    y, x = np.indices((side, side)) / (side - 1) - 0.5
    return 120 + 80 * np.cos(18 * np.hypot(x, y))


def patches(count=60, side=20, noise=0.3):
    """Return noisy rings, labelled "ring", and as many patches of texture, labelled "wall"."""
    random = np.random.default_rng(1)
    rings = [
        (1 - noise) * target(side) + noise * texture((side, side), random) for _ in range(count)
    ]
    walls = [texture((side, side), random) for _ in range(count)]
    return np.array(rings + walls).clip(0, 255).astype(np.uint8), ["ring"] * count + [
        "wall"
    ] * count


def scene(boxes, shape=(160, 240)):
    """Return texture with rings at each (x, y, side)."""
    picture = texture(shape, np.random.default_rng(2))
    for x, y, side in boxes:
        picture[y : y + side, x : x + side] = target(side)
    return picture.clip(0, 255).astype(np.uint8)


def as_text(images):
    lines = ("".join(" +#"[level] for level in row) for image in images for row in image)
    return "".join(line + "\n" for line in lines)
