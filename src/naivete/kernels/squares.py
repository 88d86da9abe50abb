"""Loops over squares of 3 x 3 cells, whose sums are read from an integral image.

A square is (top, left, cell height, cell width). Its code is a multi-block local binary pattern.
"""

import numpy as np

from naivete.arrays import Array
from naivete.kernels.jit import exact_kernel, inline, kernel, steps


@inline
def _code(sums: Array, at: np.uint64, down: np.uint64, across: np.uint64) -> int:
    """Set a bit for each outer cell that is brighter than the middle one, the first highest."""
    b, c, d = at + down, at + down + down, at + down + down + down
    one, two, three = across, across + across, across + across + across
    a0, a1, a2, a3 = sums[at], sums[at + one], sums[at + two], sums[at + three]
    b0, b1, b2, b3 = sums[b], sums[b + one], sums[b + two], sums[b + three]
    c0, c1, c2, c3 = sums[c], sums[c + one], sums[c + two], sums[c + three]
    d0, d1, d2, d3 = sums[d], sums[d + one], sums[d + two], sums[d + three]
    # Left in 64 bits, half as many would fit in a register.
    middle = np.int32(c2 - c1 - b2 + b1)
    return int(
        128 * (np.int32(b1 - b0 - a1 + a0) > middle)
        + 64 * (np.int32(b2 - b1 - a2 + a1) > middle)
        + 32 * (np.int32(b3 - b2 - a3 + a2) > middle)
        + 16 * (np.int32(c1 - c0 - b1 + b0) > middle)
        + 8 * (np.int32(c3 - c2 - b3 + b2) > middle)
        + 4 * (np.int32(d1 - d0 - c1 + c0) > middle)
        + 2 * (np.int32(d2 - d1 - c2 + c1) > middle)
        + 1 * (np.int32(d3 - d2 - c3 + c2) > middle)
    )


@steps(lambda codes: 10 * codes.size)
@exact_kernel
def square_codes(sums: Array, squares: Array, codes: Array) -> None:
    """Fill `codes[square, window]` from the integral images `sums[row, column, window]`."""
    _, width, count = sums.shape
    flat = sums.ravel()
    for term in range(len(squares)):
        square, out = squares[term], codes[term]
        at = np.uint64((square[0] * width + square[1]) * count)
        down, across = np.uint64(square[2] * width * count), np.uint64(square[3] * count)
        for window in range(count):
            out[window] = _code(flat, at + np.uint64(window), down, across)


@kernel
def integrate(pixels: Array, darkest: float, gain: float, sums: Array) -> None:
    """Fill the integral image of the pixels, as whole numbers of `1 / gain` above `darkest`."""
    height, width = pixels.shape
    low, factor = np.float32(darkest), np.float32(gain)
    for x in range(width + 1):
        sums[0, x] = 0
    for y in range(height):
        line, above, out = pixels[y], sums[y], sums[y + 1]
        out[0] = 0
        for x in range(width):
            out[x + 1] = np.int32((line[x] - low) * factor + np.float32(0.5))
        total = 0
        for x in range(width + 1):
            total += out[x]
            out[x] = above[x] + total


@kernel
def slide_squares(
    sums: Array,
    stride: int,
    squares: Array,
    tables: Array,
    floors: Array,
    corners: Array,
    scores: Array,
) -> int:
    """Keep the windows whose running sum is over `floors` after each term; return how many.

    `corners` and `scores` have a cell for each window. They get the survivors at their front, with
    corners as places in the flattened `sums`.
    """
    (n_rows, n_columns), width = corners.shape, sums.shape[1]
    flat, places, totals = sums.ravel(), corners.ravel(), scores.ravel()
    found = 0
    for row in range(n_rows):
        alive, running, count = places[found:], totals[found:], n_columns
        for window in range(count):
            alive[window], running[window] = (row * width + window) * stride, 0
        for term in range(len(squares)):
            square, table, floor = squares[term], tables[term], floors[term]
            at = np.uint64(square[0] * width + square[1])
            down, across = np.uint64(square[2] * width), np.uint64(square[3])
            kept = 0
            for window in range(count):
                corner = alive[window]
                score = running[window] + table[_code(flat, at + corner, down, across)]
                # Always writing avoids a branch that no processor can predict.
                alive[np.uint64(kept)], running[np.uint64(kept)] = corner, score
                kept += score > floor
            count = kept
            if count == 0:
                break
        found += count
    return found


@kernel
def warp_images(images: Array, chosen: Array, maps: Array, out: Array) -> None:
    """Fill `out[n]` from `images[chosen[n]]`, bilinearly, and repeat the edges beyond it.

    `maps[n]` takes (row, column, 1), counted from the centre, to the same in the image.
    """
    (_, height, width), (count, n_rows, n_columns) = images.shape, out.shape
    for n in range(count):
        image, to = images[chosen[n]], maps[n]
        for row in range(n_rows):
            for column in range(n_columns):
                down, across = row - (n_rows - 1) / 2, column - (n_columns - 1) / 2
                y = (height - 1) / 2 + to[0, 0] * down + to[0, 1] * across + to[0, 2]
                x = (width - 1) / 2 + to[1, 0] * down + to[1, 1] * across + to[1, 2]
                y, x = min(max(y, 0.0), height - 1.001), min(max(x, 0.0), width - 1.001)
                top, left = int(y), int(x)
                y, x = y - top, x - left
                upper = image[top, left] * (1 - x) + image[top, left + 1] * x
                lower = image[top + 1, left] * (1 - x) + image[top + 1, left + 1] * x
                out[n, row, column] = upper * (1 - y) + lower * y
