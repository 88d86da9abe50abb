"""Layers enter only if they pay, and the user can cap, name and constrain them."""

import numpy as np
import pytest
from training.tables import assert_monotone, deep, log_loss, mixed

import naivete
from naivete import NaiveBayes
from naivete.errors import InputError


def orders(model, frame):
    return [len(str(term).split(" & ")) for term in model.explain(frame[:1], by="term").terms]


def test_an_additive_table_gets_single_columns_only():
    random = np.random.default_rng(0)
    X = random.normal(size=(5000, 6))
    model = NaiveBayes().fit(X, X[:, 0] + np.sin(2 * X[:, 1]) + random.logistic(size=5000) > 0)
    assert set(orders(model, X)) == {1}
    assert [layer.n_tables for layer in model.model_.layers] == [6, 0]


def test_each_order_is_a_cap_and_each_layer_gains_about_what_it_says():
    (frame, y), test, losses = deep(12_000), deep(12_000, seed=1), []
    for max_order in 1, 2, 3, None:
        model = NaiveBayes(max_order=max_order).fit(frame, y)
        assert max(orders(model, frame)) == (max_order or 5)
        losses.append(log_loss(model, *test))
    gains = [layer.gain for layer in model.model_.layers]
    assert losses == sorted(losses, reverse=True)
    assert gains[1:] == pytest.approx([losses[0] - losses[1], losses[1] - losses[3]], abs=0.015)


@pytest.mark.parametrize("n_rows", [12, 3000])
def test_named_interactions_are_exactly_those(n_rows):
    frame, y = deep(n_rows)
    model = NaiveBayes(interactions=[("e", "b"), ("a", "b", "c"), ("d", "e")]).fit(frame, y)
    assert model.explain(frame[:1], by="term").terms == [*frame, "e & b", "a & b & c", "d & e"]
    assert set(orders(NaiveBayes(interactions=[]).fit(frame, y), frame)) == {1}


def test_a_number_limits_pairs_and_larger_tables_together():
    frame, y = deep(12_000)
    assert (
        10
        < sum(order > 1 for order in orders(NaiveBayes(interactions=30).fit(frame, y), frame))
        <= 30
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_order": 0}, "max_order must be"),
        ({"interactions": [("a",)]}, "tuple of 2 to 4"),
        ({"interactions": ["ab"]}, "tuple of 2 to 4"),
        ({"interactions": [("a", "b", "c")], "max_order": 2}, "no more than max_order"),
        ({"interactions": [("a", "z")]}, "no column named 'z'"),
        ({"interactions": [("a", "b")], "columns": {"b": "ignore"}}, "'b' cannot be in an"),
        ({"monotonic_cst": {"colour": 1}}, "'colour' cannot be monotonic"),
        ({"monotonic_cst": {"a": 2}}, "-1, 0 or"),
        ({"monotonic_cst": [1, 0]}, "has 2 values"),
        ({"monotonic_cst": {"a": 1}, "plain": True}, "plain model"),
        ({"random_state": -1}, "random_state must be"),
    ],
)
def test_wishes_that_cannot_be_met_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        NaiveBayes(**settings).fit(*mixed(50))


def test_monotonic_needs_two_classes():
    with pytest.raises(InputError, match="two classes"):
        NaiveBayes(monotonic_cst={"a": 1}).fit(mixed(60)[0], np.arange(60) % 3)


@pytest.mark.parametrize("n_rows", [15, 400, 12_000, 110_000])
def test_monotonic_holds_at_every_row_also_against_the_data(n_rows, tmp_path):
    (frame, y), (asked, _), directions = deep(n_rows), deep(200, seed=1), {"a": 1, "b": -1}
    NaiveBayes(monotonic_cst=directions).fit(frame, y).save(tmp_path / "model.nb")
    asked.loc[::3, "c"], asked.loc[::4, "e"], asked.loc[::5, "b"] = np.nan, np.nan, np.nan
    assert_monotone(naivete.load(tmp_path / "model.nb"), asked, directions)


def test_a_true_constraint_costs_nothing_and_keeps_its_interactions():
    (frame, y), test = deep(12_000), deep(12_000, seed=1)
    bound = NaiveBayes(monotonic_cst=[1, 0, 0, 0, 0]).fit(frame, y)
    assert log_loss(bound, *test) < log_loss(NaiveBayes().fit(frame, y), *test) + 0.005


def test_effects_are_partial_dependence():
    frame, y = deep(12_000)
    frame["e"] += frame.a
    model = NaiveBayes().fit(frame, y)
    for column in "ae":
        effect = model.effect(column)[10::20]
        rows = [frame.assign(**{column: value}) for value in effect.high]
        gaps = [np.diff(model.predict_log_proba(own)).mean() for own in rows] - effect.evidence
        assert np.ptp(gaps) < 0.15
    assert model.feature_importances_.argmax() == 0
