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
