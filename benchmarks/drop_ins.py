"""The drop-in estimators beside their peers: python benchmarks/drop_ins.py [WORD...]

Words choose the cases whose names hold one of them. Each ratio is over the faster of
scikit-learn and, for predictions from an array of floats, onnxruntime running skl2onnx's graph of
scikit-learn's model. A star marks the cells in which that was onnxruntime.
"""

import statistics
import sys
import tracemalloc
from functools import partial

import numpy as np
import onnxruntime
import scipy.sparse
import skl2onnx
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
    zipf_words,
)
from timing import detail, duration, header, ratio, row, seconds

import naivete
from naivete.parallel.allowance import allowed_threads

F = np.asfortranarray
# The Gaussian graph holds rows x columns x classes numbers. Beyond this many, it is timed on the
# first rows, and scaled.
GRAPH_NUMBERS = 20_000_000


def counts32(rows, columns):
    return codes(rows, columns, 4, np.uint8).astype(np.float32)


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
    "Gaussian, float32 F order, 300k x 40": (lambda: F(normal(300_000, 40, np.float32)), 5),
    "Gaussian, F order, 300k x 40": (lambda: F(normal(300_000, 40)), 5),
    "Gaussian, pandas, 300k x 40": (lambda: as_pandas_of_two_types(normal(300_000, 40)), 5),
    "Gaussian, polars, 300k x 40": (lambda: as_polars(normal(300_000, 40)), 5),
    "Gaussian, Arrow, 300k x 40": (lambda: as_arrow(normal(300_000, 40)), 5),
    "Gaussian, pandas, 150 x 4": (lambda: as_pandas(normal(150, 4)), 3),
    "Multinomial, 150 x 4": (lambda: codes(150, 4, 9), 3),
    "Multinomial, 2M x 3": (lambda: codes(2_000_000, 3, 9), 2),
    "Multinomial, float64, 50k x 500": (lambda: codes(50_000, 500, 4) * 1.0, 10),
    "Multinomial, float64, 10k x 500": (lambda: codes(10_000, 500, 4) * 1.0, 1000),
    "Multinomial, float32, 50k x 500": (lambda: counts32(50_000, 500), 10),
    "Multinomial, float32, 30k x 784": (lambda: counts32(30_000, 784), 2),
    "Multinomial, float32, 10k x 500": (lambda: counts32(10_000, 500), 150),
    "Multinomial, F order, 50k x 500": (lambda: F(codes(50_000, 500, 4) * 1.0), 10),
    "Multinomial, int64, 200 x 100k": (lambda: codes(200, 100_000, 4), 5),
    "Multinomial, CSR 200k x 50k": (lambda: words(200_000, 50_000, 30, np.int64), 2),
    "Multinomial, CSR 20k x 5k": (lambda: words(20_000, 5000, 30), 1000),
    "Multinomial, Zipf CSR 200k x 50k": (lambda: zipf_words(200_000, 50_000, 40), 8),
    "Multinomial, CSC 200k x 50k": (lambda: words(200_000, 50_000, 30).tocsc(), 8),
    "Complement, float32 CSR 200k x 50k": (lambda: words(200_000, 50_000, 30, np.float32), 8),
    "Bernoulli, 150 x 4": (lambda: bits(150, 4), 3),
    "Bernoulli, bool, 500k x 60": (lambda: bits(500_000, 60).view(bool), 10),
    "Bernoulli, float32 F order, 100k x 200": (lambda: F(normal(100_000, 200, np.float32)), 3),
    "Bernoulli, float32, 50k x 500": (lambda: counts32(50_000, 500), 10),
    "Bernoulli, Zipf CSR 200k x 50k": (lambda: zipf_words(200_000, 50_000, 40), 2),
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


def runtime_seconds(model, X):
    """Return onnxruntime's time for each call that it has. One graph gives both answers."""
    if not isinstance(X, np.ndarray) or X.dtype.kind != "f":
        return {}
    if hasattr(model, "n_categories_"):  # skl2onnx's graph of it does not load for doubles.
        return {}
    per_row = np.size(getattr(model, "theta_", 0))
    some = X[: max(1, GRAPH_NUMBERS // per_row)]
    some = some if len(some) == len(X) else some.copy("K")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = allowed_threads()
    # Its idle threads would otherwise spin on the cores that naivete is timed on next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    graph = skl2onnx.to_onnx(model, X[:1], options={"zipmap": False}).SerializeToString()
    run = partial(onnxruntime.InferenceSession(graph, options).run, None)
    whole = seconds(partial(run, {"X": some}), 0.1) * len(X) / len(some)
    one = seconds(partial(run, {"X": X[:1].copy()}), 0.05)
    return {"predict": whole, "predict_proba": whole, "predict_proba, 1 row": one}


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
    runtime = runtime_seconds(theirs["predict"].func.__self__, X)
    cells, ratios = [], []
    for call in ours:
        peer, own = times[call]
        best = min(peer, runtime.get(call, peer))
        cells.append(f"{ratio(best, own)}{'*' if best < peer else ''} ({duration(own)})")
        ratios.append((peer / own, best / own))
    if with_memory:
        speeds = [size_in_bytes(X) / times[call][1] / 1e9 for call in ("fit", "predict")]
        cells += ["{:.0f}, {:.0f}".format(*speeds)]
        cells += [f"{extra_memory(getattr(naivete, family), X, y):.0%}"]
    (row if with_memory else detail)(f"{name}; {n_classes:,} classes", *cells)
    return ratios


def summary(ratios):
    return f"{statistics.geometric_mean(ratios):.1f}x, {min(ratios):.1f}x"


def main(wanted):
    names = list(calls(naivete.GaussianNB, normal(4, 2), labels(4, 2)))
    header("input", *names, "GB/s: fit, predict", "extra memory")
    found = {
        name: compare(name, *case, with_memory=name in HEADLINE)
        for name, case in (HEADLINE | GRID).items()
        if not wanted or any(word in name for word in wanted)
    }
    header("geometric mean, and lowest", *names)
    for family in dict.fromkeys(name.split(",")[0] for name in found):
        own = np.array([ratios for name, ratios in found.items() if name.startswith(family)])
        row(f"{family}, {len(own)} inputs", *map(summary, own[..., 1].T))
    over_scikit_learn, over_faster = np.reshape(list(found.values()), (-1, 2)).T
    print(f"\nAll {len(over_faster)} ratios: {summary(over_faster)}.", end=" ")
    print(f"Over scikit-learn alone: {summary(over_scikit_learn)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
