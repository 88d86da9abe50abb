"""Accuracy and speed on images, beside scikit-learn and OpenCV's Haar cascade.

Usage: python benchmarks/images.py [accuracy] [boxes] [speed] [scan]
"""

import csv
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.naive_bayes import BernoulliNB
from timing import duration, header, ratio, row, seconds

from naivete import ImageNB, read_ascii_images
from naivete.io.readers.pictures import read_picture

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PHOTOS = DATA / "photos"
ASCII_SETS = {
    "faces": (70, "facedatatrain", "facedatatrainlabels", "facedatatest", "facedatatestlabels"),
    "digits": (28, "trainingimages", "traininglabels", "testimages", "testlabels"),
}


def ascii_set(name):
    height, *files = ASCII_SETS[name]
    train, labels, test, truth = (DATA / name / file for file in files)
    images = [read_ascii_images(path, height) for path in (train, test)]
    return images[0], np.loadtxt(labels, int), images[1], np.loadtxt(truth, int)


def cbcl():
    arrays = np.load(PHOTOS / "cbcl19.npz")
    return tuple(arrays[name] for name in ("X_train", "y_train", "X_test", "y_test"))


def fit_cbcl():
    return ImageNB().fit(*cbcl()[:2])


def small_digits():
    digits = load_digits()
    return digits.images[:900], digits.target[:900], digits.images[900:], digits.target[900:]


def flat(images):
    return images.reshape(len(images), -1)


def quality(truth, probabilities):
    if truth.mean() < 0.05:  # Accuracy says little when faces are this rare.
        return f"AUC {roc_auc_score(truth, probabilities[:, 1]):.3f}"
    right = (probabilities.argmax(axis=1) == truth).mean()
    return f"{right:.1%} ({log_loss(truth, probabilities):.3f})"


def accuracy():
    header("test accuracy (log-loss)", "default", "plain", "logistic regression")
    for name, (train, labels, test, truth) in {
        "ASCII faces": ascii_set("faces"),
        "ASCII digits": ascii_set("digits"),
        "CBCL grey faces": cbcl(),
        "scikit-learn's 8 x 8 digits": small_digits(),
    }.items():
        results = [
            ImageNB(plain=plain).fit(train, labels).predict_proba(test) for plain in (False, True)
        ]
        peer = LogisticRegression(max_iter=1000).fit(flat(train) / train.max(), labels)
        results.append(peer.predict_proba(flat(test) / train.max()))
        row(name, *(quality(truth, result) for result in results))


def speed():
    def whole_job(plain):
        train, labels, test, _ = ascii_set("faces")
        ImageNB(plain=plain).fit(train, labels).predict_proba(test)

    header("work", "plain", "default", "scikit-learn's BernoulliNB", "plain's lead")
    times = [seconds(lambda plain=plain: whole_job(plain)) for plain in (True, False)]
    row("read, fit and score the ASCII faces", *map(duration, times), "", "")
    train, labels, _, _ = ascii_set("digits")
    images, labels = np.tile(train, (10, 1, 1)), np.tile(labels, 10)
    models = [(ImageNB(plain=True), images), (ImageNB(), images), (BernoulliNB(), flat(images))]
    for name, work in {
        "fit 50,000 digits": lambda model, x: model.fit(x, labels),
        "score 50,000 digits": lambda model, x: model.predict_proba(x),
        "score one digit": lambda model, x: model.predict_proba(x[:1]),
    }.items():
        times = [seconds(lambda w=work, m=model, x=x: w(m, x)) for model, x in models]
        row(name, *map(duration, times), ratio(times[2], times[0]))


def overlaps(box, others):
    shared = (
        (np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])).clip(0).prod(1)
    )
    return shared / ((box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(1) - shared)


def matches(found, truth):
    """Tell for each box, the highest score first, whether it is the first on a face at IoU 0.3."""
    ranked = sorted(
        ((box[4], name, box[:4]) for name in found for box in found[name]), key=lambda hit: -hit[0]
    )
    claimed, hits = set(), []
    for _, name, box in ranked:
        shares = overlaps(np.array(box), np.array(truth[name]).reshape(-1, 4))
        face = (name, shares.argmax()) if shares.max(initial=0) >= 0.3 else None
        hits.append(face is not None and face not in claimed)
        claimed.add(face)
    return np.array(hits)


def photographs():
    truth = defaultdict(list)
    with (PHOTOS / "boxes.csv").open() as file:
        for name, *corners in list(csv.reader(file))[1:]:
            truth[name].append(list(map(float, corners)))
    return {path.name: read_picture(path) for path in (PHOTOS / "scenes").iterdir()}, truth


def trained_against_backgrounds():
    faces = np.load(PHOTOS / "caltech36.npz")["faces"]
    return ImageNB().fit(faces, np.ones(len(faces), int), backgrounds=PHOTOS / "backgrounds")


def detectors(model):
    import cv2

    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")

    def haar(picture):
        boxes, neighbours = cascade.detectMultiScale2(picture)
        return [(x, y, x + w, y + h, n) for (x, y, w, h), n in zip(boxes, neighbours, strict=True)]

    return {
        "Caltech faces and backgrounds": model.scan,
        "CBCL patches alone": fit_cbcl().scan,
        "OpenCV's Haar cascade": haar,
    }


def boxes():
    pictures, truth = photographs()
    faces = sum(map(len, truth.values()))
    header(f"{len(pictures)} photographs", "average precision", f"faces of {faces}", "false boxes")
    for name, detect in detectors(trained_against_backgrounds()).items():
        hits = matches({file: detect(picture) for file, picture in pictures.items()}, truth)
        precision = (hits.cumsum() / np.arange(1, len(hits) + 1))[hits].sum() / faces
        row(name, f"{precision:.3f}", hits.sum(), (~hits).sum())


def scan():
    pictures, start = photographs()[0].values(), time.perf_counter()
    model = trained_against_backgrounds()
    fits = [duration(time.perf_counter() - start), duration(seconds(fit_cbcl)), ""]
    times = {
        name: seconds(lambda detect=detect: list(map(detect, pictures)), fewest=3)
        for name, detect in detectors(model).items()
    }
    *_, peer = times.values()
    header("detector", "training", f"scanning {len(pictures)} photographs")
    for (name, own), fit in zip(times.items(), fits, strict=True):
        row(name, fit, duration(own) if own is peer else f"{ratio(peer, own)} ({duration(own)})")


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "boxes": boxes, "speed": speed, "scan": scan}
    for part in sys.argv[1:] or parts:
        parts[part]()
