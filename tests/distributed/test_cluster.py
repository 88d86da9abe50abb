"""The Python functions on a real scheduler with two worker processes."""

import os
import signal
import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from naivete import GaussianNB, InputError, NaiveBayes
from naivete.distributed import fit, predict, predict_proba

N_PARTS = 10


def from_files(frame, folder, on_read=None):
    """Return a frame whose partitions the workers read, calling `on_read(number)` first."""
    for number, rows in enumerate(np.array_split(np.arange(len(frame)), N_PARTS)):
        frame.iloc[rows].to_parquet(folder / f"{number}.parquet")

    def read(number):
        if on_read:
            on_read(number)
        return pd.read_parquet(folder / f"{number}.parquet")

    return dd.from_map(read, range(N_PARTS), meta=frame.iloc[:0])


# A partition is read once in each pass. Its reader dies in the last, while statistics merge.
@pytest.mark.parametrize(("plain", "n_rows", "fatal_read"), [(True, 2000, 3), (False, 110_000, 4)])
def test_a_worker_dies_in_the_middle_of_a_fit(client, orders, tmp_path, plain, n_rows, fatal_read):
    frame, log = orders(n_rows, text=plain), tmp_path / "reads"
    model = NaiveBayes(plain=plain, interactions=0)

    def die_once(number):
        if number == N_PARTS // 2:
            with log.open("a") as file:
                print(os.getpid(), file=file)
            if len(log.read_text().split()) == fatal_read:
                os.kill(os.getpid(), signal.SIGKILL)

    unharmed = fit(model, from_files(frame, tmp_path), "label").predict_proba(frame)
    survived = fit(model, from_files(frame, tmp_path, die_once), "label").predict_proba(frame)
    *_, victim, heir = log.read_text().split()
    assert victim != heir
    assert int(victim) not in client.run(os.getpid).values()
    assert_array_equal(survived, unharmed)
    local = model.fit(frame.drop(columns="label"), frame.label)
    assert_allclose(survived, local.predict_proba(frame), atol=1e-8)


def test_the_default_with_text_and_its_predictions(client, orders, tmp_path):
    frame = orders(1500)
    parts = from_files(frame, tmp_path)
    model = fit(NaiveBayes(), parts, "label")
    local = NaiveBayes().fit(frame.drop(columns="label"), frame.label)
    assert_allclose(predict_proba(model, parts).compute(), local.predict_proba(frame), atol=1e-8)
    assert_array_equal(predict(model, parts).compute(), local.predict(frame))


def test_rows_stay_on_the_worker_that_read_them(client, orders, tmp_path):
    frame, start = orders(100_000, text=False), time.time()
    from_files(frame, tmp_path)
    fit(NaiveBayes(plain=True), dd.read_parquet(tmp_path), "label")
    logs = client.run(lambda dask_worker: list(dask_worker.transfer_outgoing_log))
    sent = sum(each["total"] for log in logs.values() for each in log if each["start"] > start)
    assert 0 < sent < frame.memory_usage().sum() / N_PARTS / 10


def test_arrays(client):
    X = da.random.default_rng(0).normal(size=(4000, 5), chunks=(500, 5))
    y = X[:, 0] > 0
    model, local = fit(GaussianNB(), X, y), GaussianNB().fit(X.compute(), y.compute())
    assert_allclose(predict_proba(model, X).compute(), local.predict_proba(X.compute()))


def test_a_workers_input_error_arrives_as_one(client, orders, tmp_path):
    frame = orders(100)
    frame.loc[77, "amount"] = np.inf
    with pytest.raises(InputError, match="'amount'"):
        fit(NaiveBayes(plain=True), from_files(frame, tmp_path), "label")
