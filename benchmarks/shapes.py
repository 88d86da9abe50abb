"""Made-up inputs of many shapes, types and layouts, for the speed benchmarks."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse

random = np.random.default_rng(0)


def normal(rows, columns, dtype=np.float64):
    return random.standard_normal((rows, columns), dtype)


def codes(rows, columns, levels, dtype=np.int64):
    return random.integers(0, levels, (rows, columns), dtype)


def bits(rows, columns):
    return (codes(rows, columns, 256, np.uint8) < 40).view(np.uint8)


def words(rows, columns, per_row, dtype=np.float64):
    """Counts whose columns are drawn uniformly, which is harder on caches than real words."""
    steps = random.integers(1, 2 * columns // per_row, (rows, per_row), np.int32)
    indices = np.cumsum(steps, axis=1, dtype=np.int32)
    indices += random.integers(0, columns, (rows, 1), np.int32)
    indices = np.sort(indices % columns, axis=1).ravel()
    counts = random.integers(1, 4, len(indices)).astype(dtype)
    pointers = np.arange(rows + 1, dtype=np.int32) * per_row
    matrix = scipy.sparse.csr_matrix((counts, indices, pointers), (rows, columns))
    matrix.sum_duplicates()
    return matrix


def zipf_words(rows, columns, per_row):
    """Counts of words whose frequency falls as one over their rank, in a shuffled vocabulary."""
    ranks = np.exp(random.random(rows * per_row, np.float32) * np.log(columns)).astype(np.int32) - 1
    indices = random.permutation(columns).astype(np.int32)[ranks]
    pointers = np.arange(rows + 1, dtype=np.int32) * per_row
    matrix = scipy.sparse.csr_matrix(
        (np.ones(len(ranks), np.int64), indices, pointers), (rows, columns)
    )
    matrix.sum_duplicates()
    return matrix


def named(matrix):
    return {f"x{j}": np.ascontiguousarray(column) for j, column in enumerate(matrix.T)}


def as_pandas(matrix):
    return pd.DataFrame(named(matrix))


def as_pandas_of_two_types(matrix):
    return as_pandas(matrix).astype({"x0": np.int64, "x3": np.int64})


def as_polars(matrix):
    return pl.DataFrame(named(matrix))


def as_arrow(matrix):
    return pa.table(named(matrix))


def labels(rows, classes):
    return random.permutation(np.arange(rows) % classes)


def mixed_table(rows, numbers=10, categories=5, missing=0.0):
    """A pandas frame of floats and short strings, with this share of its numbers missing."""
    values = normal(rows, numbers)
    values[random.random(values.shape) < missing] = np.nan
    levels = np.array([f"level {i}" for i in range(20)], dtype=object)
    strings = {f"c{j}": levels[random.integers(0, 20, rows)] for j in range(categories)}
    return pd.DataFrame(named(values) | strings)
