"""Made-up tables for the default model's tests."""

import numpy as np
import pandas as pd


def mixed(n_rows=600, seed=0):
    """Numbers, categories and missing cells, with one interaction."""
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, n_rows))
    colour = random.choice(["red", "green", "blue"], n_rows)
    visits = random.poisson(3, n_rows)
    score = 2 * a + 2 * b * (colour == "red") + 0.3 * (visits - 3) + random.logistic(size=n_rows)
    c[random.random(n_rows) < 0.1] = np.nan
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "colour": colour, "visits": visits})
    return frame, np.where(score > 0, "yes", "no")


def log_loss(model, frame, y):
    probabilities = model.predict_proba(frame)
    return -np.log(probabilities[np.arange(len(y)), model.classes_.searchsorted(y)]).mean()


def deep(n_rows, seed=0):
    """The chance rises with a, and its slope depends on three other columns."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n_rows, 5)), columns=list("abcde"))
    slope = 0.3 + 4 * (frame.b * frame.c > 0) * (frame.d > -0.5)
    return frame, (
        frame.a * slope + frame.b * frame.e + random.logistic(size=n_rows) > 0
    ).to_numpy()


def assert_monotone(model, frame, directions):
    for column, direction in directions.items():
        values = np.linspace(-4, 4, 41)
        curves = [model.predict_log_proba(frame.assign(**{column: x})) for x in values]
        assert (direction * np.diff(np.diff(curves)[..., 0], axis=0) >= -1e-9).all()
