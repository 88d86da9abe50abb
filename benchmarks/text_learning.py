"""The default model of text in ten batches, on single corrections, and with unlabelled texts.

    python benchmarks/text_learning.py

The sets and the splits come from ../shared.
"""

import copy
import sys
import time

import numpy as np
from accuracy import SHARED
from timing import detail, duration, header, row

from naivete import NaiveBayes

CORRECTIONS = 50


def corrections(model, texts, labels):
    """Teach the first half's mistakes in turn. Return the share mended, gain and time."""
    half, before = len(texts) // 2, model.predict(texts) == labels
    model, wrong, times = copy.copy(model), np.flatnonzero(~before[:half])[:CORRECTIONS], []
    for place in wrong:
        start = time.perf_counter()
        model.partial_fit([texts[place]], [labels[place]])
        times.append(time.perf_counter() - start)
    after = model.predict(texts) == labels
    rest = np.setdiff1d(np.arange(len(texts)), wrong)
    return after[wrong].mean(), after[rest].mean() - before[rest].mean(), np.median(times)


def few_labels(protocol, path, seed):
    known, labels, others, asked, truth = protocol.few_labels(path, seed)
    return [
        NaiveBayes().fit(known, labels, unlabeled=u).score(asked, truth) for u in (None, others)
    ]


def main(protocol):
    header(
        *("set", "one fit", "ten batches", "mistakes mended", "change in the rest"),
        *("one correction", "few labels", "with unlabelled"),
    )
    figures = {}
    for path in sorted((SHARED / "data" / "text").glob("*.csv")):
        frame, y, [(train, test)] = protocol.load(path)
        texts = frame.text.to_numpy(object)
        whole, stream = NaiveBayes().fit(list(texts[train]), y[train]), NaiveBayes()
        for rows in np.array_split(train, 10):
            stream.partial_fit(list(texts[rows]), y[rows])
        asked = list(texts[test])
        figures[path.stem] = [
            *(model.score(asked, y[test]) for model in (whole, stream)),
            *corrections(whole, asked, y[test]),
            *np.mean([few_labels(protocol, path, seed) for seed in (0, 1)], axis=0),
        ]
    figures["mean"] = np.mean(list(figures.values()), axis=0)
    for name, (one, ten, mended, rest, seconds, few, more) in figures.items():
        cells = f"{mended:.0%}", f"{100 * rest:+z.1f}", duration(seconds)
        show = row if name == "mean" else detail
        show(name, f"{one:.1%}", f"{ten:.1%}", *cells, f"{few:.1%}", f"{more:.1%}")


if __name__ == "__main__":
    sys.path.insert(0, str(SHARED / "tools"))
    import protocol

    main(protocol)
