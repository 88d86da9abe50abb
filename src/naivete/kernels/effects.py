"""Loops along one side of a table, which is indexed [before, level, after, class]."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.kernels.jit import exact_kernel, steps


@exact_kernel
def partial_dependence(table: Floats, rows: Floats, effects: Floats) -> None:
    """Add to `effects[level]` the mean of the table when all `rows` are moved to that level."""
    total = 1e-300
    for x in rows.flat:
        total += x
    for before in range(table.shape[0]):
        for after in range(table.shape[2]):
            share = 0.0
            for level in range(table.shape[1]):
                share += rows[before, level, after] / total
            for level in range(table.shape[1] if share else 0):
                for c in range(table.shape[3]):
                    effects[level, c] += share * table[before, level, after, c]


@exact_kernel
def pool_violators(table: Floats, weights: Floats) -> None:
    """Make each line along the middle axis rise, by isotonic regression with these weights."""
    size = table.shape[1]
    means, masses, ends = np.empty(size), np.empty(size), np.empty(size, np.int64)
    for before in range(table.shape[0]):
        for after in range(table.shape[2]):
            count = 0
            for level in range(size):
                mean, mass = np.float64(table[before, level, after]), weights[before, level, after]
                while count and means[count - 1] > mean:
                    count -= 1
                    mean += (means[count] - mean) * masses[count] / (masses[count] + mass)
                    mass += masses[count]
                means[count], masses[count], ends[count] = mean, mass, level + 1
                count += 1
            for block in range(count):
                for level in range(ends[block - 1] if block else 0, ends[block]):
                    table[before, level, after] = means[block]


@steps(lambda cells, sides, shares: len(sides) * cells.shape[1] * shares.shape[1])
@exact_kernel
def add_shares(cells: Array, sides: Array, shares: Floats, factors: Floats, out: Floats) -> None:
    """Add each side's share of its term, times the row's factor, to `out[column, row, class]`.

    `sides[s]` is (term, column, where its cells begin in `shares`).
    """
    for s in range(len(sides)):
        line, sums, table = cells[sides[s, 0]], out[sides[s, 1]], shares[sides[s, 2] :]
        for i in range(len(line)):
            if line[i] >= 0:
                cell = np.uint32(line[i])
                if table.shape[1] == 1:  # A loop this short costs more than its sum.
                    sums[i, 0] += factors[i] * table[cell, 0]
                else:
                    for c in range(table.shape[1]):
                        sums[i, c] += factors[i] * table[cell, c]
