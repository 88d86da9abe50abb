"""The p-value classifier beside SciPy, and repeated evaluation beside scikit-learn.

python benchmarks/pvalue.py [speed] [rejections] [--rows N]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import model_selection, naive_bayes
from sklearn.datasets import load_iris
from timing import detail, duration, header, ratio, row, seconds

import naivete

PENGUINS = Path(__file__).resolve().parents[2] / "shared" / "data" / "tables" / "penguins.csv"


def scipy_scores(X, y):
    """Return a function that gives each class's sum of log p-values through `t.logsf`."""
    classes = [X[y == label] for label in np.unique(y)]
    fits = [(x.mean(0), x.std(0, ddof=1) * np.sqrt(1 + 1 / len(x)), len(x) - 1) for x in classes]
    return lambda rows: np.stack(
        [stats.t.logsf(np.abs(rows - mean) / scale, df).sum(1) for mean, scale, df in fits], axis=1
    )


def scoring(n_rows):
    random = np.random.default_rng(0)
    for rows, columns, classes in ((n_rows, 20, 5), (n_rows // 500, 2000, 3), (150, 4, 3)):
        y = np.arange(rows) % classes
        X = random.normal(size=(rows, columns)) + random.normal(size=(classes, columns))[y]
        model, peer = naivete.PValueClassifier().fit(X, y), scipy_scores(X, y)
        start = time.perf_counter()
        expected = peer(X).argmax(axis=1)
        theirs = time.perf_counter() - start if rows > 1000 else seconds(lambda X=X, f=peer: f(X))
        assert (model.predict(X) == expected).all()
        fit, predict, typicality = (
            seconds(lambda call=call, given=given: call(*given))
            for call, given in (
                (model.fit, (X, y)),
                (model.predict, (X,)),
                (model.typicality, (X,)),
            )
        )
        name = f"p-values of {rows:,} x {columns:,}, {classes} classes"
        row(name, duration(predict), duration(theirs), ratio(theirs, predict))
        detail("fit, and typicality", duration(fit), duration(typicality))


def repeats():
    X, y = load_iris(return_X_y=True)
    splits = model_selection.StratifiedShuffleSplit(100, test_size=0.2, random_state=0)
    theirs = seconds(
        lambda: model_selection.cross_val_score(naive_bayes.GaussianNB(), X, y, cv=splits)
    )
    for model in (naivete.NaiveBayes(plain=True), naivete.PValueClassifier()):
        ours = seconds(lambda model=model: naivete.evaluate(model, X, y, repeats=100).to_dict())
        row(f"evaluate `{model}` on Iris", duration(ours), duration(theirs), ratio(theirs, ours))


def rejections():
    header("held-out rows", "rejected at 0.01", "by Fisher's method alone")
    sets = {"Iris": load_iris(return_X_y=True)}
    if PENGUINS.exists():
        penguins = pd.read_csv(PENGUINS).dropna(subset="body_mass_g")
        sets["penguins"] = penguins.select_dtypes("number").to_numpy(), penguins["class"].to_numpy()
    folds = model_selection.RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    for name, (X, y) in sets.items():
        rejected = []
        for train, test in folds.split(X, y):
            model = naivete.PValueClassifier().fit(X[train], y[train])
            fisher = stats.combine_pvalues(model.p_values(X[test]), axis=1).pvalue
            both = (model.typicality(X[test]), fisher)
            rejected.append([(fits.max(axis=1) < 0.01).mean() for fits in both])
        row(name, *(f"{rate:.1%}" for rate in np.mean(rejected, axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("sections", nargs="*", default=["speed", "rejections"])
    arguments = parser.parse_args()
    if "speed" in arguments.sections:
        header("work", "naivete", "peer", "ratio")
        scoring(arguments.rows)
        repeats()
    if "rejections" in arguments.sections:
        rejections()
