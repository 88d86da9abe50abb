"""Priors, costs and explanations."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_classification

from naivete import GaussianNB, InputError, MultinomialNB, NaiveBayes

X, y = make_classification(600, 6, n_informative=3, n_classes=3, weights=[0.7, 0.2], random_state=0)
ESTIMATORS = [GaussianNB(), NaiveBayes(plain=True), NaiveBayes()]


@pytest.fixture(scope="module", params=ESTIMATORS, ids=repr)
def model(request):
    return clone(request.param).fit(X, y)


def test_priors_reweigh_the_probabilities_and_a_second_call_replaces_the_first(model):
    before = model.predict_proba(X)
    expected = before * [0.1, 0.3, 0.6] / np.bincount(y)
    changed = model.with_priors("balanced").with_priors({0: 0.1, 1: 0.3, 2: 0.6})
    assert_allclose(changed.predict_proba(X), expected / expected.sum(axis=1, keepdims=True))
    assert_array_equal(changed.with_priors(None).predict_proba(X), before)
    assert_array_equal(model.predict_proba(X), before)


def test_a_prior_of_zero_rules_a_class_out(model):
    assert not model.with_priors({0: 0, 1: 0.5, 2: 0.5}).predict_proba(X)[:, 0].any()


def test_costs_move_decisions_but_not_probabilities(model):
    careful, probabilities = model.with_costs({2: 10}), model.predict_proba(X)
    assert_array_equal(careful.predict_proba(X), probabilities)
    assert_array_equal(careful.predict(X), (probabilities * [1, 1, 10]).argmax(axis=1))
    assert [careful.predict_one(row) for row in X[:50]] == careful.predict(X[:50]).tolist()
    assert (careful.predict(X) == 2).sum() > (model.predict(X) == 2).sum()


def test_a_refit_keeps_priors_and_costs():
    model = NaiveBayes(plain=True).fit(X, y).with_priors("balanced").with_costs({1: 4})
    assert_array_equal(clone(model).fit(X, y).predict(X), model.predict(X))


def test_priors_may_name_a_class_that_a_stream_has_yet_to_bring():
    priors = {0: 0.2, 1: 0.3, 2: 0.5}
    model = NaiveBayes(plain=True, priors=priors)
    for label in range(3):
        model.partial_fit(X[y == label], y[y == label])
    expected = NaiveBayes(plain=True, priors=priors).fit(X, y).predict_proba(X)
    assert_allclose(model.predict_proba(X), expected)


def test_a_reason_is_a_log_likelihood_ratio_against_the_other_classes():
    frame = pd.DataFrame({"colour": list("rrrggg"), "size": list("slslsl")})
    model = NaiveBayes(plain=True).fit(frame, list("aabbcc"))
    why = model.explain(pd.DataFrame({"colour": ["r", "blue"], "size": ["s", None]}))
    first, second, *rest = why.reasons(2, toward="a")
    assert first.evidence == pytest.approx(math.log((3 / 4) / ((2 / 4 + 1 / 4) / 2)))
    assert str(first) == "colour r: +0.7 toward a"
    assert second.evidence == pytest.approx(0)
    assert [reason.value for reason in rest] == ["blue (new)", "(missing)"]
    with pytest.raises(InputError, match="not one of the classes"):
        why.top(toward="d")


def test_counts_are_one_term_whose_columns_are_named():
    counts = pd.DataFrame({"win": [3, 0], "hello": [1, 1], "lunch": [0, 3]})
    why = MultinomialNB().fit(counts, ["spam", "ham"]).explain(counts)
    assert why.terms == ["counts"]
    assert why.top(1).value.tolist() == ["win", "lunch"]
    assert why.top(1).evidence[0] == pytest.approx(3 * math.log(4))


def test_terms_are_ranked_by_importance():
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, 2000)
    frame = {
        "noise": random.normal(size=2000),
        "weak": np.where(random.random(2000) < 0.4 + 0.2 * labels, "u", "v"),
        "strong": random.normal(2 * labels),
        "calls": random.poisson(2 + 2 * labels),
    }
    model = NaiveBayes(plain=True, columns={"calls": "poisson"}).fit(frame, labels)
    assert [table.term for table in model.model_.tables()] == ["strong", "calls", "weak", "noise"]
