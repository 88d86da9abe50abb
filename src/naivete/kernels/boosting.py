"""Growing oblivious trees: tables whose every side is one cut, the same for all rows.

`levels[axis, row]` are small whole numbers. `chances[row, class]` holds the probabilities so far,
padded with zeros to whole registers.
"""

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.jit import inner_kernel, kernel
from naivete.kernels.lanes import LANES, load, multiply_add, spread, store, unpack

# Residuals are projected on this many directions. The last lane holds their variance.
DIRECTIONS = LANES - 1
# Keeps probabilities clear of the subnormal numbers, which are slow.
TINY = 1e-100
# An easy row still has this part of a hard row's chance.
MIN_CHANCE = 0.02


@inner_kernel
def _next_random(state: np.uint64) -> np.uint64:
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@kernel
def draw_rows(
    chances: Floats,
    labels: Codes,
    weights: Floats,
    directions: Floats,
    wanted: float,
    seed: int,
    rows: Array,
    pulls: Floats,
) -> int:
    """Draw about `wanted` rows, the worse predicted the likelier, and return how many.

    `pulls[i]` gets the residuals of `rows[i]` along `directions[class]`, and their variance,
    scaled to stand for the rows left out.
    """
    total = 0.0
    for i in range(len(labels)):
        total += weights[i] * (1 + MIN_CHANCE - chances[i, np.uint32(labels[i])])
    count, state, rate = 0, np.uint64(seed), wanted / total
    for i in range(len(labels)):
        state = _next_random(state)
        chance = rate * weights[i] * (1 + MIN_CHANCE - chances[i, np.uint32(labels[i])])
        rows[count] = i
        count += np.int32(state >> np.uint64(40)) < chance * 2.0**24
    for j in range(count):
        row = np.uint64(rows[j])
        label, expected, squares = np.uint32(labels[row]), spread(0.0), 0.0
        for c in range(len(directions)):
            expected = multiply_add(spread(chances[row, c]), load(directions, c * LANES), expected)
            squares += chances[row, c] * chances[row, c]
        scale = max(weights[row], 1 / (rate * (1 + MIN_CHANCE - chances[row, label])))
        residual = multiply_add(spread(-1.0), expected, load(directions, label * LANES))
        store(pulls, j * LANES, multiply_add(spread(scale), residual, spread(0.0)))
        pulls[j, DIRECTIONS] = scale * max(1 - squares, 0.0)
    return count


@kernel
def choose_cuts(
    levels: Array,
    sizes: Array,
    axes: Array,
    rows: Array,
    pulls: Floats,
    settings: tuple[float, float, float, int],
    n_given: int,
    cuts: Array,
) -> int:
    """Fill `cuts[depth]` with (axis, cut) after the first `n_given`, and return the depth reached.

    `settings` are the ridge, what a cut must gain for each cell that it splits, the luck that is
    added to each axis's gain, and a seed.
    """
    ridge, least, luck, seed = settings
    n_rows, one, state = len(rows), spread(1.0), np.uint64(seed)
    own = np.empty((len(axes), n_rows), np.uint8)
    for a in range(len(axes)):
        for i in range(n_rows):
            own[a, i] = levels[axes[a], np.uint64(rows[i])]
    most = 0
    for axis in axes:
        most = max(most, sizes[axis])
    cells = np.empty(n_rows, np.uint32)
    for i in range(n_rows):
        cells[i] = 0
    sums, work = np.empty((most << (len(cuts) - 1)) * LANES), np.empty((4, most))
    for depth in range(len(cuts)):
        n_cells, best = 1 << depth, 0.0
        for a in range(len(axes) if depth >= n_given else 0):
            size = np.uint32(sizes[axes[a]])
            for x in range(n_cells * size * LANES):
                sums[x] = 0.0
            for i in range(n_rows):
                at = (cells[i] * size + own[a, i]) * LANES
                store(sums, at, multiply_add(one, load(pulls, i * LANES), load(sums, at)))
            cut, gain = _best_cut(sums, n_cells, sizes[axes[a]], ridge, work)
            state = _next_random(state)
            if gain > least * n_cells:
                gain *= 1 + luck * np.int32(state >> np.uint64(40)) / 2.0**24
                if gain > best:
                    best, cuts[depth, 0], cuts[depth, 1] = gain, axes[a], cut
        if depth >= n_given and best == 0:
            return depth
        line, chosen = levels[cuts[depth, 0]], cuts[depth, 1]
        for i in range(n_rows):
            cells[i] = 2 * cells[i] + (line[np.uint64(rows[i])] > chosen)
    return len(cuts)


@inner_kernel
def _best_cut(
    sums: Floats, n_cells: int, size: int, ridge: float, work: Floats
) -> tuple[int, float]:
    """Return the cut that most raises the cells' squared residuals over their variances."""
    one = spread(1.0)
    for b in range(size):
        work[0, b] = 0.0
    for cell in range(n_cells):
        running, first = spread(0.0), np.uint64(cell * size * LANES)
        for b in range(size):
            at = first + np.uint64(b * LANES)
            running = multiply_add(one, load(sums, at), running)
            store(sums, at, running)
        t0, t1, t2, variance = unpack(running)
        if variance <= 0:
            continue
        line = sums[first:]
        for b in range(size):
            g0, g1, g2, h = line[4 * b], line[4 * b + 1], line[4 * b + 2], line[4 * b + 3]
            left, right = g0**2 + g1**2 + g2**2, (t0 - g0) ** 2 + (t1 - g1) ** 2 + (t2 - g2) ** 2
            below, above = h + ridge, variance - h + ridge
            work[0, b] += (left * above + right * below) / (below * above)
    best = 0
    for b in range(size - 1):
        best = b if work[0, b] > work[0, best] else best
    return best, work[0, best] - work[0, size - 1]


