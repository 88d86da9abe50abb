"""Weights are rows, related rows are held out together, and order cannot matter."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from training.tables import log_loss, mixed

from naivete import NaiveBayes
from naivete.errors import InputError


def repeated(how, y):
    rows, rare = np.arange(len(y)), np.flatnonzero(y == "no")
    if how == "bootstrap":
        return np.random.default_rng(0).choice(rows, len(rows))
    return {"twice": np.tile(rows, 2), "often": rows.repeat(30), "class": np.r_[rows, rare, rare]}[
        how
    ]


@pytest.mark.parametrize("how", ["twice", "often", "class", "bootstrap"])
def test_copies_count_as_weights(how):
    (frame, y), (test, _) = mixed(400), mixed(seed=1)
    rows = np.sort(repeated(how, y))
    copied = NaiveBayes().fit(frame.iloc[rows], y[rows])
    weighted = NaiveBayes().fit(frame, y, sample_weight=np.bincount(rows, minlength=len(y)))
    np.testing.assert_allclose(copied.predict_proba(test), weighted.predict_proba(test), atol=1e-6)


@pytest.mark.parametrize("keys", [np.arange(800), np.tile(np.arange(400), 2)])
def test_identifiers_given_before_or_after_the_copying(keys):
    (frame, y), (test, _) = mixed(400), mixed(seed=1)
    model = NaiveBayes().fit(pd.concat([frame, frame]).assign(key=keys), np.tile(y, 2))
    assert model.column_kinds_["key"] == "ignore" and "identifier" in model.notes_[0]
    expected = NaiveBayes().fit(frame, y).predict_proba(test)
    np.testing.assert_allclose(model.predict_proba(test), expected, atol=1e-6)


@pytest.mark.parametrize(("n_products", "noise", "most"), [(30, 0, 0.05), (400, 0.2, 0.66)])
def test_orders_of_the_same_product_are_not_copies(n_products, noise, most):
    random = np.random.default_rng(0)
    products, is_good = random.normal(size=(n_products, 6)), random.integers(2, size=n_products)
    orders = random.integers(n_products, size=5000)
    X, y = products[orders], is_good[orders] ^ (random.random(5000) < noise)
    assert log_loss(NaiveBayes().fit(X[:4000], y[:4000]), X[4000:], y[4000:]) < most


def test_a_few_categories_repeat_by_themselves():
    X = np.random.default_rng(0).integers(3, size=(900, 4))
    y = (X[:, 0] + X[:, 1] * X[:, 2]) % 2
    assert log_loss(NaiveBayes().fit(X[:400], y[:400]), X[400:], y[400:]) < 0.1


def test_a_table_of_counts():
    model = NaiveBayes().fit({"g": list("aabb")}, [1, 0, 1, 0], sample_weight=[100, 900, 900, 100])
    assert_allclose(model.predict_proba({"g": ["a", "b"]})[:, 1], [0.1, 0.9], atol=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_whole_weights_give_the_model_of_the_repeated_rows(seed):
    random = np.random.default_rng(seed)
    frame, y = mixed(random.choice([15, 200, 900]), seed)
    frame = [frame, frame[["colour", "visits"]], frame.round()][seed % 3]
    weights = random.integers(random.choice([2, 4, 30]), size=len(y))
    rows = random.permutation(np.arange(len(y)).repeat(weights))
    weighted, copied = (
        NaiveBayes().fit(frame, y, weights),
        NaiveBayes().fit(frame.iloc[rows], y[rows]),
    )
    asked = frame[weights > 0]
    assert_allclose(weighted.predict_proba(asked), copied.predict_proba(asked), atol=1e-9)


def test_grouping_rows_into_counts_loses_nothing():
    frame, y = mixed(20_000)
    frame = frame[["colour", "visits", "b"]].round()
    counted = frame.assign(y=y).value_counts().reset_index()
    grouped = NaiveBayes().fit(counted[list(frame)], counted.y, sample_weight=counted["count"])
    assert_allclose(grouped.predict_proba(frame), NaiveBayes().fit(frame, y).predict_proba(frame))


@pytest.mark.parametrize("heavy", [300, 10_000, 1e9 + 0.5])
def test_one_heavy_row_does_not_speak_for_the_others(heavy):
    (frame, y), (test, truth) = mixed(2000), mixed(4000, seed=1)
    model = NaiveBayes().fit(frame, y, sample_weight=np.append(heavy, np.ones(1999)))
    assert log_loss(model, test, truth) < log_loss(NaiveBayes().fit(frame, y), test, truth) + 0.06


def customers(seed):
    random = np.random.default_rng(seed)
    fixed, ids = random.normal(size=(700, 8)), np.arange(2100) // 3
    y = (fixed[:, 0] + random.logistic(size=700) > 0)[ids]
    return np.hstack([fixed[ids], random.normal(size=(2100, 2))]), y, ids


@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_customers_rows_are_found_and_held_out_together(noise):
    (X, y, _), (new, truth, _) = customers(0), customers(1)
    X = X + noise * np.random.default_rng(0).normal(size=X.shape)
    assert log_loss(NaiveBayes().fit(X, y), new, truth) < 0.63


def test_groups_keep_rows_together_that_only_the_user_knows_to_be_related():
    (X, y, ids), (new, truth, _) = customers(0), customers(1)
    X = X + 0.2 * np.random.default_rng(0).normal(size=X.shape)
    grouped, renamed = (NaiveBayes().fit(X, y, groups=g) for g in (ids, [f"c{-i}" for i in ids]))
    assert log_loss(grouped, new, truth) < 0.63 < log_loss(NaiveBayes().fit(X, y), new, truth)
    assert_allclose(grouped.predict_proba(new), renamed.predict_proba(new))
    with pytest.raises(InputError, match="one value for each"):
        NaiveBayes().fit(X, y, groups=ids[1:])


@pytest.mark.parametrize("groups", [np.zeros(600), [None] * 600, np.arange(600) % 2])
def test_few_or_no_groups_still_give_a_model(groups):
    assert NaiveBayes().fit(*mixed(), groups=groups).score(*mixed(seed=1)) > 0.7


@pytest.mark.parametrize("n_rows", [15, 600, 6000])
def test_the_order_of_rows_and_columns_changes_nothing(n_rows):
    frame, y = mixed(n_rows)
    frame["note"] = [f"it was {label} on day {row % 9} of all" for row, label in enumerate(y[::-1])]
    order, settings = np.random.default_rng(0).permutation(n_rows), {"columns": {"note": "text"}}
    shuffled = NaiveBayes(**settings).fit(frame.iloc[order, ::-1], y[order])
    expected = NaiveBayes(**settings).fit(frame, y).predict_proba(frame)
    assert_allclose(shuffled.predict_proba(frame), expected, atol=1e-9)
    X = frame[["a", "b", "c", "visits"]].to_numpy()
    turned = NaiveBayes().fit(X[order, ::-1], y[order]).predict_proba(X[:, ::-1])
    assert_allclose(turned, NaiveBayes().fit(X, y).predict_proba(X), atol=1e-9)


def test_random_state_gives_another_model_that_is_as_good():
    (frame, y), test = mixed(2000), mixed(4000, seed=1)
    first, again, second = (NaiveBayes(random_state=s).fit(frame, y) for s in (1, 1, 2))
    assert (first.predict_proba(frame) == again.predict_proba(frame)).all()
    assert (first.predict_proba(frame) != second.predict_proba(frame)).any()
    assert log_loss(first, *test) == pytest.approx(log_loss(second, *test), abs=0.02)


def test_a_record_that_is_common_in_all_classes_does_not_upset_weights():
    random = np.random.default_rng(0)
    X = random.normal(size=(6000, 20))
    y = X.sum(axis=1) / 3 + random.logistic(size=6000) > 0
    X[::15] = -9
    even, uneven = (
        log_loss(NaiveBayes().fit(X[:3000], y[:3000], weights), X[3000:], y[3000:])
        for weights in (None, random.integers(1, 5, 3000))
    )
    assert uneven < even + 0.015
