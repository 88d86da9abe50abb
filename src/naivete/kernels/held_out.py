"""Each row's evidence as if it had been left out of the counts, and the fit of weights to it.

`mass[cell, class]` is a smoothed count divided by its class's share of the rows, `near[cell]`
the smoothed count of all classes; both include the pseudo-count.
"""

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.kernels.jit import exact_kernel, kernel, steps

# A class this far below the best, or a residual this small, changes nothing that matters.
NEGLIGIBLE_SCORE = -14.0
NEGLIGIBLE_RESIDUAL = 1e-4
ROW_BLOCK = 32


@steps(lambda places, classes: 2 * len(places) * classes.size)
@exact_kernel
def fill_ratios(
    cells: Codes,
    places: Array,
    tables: tuple[Array, Array, Array],
    rows: Array,
    classes: Codes,
    own: Array,
    out: Array,
) -> None:
    """Write the likelihood ratio of `classes[i, j]` for `rows[i]` to `out[i, j, column]`.

    `places[t]` is (term, first cell, column). A row's own class comes first. `own[i]` holds what
    the row adds to `near` and to `mass`, and the factor by which `mass` grows when its class
    loses the row.
    """
    mass, near, pseudo = tables
    for top in range(0, len(rows), ROW_BLOCK):
        for t in range(len(places)):
            line, least = cells[places[t, 0]], pseudo[places[t, 0]]
            first, column = places[t, 1], np.uint64(places[t, 2])
            for i in range(np.uint64(top), np.uint64(min(top + ROW_BLOCK, len(rows)))):
                code = line[np.uint64(rows[i])]
                if code < 0:
                    for j in range(classes.shape[1]):
                        out[i, j, column] = 1
                    continue
                cell = np.uint64(first + code)
                scale = np.float32(1) / max(near[cell] - own[i, 0], least)
                others = max(
                    mass[cell, np.uint32(classes[i, 0])] - own[i, 1] - least, np.float32(0)
                )
                out[i, 0, column] = (others * own[i, 2] + least) * scale
                for j in range(1, classes.shape[1]):
                    out[i, j, column] = mass[cell, np.uint32(classes[i, j])] * scale


@steps(lambda places, scores: len(places) * scores.size)
@exact_kernel
def add_scores(
    cells: Codes, places: Array, tables: Array, rows: Array, labels: Codes, scores: Array
) -> None:
    """Add `tables[0]` at each row's cells for all classes, and `tables[1]` for its own."""
    for t in range(len(places)):
        line = cells[places[t, 0]]
        every, own = tables[0, places[t, 1] :], tables[1, places[t, 1] :]
        for i in range(len(rows)):
            code = line[np.uint64(rows[i])]
            if code >= 0:
                cell, label = np.uint32(code), np.uint32(labels[i])
                if scores.shape[1] == 2:  # A loop this short costs more than its sums.
                    scores[i, 0] += every[cell, 0]
                    scores[i, 1] += every[cell, 1]
                else:
                    for c in range(scores.shape[1]):
                        scores[i, c] += every[cell, c]
                scores[i, label] += own[cell, label]


@kernel
def loss_gradient(
    evidence: Array,
    classes: Codes,
    shifts: Array,
    row_weights: Floats,
    weights: Array,
    gradient: Array,
    residuals: Array,
) -> float:
    """Return the log-loss of the first class of each row, and add to `gradient[class, term]`."""
    n_rows, n_rivals, n_terms = evidence.shape
    loss = 0.0
    for i in range(n_rows):
        best = np.float32(-1e30)
        for j in range(n_rivals):
            c, score = np.uint32(classes[i, j]), shifts[i, j]
            for t in range(n_terms):
                score += evidence[i, j, t] * weights[c, t]
            residuals[i, j] = score
            best = max(best, score)
        own, total = residuals[i, 0] - best, np.float32(0)
        for j in range(n_rivals):
            behind = residuals[i, j] - best
            residuals[i, j] = np.exp(behind) if behind > NEGLIGIBLE_SCORE else np.float32(0)
            total += residuals[i, j]
        loss += row_weights[i] * (np.log(total) - own)
        for j in range(n_rivals):
            residual = np.float32(row_weights[i] * (residuals[i, j] / total - (j == 0)))
            residuals[i, j] = residual
            if abs(residual) > NEGLIGIBLE_RESIDUAL:
                c = np.uint32(classes[i, j])
                for t in range(n_terms):
                    gradient[c, t] += residual * evidence[i, j, t]
    return loss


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
