"""The default model's accuracy and log-loss on made-up and bundled tables, beside peers.

python benchmarks/unseen.py [tables] [cases] [--seed N]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import detail, header, row
from unseen_cases import CASES
from unseen_tables import TABLES

from naivete import NaiveBayes

TEST_ROWS = 1000


def with_categories(frame):
    kinds = [frame[name].dtype.kind for name in frame]
    types = ["int64" if kind == "M" else "category" if kind == "O" else float for kind in kinds]
    return frame.astype(dict(zip(frame, types, strict=True))).set_axis(range(len(types)), axis=1)


def logistic():
    return make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())


# Each has a new model, and the form in which that takes a frame.
MODELS = {
    "default": (NaiveBayes, lambda frame: frame),
    "LightGBM": (lambda: LGBMClassifier(verbose=-1, n_jobs=1), with_categories),
    "logistic regression": (logistic, lambda f: pd.get_dummies(with_categories(f)).to_numpy(float)),
    "plain": (lambda: NaiveBayes(plain=True), lambda frame: frame),
}


def measure(model, X, y, n_rows):
    """Train on the first rows, and test on those of the rest whose class was among them."""
    new, prepare = MODELS[model]
    X = prepare(X) if isinstance(X, pd.DataFrame) else X
    fitted, is_known = new().fit(X[:n_rows], y[:n_rows]), np.isin(y[n_rows:], y[:n_rows])
    chances = fitted.predict_proba(X[n_rows:])[is_known]
    truth = fitted.classes_.searchsorted(y[n_rows:][is_known])
    own = chances[np.arange(len(truth)), truth].clip(1e-15)
    return (chances.argmax(axis=1) == truth).mean(), -np.log(own).mean()


def figures(model, table, seed):
    make, n_rows, draws = TABLES[table]
    drawn = (make(np.random.default_rng([seed, draw]), n_rows + TEST_ROWS) for draw in range(draws))
    return np.mean([measure(model, X, y, n_rows) for X, y in drawn], axis=0)


def cells(results):
    return [f"{accuracy:.1%} / {loss:.3f}" for accuracy, loss in results]


def tables(seed):
    header("accuracy / log-loss", *MODELS)
    results = []
    for table in TABLES:
        results.append([figures(model, table, seed) for model in MODELS])
        detail(table, *cells(results[-1]))
    row(f"mean of {len(results)} tables", *cells(np.mean(results, axis=0)))
    worst = np.argmax([own[1] - min(loss for _, loss in others) for own, *others in results])
    row(f"furthest behind: {list(TABLES)[worst]}", *cells(results[worst]))


def cases(seed):
    header("case", "measure", "default", "peer", "the peer's")
    for name, (case, draws) in CASES.items():
        found = [case(np.random.default_rng([seed, draw])) for draw in range(draws)]
        own, theirs = np.mean([(result[1], result[3]) for result in found], axis=0)
        row(name, found[0][0], f"{own:.3f}", found[0][2], f"{theirs:.3f}")


if __name__ == "__main__":
    sections = {"tables": tables, "cases": cases}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.sections:
        sections[name](arguments.seed)
