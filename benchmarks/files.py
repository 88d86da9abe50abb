"""Time the command line on a large CSV file, beside the libraries that only parse it.

python benchmarks/files.py [--rows 20000000] [--folder DIR]

Every figure is a whole process, from its start to its exit. The file has 15 columns: six of
measurements, three of counts, five of categories and the label.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import header, ratio, row

# A child's peak memory includes what its parent held, so this process imports nothing large.
MAKE = """
import sys, numpy as np, polars as pl
path, rows, rng = sys.argv[1], int(sys.argv[2]), np.random.default_rng(0)
with open(path, "wb") as file:
    for start in range(0, rows, 500_000):
        n = min(500_000, rows - start)
        y = rng.integers(0, 3, n)
        cells = {f"x{i}": (10 * rng.normal(0.3 * i * y, 1 + i)).round(3) for i in range(6)}
        cells |= {f"n{i}": 100 * i + rng.integers(0, 20 + 3 * y) for i in range(3)}
        for i, size in enumerate((4, 8, 20, 50, 300)):
            codes = (rng.integers(0, size, n) * (1 + y * rng.integers(0, 2, n))) % size
            cells[f"c{i}"] = pl.Series([f"level_{j}" for j in range(size)]).gather(codes)
        cells["label"] = pl.Series(["low", "mid", "high"]).gather(y)
        pl.DataFrame(cells).write_csv(file, include_header=not start)
"""
SCIKIT_LEARN = """
import sys, pandas as pd
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.preprocessing import OrdinalEncoder
frame = pd.read_csv(sys.argv[1])
y = frame.pop("label")
GaussianNB().fit(frame.select_dtypes("number"), y)
CategoricalNB().fit(OrdinalEncoder().fit_transform(frame.select_dtypes(exclude="number")), y)
"""
# The same by someone who knows the columns, and keeps strings away from scikit-learn.
SCIKIT_LEARN_ON_CODES = """
import sys, pandas as pd
from sklearn.naive_bayes import CategoricalNB, GaussianNB
words = ["c0", "c1", "c2", "c3", "c4", "label"]
frame = pd.read_csv(sys.argv[1], dtype=dict.fromkeys(words, "category"))
codes = frame[words].apply(lambda column: column.cat.codes)
y = codes.pop("label")
GaussianNB().fit(frame.drop(columns=words), y)
CategoricalNB().fit(codes, y)
"""
PARSERS = {
    "polars `read_csv`": "import sys, polars; polars.read_csv(sys.argv[1])",
    "polars streaming, keeping no rows": "import sys, polars as pl; "
    "pl.scan_csv(sys.argv[1]).null_count().collect(engine='streaming')",
    "pyarrow `read_csv`": "import sys, pyarrow.csv; pyarrow.csv.read_csv(sys.argv[1])",
}


def measure(*words, repeats=1):
    """Return the least seconds that Python took with these arguments, and its peak megabytes."""
    results = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"Failed: {words}")
        unit = 2**20 if sys.platform == "darwin" else 2**10
        results.append((time.perf_counter() - start, usage.ru_maxrss / unit))
    return min(results)


def commands(data, folder):
    plain, tuned = folder / "plain.nb", folder / "default.nb"
    train = ("-m", "naivete", "train", data, "--target", "label")
    return {
        "train --plain": (*train, "--plain", "-o", plain),
        "train": (*train, "-o", tuned),
        "predict PLAIN_MODEL": ("-m", "naivete", "predict", plain, data),
        "predict": ("-m", "naivete", "predict", tuned, data),
        "evaluate --model": ("-m", "naivete", "evaluate", data, "--model", tuned),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--folder", type=Path, help="where to write the files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        folder, sizes = Path(name), (1000, arguments.rows // 10, arguments.rows)
        tiny, tenth, large = files = [folder / f"{size}.csv" for size in sizes]
        for file, size in zip(files, sizes, strict=True):
            measure("-c", MAKE, file, size)
        for words in commands(tiny, folder).values():
            measure(*words)  # Compiles the kernels, if they are not cached yet.

        parsing = {name: measure("-c", code, large, repeats=2) for name, code in PARSERS.items()}
        fastest = min(parsing.values())[0]
        peers = {
            "pandas + scikit-learn": measure("-c", SCIKIT_LEARN, large),
            "the same, on category codes": measure("-c", SCIKIT_LEARN_ON_CODES, large),
        }
        title = f"{arguments.rows:,} rows, {large.stat().st_size / 1e9:.1f} GB"
        header(title, "seconds", "times the fastest parse", "peak MB", "peak MB on a tenth")
        for name, (seconds, peak) in (parsing | peers).items():
            row(name, f"{seconds:.1f}", ratio(seconds, fastest), f"{peak:,.0f}", "")
        smaller = {name: measure(*words)[1] for name, words in commands(tenth, folder).items()}
        for name, words in commands(large, folder).items():
            seconds, peak = measure(*words)
            peaks = f"{peak:,.0f}", f"{smaller[name]:,.0f}"
            row(f"`naivete {name}`", f"{seconds:.1f}", ratio(seconds, fastest), *peaks)


if __name__ == "__main__":
    main()
