"""The decorators that make kernels, and the choice between a kernel's Python and its machine code.

An `exact_kernel` gives the same bits either way, so a small job runs it as Python and never
imports numba. All that predicts is of this kind, bar large CSC matrices and `scan`. A `kernel` may
reorder its sums, so that they vectorise, and is always compiled.

Rules for writing either:

- Kernels are serial, release the GIL and take their arguments by position. `parallel` runs ranges
  of rows on threads, and a table that those build on first use is a `parallel.shared_property`.
- They check no bounds. Forms, `Sparse.entries` and each record's `__post_init__` check first.
- They validate cells as they go and return the first fault, so input is read once.
- Each type, layout and read-only flag is another compile; `kernel_ready` reduces input to a few.
  Array expressions and sorting inside a kernel cost seconds of compile time.
- None may call `hash`: cached code is loaded without the part of numba that seeds it.
- `naivete compile` must reach a new kernel through one of its jobs.

An exact kernel must mean the same to NumPy as to numba. `pytest --both-paths` checks that.

- Widen a cell with `np.float64` or `np.int64` before arithmetic. NumPy keeps narrow types narrow.
- Take `exp`, `log` and `fma` from `kernels/scalars.py`. NumPy's own differ in the last bit.
- Give constants that meet a `uint64` that type too.
"""

import inspect
import os
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from naivete.kernels import cache
from naivete.kernels.interrupts import signals_deferred
from naivete.parallel import shared_property

Function = TypeVar("Function", bound=Callable[..., Any])

# About what one turn of an inner loop takes in Python.
STEP_SECONDS = 2e-6
# A kernel runs as Python for no longer than a short compile would take.
MAX_PYTHON_SECONDS = 0.5
# Calls that have come often will go on coming. These limit their number times their seconds.
MAX_USE = 3.0
MAX_USE_IF_CACHED = 0.3

# For each function that only kernels call, numba's options; or None if it is an intrinsic.
HELPERS: dict[Callable[..., Any], dict[str, Any] | None] = {}


class Kernel:
    """A loop that is compiled once that pays. Pass its arguments by position."""

    # With `__call__` in a slot, a call goes straight to the machine code, with no frame between.
    __slots__ = ("__call__", "__dict__")

    def __init__(self, function: Callable[..., Any], is_exact: bool) -> None:
        self.function, self.is_exact = function, is_exact
        self.name = f"{function.__module__}.{function.__qualname__}"
        self.steps: Callable[..., float] | None = None
        self._calls, self._seconds = 0, 0.0
        self.__call__: Callable[..., Any] = self._choose

    def __reduce__(self) -> tuple[Any, ...]:
        from pkgutil import resolve_name

        return resolve_name, (self.name,)

    @shared_property
    def compiled(self) -> Callable[..., Any]:
        """numba's dispatcher, which loads or compiles code for each set of types that it meets."""
        with signals_deferred():
            from naivete.kernels.compiler import dispatcher

            return dispatcher(self)

    def uncompiled(self, *arguments: Any) -> Any:
        """Run the kernel's Python. As in machine code, overflow and NaN pass without a word."""
        with np.errstate(all="ignore"):
            return _as_python(self.function(*map(_as_numpy, arguments)))

    def _choose(self, *arguments: Any) -> Any:
        if self._should_compile(arguments):
            self.__call__ = self.compiled
            return self.compiled(*arguments)
        start = time.perf_counter()
        result = self.uncompiled(*arguments)
        self._calls += 1
        self._seconds += time.perf_counter() - start
        return result

    def _should_compile(self, arguments: tuple[Any, ...]) -> bool:
        if not self.is_exact or os.environ.get("NAIVETE_COMPILE") == "always":
            return True
        use = self._calls * self._seconds
        seconds = self._seconds + self.expected_seconds(arguments)
        if use > MAX_USE or seconds > MAX_PYTHON_SECONDS:
            return True
        # Importing numba is nearly all that cached code costs.
        is_worth_loading = use > MAX_USE_IF_CACHED or "naivete.kernels.compiler" in sys.modules
        return is_worth_loading and cache.holds(self.name)

    def expected_seconds(self, arguments: tuple[Any, ...]) -> float:
        """Return about how many seconds the call would take in Python."""
        if self.steps is None:
            return STEP_SECONDS * _size(arguments)
        named = dict(zip(_parameters(self.function), arguments, strict=True))
        return STEP_SECONDS * self.steps(*(named[name] for name in _parameters(self.steps)))


def expect_long_job() -> None:
    """Have kernels load their cached code at once, without first trying Python for a while."""
    with signals_deferred():
        import naivete.kernels.compiler  # noqa: F401


def _parameters(function: Callable[..., Any]) -> list[str]:
    return inspect.getargs(function.__code__).args


def _size(value: Any) -> int:
    if isinstance(value, tuple):
        return sum(map(_size, value))
    return value.size if isinstance(value, np.ndarray) else 0


def _as_numpy(value: Any) -> Any:
    """NumPy would round a Python float that meets a float32, and numba does not."""
    if isinstance(value, tuple):
        return tuple(map(_as_numpy, value))
    return np.float64(value) if isinstance(value, float) else value


def _as_python(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_as_python, value))
    return value.item() if isinstance(value, np.generic) else value


def kernel(function: Function) -> Function:
    """Make a loop whose sums may be reordered, so that they vectorise. It is always compiled."""
    return cast(Function, Kernel(function, is_exact=False))


def exact_kernel(function: Function) -> Function:
    """Make a loop whose arithmetic is done exactly as written, so that it can run as Python."""
    return cast(Function, Kernel(function, is_exact=True))


def steps(count: Callable[..., float]) -> Callable[[Function], Function]:
    """Say how many turns an exact kernel's loops take, if not one for each cell of its arrays.

    `count` names the arguments that it needs.
    """

    def attach(loop: Function) -> Function:
        cast(Kernel, loop).steps = count
        return loop

    return attach


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    HELPERS[function] = {"inline": "always"}
    return function


def inner_kernel(function: Function) -> Function:
    """Compile a loop that only kernels call. It is typed once, and merged into each of them."""
    HELPERS[function] = {"forceinline": True, "no_cpython_wrapper": True}
    return function


def subroutine(function: Function) -> Function:
    """Compile a long loop that only kernels call, and leave it a function of its own."""
    HELPERS[function] = {"no_cpython_wrapper": True}
    return function


def intrinsic(function: Function) -> Function:
    """Mark the Python twin of the function with this name in `intrinsics`."""
    HELPERS[function] = None
    return function
