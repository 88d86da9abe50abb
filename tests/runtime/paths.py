"""Run each small call of an exact kernel both ways, and insist on the same bits."""

import importlib
import pkgutil
import threading
from contextlib import contextmanager
from functools import partial

import numpy as np
from numpy.testing import assert_equal

import naivete.kernels
from naivete.kernels.jit import Kernel

MAX_SECONDS = 0.05
# Threads write to different parts of one array, so they take turns here.
_turn = threading.Lock()


def exact_kernels():
    names = pkgutil.iter_modules(naivete.kernels.__path__, "naivete.kernels.")
    values = [v for found in names for v in vars(importlib.import_module(found.name)).values()]
    return {value for value in values if isinstance(value, Kernel) and value.is_exact}


@contextmanager
def both_paths(limit=MAX_SECONDS):
    """Yield the names of the kernels that have been compared so far."""
    compared, before = set(), {kernel: kernel.__call__ for kernel in exact_kernels()}
    for kernel in before:
        kernel.__call__ = partial(_compare, kernel, compared, limit)
    try:
        yield compared
    finally:
        for kernel, call in before.items():
            kernel.__call__ = call


def _writable(values):
    for value in values:
        if isinstance(value, tuple):
            yield from _writable(value)
        elif isinstance(value, np.ndarray) and value.flags.writeable:
            yield value


def _compare(kernel, compared, limit, *arguments):
    with _turn:
        if kernel.expected_seconds(arguments) > limit:
            return kernel.compiled(*arguments)
        compared.add(kernel.name)
        return _agreed_result(kernel, arguments)


def _agreed_result(kernel, arguments):
    copies = {id(array): array.copy(order="K") for array in _writable(arguments)}

    def copied(value):
        return tuple(map(copied, value)) if type(value) is tuple else copies.get(id(value), value)

    expected = kernel.uncompiled(*copied(arguments))
    result = kernel.compiled(*arguments)
    assert type(result) is type(expected), kernel.name
    assert_equal(result, expected, kernel.name)
    for array in _writable(arguments):
        assert np.array_equal(array, copies[id(array)], equal_nan=True), kernel.name
    return result
