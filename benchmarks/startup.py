"""Small jobs as whole processes with an empty kernel cache, as in a new container."""

import tempfile
from pathlib import Path

from commands import naivete, run, write_data
from text_corpus import make_corpus
from timing import duration, header, row

from naivete import NaiveBayes

ROUNDS = 7
IRIS = """
from sklearn.datasets import load_iris
from {} import GaussianNB
X, y = load_iris(return_X_y=True)
print(GaussianNB().fit(X, y).predict(X))
"""
TEXT = """
import naivete
print(naivete.read_model("text.nb").predict_one("Are we still on for lunch today? Call me at 12."))
"""
PEER = "fit and predict Iris with scikit-learn's `GaussianNB`"
JOBS = {
    PEER: ["-c", IRIS.format("sklearn.naive_bayes")],
    "the same script with naivete's": ["-c", IRIS.format("naivete")],
    "`naivete predict`: a default model, three rows": [
        "-m",
        "naivete",
        "predict",
        "table.nb",
        "new.csv",
    ],
    "`read_model`, and one short text": ["-c", TEXT],
}


def write_models(folder):
    write_data(folder, 5000)
    naivete("train data.csv --target label -o table.nb", folder)
    lines = (folder / "data.csv").read_text().splitlines(keepends=True)
    (folder / "new.csv").write_text("".join(lines[:4]))
    NaiveBayes().fit(*make_corpus(megabytes=0.5)).save(folder / "text.nb")


def main(folder):
    write_models(folder)
    times = {name: [] for name in JOBS}
    # The jobs take turns, so that a busy spell slows them alike.
    for _ in range(ROUNDS):
        for name, words in JOBS.items():
            times[name].append(run(words, folder, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)))
    header("with an empty cache", "time", "share of the first")
    for name, seconds in times.items():
        row(name, duration(min(seconds)), f"{min(seconds) / min(times[PEER]):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
