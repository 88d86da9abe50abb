"""Whatever happens to the kernel cache, processes get the right machine code."""

import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from runtime.processes import output, start

import naivete
from naivete.kernels import cache

# A kernel that compiles quickly, with its helper in another file.
FACTOR = """
from naivete.kernels.jit import inline
@inline
def scaled(x):
    return 2 * x
"""
TOTAL = """
from naivete.kernels.factor import scaled
from naivete.kernels.jit import kernel
@kernel
def total(values):
    return scaled(values[0] + values[1])
"""
PROGRAM = """
import sys, numpy as np
from naivete.kernels.total import total
{}
totals = [int(total(np.array([1, 2], dtype))) for dtype in sys.argv[1:]]
from naivete.kernels.compiler import outcomes
print(*totals, *sorted(outcomes))
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"


class Install:
    """A copy of the package, with a cache of its own."""

    def __init__(self, folder):
        self.folder, self.kernels = folder, folder / "naivete" / "kernels"

    def start(self, *dtypes, first="", **variables):
        variables = {"NUMBA_CACHE_DIR": self.folder / "cache"} | variables
        return start("-B", "-c", PROGRAM.format(first), *dtypes, cwd=self.folder, **variables)

    def run(self, *dtypes, **settings):
        return output(self.start(*dtypes, **settings))

    def entries(self):
        return sorted(path for path in self.folder.glob("**/naivete-kernels/*/*"))


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    install = Install(tmp_path_factory.mktemp("used"))
    package = Path(naivete.__file__).parent
    shutil.copytree(package, install.kernels.parent, ignore=lambda *_: ["__pycache__"])
    (install.kernels / "factor.py").write_text(FACTOR)
    (install.kernels / "total.py").write_text(TOTAL)
    assert install.run("i8", "f8") == "6 6 saved"
    return install


@pytest.fixture
def install(used, tmp_path):
    """An install that has code for int64 and float64 in its cache, and has moved since."""
    return Install(shutil.copytree(used.folder, tmp_path / "install"))


def test_a_second_process_loads_the_code(install):
    assert install.run("f8", "i8") == "6 6 loaded"


def test_an_upgrade_of_a_helper_with_a_failed_write(install):
    (install.kernels / "factor.py").write_text(FACTOR.replace("2 *", "3 *"))
    before = install.entries()
    assert install.run("f8", first=FULL_DISK) == "9 unsaved"
    assert install.entries() == before
    assert install.run("f8", "i8") == "9 9 saved"


def test_an_upgrade_under_a_running_process(install):
    upgrade = f"open('naivete/kernels/factor.py', 'w').write({FACTOR.replace('2 *', '3 *')!r})"
    assert install.run("f4", first=upgrade) == "6 unsaved"
    assert install.run("f4") == "9 saved"


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda a, b: (b"", b[: len(b) // 2]), id="cut"),
        pytest.param(lambda a, b: (a[:900] + bytes(64) + a[964:], b + b"0"), id="altered"),
        pytest.param(lambda a, b: (b, a), id="swapped"),
    ],
)
def test_damaged_entries_are_replaced(install, damage):
    paths = install.entries()
    for path, content in zip(paths, damage(*map(Path.read_bytes, paths)), strict=True):
        path.write_bytes(content)
    assert install.run("i8", "f8") == "6 6 saved"


def test_processes_that_compile_other_types_at_once(install):
    shutil.rmtree(install.folder / "cache")
    dtypes = ["i8", "f8", "f4", "u1"]
    for process in [install.start(*dtypes[first:], *dtypes[:first]) for first in range(3)]:
        assert output(process).startswith("6 6 6 6")
    assert install.run(*dtypes) == "6 6 6 6 loaded"
    assert len(install.entries()) == 4


def test_another_processor_is_a_miss(install):
    assert install.run("f8", NUMBA_CPU_NAME="generic") == "6 saved"


def test_an_unknown_release_of_numba(install):
    future = """
import numba
numba.__version__, numba.version_info = "0.999.0", numba.version_info._replace(short=(0, 999))
"""
    assert install.run("f8", first=future) == "6 saved"
    assert install.run("f8", first=future) == "6 loaded"


def test_a_read_only_install_uses_the_cache_of_the_user(install):
    # A file in the place of the folder stops root too, whom permissions would not.
    (install.kernels / "__pycache__").touch()
    variables = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": install.folder / "home"}
    assert install.run("f8", **variables) == "6 saved"
    assert install.run("f8", **variables) == "6 loaded"


def test_old_builds_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_BUILDS", 2)
    names = [cache.entry_name("kernel", tools, "key") for tools in range(3)]
    for age, name in enumerate(names):
        assert cache.write(name, b"code")
        os.utime((cache.folders()[0] / name).parent, (age, age))
    assert list(map(cache.read, names)) == [None, b"code", b"code"]


def test_compiling_says_so_on_a_terminal_only(install):
    def shown(dtype):
        screen, terminal = pty.openpty()
        environment = os.environ | {"NUMBA_CACHE_DIR": str(install.folder / "cache")}
        command = [sys.executable, "-c", PROGRAM.format(""), dtype]
        subprocess.run(command, cwd=install.folder, env=environment, stderr=terminal, check=True)
        os.write(terminal, b"end")
        text = os.read(screen, 1000)
        os.close(screen), os.close(terminal)
        return text

    assert shown("f8") == b"end"
    assert b"compiling" in shown("f4")
    assert install.start("u1").communicate() == ("6 saved\n", "")


def test_ctrl_c_in_a_callback_of_the_compiler_is_not_lost(install):
    # Python prints and drops an exception that arises in a function which C code has called.
    interrupt = """
import ctypes, signal, time
from numba.core import event
@ctypes.CFUNCTYPE(None)
def callback():
    signal.raise_signal(signal.SIGINT)
    time.sleep(0.01)
class Listener(event.Listener):
    def on_start(self, _): callback()
    def on_end(self, _): pass
event.register("numba:compile", Listener())
"""
    process = install.start("f4", first=interrupt)
    printed, errors = process.communicate()
    assert (printed, errors.splitlines()[-1]) == ("", "KeyboardInterrupt")
