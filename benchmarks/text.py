"""Speed and memory on raw text, beside scikit-learn and, if it is installed, fastText.

python benchmarks/text.py [MEGABYTES]
"""

import importlib.util
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from text_corpus import make_corpus
from timing import detail, duration, header, ratio, row, seconds

from naivete import NaiveBayes

MESSAGE = "URGENT! You have won a £2000 prize. Call 09061701461 to claim it, valid for 12 hours."


def bayes_pipeline():
    return make_pipeline(CountVectorizer(), MultinomialNB())


def svm_pipeline(**ngrams):
    ngrams = ngrams or {"ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"}
    return make_pipeline(TfidfVectorizer(sublinear_tf=True, **ngrams), LinearSVC())


class FastText:
    """Word pairs and all cores, otherwise its defaults. It can only train from a file."""

    def fit(self, texts, labels):
        import fasttext

        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"__label__{y} {text}\n" for y, text in zip(labels, texts, strict=True))
            file.flush()
            threads = os.cpu_count()
            self.model = fasttext.train_supervised(
                file.name, wordNgrams=2, thread=threads, verbose=0
            )
        return self

    def predict(self, texts):
        return np.array([int(y.removeprefix("__label__")) for (y,) in self.model.predict(texts)[0]])


def measure(model, train, test):
    start = time.perf_counter()
    model.fit(*train)
    fitted = time.perf_counter()
    predicted = model.predict(test[0])
    return fitted - start, time.perf_counter() - fitted, np.mean(predicted == test[1])


def bulk(megabytes):
    """Return the two fitted models."""
    train, test = make_corpus(megabytes), make_corpus(megabytes / 4, seed=1)
    plain, default = NaiveBayes(plain=True), NaiveBayes()
    peers = {"plain": {"CountVectorizer + MultinomialNB": bayes_pipeline()}}
    peers["default"] = {"tf-idf + linear SVM": svm_pipeline()}
    if importlib.util.find_spec("fasttext"):
        peers["default"]["fastText"] = FastText()
    header("model", f"fit on {megabytes:g} MB", f"predict {megabytes / 4:g} MB", "accuracy")
    for name, model in (("plain", plain), ("default", default)):
        model.fit(train[0][:500], train[1][:500]).predict(test[0][:500])
        fit, predict, accuracy = measure(model, train, test)
        row(f"naivete, {name}", duration(fit), duration(predict), f"{accuracy:.1%}")
        while peers[name]:
            peer = next(iter(peers[name]))
            their_fit, their_predict, accuracy = measure(peers[name].pop(peer), train, test)
            pairs = ((their_fit, fit), (their_predict, predict))
            times = [f"{duration(theirs)} ({ratio(theirs, ours)})" for theirs, ours in pairs]
            row(peer, *times, f"{accuracy:.1%}")
    return plain, default


def lengths(megabytes):
    for mean_words in (3, 20_000):
        data = make_corpus(megabytes, mean_words=mean_words)
        cells = []
        for model, peer in (
            (NaiveBayes(plain=True), bayes_pipeline()),
            (NaiveBayes(), svm_pipeline()),
        ):
            pairs = zip(measure(peer, data, data)[:2], measure(model, data, data), strict=False)
            cells.append(", ".join(ratio(theirs, ours) for theirs, ours in pairs))
        row(f"lead in fit and predict, on texts of {mean_words:,} words", *cells)


def first_answer(loader, path):
    code = f"import naivete; naivete.{loader}({str(path)!r}).predict_one({MESSAGE!r})"
    return seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True))


def serving(models):
    times = [seconds(partial(model.predict_one, MESSAGE)) for model in models]
    row("predict one short message", *map(duration, times))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("plain.nb", "default.nb")]
        for model, path in zip(models, paths, strict=True):
            model.save(path)
        row("the file", *(f"{path.stat().st_size / 1e6:.0f} MB" for path in paths))
        for loader in ("read_model", "load"):
            times = [duration(first_answer(loader, path)) for path in paths]
            row(f"a new process's first answer, by `{loader}`", *times)


def learning_time(model):
    texts, labels = make_corpus(0.2, mean_words=15, seed=2)
    start = time.perf_counter()
    for step in range(1, len(texts)):
        model.partial_fit(texts[step - 1 : step], labels[step - 1 : step])
        model.predict_one(texts[step])
    return duration((time.perf_counter() - start) / (len(texts) - 1))


def peak_megabytes():
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def fit_alone(megabytes, n_classes):
    """Return the time, the growth in memory at the peak, and the n-grams kept."""
    texts, labels = make_corpus(megabytes, n_classes)
    NaiveBayes().fit(texts[:500], labels[:500])
    Path("/proc/self/clear_refs").write_text("5")  # Forget the peak from making the texts.
    before, start = peak_megabytes(), time.perf_counter()
    model = NaiveBayes().fit(texts, labels)
    return (
        time.perf_counter() - start,
        peak_megabytes() - before,
        len(model.model_.parts[0].form.ngrams),
    )


def memory(megabytes):
    for n_classes in (2, 77):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            elapsed, peak, kept = process.submit(fit_alone, megabytes, n_classes).result()
        row(
            f"fit on {n_classes} classes: time, extra memory",
            "",
            f"{duration(elapsed)}, {peak:.0f} MB",
        )
        detail("n-grams kept", f"{kept:,}")


if __name__ == "__main__":
    size = float(sys.argv[1]) if len(sys.argv) > 1 else 20
    fitted = bulk(size)
    header("work", "plain", "default")
    lengths(size / 20)
    serving(fitted)
    row("learn one message and predict the next", *map(learning_time, fitted))
    if sys.platform == "linux":
        memory(size)
