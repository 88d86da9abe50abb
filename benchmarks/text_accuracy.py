"""Accuracy and log-loss on the public text sets, and spam caught at 0.1% false positives.

    python benchmarks/text_accuracy.py

The sets, the splits and the peers' accuracy come from ../shared.
"""

import sys

import numpy as np
import pandas as pd
from accuracy import SHARED, cells, fit_predict
from sklearn.metrics import roc_curve
from sklearn.model_selection import cross_val_predict
from text import bayes_pipeline
from timing import detail, header, row

from naivete import NaiveBayes


def accuracy(protocol):
    peers = pd.read_csv(SHARED / "data" / "peers.csv", index_col=["data", "peer"])
    header("set", "default", "plain", "CountVectorizer + MultinomialNB", "tf-idf + linear SVM")
    figures = {}
    for path in sorted((SHARED / "data" / "text").glob("*.csv")):
        ours = [protocol.measure(path, fit_predict(plain=plain)) for plain in (False, True)]
        figures[path.stem] = [*ours, *(peers.loc[path.stem, p] for p in ("text_nb", "text_svm"))]
    figures["mean"] = np.mean(list(figures.values()), axis=0)
    for name, (*models, (svm, _)) in figures.items():
        row(name, *cells(models), f"{svm:.1%}")


def recall(labels, scores):
    false_alarms, caught, _ = roc_curve(
        labels, scores[:, 1] - scores[:, 0], drop_intermediate=False
    )
    return f"{caught[false_alarms <= 0.001].max():.1%}"


def spam(protocol):
    frame, labels, [(train, test)] = protocol.load(SHARED / "data" / "text" / "sms_spam.csv")
    texts = frame.text
    models = {
        "default": NaiveBayes(),
        "plain": NaiveBayes(plain=True),
        "CountVectorizer + MultinomialNB": bayes_pipeline(),
    }
    caught = []
    for name, model in models.items():
        split = model.fit(texts[train], labels[train]).predict_log_proba(texts[test])
        folds = cross_val_predict(model, texts, labels, method="predict_log_proba")
        detail(name, "spam caught in the test quarter", recall(labels[test], split))
        caught.append(recall(labels, folds))
    row("sms_spam in five folds: spam caught at 0.1% false positives", *caught, "")


if __name__ == "__main__":
    sys.path.insert(0, str(SHARED / "tools"))
    import protocol

    accuracy(protocol)
    spam(protocol)
