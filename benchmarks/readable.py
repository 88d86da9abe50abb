"""How far the default model can be read and trusted, on the public tables.

python benchmarks/readable.py [unknown] [reasons] [curves] [monotone] [sizes]
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from public import every_table, load, path_of, protocol
from sklearn.metrics import log_loss
from timing import detail, header, ratio, row, seconds

from naivete import NaiveBayes

BLANKED = (
    "wdbc diabetes heart-c wine penguins credit-g sonar spambase magic phoneme segment satimage "
    "pendigits banknote telco-churn car"
)
BUSINESS = "credit-g", "telco-churn", "heloc", "bank-churn"
# The direction of each column for the second class, as a lender would set it.
CONSTRAINTS = {
    "heloc": {"ExternalRiskEstimate": 1, "NetFractionRevolvingBurden": -1, "AverageMInFile": 1},
    "credit-g": {"duration": -1, "installment_commitment": -1, "age": 1},
}


def loss(model, frame, y):
    return log_loss(y, model.predict_proba(frame), labels=model.classes_)


def unknown():
    for share in 0.25, 0.5, 0.8:
        found = []
        for name in BLANKED.split():
            for seed in 0, 1:
                train, y, test, truth, left = protocol.blanked(path_of(name), share, seed)
                own = loss(NaiveBayes().fit(train, y), test, truth)
                refit = loss(NaiveBayes().fit(train[left], y), test[left], truth)
                found.append((own, refit, own + np.log(np.bincount(y) / len(y))[truth].mean()))
        own, refit, excess = np.transpose(found)
        figures = f"{own.mean():.3f}, {refit.mean():.3f}, {excess.max():+.3f}"
        row(
            f"{share:.0%} of columns unknown: log-loss, a refit's, worst case less the priors'",
            figures,
        )


def strongest(model, frame):
    evidence = np.diff(model.explain(frame).evidence)[..., 0]
    return np.argsort(-np.abs(evidence), axis=1)[:, :3], model.explain(frame[:1]).terms


def reasons():
    shares = []
    for name in BUSINESS:
        frame, y, train, test = load(name)
        random, found = np.random.default_rng(0), []
        for _ in range(6):
            rows = random.permutation(train)[: len(train) * 9 // 10]
            model = NaiveBayes().fit(frame.iloc[rows], y[rows])
            places, terms = strongest(model, frame.iloc[test])
            found.append(np.array(terms)[places])
        pairs = zip(found[::2], found[1::2], strict=True)
        shares.append(np.mean([(a[:, :, None] == b[:, None]).any(axis=2) for a, b in pairs]))
        times = [seconds(lambda c=c, f=frame: c(f)) for c in (model.explain, model.predict_proba)]
        detail(name, f"{shares[-1]:.1%}", ratio(*times))
    row(f"reasons shared, mean of {len(shares)} tables", f"{np.mean(shares):.1%}")


def curve_gap(model, frame, column):
    """Return the largest gap to brute-force partial dependence, and the range of that."""
    effect, some, curve, own = model.effect(column), frame[:1000], [], []
    for value in frame[column].dropna().quantile(np.linspace(0, 1, 9), interpolation="lower"):
        curve.append(np.diff(model.predict_log_proba(some.assign(**{column: value}))).mean())
        own.append(effect.evidence[(effect.low < value) & (value <= effect.high)].item())
    gaps = np.subtract(own, curve)
    return np.abs(gaps - gaps.mean()).max(), np.ptp(curve)


def curves():
    largest = {}
    for name in (*BUSINESS, "adult", "electricity", "magic"):
        frame, y, train, _ = load(name)
        frame = frame.iloc[np.random.default_rng(0).permutation(train)]
        model = NaiveBayes().fit(frame, y[frame.index])
        columns = [c for c in frame.select_dtypes("number") if model.column_kinds_[c] == "binned"]
        gaps, ranges = np.transpose([curve_gap(model, frame, column) for column in columns])
        largest[name], allowed = gaps.max(), (ranges / 10).clip(0.1)
        detail(name, f"{gaps.max():.3f}", f"{(gaps / allowed).max():.0%} of the allowance")
    worst = max(largest, key=largest.get)
    row(
        f"curves: largest gap in log-odds on {len(largest)} tables ({worst})",
        f"{largest[worst]:.3f}",
    )


def monotone():
    for name, directions in CONSTRAINTS.items():

        def fit_predict(train, y, test, **settings):
            model = NaiveBayes(**settings).fit(train, y)
            return model.classes_, model.predict_proba(test)

        free = protocol.measure(path_of(name), fit_predict)[1]
        bound = protocol.measure(path_of(name), partial(fit_predict, monotonic_cst=directions))[1]
        row(f"constraints: log-loss on {name}, without and with", f"{free:.3f}, {bound:.3f}")


def sizes():
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in every_table("tables"):
            frame, y, _, _ = load(name)
            NaiveBayes().fit(frame, y).save(Path(folder, name))
            found[name] = Path(folder, name).stat().st_size / 1000
            detail(name, f"{found[name]:,.0f} kB")
    kilobytes = list(found.values())
    row("files: mean and largest", f"{np.mean(kilobytes):,.0f} kB, {max(kilobytes):,.0f} kB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sections = {own.__name__: own for own in (unknown, reasons, curves, monotone, sizes)}
    header("measure", "result")
    for section in sys.argv[1:] or sections:
        sections[section]()
