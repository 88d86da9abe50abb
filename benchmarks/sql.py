"""Exported queries on the public tables: rows a second, and agreement with Python.

.ci/postgres python benchmarks/sql.py [TABLE...]

Each database scores rows that it already holds into a new table. The time includes parsing and
planning the query. Without NAIVETE_POSTGRES, PostgreSQL is left out.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from timing import detail, duration, header, row

from naivete import NaiveBayes

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
# How many rows DuckDB scores, and how many the others do.
ROWS = {
    "adult": (2_000_000, 100_000),
    "titanic": (1_000_000, 100_000),
    "penguins": (1_000_000, 50_000),
    "letter": (100_000, 10_000),
    "electricity": (200_000, 10_000),
}
HELD_ROWS = 5000


def open_databases():
    sys.path.insert(0, str(ROOT / "tests"))
    from export.databases import DuckDB, PostgreSQL, SQLite

    databases = [DuckDB(), SQLite()]
    if address := os.environ.get("NAIVETE_POSTGRES"):
        databases.append(PostgreSQL(address))
        databases[-1].connection.execute("SET jit = off")
    return databases


def load(database, held, n_rows):
    """Repeat the held-out rows, with their positions, and return how many rows that makes."""
    database.load(pa.table(held.assign(position=range(len(held)))), "held")
    database.load(pa.table({"repeat": range(n_rows // len(held))}), "repeats")
    database.connection.execute("DROP TABLE IF EXISTS t")
    database.connection.execute("CREATE TABLE t AS SELECT held.* FROM repeats CROSS JOIN held")
    database.connection.execute("ANALYZE t")
    return n_rows // len(held) * len(held)


def measure(database, model, held, n_rows):
    """Return the length of the query, the rows a second, and the largest gap to Python."""
    start = time.perf_counter()
    query = model.to_sql("t", database.dialect, keep="position")
    built = time.perf_counter()
    database.connection.execute(f"CREATE TABLE scored AS {query}")
    rate = n_rows / (time.perf_counter() - built)
    found = database.run(f"SELECT * FROM scored LIMIT {2 * len(held)}")[1]
    database.connection.execute("DROP TABLE scored")
    positions, labels, *probabilities = map(np.array, zip(*found, strict=True))
    assert (labels == model.predict(held)[positions]).all()
    gap = np.abs(np.transpose(probabilities) - model.predict_proba(held)[positions]).max()
    detail(database.dialect, f"written in {duration(built - start)}", f"{n_rows:,} rows")
    return len(query), rate, gap


def rounded(numbers):
    return " / ".join(f"{float(f'{number:.2g}'):,.0f}" for number in numbers)


def main(names):
    databases = open_databases()
    header("rows a second, default / plain", *(type(d).__name__ for d in databases), "query, kB")
    gaps = []
    for name in names or ROWS:
        frame = pd.read_csv(
            next(DATA.glob(f"*/{name}.csv*")), keep_default_na=False, na_values=[""]
        )
        frame = frame.sample(frac=1, random_state=0, ignore_index=True)
        labels, cut = frame.pop("class"), min(HELD_ROWS, len(frame) // 4)
        many, few = ROWS.get(name, ROWS["penguins"])
        sizes = [load(d, frame[:cut], many if d.dialect == "duckdb" else few) for d in databases]
        models = [NaiveBayes(plain=p).fit(frame[cut:], labels[cut:]) for p in (False, True)]
        found = [
            [measure(database, model, frame[:cut], n_rows) for model in models]
            for database, n_rows in zip(databases, sizes, strict=True)
        ]
        lengths, rates, own_gaps = np.moveaxis(found, -1, 0)
        row(name, *map(rounded, rates), rounded(lengths.max(axis=0) / 1000))
        gaps.append(own_gaps.max())
    print(f"\nThe labels equal Python's, and the probabilities are within {max(gaps):.0e}.")


if __name__ == "__main__":
    main(sys.argv[1:])
