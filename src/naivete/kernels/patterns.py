"""Loops that turn pixels into pattern codes, and count and score those codes by zone.

An image is one flat run of pixels here, so that the loops vectorise however narrow it is.
"""

import numpy as np

from naivete.arrays import Array
from naivete.kernels.jit import exact_kernel, steps

_CHUNK = 2048


@steps(lambda cells, offsets: cells.size * len(offsets))
@exact_kernel
def pattern_codes(cells: Array, offsets: Array, slack: Array, solid: bool, codes: Array) -> None:
    """Set a bit for each cell at `offsets` that is over their mean by the image's `slack`.

    With `solid`, a flat pattern that is not blank gets every bit. `codes` must start at zero.
    """
    bar = np.empty(_CHUNK, np.float32)
    share = np.float32(1 / len(offsets))
    every_bit = np.uint16((1 << len(offsets)) - 1)
    end = cells.shape[1] - offsets[-1]
    for image in range(len(cells)):
        least = slack[image]
        for start in range(0, end, _CHUNK):
            size = min(_CHUNK, end - start)
            out = codes[image, start:]
            for i in range(size):
                bar[i] = least
            for offset in offsets:
                values = cells[image, start + offset :]
                for i in range(size):
                    bar[i] += values[i] * share
            for offset in offsets:
                values = cells[image, start + offset :]
                for i in range(size):
                    out[i] = out[i] + out[i] + np.uint16(values[i] > bar[i])
            if solid:
                for i in range(size):
                    out[i] = every_bit if (out[i] == 0) & (bar[i] > least + least) else out[i]


@steps(lambda codes: codes.size)
@exact_kernel
def count_codes(codes: Array, starts: Array, labels: Array, weights: Array, counts: Array) -> None:
    """Add each image's weight to `counts[label, starts[position] + code]`."""
    for image in range(len(codes)):
        row, own = codes[image], counts[labels[image]]
        weight = weights[image] if len(weights) else 1.0
        for position in range(len(starts)):
            own[starts[position] + row[position]] += weight


@steps(lambda starts, scores: len(starts) * scores.size)
@exact_kernel
def score_codes(codes: Array, starts: Array, table: Array, scores: Array) -> None:
    """Add `table[class, starts[position] + code]` to `scores[class, image]` for each position."""
    whole = len(table) - len(table) % 3
    # Three classes at a time share the work of finding an entry, and their tables stay in cache.
    # Reordered sums would become vector gathers, which measured slower.
    for label in range(0, whole, 3):
        first, second, third = table[label], table[label + 1], table[label + 2]
        for image in range(len(codes)):
            row = codes[image]
            a = b = c = np.float64(0)
            for position in range(len(starts)):
                entry = starts[position] + row[position]
                a += first[entry]
                b += second[entry]
                c += third[entry]
            scores[label, image] += a
            scores[label + 1, image] += b
            scores[label + 2, image] += c
    for label in range(whole, len(table)):
        own = table[label]
        for image in range(len(codes)):
            row = codes[image]
            total = np.float64(0)
            for position in range(len(starts)):
                total += own[starts[position] + row[position]]
            scores[label, image] += total


@steps(lambda counts: 3 * counts.size)
@exact_kernel
def blur_zones(counts: Array, share: float, out: Array) -> None:
    """Give `share` of `counts[class, row, column, code]` to the zone on each side, both ways."""
    n_classes, height, width, levels = counts.shape
    for label in range(n_classes):
        for row in range(height):
            for column in range(width):
                mixed = out[label, row, column]
                for down in range(-1, 2):
                    line = counts[label, min(max(row + down, 0), height - 1)]
                    left, right = line[max(column - 1, 0)], line[min(column + 1, width - 1)]
                    middle, weight = line[column], share if down else 1 - 2 * share
                    for code in range(levels):
                        across = share * (left[code] + right[code]) + (1 - 2 * share) * middle[code]
                        mixed[code] += weight * across


@exact_kernel
def sharpen_images(images: Array) -> None:
    """Replace each pixel by 13/4 of itself less 1/4 of each of the 3 x 3 pixels around it."""
    count, height, width = images.shape
    above = np.empty(width, np.float32)
    sums = np.empty(width + 2, np.float32)
    for image in range(count):
        for x in range(width):
            above[x] = images[image, 0, x]
        for y in range(height):
            line, below = images[image, y], images[image, min(y + 1, height - 1)]
            for x in range(width):
                sums[x + 1] = above[x] + line[x] + below[x]
                above[x] = line[x]
            sums[0], sums[width + 1] = sums[1], sums[width]
            for x in range(width):
                around = sums[x] + sums[x + 1] + sums[x + 2]
                line[x] = np.float32(3.25) * line[x] - np.float32(0.25) * around
