"""The decorators that compile kernels.

The cache does not notice edits in other files, so a helper stays in the file of its callers.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would remove the NaN tests that find missing cells.
_FAST = {"reassoc", "contract", "nsz", "arcp"}
# The releases whose internals `_QuickCache` has been tested with.
_KNOWN_RELEASE = (0, 62) <= numba.version_info.short <= (0, 68)


class _QuickCache(FunctionCache):
    """Loads a kernel without importing numba's whole compiler, a third of a short command's time.

    A kernel must therefore not call `hash`, whose secret only that import provides.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    # With no writable cache folder, each process compiles for itself.
    with suppress(RuntimeError):
        if _KNOWN_RELEASE:
            compiled._cache = _QuickCache(function)
        else:
            compiled.enable_caching()
    return cast(Function, compiled)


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
