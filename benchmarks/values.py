"""Time the reading of values: one row as strings, and files whose cells are not plain.

python benchmarks/values.py
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import duration, header, row, seconds

import naivete

ADULT = Path(__file__).parents[2] / "shared" / "data" / "tables" / "adult.csv"
ROWS = 500_000


def one_row():
    frame = pd.read_csv(ADULT)
    labels = frame.pop("class")
    model, native = naivete.NaiveBayes().fit(frame, labels), frame[:1].to_dict("records")[0]
    rows = {
        "native values": native,
        "every value a string": {name: str(value) for name, value in native.items()},
        "the same, in capitals": {name: str(value).upper() for name, value in native.items()},
    }
    header("one row of adult", "predict_proba_one")
    for name, cells in rows.items():
        row(name, duration(seconds(partial(model.predict_proba_one, cells))))


def spellings(folder):
    random = np.random.default_rng(0)
    times = pd.Series(pd.to_datetime(random.integers(1.6e9, 1.7e9, ROWS), unit="s"))
    amounts = pd.Series(random.uniform(0, 1e5, ROWS))
    columns = {
        "`1234.56`": amounts.round(2),
        "`$1,234.56`": amounts.map("${:,.2f}".format),
        "`2024-01-31 18:30:00`": times,
        "`2024-01-31 18:30:00 UTC`": times.astype(str) + " UTC",
        "`31/01/2024`": times.dt.strftime("%d/%m/%Y"),
        "`31/01/2024 18:30:00`": times.dt.strftime("%d/%m/%Y %T"),
    }
    header(f"{ROWS:,} cells like", "read_table")
    for name, cells in columns.items():
        pd.DataFrame({"x": cells, "y": 1}).to_csv(folder / "cells.csv", index=False)
        row(name, duration(seconds(partial(naivete.read_table, folder / "cells.csv"))))


if __name__ == "__main__":
    one_row()
    with tempfile.TemporaryDirectory() as name:
        spellings(Path(name))
