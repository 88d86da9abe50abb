"""Seeded tables of awkward shapes: every one must train, explain, serve and save consistently."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import naivete
from naivete import NaiveBayes

COLUMNS = [
    lambda r, y: r.normal(size=len(y)) + y,
    lambda r, y: np.exp(8 * r.normal(size=len(y))),
    lambda r, y: (r.normal(size=len(y)) + y).astype(np.float32),
    lambda r, y: y * 1.0,
    lambda r, y: 1 + np.finfo(float).eps * r.integers(12, size=len(y)),
    lambda r, y: r.integers(2, size=len(y)).astype(bool),
    lambda r, y: r.integers(200, size=len(y)) + 2**40,
    lambda r, y: (r.random(len(y)) < 0.02) * r.integers(1000, size=len(y)),
    lambda r, y: [f"v{v}" for v in r.zipf(1.5, len(y)) + y],
    lambda r, y: pd.Categorical(r.integers(4, size=len(y)), range(9)),
    lambda r, y: pd.to_datetime(r.integers(-(10**9), 10**9, len(y)), unit="s", utc=True),
    lambda r, y: pd.to_timedelta(r.integers(10**6, size=len(y)) * (1 + y), unit="ms"),
    lambda r, y: [dt.time(hour, 30) for hour in r.integers(24, size=len(y))],
    lambda r, y: [dt.date(2020, 1, 1) + dt.timedelta(int(d)) for d in r.integers(900, size=len(y))],
]


def awkward(random):
    n_rows = random.choice([2, 5, 21, 60, 700])
    y = np.minimum(random.zipf(1.8, n_rows), random.choice([2, 3, 12, 300]))
    frame = pd.DataFrame()
    for name, kind in enumerate(random.integers(len(COLUMNS), size=random.integers(1, 9))):
        present = random.random(n_rows) >= random.choice([0, 0, 0.01, 0.5, 0.99])
        frame[f"c{name}"] = pd.Series(COLUMNS[kind](random, y)).where(present)
    weights = np.exp(random.choice([0.5, 10]) * random.normal(size=n_rows))
    weights[1:] *= random.random(n_rows - 1) > 0.1
    return frame, y, weights if random.random() < 0.4 else None


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(40))
def test_an_awkward_table(seed, tmp_path):
    frame, y, weights = awkward(np.random.default_rng(seed))
    NaiveBayes().fit(frame, y, sample_weight=weights).save(tmp_path / "model.nb")
    model, frame = naivete.load(tmp_path / "model.nb"), frame[:30]
    probabilities, why = model.predict_proba(frame), model.explain(frame)
    summed = softmax(why.base + why.evidence.sum(axis=1), axis=1)
    np.testing.assert_allclose(summed, probabilities, atol=1e-9, equal_nan=False)
    served = [list(model.predict_proba_one(row).values()) for row in frame.to_dict("records")]
    np.testing.assert_allclose(served, probabilities, atol=1e-9)
    assert all(reason.value for reason in why.reasons(5))
    assert all(len(table.values) == len(table.evidence) for table in model.model_.tables())
