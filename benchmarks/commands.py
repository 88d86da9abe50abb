"""Each command as a whole process, beside a pandas + scikit-learn script."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from shapes import labels, mixed_table
from timing import detail, duration, header, ratio, row

# Arguments: the file, and "train", "predict" or "evaluate".
SCRIPT = """
import pickle, sys, pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
frame = pd.read_csv(sys.argv[1])
y = frame.pop("label")
words = (OrdinalEncoder(), make_column_selector(dtype_exclude="number"))
model = make_pipeline(make_column_transformer(words, remainder="passthrough"), GaussianNB())
if sys.argv[2] == "train":
    pickle.dump(model.fit(frame, y), open("model.pickle", "wb"))
elif sys.argv[2] == "predict":
    model = pickle.load(open("model.pickle", "rb"))
    pd.DataFrame(model.predict_proba(frame)).to_csv("scored.csv")
else:
    print(cross_val_score(model, frame, y).mean())
"""
# Each command, and the job of the script that it stands beside.
COMMANDS = {
    "train data.csv --target label --plain -o plain.nb": "train",
    "predict plain.nb data.csv -o scored.csv": "predict",
    "train data.csv --target label -o default.nb": "train",
    "predict default.nb data.csv -o scored.csv": "predict",
    "evaluate data.csv --target label --plain": "evaluate",
    "update plain.nb data.csv": "train",
    "merge plain.nb plain.nb -o both.nb": None,
    "show default.nb": None,
    "export default.nb --to sql": None,
}


def run(words, folder, repeats=1, **environment):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        options = {"cwd": folder, "env": os.environ | environment, "capture_output": True}
        subprocess.run([sys.executable, *words], check=True, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def naivete(command, folder, **options):
    return run(["-m", "naivete", *command.split()], folder, **options)


def write_data(folder, rows):
    frame = mixed_table(rows).round(4)
    frame["label"] = (frame.x0 + frame.x1 * frame.x2 > labels(rows, 2)).map({True: "y", False: "n"})
    frame.to_csv(folder / "data.csv", index=False)


def column(folder, rows):
    write_data(folder, rows)
    jobs = ("train", "predict", "evaluate")
    peer = {job: run(["-c", SCRIPT, "data.csv", job], folder, 1 + (rows < 1e4)) for job in jobs}
    for command, job in COMMANDS.items():
        own = naivete(command, folder, repeats=2)
        yield f"{duration(own)} ({ratio(peer[job], own)})" if job else duration(own)


def main(folder):
    columns = [list(column(folder, rows)) for rows in (1000, 500_000)]
    header("command", "1,000 rows", "500,000 rows")
    for command, *cells in zip(COMMANDS, *columns, strict=True):
        (row if COMMANDS[command] else detail)(f"`{command}`", *cells)
    write_data(folder, 1000)
    commands = list(COMMANDS)
    for name, pair in (("plain", commands[:2]), ("default", commands[2:4])):
        cache = str(folder / f"{name}-cache")
        times = [duration(naivete(command, folder, NUMBA_CACHE_DIR=cache)) for command in pair]
        row(f"{name} model with an empty cache: train, then predict", ", ".join(times), "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
