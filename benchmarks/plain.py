"""The plain model on frames, and the calls that scikit-learn lacks: python benchmarks/plain.py"""

import os
import pickle
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import sklearn.naive_bayes as peer
from scipy.special import softmax
from shapes import bits, codes, labels, mixed_table, normal, words
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OrdinalEncoder
from timing import detail, duration, header, ratio, row, seconds

import naivete
from naivete import NaiveBayes

IN_MANUAL = ("pandas, ", "pandas strings", "pandas objects", "2,000")


class Assembled:
    """What a scikit-learn user must build for a mixed table: impute, encode, add two models."""

    def fit(self, frame, y):
        self.numbers = list(frame.select_dtypes("number"))
        self.others = [name for name in frame if name not in self.numbers]
        self.fill, self.coder = SimpleImputer(), OrdinalEncoder()
        self.gaussian = peer.GaussianNB().fit(self.fill.fit_transform(frame[self.numbers]), y)
        self.counts = peer.CategoricalNB().fit(self.coder.fit_transform(frame[self.others]), y)
        return self

    def predict_proba(self, frame):
        scores = self.gaussian.predict_joint_log_proba(self.fill.transform(frame[self.numbers]))
        scores += self.counts.predict_joint_log_proba(self.coder.transform(frame[self.others]))
        return softmax(scores - self.counts.class_log_prior_, axis=1)


def with_strings_as(frame, dtype):
    return frame.astype({name: dtype for name in frame if name.startswith("c")})


def cell(theirs, ours):
    time = seconds(ours, 0.15)
    return f"{ratio(theirs, time)} ({duration(time)})"


def frames():
    large = mixed_table(200_000)
    yield "pandas, 150 rows", mixed_table(150), None, 3
    yield "pandas strings, 200k rows", large, None, 3
    yield "pandas objects, 200k rows", with_strings_as(large, object), None, 3
    yield "pandas categories, 200k rows", with_strings_as(large, "category"), None, 3
    yield "polars, 200k rows", large, pl.from_pandas, 3
    yield "Arrow, 200k rows", large, pa.table, 3
    yield "40% of numbers missing, 200k rows", mixed_table(200_000, missing=0.4), None, 3
    yield "1,000 classes, 10k rows", mixed_table(10_000), None, 1000
    yield "2,000 numbers and 200 strings, 1k rows", mixed_table(1000, 2000, 200), None, 3


def mixed_tables():
    header("10 numbers and 5 strings", "fit", "predict_proba", "predict_proba_one")
    for name, frame, convert, n_classes in frames():
        X, y = convert(frame) if convert else frame, labels(len(frame), n_classes)
        first, other, model = frame[:1], Assembled(), NaiveBayes(plain=True).fit(X, y)
        record = first.iloc[0].to_dict()
        pairs = [
            (other.fit, (frame, y), model.fit, (X, y)),
            (other.predict_proba, (frame,), model.predict_proba, (X,)),
            (other.predict_proba, (first,), model.predict_proba_one, (record,)),
        ]
        cells = [cell(seconds(partial(f, *a), 0.05), partial(g, *b)) for f, a, g, b in pairs]
        (row if name.startswith(IN_MANUAL) else detail)(name, *cells)


ESTIMATORS = {
    "GaussianNB, 50 columns": (naivete.GaussianNB(), lambda n: normal(n, 50)),
    "BernoulliNB, 200 columns": (naivete.BernoulliNB(), lambda n: bits(n, 200)),
    "CategoricalNB, 30 columns": (naivete.CategoricalNB(), lambda n: codes(n, 30, 12)),
    "MultinomialNB, CSR, 100k columns": (naivete.MultinomialNB(), lambda n: words(n, 100_000, 20)),
    "plain, 15 mixed columns": (NaiveBayes(plain=True), mixed_table),
    "default, 15 mixed columns": (NaiveBayes(), mixed_table),
}


def other_calls(folder):
    """Saving is set beside pickle, which neither checks the file nor waits for the disk."""
    names = ["merge", "explain 10k rows", "its top(3)", "save (pickle)", "load (pickle)"]
    detail("5 classes", *names, "fit, predict: time for 1M rows over 100k")
    path, pickled = folder / "model.nb", folder / "model.pickle"
    for name, (model, make) in ESTIMATORS.items():
        times = []
        for rows in (1_000_000, 100_000):
            X, y = make(rows), labels(rows, 5)
            times.append([seconds(partial(model.fit, X, y)), seconds(partial(model.predict, X))])
        why = model.explain(X[:10_000])
        merges = model.model_.can("merge")
        detail(
            name,
            timed(model.merge, model) if merges else "-",
            timed(model.explain, X[:10_000]),
            timed(why.top, 3),
            f"{timed(model.save, path)} ({timed(write_pickle, model, pickled)})",
            f"{timed(naivete.load, path)} ({timed(read_pickle, pickled)})",
            "{:.1f}, {:.1f}".format(*np.divide(*times)),
        )


def timed(call, *arguments):
    return duration(seconds(partial(call, *arguments), 0.1))


def write_pickle(model, path):
    path.write_bytes(pickle.dumps(model))


def read_pickle(path):
    return pickle.loads(path.read_bytes())


if __name__ == "__main__":
    os.environ["NAIVETE_COMPILE"] = "always"  # A first call is timed by startup.py.
    mixed_tables()
    with tempfile.TemporaryDirectory() as scratch:
        other_calls(Path(scratch))