@kernel
def find_leaves(levels: Array, cuts: Array, leaves: Array) -> None:
    """Write each row's cell, with the last cut fastest."""
    for i in range(len(leaves)):
        leaves[i] = 0
    for depth in range(len(cuts)):
        line, cut = levels[cuts[depth, 0]], np.uint8(cuts[depth, 1])
        for i in range(len(leaves)):
            leaves[i] = np.uint8(leaves[i] + leaves[i]) + np.uint8(line[i] > cut)


@kernel
def sum_leaves(
    leaves: Array, chances: Floats, labels: Codes, weights: Floats, sums: Floats
) -> None:
    """Add to `sums[:, cell, class]` the expected rows, the squared chances, and the true rows."""
    width, plane = chances.shape[1], sums.shape[1] * sums.shape[2]
    for i in range(len(labels)):
        weight, first = spread(weights[i]), leaves[i] * width
        for c in range(0, width, LANES):
            chance, at = load(chances, i * width + c), first + c
            rows = multiply_add(weight, chance, spread(0.0))
            store(sums, at, multiply_add(weight, chance, load(sums, at)))
            store(sums, plane + at, multiply_add(rows, chance, load(sums, plane + at)))
        sums[2, leaves[i], np.uint32(labels[i])] += weights[i]


@kernel
def apply_factors(leaves: Array, factors: Floats, chances: Floats) -> None:
    """Multiply each row's odds by those of its cell. No row needs an exponential."""
    width, zero, tiny = chances.shape[1], spread(0.0), spread(TINY)
    for i in range(len(chances)):
        first, at, total = leaves[i] * width, i * width, zero
        for c in range(0, width, LANES):
            total = multiply_add(load(chances, at + c), load(factors, first + c), total)
        t0, t1, t2, t3 = unpack(total)
        scale = spread(1 / (t0 + t1 + t2 + t3))
        for c in range(0, width, LANES):
            odds = multiply_add(load(chances, at + c), load(factors, first + c), zero)
            store(chances, at + c, multiply_add(odds, scale, tiny))


@kernel
def best_parity(bits: Array, signs: Array, out: Array) -> float:
    """Find the `len(out)` lines of `bits` whose exclusive or goes most with `signs`.

    Returns their correlation, in standard deviations from none.
    """
    n_words, order, best = len(signs), len(out), 0.0
    n_bits, n_signs = 64.0 * n_words, 0.0
    for x in range(n_words):
        n_signs += _ones(signs[x])
    # `mixed[depth]` is the exclusive or of the lines that were `chosen` before that depth.
    mixed, chosen = np.zeros((order, n_words), np.uint64), np.zeros(order, np.int64)
    depth = 0
    while depth >= 0:
        line = chosen[depth]
        chosen[depth] += 1
        if line + order - depth > len(bits):
            depth -= 1
        elif depth < order - 1:
            for x in range(n_words):
                mixed[depth + 1, x] = mixed[depth, x] ^ bits[line, x]
            depth += 1
            chosen[depth] = line + 1
        else:
            count = both = np.uint64(0)
            for x in range(n_words):
                count += _ones(mixed[depth, x] ^ bits[line, x])
                both += _ones((mixed[depth, x] ^ bits[line, x]) & signs[x])
            lead = abs(both - count * n_signs / n_bits)
            # A lopsided set is nearly one column, which other layers have seen.
            if lead > best and abs(count - n_bits / 2) < n_bits / 8:
                best = lead
                for place in range(order):
                    out[place] = chosen[place] - 1
    return float(best / np.sqrt(n_signs * (1 - n_signs / n_bits) / 4 + 1))


@inner_kernel
def _ones(x: np.uint64) -> np.uint64:
    """The compiler knows this way of counting bits, and uses one instruction."""
    x -= (x >> np.uint64(1)) & np.uint64(0x5555555555555555)
    x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
    x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (x * np.uint64(0x0101010101010101)) >> np.uint64(56)


@kernel
def add_gradients(
    cells: Codes, starts: Array, chances: Floats, labels: Codes, weights: Floats, sums: Floats
) -> None:
    """Add each row's residual and its variance to `sums[cell, class, :]` in each term.

    `chances[class, row]` may begin with a class that `sums` leaves out.
    """
    width, skipped = sums.shape[1], len(chances) - sums.shape[1]
    pulls = np.empty((len(labels), width, 2))
    for i in range(len(labels)):
        for c in range(width):
            chance = chances[skipped + c, i]
            pulls[i, c, 0] = weights[i] * ((labels[i] == skipped + c) - chance)
            pulls[i, c, 1] = weights[i] * chance * (1 - chance)
    # As complex numbers, both are added at once.
    pairs, totals = pulls.reshape(-1).view(np.complex128), sums.reshape(-1).view(np.complex128)
    for t in range(len(cells)):
        line, table = cells[t], totals[starts[t] * width :]
        for i in range(len(labels)):
            if line[i] >= 0:
                if width == 1:
                    table[np.uint32(line[i])] += pairs[i]
                else:
                    for c in range(width):
                        table[np.uint64(line[i] * width + c)] += pairs[np.uint64(i * width + c)]
