"""The drop-in estimators beside scikit-learn's: python benchmarks/drop_ins.py [WORD...]

Words choose the cases whose names hold one of them.
"""

import statistics
import sys
import tracemalloc
from functools import partial

import numpy as np
import scipy.sparse
import sklearn.naive_bayes
from shapes import (
    as_arrow,
    as_pandas,
    as_pandas_of_two_types,
    as_polars,
    bits,
    codes,
    labels,
    normal,
    words,
)
from timing import duration, header, ratio, row, seconds

import naivete

F = np.asfortranarray

# name: (maker of the input, number of classes)
HEADLINE = {
    "Gaussian, 1M x 50": (lambda: normal(1_000_000, 50), 10),
    "Categorical, 1M x 30, 12 levels": (lambda: codes(1_000_000, 30, 12), 10),
    "Bernoulli, uint8, 50k x 4,200": (lambda: bits(50_000, 4200), 2),
    "Multinomial, CSR 300k x 100k, 15M entries": (lambda: words(300_000, 100_000, 50), 20),
}
GRID = {
    "Gaussian, 150 x 4": (lambda: normal(150, 4), 3),
    "Gaussian, 2M x 3": (lambda: normal(2_000_000, 3), 2),
    "Gaussian, 10k x 20": (lambda: normal(10_000, 20), 1000),
    "Gaussian, 200 x 100k": (lambda: normal(200, 100_000), 2),
    "Gaussian, float32, 300k x 40": (lambda: normal(300_000, 40, np.float32), 5),
    "Gaussian, F order, 300k x 40": (lambda: F(normal(300_000, 40)), 5),
    "Gaussian, pandas, 300k x 40": (lambda: as_pandas_of_two_types(normal(300_000, 40)), 5),
    "Gaussian, polars, 300k x 40": (lambda: as_polars(normal(300_000, 40)), 5),
    "Gaussian, Arrow, 300k x 40": (lambda: as_arrow(normal(300_000, 40)), 5),
    "Gaussian, pandas, 150 x 4": (lambda: as_pandas(normal(150, 4)), 3),
    "Multinomial, 150 x 4": (lambda: codes(150, 4, 9), 3),
    "Multinomial, 2M x 3": (lambda: codes(2_000_000, 3, 9), 2),
    "Multinomial, float64, 50k x 500": (lambda: codes(50_000, 500, 4) * 1.0, 10),
    "Multinomial, float64, 10k x 500": (lambda: codes(10_000, 500, 4) * 1.0, 1000),
    "Multinomial, F order, 50k x 500": (lambda: F(codes(50_000, 500, 4) * 1.0), 10),
    "Multinomial, int64, 200 x 100k": (lambda: codes(200, 100_000, 4), 5),
    "Multinomial, CSR 200k x 50k": (lambda: words(200_000, 50_000, 30, np.int64), 2),
    "Multinomial, CSR 20k x 5k": (lambda: words(20_000, 5000, 30), 1000),
    "Multinomial, CSC 200k x 50k": (lambda: words(200_000, 50_000, 30).tocsc(), 8),
    "Complement, float32 CSR 200k x 50k": (lambda: words(200_000, 50_000, 30, np.float32), 8),
    "Bernoulli, 150 x 4": (lambda: bits(150, 4), 3),
    "Bernoulli, bool, 500k x 60": (lambda: bits(500_000, 60).view(bool), 10),
    "Bernoulli, float32 F order, 100k x 200": (lambda: F(normal(100_000, 200, np.float32)), 3),
    "Bernoulli, CSR 200k x 50k": (lambda: words(200_000, 50_000, 30), 8),
    "Categorical, 150 x 4": (lambda: codes(150, 4, 5), 3),
    "Categorical, 2M x 3": (lambda: codes(2_000_000, 3, 5), 2),
    "Categorical, 10k x 10": (lambda: codes(10_000, 10, 8), 1000),
    "Categorical, 500 x 5k": (lambda: codes(500, 5000, 3), 2),
    "Categorical, float64, 200k x 10, 5k levels": (lambda: codes(200_000, 10, 5000) * 1.0, 6),
    "Categorical, int8 pandas, 500k x 20": (lambda: as_pandas(codes(500_000, 20, 9, np.int8)), 4),
}


def calls(estimator, X, y):
    """Return the timed calls. The first prediction also smooths the counts, so it is one."""
    model, learner, first = estimator().fit(X, y), estimator().fit(X, y), X[:1]
    first = first.tocsr() if scipy.sparse.issparse(first) else first
    few, their_labels = (X[:100].tocsr() if scipy.sparse.issparse(X) else X[:100]), y[:100]
    return {
        "fit": lambda: estimator().fit(X, y),
        "predict": partial(model.predict, X),
        "predict_proba": partial(model.predict_proba, X),
        "fit, then predict": lambda: estimator().fit(X, y).predict(X),
        "partial_fit, 100 rows": partial(learner.partial_fit, few, their_labels),
        "predict_proba, 1 row": partial(model.predict_proba, first),
    }


def size_in_bytes(X):
    if scipy.sparse.issparse(X):
        return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    return np.asarray(X).nbytes


def extra_memory(estimator, X, y):
    """Return the peak of fit and predict beyond the model and the output, as a share of X."""
    tracemalloc.start()
    model = estimator().fit(X, y)
    output = model.predict(X)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del output
    return (peak - kept) / size_in_bytes(X)


def compare(name, make, n_classes, with_memory):
    X = make()
    y = labels(X.shape[0], n_classes)
    family = name.split(",")[0] + "NB"
    ours = calls(getattr(naivete, family), X, y)
    theirs = calls(getattr(sklearn.naive_bayes, family), X, y)
    times = {
        call: (seconds(theirs[call], 0.1, 1 + with_memory), seconds(ours[call], 0.15, 3))
        for call in ours
        if call != "fit, then predict"
    }
    both = times["fit"][0] + times["predict"][0]
    times["fit, then predict"] = (both, seconds(ours["fit, then predict"], 0.1))
    cells = [f"{ratio(*times[call])} ({duration(times[call][1])})" for call in ours]
    if with_memory:
        speeds = [size_in_bytes(X) / times[call][1] / 1e9 for call in ("fit", "predict")]
        cells += ["{:.0f}, {:.0f}".format(*speeds)]
        cells += [f"{extra_memory(getattr(naivete, family), X, y):.0%}"]
    row(f"{name}; {n_classes:,} classes", *cells)
    return [peer / own for peer, own in times.values()]


def main(wanted):
    names = list(calls(naivete.GaussianNB, normal(4, 2), labels(4, 2)))
    ratios = []
    for cases, extras in ((HEADLINE, ["GB/s: fit, predict", "extra memory"]), (GRID, [])):
        header("input", *names, *extras)
        for name, case in cases.items():
            if not wanted or any(word in name for word in wanted):
                ratios += compare(name, *case, with_memory=bool(extras))
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean of {len(ratios)} ratios: {mean:.1f}x. Lowest: {min(ratios):.1f}x.")


if __name__ == "__main__":
    main(sys.argv[1:])
