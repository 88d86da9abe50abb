"""The default model's speed beside LightGBM's, both at their defaults and on all cores.

python benchmarks/default_speed.py [tables] [large] [shapes] [one] [--rows N]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from public import every_table, load
from timing import detail, duration, header, ratio, row, seconds

from naivete import NaiveBayes


def for_peer(frame):
    """LightGBM takes no strings or dates. Converting them is left out of its time."""
    frame = frame.astype({name: "int64" for name in frame if frame[name].dtype.kind == "M"})
    strings = [name for name in frame if frame[name].dtype.kind not in "fib"]
    frame = frame.astype(dict.fromkeys(strings, "category"))
    return frame.set_axis(range(frame.shape[1]), axis=1)


def once(call):
    return seconds(call, budget=0, fewest=1)


def fit_times(frame, y):
    theirs = for_peer(frame)
    return (
        seconds(lambda: NaiveBayes().fit(frame, y), budget=0.1),
        seconds(lambda: LGBMClassifier(verbose=-1).fit(theirs, y), budget=0.1, fewest=1),
    )


def compared(name, ours, theirs):
    return name, duration(ours), duration(theirs), ratio(theirs, ours)


def tables(_):
    for folder, title in ("tables", "classic"), ("modern", "larger"):
        times = {}
        for name in every_table(folder):
            frame, y, train, _ = load(name)
            times[name] = fit_times(frame.iloc[train], y[train])
            detail(*compared(name, *times[name]))
        total = np.sum(list(times.values()), axis=0)
        row(*compared(f"fit the {len(times)} {title} tables", *total))
        worst = max(times, key=lambda name: np.divide(*times[name]))
        row(*compared(f"the least ratio among them: {worst}", *times[worst]))


def mixed_table(n_rows, random):
    """Twenty columns of numbers and ten of categories, with curves and interactions."""
    numbers = random.normal(size=(20, n_rows))
    numbers[10:15] = np.exp(numbers[10:15])
    numbers[15:] = np.round(5 * numbers[15:])
    sizes = [2, 3, 4, 6, 8, 12, 20, 30, 50, 200]
    codes = [random.integers(size, size=n_rows) for size in sizes]
    score = numbers[0] + np.sin(2 * numbers[1]) + numbers[2] * numbers[3] + (numbers[10] > 1)
    score += numbers[4] * (codes[0] - 0.5) + 0.1 * numbers[15] - 0.3 * numbers[5] ** 2
    score += sum(
        random.normal(size=size)[line] / 2 for size, line in zip(sizes, codes, strict=True)
    )
    numbers[6, random.random(n_rows) < 0.1] = np.nan
    columns = {f"x{j}": line for j, line in enumerate(numbers)}
    for size, line in zip(sizes, codes, strict=True):
        columns[f"c{size}"] = pd.Categorical.from_codes(line, [f"v{v}" for v in range(size)])
    return pd.DataFrame(columns), (score + random.logistic(size=n_rows) > 0).astype(int)


def large(n_rows):
    frame, y = mixed_table(n_rows + 100_000, np.random.default_rng(0))
    train, test = frame[:n_rows], frame[n_rows:]
    models = NaiveBayes(), LGBMClassifier(verbose=-1)
    fits = [once(lambda m=m: m.fit(train, y[:n_rows])) for m in models]
    row(*compared(f"fit {n_rows:,} rows x 30 mixed columns", *fits))
    row(*compared("predict them", *(once(lambda m=m: m.predict_proba(train)) for m in models)))
    row("accuracy on new rows", *(f"{m.score(test, y[n_rows:]):.2%}" for m in models), "")


def shapes(_):
    random = np.random.default_rng(0)
    for n_rows, n_columns, n_classes, spread in (5000, 5000, 2, 0.04), (50_000, 30, 500, 1.0):
        y = random.integers(n_classes, size=n_rows + 2000)
        centres = spread * random.normal(size=(n_classes, n_columns))
        X = random.normal(size=(len(y), n_columns)) + centres[y]
        models = NaiveBayes(), NaiveBayes(plain=True)
        times = [once(lambda m=m, X=X, y=y: m.fit(X[2000:], y[2000:])) for m in models]
        scores = [f"{model.score(X[:2000], y[:2000]):.1%}" for model in models]
        row(f"fit {n_rows:,} x {n_columns:,}, {n_classes} classes", duration(times[0]), "", "")
        detail("accuracy, and the plain model's", *scores)


def one(_):
    frame, y = load("adult")[:2]
    model, cells = NaiveBayes().fit(frame, y), frame.iloc[:1].to_dict("records")[0]
    row(
        "predict one row of adult",
        duration(seconds(lambda: model.predict_proba_one(cells))),
        "",
        "",
    )


if __name__ == "__main__":
    sections = {section.__name__: section for section in (tables, large, shapes, one)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--rows", type=int, default=2_000_000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    # Compiling, or loading what was compiled, is timed elsewhere.
    warm_frame, warm_y = mixed_table(120_000, np.random.default_rng(1))
    NaiveBayes().fit(warm_frame, warm_y).predict_proba(warm_frame)
    header("work", "naivete", "LightGBM", "ratio")
    for name in arguments.sections:
        sections[name](arguments.rows)
