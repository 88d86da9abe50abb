"""What each of the default model's calls costs, on some rows and on ten times as many.

python benchmarks/scaling.py [WORD...]

Words choose the calls whose names hold one of them.
"""

import copy
import sys
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from default_speed import mixed_table
from text_corpus import make_corpus
from timing import detail, duration, header, row, seconds

import naivete
from naivete import NaiveBayes

SIZES = 2000, 20_000, 200_000
IN_MANUAL = "fit", "partial_fit", "predict_proba", "explain", "text: partial_fit"


def table_calls(model, simple, n_rows):
    random = np.random.default_rng(n_rows)
    X, y = mixed_table(n_rows, random)
    groups, weights = np.arange(n_rows) // 3, random.integers(1, 9, n_rows)
    gappy = X.assign(x0=X.x0.mask(random.random(n_rows) < 0.5))
    return {
        "fit": partial(NaiveBayes().fit, X, y),
        "fit, weights and groups": partial(NaiveBayes().fit, X, y, weights, groups),
        "fit, monotonic": partial(NaiveBayes(monotonic_cst={"x0": 1, "x15": 1}).fit, X, y),
        "fit 500 rows, the rest unlabelled": partial(
            NaiveBayes().fit, X[:500], y[:500], unlabeled=X
        ),
        "partial_fit": lambda: copy.copy(model).partial_fit(X, y),
        "predict_proba": partial(model.predict_proba, X),
        "predict_proba, unknown cells": partial(model.predict_proba, gappy),
        "predict_set": partial(model.predict_set, X),
        "explain": partial(model.explain, X),
        "explain, and the top three": lambda: model.explain(X).top(3),
        "drift": partial(model.drift, X),
        "predict_points": partial(simple.predict_points, X),
        "evaluate by a column": partial(naivete.evaluate, simple, X, y, by="c12", test_size=0.2),
    }


def text_calls(model, texts, y):
    return {
        "text: partial_fit": lambda: copy.copy(model).partial_fit(texts, y),
        "text: fit 200, the rest unlabelled": partial(
            NaiveBayes().fit, texts[:200], y[:200], unlabeled=texts
        ),
        "text: drift": partial(model.drift, texts),
    }


def single_calls(model, simple, X, y, path):
    cells = X[:1].to_dict("records")[0]
    return {
        "explain_one": partial(model.explain_one, cells),
        "partial_fit, one row": lambda: copy.copy(model).partial_fit(X[:1], y[:1]),
        "effect": partial(model.effect, "x1"),
        "without a column, and one row": lambda: model.without("x0").predict_one(cells),
        "scorecard": simple.scorecard,
        "save, and load": lambda: (model.save(path), naivete.load(path)),
        "to_sql": partial(model.to_sql, "rows"),
        "to_onnx": model.to_onnx,
    }


def main(words):
    def chosen(calls):
        return [name for name in calls if not words or any(word in name for word in words)]

    X, y = mixed_table(20_000, np.random.default_rng(0))
    model, simple = NaiveBayes().fit(X, y), NaiveBayes(max_order=1).fit(X, y)
    texts, labels = make_corpus(50)
    reader = NaiveBayes().fit(texts[-10_000:], labels[-10_000:])
    calls = [
        table_calls(model, simple, n) | text_calls(reader, texts[:n], labels[:n]) for n in SIZES
    ]
    header("call", *(f"{n:,} rows" for n in SIZES))
    growth = {}
    for name in chosen(calls[0]):
        times = np.array([seconds(own[name], 0.2) for own in calls])
        (row if name in IN_MANUAL else detail)(name, *map(duration, times))
        growth[name] = (times[1:] / times[:-1]).max()
    if worst := max(growth, key=growth.get, default=None):
        print(f"\nOf {len(growth)} calls, ten times the rows cost the most in", end=" ")
        print(f"*{worst}*: {growth[worst]:.1f} times the time.")
    with TemporaryDirectory() as folder:
        calls = single_calls(model, simple, X, y, Path(folder, "model.nb"))
        for name in chosen(calls):
            detail(name, duration(seconds(calls[name], 0.2)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
