"""The decorators that compile kernels.

The cache does not notice edits in other files, so a helper stays in the file of its callers.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would remove the NaN tests that find missing cells.
_FAST = {"reassoc", "contract", "nsz", "arcp"}


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable: compile in each process instead.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile a loop whose sums may be reordered, so that they vectorise."""
    return _compile(function, fastmath=_FAST)


def exact_kernel(function: Function) -> Function:
    """Compile a loop whose arithmetic must be done exactly as written."""
    return _compile(function)


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def inner_kernel(function: Function) -> Function:
    """Compile a loop that only kernels call. It is typed once, and merged into each of them."""
    options = {"fastmath": _FAST, "forceinline": True, "no_cpython_wrapper": True}
    return cast(
        Function, numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    )
