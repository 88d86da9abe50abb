"""The default model's accuracy and log-loss on the public tables, beside the plain model and peers.

python benchmarks/accuracy.py [TABLE...]

The tables, the splits and the peers' figures come from ../shared.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from public import SHARED, every_table, path_of, protocol
from timing import detail, header, row

from naivete import NaiveBayes

# For each set of tables: its title, its file of the peers' figures, and the peers.
SETS = {
    "modern": (
        "18 larger tables",
        "modern/peers.csv",
        {"catboost": "CatBoost", "ebm": "EBM", "lightgbm": "LightGBM"},
    ),
    "tables": (
        "32 classic tables",
        "peers.csv",
        {
            "lightgbm": "LightGBM",
            "khiops": "Khiops",
            "logistic": "logistic regression",
            "sklearn_nb": "scikit-learn naive Bayes",
        },
    ),
}


def fit_predict(**settings):
    def run(train, labels, test):
        model = NaiveBayes(**settings).fit(train, labels)
        return model.classes_, model.predict_proba(test)

    return run


def cells(figures):
    return [f"{accuracy:.1%} / {loss:.3f}" for accuracy, loss in figures]


def churn_costs():
    """Print the cost of errors on telco-churn, where a missed churner costs 5 false alarms."""
    frame, y, splits = protocol.load(path_of("telco-churn"))
    costs = np.zeros(2)
    for train, test in splits:
        model = NaiveBayes().fit(frame.iloc[train], y[train])
        for place, decider in enumerate([model, model.with_costs({0: 1, 1: 5})]):
            is_wrong = decider.predict(frame.iloc[test]) != y[test]
            costs[place] += is_wrong @ np.where(y[test] == 1, 5, 1)
    header("telco-churn", "cost")
    row("the likeliest class", f"{costs[0]:,.0f}")
    row("`with_costs`", f"{costs[1]:,.0f}")


def compare(folder, names):
    title, file, peers = SETS[folder]
    known = pd.read_csv(SHARED / "data" / file, index_col=["data", "peer"])
    header(f"accuracy / log-loss, {title}", "default", *peers.values(), "plain")
    results = []
    for name in names:
        default, plain = (
            protocol.measure(path_of(name), fit_predict(plain=p)) for p in (False, True)
        )
        theirs = [tuple(known.loc[(name, peer), ["accuracy", "log_loss"]]) for peer in peers]
        results.append([default, *theirs, plain])
        (row if folder == "modern" else detail)(name, *cells(results[-1]))
    row("**mean**", *cells(np.mean(results, axis=0)))
    losses = np.array(results)[..., 1]
    row(
        "tables with a lower log-loss than the default's",
        "",
        *(losses[:, 1:] < losses[:, :1]).sum(0),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    chosen = sys.argv[1:]
    for folder in SETS:
        if names := [name for name in every_table(folder) if not chosen or name in chosen]:
            compare(folder, names)
    if not chosen:
        churn_costs()
