"""`naivete train --scheduler`."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from cli.running import run
from numpy.testing import assert_allclose

import naivete
from naivete.distributed import connection


@pytest.fixture
def train(cluster, tmp_path, monkeypatch):
    """Trains on the cluster, from a working folder that the workers do not share."""
    monkeypatch.chdir(tmp_path)
    address = cluster.scheduler_address

    def command(*arguments, **settings):
        options = ("--target", "label", "-o", "cluster.nb", "--scheduler", address)
        return run("train", *options, *arguments, **settings)

    return command


def write_parts(frame, cuts, suffix):
    for number, rows in enumerate(np.split(np.arange(len(frame)), cuts)):
        part, path = frame.iloc[rows], f"part-{number}.{suffix}"
        part.to_parquet(path) if suffix == "parquet" else part.to_csv(path, index=False)
    return f"part-*.{suffix}"


def train_both(train, *arguments):
    """Return the cluster's model and the local one, whose notes must be the same."""
    told = train(*arguments).stderr
    local = run("train", "--target", "label", "-o", "local.nb", *arguments).stderr
    assert told.splitlines()[:-1] == local.splitlines()[:-1]
    return naivete.load("cluster.nb"), naivete.load("local.nb")


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("parquet", "--plain --weight weight --ignore gift --priors balanced --alpha 0.5"),
        ("parquet", "--kind items=categorical --cost lost=3 --interactions 0"),
        ("parquet", "--method pvalue --columns amount,late"),
        ("csv", "--plain --missing wordab"),
        ("csv", "--group shop --max-order 1"),
    ],
)
def test_the_model_and_notes_are_the_local_ones(train, orders, suffix, options):
    frame = orders(900).assign(weight=np.linspace(0, 2, 900))
    frame.loc[[*range(250, 260), 800], "label"] = None
    pattern = write_parts(frame, [100, 100, 250, 260, 700], suffix)
    ours, local = train_both(train, pattern, *options.split())
    assert ours.get_params() == local.get_params()
    assert (ours.column_kinds_, ours.model_.target) == (local.column_kinds_, "label")
    assert_allclose(ours.predict_proba(frame), local.predict_proba(frame), atol=1e-8)


def test_monotonic_with_groups(train, orders):
    frame = orders(600, text=False).query("label != 'lost'")
    options = "--monotonic", "amount=-1", "--group", "region"
    ours, local = train_both(train, write_parts(frame, [100, 250], "parquet"), *options)
    assert ours.monotonic_cst == {"amount": -1} and ours.column_kinds_["region"] == "ignore"
    assert_allclose(ours.predict_proba(frame), local.predict_proba(frame), atol=1e-8)


def test_the_default_from_a_sample(train, orders):
    frame = orders(120_000, text=False)
    ours, local = train_both(train, write_parts(frame, [40_000, 41_000], "parquet"))
    assert_allclose(ours.predict_proba(frame), local.predict_proba(frame), atol=1e-8)


def test_a_late_word_among_whole_labels(train):
    frame = pd.DataFrame({"x": np.arange(40.0), "label": ["1", "2"] * 19 + ["3", "other"]})
    train(write_parts(frame[:39], [20], "csv"), "--plain")
    assert naivete.load("cluster.nb").classes_.tolist() == [1, 2, 3]
    train(write_parts(frame, [20], "csv"), "--plain")
    assert naivete.load("cluster.nb").classes_.tolist() == ["1", "2", "3", "other"]


def test_a_workers_error_is_one_line_and_keeps_the_old_model(train, orders, tmp_path):
    frame = orders(100).assign(weight=1.0)
    frame.loc[90, "weight"] = None
    (tmp_path / "cluster.nb").write_text("the old model")
    result = train(write_parts(frame, [50], "parquet"), "--weight", "weight", ok=False)
    assert result.stderr == "Error: Some rows have no weight in column 'weight'.\n"
    assert (tmp_path / "cluster.nb").read_text() == "the old model"


def test_what_workers_cannot_read_is_refused(train, orders):
    assert "standard input" in train("-", stdin="x,label\n1,a\n", ok=False).stderr
    orders(20).to_excel("orders.xlsx", index=False)
    assert "reads Parquet, CSV" in train("orders.xlsx", ok=False).stderr


def test_another_release_on_the_cluster(train, orders, monkeypatch):
    monkeypatch.setattr(naivete, "__version__", "99")
    result = train(write_parts(orders(20), [], "csv"), ok=False)
    assert "Install naivete 99 there" in result.stderr


def test_an_unreachable_scheduler(orders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    command = ("train", write_parts(orders(20), [], "csv"), "-t", "label", "-o", "m", "--scheduler")
    # A port that is bound but not listening is closed, and nothing else can take it.
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in run(*command, address, ok=False).stderr
    assert "Cannot use" in run(*command, "tcp://127.0.0.1:port", ok=False).stderr
    assert "address is empty" in run(*command, "", ok=False).stderr


def test_a_scheduler_that_has_no_workers_and_then_stops(loopback_cluster, orders, tmp_path):
    orders(20).to_parquet(tmp_path / "orders.parquet")
    command = ("train", tmp_path / "orders.parquet", "-t", "label", "-o", tmp_path / "m", "--plain")
    with ThreadPoolExecutor() as pool, loopback_cluster(n_workers=0) as cluster:
        training = pool.submit(run, *command, "--scheduler", cluster.scheduler_address, ok=False)
        while not (cluster.scheduler.tasks or training.done()):
            time.sleep(0.01)
    waiting, lost = training.result().stderr.splitlines()
    assert waiting.startswith("Waiting for a worker")
    assert lost.startswith("Error: Lost the connection")


def test_without_the_extra(tmp_path):
    program = "import sys; sys.modules['dask'] = None; from naivete.cli import main; main()"
    arguments = ["train", "absent.csv", "-o", "model.nb", "--scheduler", ""]
    command = [sys.executable, "-c", program, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.endswith("pip install 'dask[array,dataframe,distributed]'\n")
    assert len(result.stderr.splitlines()) == 1


def test_workers_read_folder_columns_and_late_codes(train, tmp_path):
    for shop, code in {"north": "107", "south": "007"}.items():
        (tmp_path / "sales" / f"shop={shop}").mkdir(parents=True)
        (tmp_path / "sales" / f"shop={shop}" / "part.csv").write_text(
            f"code,label\n101,a\n{code},b\n"
        )
    ours, _ = train_both(train, "sales", "--plain")
    assert set(ours.model_.known_values("code")) == {"007", "101", "107"}
    assert set(ours.model_.known_values("shop")) == {"north", "south"}
