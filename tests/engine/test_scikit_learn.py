"""The estimators as scikit-learn sees them."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn.naive_bayes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

import naivete

DROP_INS = ["GaussianNB", "MultinomialNB", "BernoulliNB", "ComplementNB", "CategoricalNB"]
FEED_FRACTIONAL_CODES = [
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
    "check_classifiers_one_label_sample_weights",
]


def expected_failed_checks(estimator):
    checks = FEED_FRACTIONAL_CODES if isinstance(estimator, naivete.CategoricalNB) else []
    return dict.fromkeys(checks, "a fractional code is refused, not cut to a whole number")


@parametrize_with_checks(
    [*(getattr(naivete, name)() for name in DROP_INS), naivete.NaiveBayes(plain=True)],
    expected_failed_checks=expected_failed_checks,
)
def test_estimator_checks(estimator, check):
    check(estimator)


SETTINGS = [
    ("GaussianNB", {}),
    ("GaussianNB", {"priors": [0.2, 0.3, 0.5], "var_smoothing": 0.1}),
    ("MultinomialNB", {"alpha": np.linspace(0.1, 2, 12), "fit_prior": False}),
    ("MultinomialNB", {"alpha": 1e-12, "class_prior": [1, 2, 3]}),
    ("ComplementNB", {"class_prior": [0.1, 0.1, 0.8]}),
    ("ComplementNB", {"norm": True, "alpha": 0.3}),
    ("BernoulliNB", {"binarize": 2.0}),
    ("BernoulliNB", {"binarize": None}),
    ("CategoricalNB", {"alpha": 0.5}),
    ("CategoricalNB", {"min_categories": 7}),
]


@pytest.mark.parametrize(("name", "settings"), SETTINGS)
def test_answers_and_attributes_agree(name, settings):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 5, (300, 12)), columns=list("abcdefghijkl"), dtype=float)
    X /= 4 if settings == {"binarize": None} else 1
    y = random.choice(["x", "y", "z"], 300)
    theirs = getattr(sklearn.naive_bayes, name)(**settings).fit(X, y)
    ours = getattr(naivete, name)(**settings).fit(X, y)
    assert ours.get_params().keys() == theirs.get_params().keys()
    assert_array_equal(ours.predict(X), theirs.predict(X))
    for method in ("predict_proba", "predict_log_proba", "predict_joint_log_proba"):
        assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-9, rtol=0)
    for attribute in (key for key in vars(theirs) if key.endswith("_")):
        same = (
            assert_array_equal
            if attribute in ("classes_", "feature_names_in_")
            else assert_allclose
        )
        same(getattr(ours, attribute), getattr(theirs, attribute))


@pytest.mark.parametrize("wrap", [np.vstack, lambda cells: pa.table({"x": cells})])
def test_a_float32_cell_equal_to_the_threshold_is_not_above_it(wrap):
    X = wrap(np.array([0.1, 0.2], np.float32))
    assert naivete.BernoulliNB(binarize=0.1).fit(X, [0, 1]).feature_count_.tolist() == [[0], [1]]


def test_alpha_and_prior_of_the_wrong_length_are_refused():
    X, y = [[1, 0], [1, 1]], [0, 1]
    with pytest.raises(ValueError, match="Got 3 elements instead of 2"):
        naivete.MultinomialNB(alpha=[1, 2, 3]).fit(X, y)
    with pytest.raises(ValueError, match="greater than 0"):
        naivete.MultinomialNB(alpha=[1, -0.1]).fit(X, y)
    with pytest.raises(ValueError, match="Number of priors must match"):
        naivete.MultinomialNB(class_prior=[0.2, 0.3, 0.5]).fit(X, y)


def test_columns_in_another_order_are_refused():
    X = pd.DataFrame({"a": [1, 2], "b": [5, 0]})
    with pytest.raises(ValueError, match="same order"):
        naivete.MultinomialNB().fit(X, [0, 1]).predict(X[["b", "a"]])


def test_changing_a_fitted_attribute_fails_aloud():
    model = naivete.GaussianNB().fit([[1], [2]], [0, 1])
    with pytest.raises(AttributeError):
        model.class_prior_ = np.array([0.9, 0.1])
    with pytest.raises(ValueError, match="read-only"):
        model.theta_[0, 0] = 5


EXEMPT = [
    # These call private helpers.
    "test_gnb_check_update_with_no_data",
    "test_check_alpha",
    "test_alpha_vector",
    # This feeds Iris's fractions to CategoricalNB as codes.
    "(provide_prior_with_partial_fit and CategoricalNB)",
    # This relies on a failed fit having changed the estimator's classes.
    "(test_discretenb_provide_prior and not partial_fit)",
    # The kernels read main memory only.
    "array_api",
]
if tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9):
    EXEMPT.append("test_predict_joint_proba")  # It allowed no rounding at all near a log of 0.
SWAP_AND_RUN = f"""
import sys, pytest, naivete, sklearn.naive_bayes
for name in {DROP_INS}:
    setattr(sklearn.naive_bayes, name, getattr(naivete, name))
sys.exit(pytest.main(sys.argv[1:]))
"""


def test_scikit_learns_own_tests_pass(tmp_path):
    tests = Path(importlib.import_module("sklearn").__file__).parent / "tests/test_naive_bayes.py"
    chosen = " and ".join(f"not {name}" for name in EXEMPT)
    command = [sys.executable, "-c", SWAP_AND_RUN, tests, "-qk", chosen, "-p", "no:cacheprovider"]
    command += ["-c", os.devnull, "--rootdir", tmp_path]  # Not by this project's settings.
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
