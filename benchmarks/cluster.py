"""Two Dask workers beside the local path on Parquet files, and the bytes that travel."""

import argparse
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster
from timing import detail, duration, header, row, seconds

import naivete
from naivete import NaiveBayes
from naivete.distributed.collection import Collection
from naivete.training.driver import train

FILE_ROWS = 1_000_000
LEVELS = pa.array([f"level {i}" for i in range(20)])
MODELS = {"plain": True, "default": False}


def mixed_rows(n_rows, seed):
    """Ten columns of numbers and five of categories, which tell three classes apart."""
    random = np.random.default_rng(seed)
    y = random.integers(0, 3, n_rows)
    columns = {f"x{j}": random.normal(y * j / 20, 1 + y * (j % 2) / 4).round(3) for j in range(10)}
    columns |= {f"c{j}": LEVELS.take(random.integers(0, 18 + y)) for j in range(5)}
    return pa.table(columns | {"label": pa.array(["a", "b", "c"]).take(y)})


def write_files(folder, n_files, n_rows):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"part-{number:03}.parquet" for number in range(n_files)]
    for number, path in enumerate(paths):
        if not path.exists():
            pq.write_table(mixed_rows(n_rows, number), path)
    return paths


def by_command(paths, plain, address=None):
    output = paths[0].parent / "model.nb"
    options = ["--plain"] * plain + ["--scheduler", address] * bool(address)
    command = [sys.executable, "-m", "naivete", "train", *paths, "-t", "label", "-o", output]
    subprocess.run([*command, *options], check=True, stderr=subprocess.DEVNULL)
    return naivete.load(output)


def from_python(paths, plain, address=None):
    if address:
        return naivete.distributed.fit(NaiveBayes(plain=plain), dd.read_parquet(paths), "label")
    frame = pd.read_parquet(paths)
    return NaiveBayes(plain=plain).fit(frame.drop(columns="label"), frame.label)


def timed(fit, unseen):
    models = []
    time = seconds(lambda: models.append(fit()), budget=0, fewest=1)
    return time, f"{models[0].score(unseen, unseen.label):.2%}"


def compare_times(folder, n_files, ways):
    paths = write_files(folder / "large", n_files, FILE_ROWS)
    small = write_files(folder / "small", 4, 30_000)
    unseen = mixed_rows(100_000, seed=n_files).to_pandas()
    title = f"{n_files * FILE_ROWS:,} rows"
    header(title, "local", "two workers", "ratio", "local accuracy", "workers' accuracy")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **loopback
        ) as cluster,
        Client(cluster),
    ):
        for way, fit in ways.items():
            for model, plain in MODELS.items():
                results = []
                for address in (None, cluster.scheduler_address):
                    fit(small, plain, address)  # Loads the kernels.
                    results.append(timed(partial(fit, paths, plain, address), unseen))
                times, accuracies = zip(*results, strict=True)
                ratio = f"{times[1] / times[0]:.2f}"
                row(f"{way}, {model}", *map(duration, times), ratio, *accuracies)


class Metered(Collection):
    """Keeps the pickled size of each partition's result, in a list for each pass."""

    def __init__(self, frame):
        super().__init__(frame, "label", None, None)
        self.passes = []

    def map(self, task, only=None):
        self.passes.append(sizes := [])

        def metered(*arguments):
            result = task(*arguments)
            sizes.append(len(pickle.dumps(result, 5)))
            return result

        return super().map(metered, only)


def count_bytes():
    frame = mixed_rows(FILE_ROWS, seed=0).to_pandas()
    for n_partitions in (2, 20, 200):
        rows = Metered(dd.from_pandas(frame, npartitions=n_partitions))
        for plain in MODELS.values():
            train(rows, NaiveBayes(plain=plain).method())
        statistics, _, sample, counts = rows.passes
        sizes = [f"{n / 1e3:,.0f} kB" for n in (max(statistics), max(counts), sum(sample))]
        detail(f"{n_partitions} partitions", *sizes)
    print(
        "\nEach partition sends {}, or {} for the default model. The sample takes {}.".format(
            *sizes
        )
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=8, help="How many, of 1M rows each.")
    parser.add_argument("--folder", type=Path, help="Keep the files here for the next run.")
    parser.add_argument("--only", choices=["command", "Python", "bytes"])
    options = parser.parse_args()
    ways = {"command": by_command, "Python": from_python}
    if ways := {way: fit for way, fit in ways.items() if options.only in (None, way)}:
        with tempfile.TemporaryDirectory() as temporary:
            compare_times(options.folder or Path(temporary), options.files, ways)
    if options.only in (None, "bytes"):
        count_bytes()
