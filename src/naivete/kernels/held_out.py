"""Each row's evidence from the folds that it is not in, and the fit of weights to it.

`tables[cell, fold, class]` holds the evidence that was counted without a fold. `places[t]` is a
term's line in `cells` and its first cell in `tables`.
"""

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.jit import exact_kernel, kernel, steps

# A residual this small changes nothing that matters.
NEGLIGIBLE_RESIDUAL = 1e-4
ROW_BLOCK = 32


@steps(lambda places, classes: len(places) * classes.size)
@exact_kernel
def fill_leads(
    cells: Codes,
    places: Array,
    tables: Array,
    rows: Array,
    folds: Codes,
    classes: Codes,
    out: Array,
    first_column: int,
) -> None:
    """Write the evidence for `classes[i, j + 1]` in `rows[i]`, less that for `classes[i, 0]`, to
    `out[j, i, first_column + t]`.
    """
    for top in range(0, len(rows), ROW_BLOCK):
        for t in range(len(places)):
            term, first, column = places[t, 0], places[t, 1], np.uint64(first_column + t)
            for i in range(np.uint64(top), np.uint64(min(top + ROW_BLOCK, len(rows)))):
                row = np.uint64(rows[i])
                code, fold = cells[term, row], np.uint32(folds[row])
                if code >= 0:
                    cell = np.uint64(first + code)
                    own = tables[cell, fold, np.uint32(classes[i, 0])]
                    for j in range(len(out)):
                        out[j, i, column] = tables[cell, fold, np.uint32(classes[i, j + 1])] - own


@steps(lambda places, scores: len(places) * scores.size)
@exact_kernel
def add_scores(
    cells: Codes, places: Array, tables: Array, folds: Codes, weights: Array, scores: Array
) -> None:
    """Add each term's evidence, times `weights[t]`, to `scores[row, class]`."""
    for t in range(len(places)):
        line, table, factor = cells[places[t, 0]], tables[places[t, 1] :], weights[t]
        for i in range(len(scores)):
            if line[i] >= 0:
                cell, fold = np.uint32(line[i]), np.uint32(folds[i])
                if scores.shape[1] == 2:  # A loop this short costs more than its sums.
                    scores[i, 0] += factor * table[cell, fold, 0]
                    scores[i, 1] += factor * table[cell, fold, 1]
                else:
                    for c in range(scores.shape[1]):
                        scores[i, c] += factor * table[cell, fold, c]


@kernel
def add_leads(leads: Array, classes: Codes, values: Array, scores: Array) -> None:
    """Add to `scores[rival, row]`. `values` has the terms' weights, and then the classes' offsets.

    `classes[0]` has the rows' own classes, and the other lines their rivals.
    """
    n_rivals, n_rows, width = leads.shape
    offsets = values[width:]
    for j in range(n_rivals):
        for i in range(n_rows):
            lead = offsets[np.uint32(classes[j + 1, i])] - offsets[np.uint32(classes[0, i])]
            for t in range(width):
                lead += leads[j, i, t] * values[t]
            scores[j, i] += lead


@kernel
def add_gradient(leads: Array, classes: Codes, slopes: Array, gradient: Array) -> None:
    """Add the slope in each of `add_leads`'s values, given `slopes[rival, row]` in the scores."""
    n_rivals, n_rows, width = leads.shape
    offsets = gradient[width:]
    for j in range(n_rivals):
        for i in range(n_rows):
            slope = slopes[j, i]
            if abs(slope) > NEGLIGIBLE_RESIDUAL:
                offsets[np.uint32(classes[j + 1, i])] += slope
                offsets[np.uint32(classes[0, i])] -= slope
                for t in range(width):
                    gradient[t] += slope * leads[j, i, t]


@kernel
def residual_gains(
    levels: Array, sizes: Array, candidates: Array, classes: Array, residuals: Array, ridge: float
) -> Floats:
    """Return how strongly the residuals agree within the cells of each candidate term.

    `levels[source, entry]` is a coarse level, and `sizes` ends with the number of classes.
    The sum of products of different residuals in a cell is zero on average if the candidate has
    nothing to add.
    """
    gains, cells = np.empty(len(candidates)), np.empty(len(residuals), np.uint32)
    for q in range(len(candidates)):
        size = sizes[-1]
        for i in range(len(cells)):
            cells[i] = classes[i]
        for source in candidates[q]:
            line, stride = levels[source], np.uint32(size)
            for i in range(len(cells)):
                cells[i] += stride * line[i]
            size *= sizes[source]
        sums = np.empty(2 * size, np.float32)
        for x in range(2 * size):
            sums[x] = 0
        for i in range(len(cells)):
            at = np.uint64(cells[i]) << np.uint64(1)
            sums[at] += residuals[i]
            sums[at + np.uint64(1)] += residuals[i] * residuals[i]
        gain = np.float32(0)
        for x in range(size):
            total, squares = sums[2 * x], sums[2 * x + 1]
            gain += (total * total - squares) / (squares + np.float32(ridge))
        gains[q] = gain
    return gains


@kernel
def quasi_newton_step(steps: Floats, changes: Floats, count: int, direction: Floats) -> None:
    """Turn a gradient into L-BFGS's direction. The last `count` pairs are kept in a ring."""
    memory, size = steps.shape
    curvatures, factors = np.empty(memory), np.empty(memory)
    scale = 1.0
    for age in range(min(count, memory)):
        j = (count - 1 - age) % memory
        along, curvature, length = 0.0, 0.0, 0.0
        for x in range(size):
            along += steps[j, x] * direction[x]
            curvature += steps[j, x] * changes[j, x]
            length += changes[j, x] * changes[j, x]
        curvatures[j], factors[j] = curvature, along / curvature
        scale = curvature / length if age == 0 else scale
        for x in range(size):
            direction[x] -= factors[j] * changes[j, x]
    for x in range(size):
        direction[x] *= scale
    for age in range(min(count, memory) - 1, -1, -1):
        j = (count - 1 - age) % memory
        along = 0.0
        for x in range(size):
            along += changes[j, x] * direction[x]
        factor = factors[j] - along / curvatures[j]
        for x in range(size):
            direction[x] += factor * steps[j, x]


@kernel
def most_alike(codes: Codes, keys: Array, probes: Array, surprises: Array) -> Array:
    """Return for each probe the row with another key whose agreement with it is most surprising.

    `surprises[probe, column]` gets the log of how rare the probe's code is.
    """
    n_rows = codes.shape[1]
    nearest, totals = np.empty(len(probes), np.int64), np.empty(n_rows, np.float32)
    for p in range(len(probes)):
        for i in range(n_rows):
            totals[i] = 0
        for j in range(len(codes)):
            code, count = codes[j, probes[p]], np.int32(0)
            for i in range(n_rows):
                count = np.int32(count + (codes[j, i] == code))
            surprise = surprises[p, j] = np.float32(np.log(n_rows / count))
            for i in range(n_rows):
                totals[i] += surprise if codes[j, i] == code else np.float32(0)
        best, most = 0, np.float32(-1)
        for i in range(n_rows):
            is_better = totals[i] > most or (totals[i] == most and keys[i] < keys[best])
            if is_better and keys[i] != keys[probes[p]]:
                best, most = i, totals[i]
        nearest[p] = best
    return nearest
