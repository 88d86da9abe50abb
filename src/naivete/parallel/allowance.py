"""How many threads this process may really use."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any


def allowed_threads() -> int:
    """Return NAIVETE_THREADS, or else the tightest of the limits that the process is under."""
    if (chosen := _setting("NAIVETE_THREADS")) is not None:
        return chosen
    if _is_dask_task():
        return 1  # The worker's other threads have tasks of their own.
    # A local Dask cluster sets this to 1 for its workers, and never puts it back. A value that
    # the user set before the start still counts, through the native pools.
    openmp = None if "distributed.nanny" in sys.modules else _setting("OMP_NUM_THREADS")
    limits = (_cores(), _quota(second=int(time.monotonic())), openmp, _native_threads())
    return min(limit for limit in limits if limit is not None)


def _setting(name: str) -> int | None:
    value = os.environ.get(name, "").partition(",")[0].strip()
    return max(1, int(value)) if value.isdecimal() else None


def _is_dask_task() -> bool:
    state = getattr(sys.modules.get("distributed.worker"), "thread_state", None)
    return hasattr(state, "execution_state")


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _native_threads() -> int | None:
    """Return the size of the largest BLAS or OpenMP pool, which threadpoolctl's limits lower."""
    return max((pool.num_threads or 1 for pool in _native_pools()), default=None)


@cache
def _native_pools() -> list[Any]:
    """Finding them takes milliseconds, so it is done once."""
    from threadpoolctl import ThreadpoolController

    return [pool for pool in ThreadpoolController().lib_controllers if not _is_special(pool)]


def _is_special(pool: Any) -> bool:
    """Tell whether a BLAS has its size from its build, or from a variable meant for it alone."""
    is_serial = getattr(pool, "threading_layer", None) == "disabled"
    return is_serial or _setting(f"{pool.internal_api.upper()}_NUM_THREADS") == pool.num_threads


@lru_cache(maxsize=1)
def _quota(second: int) -> int | None:
    """A quota can change, so it is read again each second."""
    return cgroup_quota(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))


def cgroup_quota(membership: Path, root: Path) -> int | None:
    """Return the least CPU quota of a process's cgroups and their parents, in cores, rounded up."""
    quotas = []
    for folder in _cgroup_folders(membership, root):
        # Versions 2 and 1. With no quota, the first number is "max" or -1.
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                text = " ".join((folder / name).read_text() for name in names)
                quota, period = map(int, text.split())
                if quota > 0:
                    quotas.append(-(-quota // period))
    return min(quotas, default=None)


def _cgroup_folders(membership: Path, root: Path) -> Iterator[Path]:
    with suppress(OSError, ValueError):
        for line in membership.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(name.lstrip("/"))
                mount = root / "cpu" if controllers else root
                yield from (mount / folder for folder in (group, *group.parents))
