"""Sets of classes, scorecards and drift on the public data, beside their peers.

python benchmarks/decisions.py [sets] [scorecards] [drift] [report]

The data and the splits come from ../shared. The scorecards' peer needs `pip install optbinning`.
"""

import sys
import warnings
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from public import SHARED, protocol
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from timing import detail, header, row

from naivete import NaiveBayes, evaluate, write_report

COVERAGES = (0.9, 0.95)
CREDIT = ("modern/heloc.csv.gz", "tables/credit-g.csv", "modern/give-me-credit.csv.gz")


def split_conformal(frame, y, train, test):
    """LightGBM learns from three quarters of the rows, and the rest set its threshold."""
    from lightgbm import LGBMClassifier

    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    frame.columns = [f"c{place}" for place in range(frame.shape[1])]
    held, fitted = np.split(np.random.default_rng(0).permutation(train), [len(train) // 4])
    model = LGBMClassifier(verbose=-1, n_jobs=1).fit(frame.iloc[fitted], y[fitted])
    chances = np.zeros((len(y), y.max() + 1))
    chances[:, model.classes_] = model.predict_proba(frame)
    scores = np.append(-1, np.sort(chances[held, y[held]]))
    return [chances[test] >= scores[int((1 - c) * len(scores))] for c in COVERAGES]


def own_sets(frame, y, train, test):
    model = NaiveBayes().fit(frame.iloc[train], y[train])
    sets = np.zeros((len(COVERAGES), len(test), y.max() + 1), bool)
    sets[..., model.classes_] = [model.predict_set(frame.iloc[test], c) for c in COVERAGES]
    return sets


def coverage_and_size(method, frame, y, splits):
    sets = np.concatenate([method(frame, y, *split) for split in splits], axis=1)
    truth = y[np.concatenate([test for _, test in splits])]
    return [(own[np.arange(len(truth)), truth].mean(), own.sum(axis=1).mean()) for own in sets]


def sets():
    def cells(figures):
        return [f"{covered:.1%} / {size:.2f}" for covered, size in figures]

    header(
        "coverage / size", *(f"{name}, {c}" for name in ("naivete", "LightGBM") for c in COVERAGES)
    )
    for folder, methods in ("tables", [own_sets, split_conformal]), ("text", [own_sets]):
        results = []
        for path in sorted((SHARED / "data" / folder).glob("*.csv")):
            frame, y, splits = protocol.load(path)
            if y.max() > 1:
                results.append([f for m in methods for f in coverage_and_size(m, frame, y, splits)])
                detail(path.stem, *cells(results[-1]))
        means = cells(np.mean(results, axis=0))
        row(f"{folder}, mean of {len(results)} sets", *means, *[""] * (4 - len(means)))


def optbinning_auc(frame, y, train, test):
    from optbinning import BinningProcess, Scorecard

    words = list(frame.select_dtypes(exclude="number"))
    frame = frame.astype(dict.fromkeys(words, object))
    binning = BinningProcess(list(frame), categorical_variables=words)
    card = Scorecard(binning, LogisticRegression(max_iter=1000))
    card.fit(frame.iloc[train], y[train], metric_missing="empirical")
    return roc_auc_score(y[test], card.predict_proba(frame.iloc[test])[:, 1])


def scorecards():
    header("AUC", "model", "its card", "optbinning's card")
    for name in CREDIT:
        frame, y, splits = protocol.load(SHARED / "data" / name)
        figures = []
        for train, test in splits:
            model = NaiveBayes(max_order=1).fit(frame.iloc[train], y[train])
            card = model.scorecard(test=(frame.iloc[test], y[test]))
            peer = optbinning_auc(frame, y, train, test) if find_spec("optbinning") else np.nan
            figures.append([card.attrs["model_auc"], card.attrs["auc"], peer])
        row(Path(name).name.split(".")[0], *(f"{x:.4f}" for x in np.mean(figures, 0)))


def drift():
    header("model", "tables with a false alarm", "columns x 1.5 that raise one")
    for plain in False, True:
        false, caught, paths = [], [], sorted((SHARED / "data" / "tables").glob("*.csv"))
        for path in paths:
            frame, y, [(train, test), *_] = protocol.load(path)
            model, new = NaiveBayes(plain=plain).fit(frame.iloc[train], y[train]), frame.iloc[test]
            fresh = model.drift(new)
            false += [path.stem] if fresh.attrs["drifted"] else []
            for name in new[fresh["column"]].select_dtypes("number"):
                moved = model.drift(new.assign(**{name: new[name] * 1.5}))
                caught.append((name in moved.attrs["drifted"], (new[name] == 0).mean() < 0.5))
        caught = np.array(caught)
        dense, sparse = caught[caught[:, 1], 0], caught[~caught[:, 1], 0]
        found = f"{dense.sum()} of {len(dense)}; if mostly zero, {sparse.sum()} of {len(sparse)}"
        row("plain" if plain else "default", ", ".join(false) or "none", found)


def report():
    random = np.random.default_rng(0)
    X = random.normal(size=(20_000, 100))
    odds = X @ np.linspace(0.5, 0, 100) + (X[:, :20] * X[:, 20:40]).sum(axis=1) / 2
    result = evaluate(NaiveBayes(), X, random.logistic(size=len(X)) < odds, test_size=0.2)
    with TemporaryDirectory() as folder:
        write_report(result, path := Path(folder, "report.html"))
        print(f"The report on a model of 100 columns takes {path.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (sets, scorecards, drift, report)}
    for name in sys.argv[1:] or parts:
        parts[name]()
