"""Try each limit that the manual states, at the limit and just past it. It needs Linux.

    python benchmarks/limits.py [TRIAL...]

Each try is a process with a cap on memory and time. At the limit the call must work, and past it
must be refused quickly. The exit status is 1 if any does not.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse
from PIL import Image
from timing import duration, header, row

import naivete

MAX_BYTES, MAX_SECONDS, MAX_REFUSAL_SECONDS = 14 << 30, 300, 2.0
random = np.random.default_rng(0)
TRIALS = {}


def trial(what, limit, step=1):
    """Register a function that makes input of a size, and returns the call that is timed."""

    def register(make):
        TRIALS[make.__name__] = what, limit, step, make
        return make

    return register


def table(n_rows, n_columns, n_classes):
    y = np.arange(n_rows) % n_classes
    return random.normal(y[:, np.newaxis], 1, (n_rows, n_columns)), y


def numerals(n):
    return pa.array(np.arange(n)).cast(pa.string())


def texts(n_words, n_classes, prefix="w"):
    """Return texts that hold this many distinct words, and their labels."""
    words = pc.binary_join_element_wise(prefix, numerals(n_words), "").cast("large_string")
    ends = np.linspace(0, n_words, 10_001).astype(int)
    space = pa.scalar(" ", pa.large_string())
    column = pc.binary_join(pa.LargeListArray.from_arrays(ends, words), space)
    return pa.table({"text": column}), np.arange(10_000) % n_classes


def plain(**settings):
    return naivete.NaiveBayes(plain=True, **settings)


@trial("classes, plain model", 50_000)
def classes(n):
    return partial(plain().fit, *table(3 * n, 4, n))


@trial("classes, default model", 50_000)
def default_classes(n):
    return partial(naivete.NaiveBayes().fit, *table(3 * n, 4, n))


@trial("columns of numbers, default model", 20_000)
def default_columns(n):
    return partial(naivete.NaiveBayes().fit, *table(100, n, 2))


@trial("such columns times classes", 3_000_000, step=1000)
def default_cells(n):
    return partial(naivete.NaiveBayes().fit, *table(3000, n // 1000, 1000))


@trial("columns times classes, counted", 1 << 29, step=1 << 10)
def counts(n):
    X = scipy.sparse.eye_array(1 << 10, n >> 10, format="csr")
    return partial(naivete.MultinomialNB().fit, X, np.arange(1 << 10))


@trial("categories in a column", 2_000_000)
def categories(n):
    return partial(
        plain(columns="categorical").fit, pa.table({"id": numerals(n)}), np.arange(n) % 2
    )


@trial("bytes in one text", 100_000_000)
def text_bytes(n):
    return partial(plain(columns="text").fit, [("spam " * (n // 5 + 1))[:n], "ham"], [0, 1])


@trial("words, plain model", 30_000_000)
def words(n):
    return partial(plain(columns="text").fit, *texts(n, 2))


@trial("words times classes, plain model", 250_000_000, step=1000)
def word_counts(n):
    return partial(plain(columns="text").fit, *texts(n // 1000, 1000))


@trial("bytes of distinct words, plain model", 1_000_000_000, step=10_000_000)
def word_bytes(n):
    column = [f"{number:08}".rjust(100_000, "a") for number in range(n // 100_000)]
    X = pa.table({"text": pa.array(column, pa.large_string())})
    return partial(plain(columns="text").fit, X, np.arange(len(X)) % 2)


@trial("classes in an evaluation", 5000)
def evaluated_classes(n):
    return partial(naivete.evaluate, naivete.GaussianNB(), *table(5 * n, 2, n))


@trial("held-out probabilities", 1 << 29, step=1 << 10)
def held_out(n):
    return partial(naivete.evaluate, naivete.GaussianNB(), *table(n >> 10, 2, 1 << 10))


@trial("bytes in a row", (64 << 20) - 1, step=2)
def row_bytes(n):
    Path("a.csv").write_text("label,text\na,b\n" + "a," + "x" * (n - 3) + "\n")
    return partial(naivete.read_table, "a.csv")


@trial("bytes in a file of a folder of texts", 64 << 20)
def file_bytes(n):
    Path("texts/a").mkdir(parents=True)
    Path("texts/a/1.txt").write_text("x" * n)
    return partial(naivete.read_table, "texts")


@trial("cells in a row", 100_000)
def row_cells(n):
    pd.DataFrame(np.ones((3, n), int)).add_prefix("c").to_csv("a.csv", index=False)
    return partial(naivete.read_table, "a.csv")


@trial("cells of a nearly empty sheet", 5_000_000, step=1000)
def sheet(n):
    book = openpyxl.Workbook()
    for line in [("size", "label"), (1, "a"), (2, "b")]:
        book.active.append(line)
    book.active.cell(n // 1000, 1000, "stray")
    book.save("a.xlsx")
    return partial(naivete.read_table, "a.xlsx")


@trial("pixels of a scanned picture", 70_000_000, step=10_000)
def pixels(n):
    Image.new("L", (10_000, n // 10_000), 200).save("a.png")
    model = naivete.ImageNB().fit(random.random((20, 20, 20)), np.arange(20) % 2)
    return partial(model.scan, "a.png")


@trial("terms times classes in SQL", 100_000, step=100)
def sql_terms(n):
    return partial(plain().fit(*table(300, n // 100, 100)).to_sql, "data")


@trial("numbers in the tables of SQL", 10_000_000, step=200)
def sql_numbers(n):
    # The table has a line for unknown values too.
    X = pa.table({"id": numerals(n // 100 - 1)})
    return partial(plain(columns="categorical").fit(X, np.arange(len(X)) % 100).to_sql, "data")


def attempt(name, size):
    """Print the outcome, the seconds and the process's peak memory."""
    resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
    call = TRIALS[name][-1](size)
    start, outcome = time.perf_counter(), "works"
    try:
        call()
    except naivete.InputError as error:
        outcome = "refused"
        print(error, file=sys.stderr)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps([outcome, time.perf_counter() - start, peak]))


def tried(name, size):
    command = [sys.executable, Path(__file__).resolve(), "--try", name, str(size)]
    with tempfile.TemporaryDirectory() as folder:
        try:
            return json.loads(subprocess.check_output(command, cwd=folder, timeout=MAX_SECONDS))
        except subprocess.SubprocessError:
            return "fails", MAX_SECONDS, MAX_BYTES


def main(names):
    header("what", "limit", "at the limit", "just past it")
    is_sound = True
    for name in names:
        what, limit, step, _ = TRIALS[name]
        at, past = tried(name, limit), tried(name, limit + step)
        is_sound &= (at[0], past[0]) == ("works", "refused") and past[1] < MAX_REFUSAL_SECONDS
        cells = [
            f"{how} in {duration(took)}, {peak / 1e9:.1f} GB" for how, took, peak in (at, past)
        ]
        row(what, f"{limit:,}", *cells)
    return is_sound


if __name__ == "__main__":
    if sys.argv[1:2] == ["--try"]:
        attempt(sys.argv[2], int(sys.argv[3]))
    else:
        sys.exit(not main(sys.argv[1:] or TRIALS))
