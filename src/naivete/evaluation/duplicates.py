"""Held-out rows that repeat a training row, which flatter any model that can memorise."""

from typing import Any

import numpy as np

from naivete.arrays import Array
from naivete.core.data.arrow import factorize, to_arrow, to_numbers
from naivete.core.data.blocks import Name, Sparse, array_block, tile_rows_for
from naivete.core.data.labels import text_keys
from naivete.core.data.table import Table
from naivete.core.model import Model
from naivete.core.table_model import TableModel
from naivete.parallel import tiles


def row_hashes(model: Model, data: Any) -> Array:
    """Return a 64-bit hash of what the model reads in each row: identifiers are no part of it."""
    total = np.zeros(len(data), np.uint64)
    if isinstance(model, TableModel):
        table, names = model.prepare(data), model.schema.used
        salts = _salts(len(names))
        if table.matrix is None:
            for name, salt in zip(names, salts, strict=True):
                total += _mixed(_cell_bits(table, name) * salt)
            return total
        block = table.numbers(names)
    else:
        block = array_block(data.reshape(len(data), -1))
        salts = _salts(block.n_columns)
    is_sparse = isinstance(block.tile(0, 0), Sparse)
    size = block.tile_rows if is_sparse else tile_rows_for(block.n_columns)
    for start, stop in tiles(0, len(total), size):
        tile = block.tile(start, stop)
        if isinstance(tile, Sparse):
            values, columns = tile.entries()
            np.add.at(total[start:stop], tile.entry_rows(), _mixed(_bits(values) * salts[columns]))
        else:
            total[start:stop] = _mixed(_bits(tile.window()) * salts[:, np.newaxis]).sum(axis=0)
    return total


def _salts(n_columns: int) -> Array:
    return np.asarray(np.random.default_rng(0).integers(0, 2**64, n_columns, np.uint64) | 1)


def _cell_bits(table: Table, name: Name) -> Array:
    column = table.column(name)
    if isinstance(column, np.ndarray):
        return _bits(column)
    if table.value_type(name) != "string":
        return _bits(to_numbers(column, name))
    values, places = factorize(column)
    hashes = text_keys(to_arrow(values))
    return np.asarray(np.append(hashes, _bits(np.array([np.nan])))[places])


def _bits(numbers: Array) -> Array:
    """Zero stays zero, so that a cell which a sparse matrix stores equals one that it omits."""
    cells = np.add(numbers, 0.0, dtype=np.float64)  # Also makes -0.0 into 0.0.
    cells[np.isnan(cells)] = np.nan
    bits = cells.view(np.uint64)
    return np.asarray(bits ^ (bits >> np.uint64(32)))


def _mixed(bits: Array) -> Array:
    bits ^= bits >> np.uint64(29)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(32)
    return bits


def distinct_codes(hashes: Array) -> Array:
    """Number the distinct rows from 0."""
    return factorize(to_arrow(hashes))[1]


def repeated(codes: Array, train: Array | slice, test: Array | slice) -> Array:
    """Tell for each test row whether a training row has the same code."""
    is_trained = np.zeros(len(codes), bool)
    is_trained[codes[train]] = True
    return np.asarray(is_trained[codes[test]])
