"""The default model's accuracy and log-loss on the public tables, beside the plain model and peers.

python benchmarks/accuracy.py [TABLE...]

The tables, the splits and the peers' figures come from ../shared.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from timing import header, row

from naivete import NaiveBayes

SHARED = Path(__file__).resolve().parents[2] / "shared"
PEERS = {
    "lightgbm": "LightGBM",
    "khiops": "Khiops",
    "logistic": "logistic regression",
    "sklearn_nb": "scikit-learn naive Bayes",
}


def fit_predict(**settings):
    def run(train, labels, test):
        model = NaiveBayes(**settings).fit(train, labels)
        return model.classes_, model.predict_proba(test)

    return run


def cells(figures):
    return [f"{accuracy:.1%} / {loss:.3f}" for accuracy, loss in figures]


def churn_costs(protocol):
    """Print the cost of errors on telco-churn, where a missed churner costs 5 false alarms."""
    frame, y, splits = protocol.load(SHARED / "data" / "tables" / "telco-churn.csv")
    costs = np.zeros(2)
    for train, test in splits:
        model = NaiveBayes().fit(frame.iloc[train], y[train])
        for place, decider in enumerate([model, model.with_costs({0: 1, 1: 5})]):
            is_wrong = decider.predict(frame.iloc[test]) != y[test]
            costs[place] += is_wrong @ np.where(y[test] == 1, 5, 1)
    header("telco-churn", "cost")
    row("the likeliest class", f"{costs[0]:,.0f}")
    row("`with_costs`", f"{costs[1]:,.0f}")


def main(names):
    sys.path.insert(0, str(SHARED / "tools"))
    import protocol

    warnings.filterwarnings("ignore", "The least populated class")

    peers = pd.read_csv(SHARED / "data" / "peers.csv", index_col=["data", "peer"])
    paths = sorted((SHARED / "data" / "tables").glob("*.csv"))
    header("accuracy / log-loss", "default", *PEERS.values(), "plain")
    results = []
    for path in [path for path in paths if not names or path.stem in names]:
        default, plain = (protocol.measure(path, fit_predict(plain=p)) for p in (False, True))
        results.append([default, *(tuple(peers.loc[path.stem, peer]) for peer in PEERS), plain])
        row(path.stem, *cells(results[-1]))
    row("**mean**", *cells(np.mean(results, axis=0)))
    if not names:
        churn_costs(protocol)


if __name__ == "__main__":
    main(sys.argv[1:])
