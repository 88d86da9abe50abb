"""The default model of a table when rows come in batches, and when most have no label.

python benchmarks/learning.py [updates] [unlabeled]
"""

import copy
import sys
import warnings

import numpy as np
from public import every_table, load
from timing import detail, header, row

from naivete import NaiveBayes


def figures(model, frame, y):
    """Return the accuracy and log-loss on the rows whose class the model knows."""
    frame, y = frame[np.isin(y, model.classes_)], y[np.isin(y, model.classes_)]
    logs, truth = model.predict_log_proba(frame), model.classes_.searchsorted(y)
    return (logs.argmax(axis=1) == truth).mean(), -logs[np.arange(len(y)), truth].mean()


def updates():
    header("log-loss", "a fifth of the rows", "then eight updates", "one fit of all")
    found = []
    for name in every_table("modern"):
        frame, y, train, test = load(name)
        train = np.random.default_rng(0).permutation(train)
        first, rest = np.split(train, [len(train) // 5])
        start = NaiveBayes().fit(frame.iloc[first], y[first])
        model = copy.copy(start)
        for rows in np.array_split(rest, 8):
            model.partial_fit(frame.iloc[rows], y[rows])
        test = test[np.isin(y[test], start.classes_)]
        models = start, model, NaiveBayes().fit(frame.iloc[train], y[train])
        found.append([figures(own, frame.iloc[test], y[test])[1] for own in models])
        detail(name, *(f"{loss:.3f}" for loss in found[-1]))
    before, updated, refitted = np.mean(found, axis=0)
    row(f"mean of {len(found)} tables", f"{before:.3f}", f"{updated:.3f}", f"{refitted:.3f}")
    row("share of the refit's gain", "", f"{(before - updated) / (before - refitted):.0%}", "")


def unlabeled():
    header(
        "accuracy / log-loss on the 32 tables", "labelled rows alone", "with the rest unlabelled"
    )
    for n_labels in 40, 100:
        found = []
        for name in every_table("tables"):
            frame, y, train, test = load(name)
            for seed in 0, 1:
                order = np.random.default_rng(seed).permutation(train)
                known, rest = order[:n_labels], frame.iloc[order[n_labels:12_000]]
                models = (
                    NaiveBayes().fit(frame.iloc[known], y[known], unlabeled=u) for u in (None, rest)
                )
                found.append([figures(model, frame.iloc[test], y[test]) for model in models])
        row(f"{n_labels} labels", *(f"{a:.1%} / {loss:.3f}" for a, loss in np.mean(found, axis=0)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sections = {"updates": updates, "unlabeled": unlabeled}
    for section in sys.argv[1:] or sections:
        sections[section]()
