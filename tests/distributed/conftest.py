from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

WORDS = np.array([f"word{chr(97 + i // 26)}{chr(97 + i % 26)}" for i in range(300)])


@pytest.fixture(scope="session")
def loopback_cluster():
    """Starts a real scheduler and some worker processes, which listen on loopback only."""
    return partial(
        LocalCluster,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="session")
def cluster(loopback_cluster):
    with loopback_cluster(n_workers=2) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture(scope="session")
def orders():
    """Makes a mixed table sorted by class, so that each stretch lacks classes, values and words."""

    def make(n_rows, seed=0, text=True):
        random = np.random.default_rng(seed)
        codes = np.sort(random.integers(0, 3, n_rows))
        frame = pd.DataFrame(
            {
                "amount": 1e6 + random.normal(codes, 1.0),
                "late": np.where(codes == 0, np.nan, random.normal(codes, 2.0)),
                "items": np.where(
                    codes < 2, random.integers(0, 2, n_rows), random.poisson(2, n_rows)
                ),
                "gift": random.random(n_rows) < 0.2 + 0.2 * codes,
                "shop": WORDS[random.integers(0, 8, n_rows) + 2 * codes],
                "region": pd.Series(WORDS[random.integers(0, 4, n_rows)]).where(codes > 0),
                "label": np.array(["kept", "lost", "returned"])[codes],
            }
        )
        if text:
            words = WORDS[random.integers(0, 200, (n_rows, 6)) + 50 * codes[:, np.newaxis]]
            frame["note"] = [" ".join(row) for row in words.tolist()]
        return frame

    return make


@pytest.fixture(scope="session")
def split():
    """Cuts a frame at the given rows. A repeated cut makes an empty partition."""

    def cut(frame, cuts):
        bounds = zip([0, *cuts], [*cuts, len(frame)], strict=True)
        parts = [frame.iloc[start:stop].copy() for start, stop in bounds]
        return dd.from_map(lambda place: parts[place], range(len(parts)), meta=frame.iloc[:0])

    return cut
