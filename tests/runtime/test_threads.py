"""Threads follow what the process may use, and more of them cost little memory."""

import os
import threading
import time
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from runtime.processes import output, start
from threadpoolctl import threadpool_limits

import naivete
from naivete.parallel import map_items, map_ranges, shared_property, thread_count, tiles
from naivete.parallel.allowance import allowed_threads, cgroup_quota


@pytest.fixture
def free(monkeypatch):
    """The number of threads when nothing is set."""
    for name in ("NAIVETE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    if allowed_threads() == 1:
        pytest.skip("this process may use only one core")
    return allowed_threads()


def test_threadpoolctl(free, monkeypatch):
    with threadpool_limits(1):
        assert map_ranges(lambda *_: threading.get_ident(), 100, 1e9) == [threading.get_ident()]
    meeting = threading.Barrier(2, timeout=60)
    assert sorted(map_ranges(lambda *_: meeting.wait(), 2, 1e9)) == [0, 1]
    monkeypatch.setenv("NAIVETE_THREADS", "5")
    with threadpool_limits(1):
        assert allowed_threads() == 5


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no affinity")
def test_affinity(free):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert allowed_threads() == 1
    finally:
        os.sched_setaffinity(0, cores)


def test_in_and_after_a_local_cluster(free):
    program = """
import numpy
from distributed import Client
from naivete.parallel.allowance import allowed_threads
with Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as client:
    print(client.submit(allowed_threads).result())
print(allowed_threads())
"""
    assert output(start("-c", program)).split() == ["1", str(free)]


def test_variables_from_before_the_start(free):
    program = "import numpy, distributed, naivete.parallel as p; print(p.allowed_threads())"
    assert output(start("-c", program, OMP_NUM_THREADS=1)) == "1"
    assert output(start("-c", program, OPENBLAS_NUM_THREADS=1)) == str(free)


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "400000 100000"}, 1),
        ("0::/not/mounted", {"cpu.max": "300000 100000"}, 3),
        ("4:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "1000"}, None),
        ("4:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": "3000", "cpu/cpu.cfs_period_us": "1000"}, 3),
        ("", {}, None),
    ],
)
def test_cgroup_quotas(tmp_path, membership, files, cores):
    for name, text in {"cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cgroup_quota(tmp_path / "cgroup", tmp_path) == cores


def test_results_keep_their_order_and_an_error_leaves_threads_usable(monkeypatch):
    monkeypatch.setenv("NAIVETE_THREADS", "3")
    for bad in 0, 7:
        with pytest.raises(ZeroDivisionError):
            map_items(lambda item, bad=bad: 1 / (item - bad), range(9), 1e9)
    assert thread_count(1e9) == 3
    inner = map_items(lambda item: (item, thread_count(1e9)), range(50), 1e9)
    assert inner == [(item, 1) for item in range(50)]


def test_threads_build_a_table_once(monkeypatch):
    monkeypatch.setenv("NAIVETE_THREADS", "4")

    class Form:
        @shared_property
        def table(self):
            time.sleep(0.05)
            return object()

    form = Form()
    assert len(set(map_ranges(lambda *_: form.table, 4, 1e9))) == 1


def test_the_other_threads_stop_after_an_error(monkeypatch):
    monkeypatch.setenv("NAIVETE_THREADS", "2")
    done = []

    def task(start, stop):
        if start == 0:
            raise naivete.InputError("bad cell")
        for tile in tiles(start, stop, 1):
            done.append(tile)
            time.sleep(0.01)

    with pytest.raises(naivete.InputError):
        map_ranges(task, 2000, 1e9)
    assert len(done) < 1000


@pytest.mark.usefixtures("one_path")
@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB", "GaussianNB"])
def test_many_threads_cost_little_memory_and_agree(monkeypatch, name, layout):
    random, (n_rows, per_row, spacing) = np.random.default_rng(0), (30_000, 100, 1000)
    columns = random.integers(spacing, size=(n_rows, per_row)) + spacing * np.arange(per_row)
    entries = (random.random(columns.size), columns.ravel(), per_row * np.arange(n_rows + 1))
    X, y = scipy.sparse.csr_array(entries).asformat(layout), random.integers(7, size=n_rows)
    weights = random.integers(3, size=n_rows)

    def scores_and_peak(threads):
        monkeypatch.setenv("NAIVETE_THREADS", str(threads))
        tracemalloc.start()
        try:
            model = getattr(naivete, name)().fit(X, y, sample_weight=weights)
            return model.predict_joint_log_proba(X), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    getattr(naivete, name)().fit(X, y, sample_weight=weights).predict(X)  # This compiles.
    (expected, one), (scores, many) = scores_and_peak(1), scores_and_peak(64)
    assert_allclose(scores, expected)
    assert many - one < 0.15 * (X.data.nbytes + X.indices.nbytes)
