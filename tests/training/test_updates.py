"""The default model of a table learns more rows without those that it has learned."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from training.tables import assert_monotone, deep, log_loss, mixed

import naivete
from naivete import NaiveBayes
from naivete.errors import InputError


def updated(model, frame, y, size):
    model = copy.copy(model)
    for first in range(0, len(y), size):
        model.partial_fit(frame[first : first + size], y[first : first + size])
    return model


@pytest.mark.parametrize(("make", "n_rows"), [(mixed, 300), (deep, 3000)])
def test_batches_win_much_of_what_a_refit_would(make, n_rows):
    (frame, y), test = make(5 * n_rows), make(10_000, seed=1)
    first = NaiveBayes().fit(frame[:n_rows], y[:n_rows])
    models = (
        first,
        updated(first, frame[n_rows:], y[n_rows:], n_rows // 2),
        NaiveBayes().fit(frame, y),
    )
    before, after, best = (log_loss(model, *test) for model in models)
    assert before - after > 0.3 * (before - best) > 0
    assert_allclose(models[1].class_count_, models[2].class_count_)
    assert models[1].effect("a").rows.sum() == len(y)


def test_one_row_at_a_time():
    (frame, y), test = mixed(400), mixed(5000, seed=1)
    first = NaiveBayes().fit(frame[:40], y[:40])
    assert log_loss(updated(first, frame[40:], y[40:], 1), *test) < log_loss(first, *test) - 0.02


def test_new_categories_are_learned():
    frame, y = mixed(2000)
    model = NaiveBayes().fit(frame, y)
    model.partial_fit(frame[:200].assign(colour=["gold", "grey"] * 100), ["yes", "no"] * 100)
    asked = mixed(500, seed=1)[0]
    gold, grey, red = (
        model.predict_proba(asked.assign(colour=c))[:, 1] for c in ("gold", "grey", "red")
    )
    assert gold.mean() > 0.7 and grey.mean() < 0.3 and red.mean() == pytest.approx(0.5, abs=0.05)
    assert model.effect("colour").set_index("value").rows["gold"] == 100


@pytest.mark.parametrize("n_first", [1, 2])
def test_classes_may_come_late(n_first):
    random = np.random.default_rng(0)
    y = np.arange(3000) % 3
    X = random.normal(size=(3000, 4)) + 3 * np.eye(3, 4)[y]
    rows = np.flatnonzero(y[:1500] < n_first)
    model = NaiveBayes().fit(X[rows], y[rows])
    for label in range(n_first, 3):
        model.partial_fit(X[label:1500:3], y[label:1500:3])
    assert model.classes_.tolist() == [0, 1, 2] and model.score(X[1500:], y[1500:]) > 0.9


def test_constraints_survive_updates():
    (frame, y), directions = deep(9000), {"a": 1, "b": -1}
    model = NaiveBayes(monotonic_cst=directions).fit(frame[:6000], y[:6000])
    model = updated(model, frame[6000:], ~y[6000:], 1000)
    assert_monotone(model, deep(200, seed=1)[0], directions)
    with pytest.raises(InputError, match="two classes"):
        NaiveBayes(monotonic_cst=directions).fit(frame, y * 1).partial_fit(frame[:1], [2])


def test_an_updated_model_is_saved_and_explained(tmp_path):
    frame, y = deep(6000)
    updated(NaiveBayes().fit(frame[:3000], y[:3000]), frame[3000:], y[3000:], 1500).save(
        tmp_path / "m.nb"
    )
    model, asked = naivete.load(tmp_path / "m.nb"), frame[:50].assign(b=[np.nan, 1] * 25)
    why = model.explain(asked)
    assert_allclose(
        softmax(why.base + why.evidence.sum(axis=1), axis=1), model.predict_proba(asked)
    )
    assert_allclose(model.predict_proba(asked * np.nan)[0], model.class_count_ / 6000)


def test_a_released_model_learns_too():
    model = naivete.load(Path(__file__).parents[1] / "export" / "projections-version-1.nb")
    row = {"a": 1.0, "b": 0.0, "c": 0.0, "d": 1.0, "shop": "east", "visits": 2, "member": True}
    model.partial_fit(pd.DataFrame([row] * 60), ["low"] * 60)
    assert model.predict_one(row) == "low"


def test_a_first_batch_that_hides_the_columns_is_pointed_out():
    frame, y = mixed()
    model = NaiveBayes().partial_fit(frame[:1], y[:1])
    with pytest.raises(InputError, match="too few rows"):
        model.partial_fit(frame[1:2], y[1:2])


def test_unlabelled_rows_show_where_the_classes_lie():
    random, gains = np.random.default_rng(0), []
    for _ in range(4):
        y = np.arange(3040) % 2
        X = random.normal(size=(3040, 40)) + 0.4 * y[:, None] * random.choice([-1, 1], 40)
        models = (NaiveBayes().fit(X[:40], y[:40], unlabeled=u) for u in (X[40:2040], None))
        gains.append(np.subtract(*[model.score(X[2040:], y[2040:]) for model in models]))
    assert np.mean(gains) > 0.01


@pytest.mark.parametrize(("make", "last"), [(deep, False), (deep, True), (mixed, "yes")])
def test_batches_sorted_by_class_do_no_harm(make, last):
    (frame, y), (test, truth) = make(5000), make(10_000, seed=1)
    first = NaiveBayes().fit(frame[:1000], y[:1000])
    order = 1000 + np.argsort(y[1000:] == last, kind="stable")
    model = updated(first, frame.iloc[order], y[order], 500)
    assert abs(model.predict_proba(test)[:, 1].mean() - (truth == model.classes_[1]).mean()) < 0.03
    assert log_loss(model, test, truth) < log_loss(first, test, truth) + 0.005
