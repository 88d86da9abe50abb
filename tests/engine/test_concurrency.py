"""Threads, forks, process pools and installs that cannot be written to."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import sklearn.naive_bayes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

import naivete

# Large enough for each call to start threads of its own.
X = np.random.default_rng(0).normal(size=(100_000, 12))
y = (X[:, 0] + X[:, 1] > 0).astype(int)


def fit_and_predict(_=None):
    return naivete.GaussianNB().fit(X, y).predict_proba(X)


def test_several_threads_at_once():
    expected, shared = fit_and_predict(), naivete.GaussianNB().fit(X, y)
    with ThreadPoolExecutor(6) as pool:
        results = [*pool.map(fit_and_predict, range(6)), *pool.map(shared.predict_proba, [X] * 6)]
    for result in results:
        assert_array_equal(result, expected)


@pytest.mark.parametrize("new", [naivete.GaussianNB, lambda: naivete.NaiveBayes(plain=True)])
def test_threads_that_teach_one_estimator_lose_no_rows(new):
    model = new()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model.partial_fit(X, y, classes=[0, 1]), range(12)))
    assert model.class_count_.sum() == 12 * len(y)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_child_works_after_its_parent_used_threads():
    expected = fit_and_predict()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_and_predict).get(timeout=120), expected)


def test_grid_search_on_two_processes():
    def scores(estimator, jobs):
        search = GridSearchCV(estimator, {"var_smoothing": [1e-9, 5]}, n_jobs=jobs, cv=2)
        return search.fit(X, y).cv_results_["mean_test_score"]

    assert_allclose(scores(naivete.GaussianNB(), 2), scores(sklearn.naive_bayes.GaussianNB(), 1))


def test_an_install_with_no_writable_cache_folder(tmp_path):
    package = tmp_path / "naivete"
    shutil.copytree(Path(naivete.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    # A file in the place of each folder stops root too, whom permissions would not.
    blocked = package / "kernels" / "__pycache__"
    blocked.touch()
    environment = os.environ | dict.fromkeys(
        ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked / "none")
    )
    program = (
        "import naivete; print(naivete.__file__);"
        "print(naivete.GaussianNB().fit([[1.], [2], [8], [9]], list('aabb')).predict([[7.]]))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True
    )
    assert output.split() == [str(package / "__init__.py"), "['b']"]


def test_importing_the_package_loads_nothing_heavy():
    program = "import sys, naivete; print({'numpy', 'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
