"""Time the reading of values: one row as strings, and files whose cells are not plain.

python benchmarks/values.py
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import detail, duration, header, row, seconds

import naivete

ADULT = Path(__file__).parents[2] / "shared" / "data" / "tables" / "adult.csv"
ROWS = 500_000


def one_row():
    frame = pd.read_csv(ADULT)
    labels = frame.pop("class")
    model, native = naivete.NaiveBayes().fit(frame, labels), frame[:1].to_dict("records")[0]
    rows = {
        "in native types": native,
        "as strings": {name: str(value) for name, value in native.items()},
        "as strings in capitals": {name: str(value).upper() for name, value in native.items()},
    }
    for name, cells in rows.items():
        row(f"one row of adult, {name}", duration(seconds(partial(model.predict_proba_one, cells))))


def spellings(folder):
    random = np.random.default_rng(0)
    moments = pd.Series(pd.to_datetime(random.integers(1.6e9, 1.7e9, ROWS), unit="s"))
    amounts = pd.Series(random.uniform(0, 1e5, ROWS))
    columns = {
        "`1234.56`": amounts.round(2),
        "`$1,234.56`": amounts.map("${:,.2f}".format),
        "`2024-01-31 18:30:00`": moments,
        "`2024-01-31 18:30:00 UTC`": moments.astype(str) + " UTC",
        "`31/01/2024`": moments.dt.strftime("%d/%m/%Y"),
        "`31/01/2024 18:30:00`": moments.dt.strftime("%d/%m/%Y %T"),
    }
    times = {}
    for name, cells in columns.items():
        pd.DataFrame({"x": cells, "y": 1}).to_csv(folder / "cells.csv", index=False)
        times[name] = seconds(partial(naivete.read_table, folder / "cells.csv"))
        detail(name, duration(times[name]))
    for word, name in (
        ("quickest", min(times, key=times.get)),
        ("slowest", max(times, key=times.get)),
    ):
        row(
            f"read {ROWS:,} cells in the {word} of {len(times)} spellings: {name}",
            duration(times[name]),
        )


if __name__ == "__main__":
    header("work", "time")
    one_row()
    with tempfile.TemporaryDirectory() as name:
        spellings(Path(name))
