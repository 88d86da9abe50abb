"""An unknown cell gives about the answer of a model that was trained without its column."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.datasets import load_breast_cancer
from training.tables import log_loss, mixed

import naivete
from naivete import NaiveBayes
from naivete.errors import InputError, NewValuesWarning


@pytest.fixture(scope="module")
def cancer():
    frame, y = load_breast_cancer(return_X_y=True, as_frame=True)
    return NaiveBayes().fit(frame, y), frame, y


@pytest.fixture(scope="module")
def model():
    return NaiveBayes().fit(*mixed(3000))


def test_all_unknown_gives_the_priors(cancer, model):
    fitted, frame, y = cancer
    assert_allclose(fitted.predict_proba(frame[:1] * np.nan), [np.bincount(y) / len(y)])
    blind = model.without(model.feature_names_in_)
    assert_allclose(blind.predict_proba(mixed(3)[0]), [model.class_count_ / 3000] * 3)


def test_one_known_column_speaks_as_it_would_alone(cancer):
    fitted, frame, _ = cancer
    asked = (frame[:2] * np.nan).assign(**{"mean compactness": [0.04, 0.25]})
    low, high = fitted.predict_proba(asked)[:, 0]
    assert low < 0.1 and high > 0.85


@pytest.mark.parametrize("gone", [["a"], ["b"], ["visits"], ["a", "colour"], ["b", "colour", "c"]])
def test_an_unknown_column_is_like_one_that_training_lacked(model, gone):
    (frame, y), (test, truth) = mixed(3000), mixed(4000, seed=1)
    refit = log_loss(NaiveBayes().fit(frame.drop(columns=gone), y), test, truth)
    assert log_loss(model.without(gone), test.drop(columns=gone), truth) < refit + 0.025


def test_a_column_that_cancels_another_may_be_unknown():
    random = np.random.default_rng(0)
    y, noise = random.integers(2, size=4000), 3 * random.normal(size=4000)
    X = np.column_stack([noise + 2 * y, noise, y]) + 0.5 * random.normal(size=(4000, 3))
    fitted, asked = NaiveBayes().fit(X[:2000], y[:2000]), X[2000:] * [1, np.nan, 1]
    refit = NaiveBayes().fit(X[:2000, ::2], y[:2000])
    assert log_loss(fitted, asked, y[2000:]) < log_loss(refit, X[2000:, ::2], y[2000:]) + 0.03


def test_banknotes_without_their_skewness(data):
    frame = pd.read_csv(data / "tables" / "banknote.csv").sample(frac=1, random_state=0)
    y = frame.pop("class").to_numpy()
    fitted = NaiveBayes().fit(frame[:1000], y[:1000])
    assert log_loss(fitted, frame[1000:].assign(skewness=np.nan), y[1000:]) < 0.15


def test_blank_cells_new_categories_and_without_agree(model):
    frame, _ = mixed(50, seed=1)
    expected = model.without(["a", "colour"]).predict_proba(frame)
    assert_array_equal(model.predict_proba(frame.assign(a=np.nan, colour=None)), expected)
    with pytest.warns(NewValuesWarning):
        assert_array_equal(model.predict_proba(frame.assign(a=None, colour="mauve")), expected)


def test_without_does_not_take_a_column_for_missing():
    frame, y = mixed(2000)
    frame.loc[(y == "yes") & (frame.index % 2 == 0), "c"] = np.nan
    fitted = NaiveBayes().fit(frame, y)
    assert fitted.predict_proba(frame.assign(c=np.nan))[:, 1].mean() > 0.65
    chance = fitted.without("c").predict_proba(frame)[:, 1].mean()
    assert chance == pytest.approx((y == "yes").mean(), abs=0.03)


@pytest.mark.parametrize("by", ["column", "term"])
def test_explanations_sum_and_leave_unknown_columns_silent(model, by):
    frame, _ = mixed(300, seed=1)
    frame.loc[::2, "a"], frame.loc[::3, "colour"] = np.nan, None
    why = model.explain(frame, by)
    total = softmax(why.base + why.evidence.sum(axis=1), axis=1)
    assert_allclose(total, model.predict_proba(frame), atol=1e-12)
    assert not why.evidence[::2, why.terms.index("a")].any()
    served = [list(model.predict_proba_one(row).values()) for row in frame.to_dict("records")]
    assert_allclose(served, total, atol=1e-12)


@pytest.mark.parametrize("plain", [False, True])
def test_without_is_a_copy_that_needs_fewer_columns(plain, tmp_path):
    frame, y = mixed()
    fitted = NaiveBayes(plain=plain).fit(frame, y)
    before, blind = fitted.predict_proba(frame), fitted.without(["a"]).without(["colour"])
    expected, rest = blind.predict_proba(frame), frame.drop(columns=["a", "colour"])
    blind.save(tmp_path / "model.nb")
    for copy in blind, naivete.load(tmp_path / "model.nb"), pickle.loads(pickle.dumps(blind)):
        assert_array_equal(copy.predict_proba(rest), expected)
        assert_allclose(list(copy.predict_proba_one(rest.iloc[0]).values()), expected[0])
    assert_array_equal(blind.predict_proba(frame.assign(a="junk")), expected)
    assert_array_equal(fitted.predict_proba(frame), before)
    assert blind.feature_importances_[0] == 0
    with pytest.raises(InputError, match="no column named 'color'"):
        fitted.without(["color"])


def test_an_array_may_keep_or_drop_an_unknown_column(cancer):
    _, frame, y = cancer
    X = frame.to_numpy()[:, :5]
    blind = NaiveBayes().fit(X, y).without([1])
    assert_array_equal(blind.predict_proba(X), blind.predict_proba(np.delete(X, 1, axis=1)))


def test_a_column_that_the_model_does_without_is_no_reason():
    frame, y = mixed()
    model = NaiveBayes().fit(frame, y).without(["b", "c", "colour"])
    assert set(model.explain(frame).top(5).term) == {"a", "visits"}
