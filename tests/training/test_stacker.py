"""The stacker against scikit-learn, SciPy and its own slope."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from naivete.training.sampled_softmax import every_class
from naivete.training.stacker import Penalty, Stacker, Weights, leads_of
from naivete.training.targets import Targets


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    labels = np.int32(random.integers(3, size=400))
    scores = random.normal(size=(4, 3, 400)) + np.multiply.outer(
        [1, 0.5, 0, -1], np.eye(3)[:, labels]
    )
    return Targets(labels, random.uniform(0.5, 2, 400), 3), scores


def stacker(rows, scores, doubt=0.0):
    sample = every_class(rows, np.arange(len(rows)))
    return Stacker(leads_of(sample, scores), sample, rows.priors, doubt)


@pytest.mark.parametrize("doubt", [0, 0.1])
def test_the_gradient_is_the_slope(problem, doubt):
    loss = stacker(*problem, doubt).loss_and_gradient
    point, steps = np.random.default_rng(1).normal(size=11), 0.01 * np.eye(11)
    slopes = [(loss(point + step)[0] - loss(point - step)[0]) / 0.02 for step in steps]
    np.testing.assert_allclose(loss(point)[1].ravel(), slopes, atol=0.1)


def test_each_group_keeps_to_its_own_penalty(problem):
    rows, scores = problem
    start = Weights.none(3).extended("free", [0.0]).extended("held", np.zeros(3))
    penalties = {"free": Penalty(1.0), "held": Penalty(40.0, centre=0.2)}
    found = stacker(rows, scores).fit(start, penalties, 1.0, 100)

    def loss(point):
        logits = np.tensordot(point[:4], scores, 1) + (point[4:] + np.log(rows.priors))[:, None]
        own = log_softmax(logits, axis=0)[rows.labels, np.arange(400)]
        ridge = point[0] ** 2 + 40 * np.sum((point[1:4] - 0.2) ** 2) + point[4:] @ point[4:]
        return ridge / 2 - rows.weights @ own

    best = minimize(loss, np.zeros(7), bounds=[(0, None)] * 4 + [(None, None)] * 3).x
    np.testing.assert_allclose([*found["free"], *found["held"], *found.offsets], best, atol=0.02)
    assert found["held"][-1] == 0
