import os
from pathlib import Path

import pytest
from runtime.paths import both_paths

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# Most tests have small inputs, which would never reach the machine code.
os.environ.setdefault("NAIVETE_COMPILE", "always")


def pytest_addoption(parser):
    parser.addoption(
        "--both-paths",
        action="store_true",
        help="run each small call of a kernel as Python too, and compare the results",
    )


@pytest.fixture(scope="session", autouse=True)
def _paths(request):
    if request.config.getoption("--both-paths"):
        with both_paths():
            yield
    else:
        yield


@pytest.fixture
def one_path(request):
    """For a test that measures memory."""
    if request.config.getoption("--both-paths"):
        pytest.skip("comparing the two paths copies each kernel's arrays")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is kept beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA
