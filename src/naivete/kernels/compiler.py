"""Hand kernels to numba, with our cache in the place of its own.

numba's cache writes an index before the code, reuses file names, takes no lock and ignores edits
in other files, and so can load the wrong code. Ours hooks into private parts of numba. Should a
release change them, kernels are compiled in each process, and are still right.
"""

import functools
import os
import pickle
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache

from naivete.errors import InputError
from naivete.kernels import cache, intrinsics
from naivete.kernels.interrupts import signals_deferred
from naivete.kernels.jit import HELPERS, Kernel

# Full fastmath would remove the NaN tests that find missing cells.
_FAST = {"reassoc", "contract", "nsz", "arcp"}
# On these releases, code is known to load without numba's compiler, whose import is slow.
# A kernel must therefore not call `hash`, whose secret only that import provides.
_LOADS_QUICKLY = (0, 62) <= numba.version_info.short <= (0, 68)
_TOOLS = (sys.version, np.__version__, numba.__version__, llvmlite.__version__)
_SETTINGS = ("NUMBA_OPT", "NUMBA_BOUNDSCHECK", "NUMBA_DEBUGINFO", "NUMBA_DISABLE_INTEL_SVML")

# How many of this process's entries were "loaded", "saved" and "unsaved".
outcomes: Counter[str] = Counter()


class _Cache(NullCache):  # type: ignore[misc]
    def __init__(self, kernel: str) -> None:
        self._kernel = kernel

    def _entry(self, signature: Any, context: Any) -> str:
        processor = context.codegen().magic_tuple()
        settings = [os.environ.get(name) for name in _SETTINGS]
        return cache.entry_name(self._kernel, _TOOLS, (signature, processor, settings))

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # Whatever cannot be loaded is a miss.
            if content := cache.read(self._entry(signature, context)):
                result = _rebuild(content, context)
                outcomes["loaded"] += 1
                return result
        announce()
        context.refresh()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        is_saved = False
        with suppress(Exception):
            if not result.library.has_dynamic_globals:  # Those are addresses in this process.
                content = numba.core.serialize.dumps(result._reduce())
                is_saved = cache.write(self._entry(signature, result.target_context), content)
        outcomes["saved" if is_saved else "unsaved"] += 1


def _rebuild(content: bytes, context: Any) -> Any:
    if _LOADS_QUICKLY:
        numba.core.runtime.rtsys.initialize(context)
    else:
        context.refresh()
    return numba.core.compiler.CompileResult._rebuild(context, *pickle.loads(content))


@functools.cache
def announce() -> None:
    """Explain the wait, once, to someone at a terminal."""
    if os.isatty(2):
        print("naivete is compiling kernels, which later runs will reuse.", file=sys.stderr)


def dispatcher(kernel: Kernel) -> Callable[..., Any]:
    """Return numba's form of a kernel."""
    if numba.config.DISABLE_JIT:
        raise InputError("This job needs compiled code. Unset NUMBA_DISABLE_JIT.")
    compiled = _jit(kernel.function, kernel.is_exact, nogil=True)
    compiled._cache = _Cache(kernel.name)
    with suppress(AttributeError):
        compiled._compile_for_args = signals_deferred()(compiled._compile_for_args)
    return compiled  # type: ignore[no-any-return]


def _jit(function: Any, is_exact: bool, **options: Any) -> Any:
    """Compile a copy of `function` that sees the compiled forms of the helpers that it names."""
    names = dict(function.__globals__)
    for name in _names(function.__code__):
        value = names.get(name)
        if isinstance(value, Kernel):
            names[name] = value.compiled
        elif isinstance(value, FunctionType) and value in HELPERS:
            names[name] = _helper(value, is_exact)
    copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    fastmath = False if is_exact else _FAST
    return numba.njit(error_model="numpy", no_cfunc_wrapper=True, fastmath=fastmath, **options)(
        copy
    )


@functools.cache
def _helper(function: Any, is_exact: bool) -> Any:
    options = HELPERS[function]
    if options is None:
        return getattr(intrinsics, function.__name__)
    return _jit(function, is_exact, **options)


def _names(code: CodeType) -> set[str]:
    inner = (_names(value) for value in code.co_consts if isinstance(value, CodeType))
    return set(code.co_names).union(*inner)
