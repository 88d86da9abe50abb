"""A small model of every sort, on made-up data.

`python tests/modelfile/samples.py` saves them as the fixtures of a new format version. The data
below must never change, because the saved answers are for it.
"""

import json
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import scipy.sparse
from sklearn.base import clone

import naivete
from naivete.io.modelfile import FORMAT_VERSION

ROWS = np.arange(240)
LABELS = np.array(["low", "mid", "高"])[(ROWS % 7 + ROWS % 4) % 3]
CODES = np.stack([ROWS % 7, ROWS % 4, ROWS % 5], axis=1).astype(float)
CODES[::11, 2] = np.nan
TABLE = {
    "size": np.sin(ROWS) + 2.0 * (LABELS == "mid"),
    "width": np.sin(ROWS) + np.cos(3 * ROWS) / 9 + (LABELS == "low") / 3,
    "day": [f"day {row % 7}" for row in ROWS],
    "shift": ROWS % 4,
    "member": ROWS % 2 == 0,
    "calls": CODES[:, 2],
    "red": ROWS % 3,
    "blue": ROWS % 6,
    "when": [datetime(2020, 1, 1) + timedelta(hours=int(row % 7 * 25)) for row in ROWS],
    "note": [f"the {label} order came {row % 5} days late" for row, label in enumerate(LABELS)],
}
KINDS = {"calls": "poisson", "red": "counts", "blue": "counts", "note": "text"}
STRIPES = np.arange(36).reshape(6, 6) * (ROWS % 7 + ROWS % 4 + 1)[:, None, None]
BITS, GREYS = (STRIPES % 3 == 1).astype(np.uint8), (STRIPES * 37 % 256).astype(np.uint8)
# The three columns tell a class together, but no two of them do.
CLASSES = np.unique(LABELS, return_inverse=True)[1]
SWITCHES = [ROWS * 37 // 11 % 2, ROWS * 53 // 13 % 2]
SWITCHES.append((CLASSES == 0) ^ SWITCHES[0] ^ SWITCHES[1])
THREE_WAY = {name: SWITCHES[j] + np.sin((j + 2) * ROWS) / 9 for j, name in enumerate("abc")}
SPELLED = {
    "paid": [f"{size:.2f}".replace(".", ",") for size in TABLE["size"]],
    "since": [f"{13 + row % 7}/0{1 + row % 4}/24" for row in ROWS],
    "seen": [when.replace(tzinfo=ZoneInfo("Europe/Oslo")) for when in TABLE["when"]],
    "zip": [f"00{row % 7}" for row in ROWS],
    "shift": ROWS % 4,
}
SPARSE = scipy.sparse.csr_array((np.ones(240), (ROWS, ROWS % 28 * 20)), shape=(240, 600))

SAMPLES = {
    "gaussian": (naivete.GaussianNB(priors=[0.2, 0.3, 0.5]), CODES),
    "multinomial": (naivete.MultinomialNB(alpha=np.array([1, 2, 0.5])), CODES),
    "complement": (naivete.ComplementNB(norm=True), CODES),
    "bernoulli": (naivete.BernoulliNB(binarize=1.0), CODES),
    "categorical": (naivete.CategoricalNB(min_categories=6), CODES),
    "plain": (naivete.NaiveBayes(plain=True, columns=KINDS, costs={"mid": 2}), TABLE),
    "default": (naivete.NaiveBayes(columns=KINDS, interactions=3, priors="balanced"), TABLE),
    "pvalue": (naivete.PValueClassifier(), CODES),
    "plain-image": (naivete.ImageNB(plain=True), BITS),
    "image": (naivete.ImageNB(), BITS),
    "grey-image": (naivete.ImageNB(), GREYS),
    "detector": (naivete.ImageNB(), GREYS.repeat(2, axis=1).repeat(2, axis=2)),
    "larger-tables": (naivete.NaiveBayes(), THREE_WAY),
    "spelled": (naivete.NaiveBayes(max_order=2), SPELLED),
    "sparse": (naivete.NaiveBayes(), SPARSE),
    "text": (naivete.NaiveBayes(), TABLE["note"]),
}
# What some of them go through after their fit.
LATER = {
    "spelled": lambda model, data: model.without("zip").with_held_out(data, LABELS),
    "text": lambda model, data: model.partial_fit([f"{text} again" for text in data], LABELS),
}


def trained(name):
    estimator, data = SAMPLES[name]
    if name == "detector":
        return clone(estimator).fit(data, LABELS == "mid", backgrounds=[GREYS.reshape(90, 96)])
    model = clone(estimator).fit(data, LABELS)
    return LATER[name](model, data) if name in LATER else model


def answers(model, data):
    return {
        "class": type(model).__name__,
        "predictions": model.predict(data)[:8].tolist(),
        "log_probabilities": model.predict_log_proba(data)[:8].round(9).tolist(),
    }


if __name__ == "__main__":
    folder = Path(__file__).parent / f"version-{FORMAT_VERSION}"
    folder.mkdir()
    recorded = {}
    for name, (_, data) in SAMPLES.items():
        model = trained(name)
        model.save(folder / f"{name}.nb")
        recorded[name] = answers(model, data)
    lines = (f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in recorded.items())
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
