import numpy as np
import pandas as pd
import pytest
from cli.running import predictions, run
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.model_selection import StratifiedKFold

from naivete import PValueClassifier


def held_out_rejections(X, y):
    rejected = 0
    for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(X, y):
        fits = PValueClassifier().fit(X[train], y[train]).typicality(X[test])
        rejected += (fits.max(axis=1) < 0.01).sum()
    return rejected / len(y)


def test_one_column_gives_its_own_p_value_and_none_gives_1():
    X, y = load_iris(return_X_y=True)
    model = PValueClassifier().fit(X, y)
    X[:, 1:], X[0] = np.nan, np.nan
    assert_allclose(model.typicality(X)[1:], model.p_values(X)[1:, 0], rtol=1e-9)
    assert (model.typicality(X)[0] == 1).all()


def test_independent_columns_give_fishers_method():
    random = np.random.default_rng(0)
    model = PValueClassifier().fit(random.normal(size=(20_000, 4)), np.arange(20_000) % 2)
    row = np.array([[1.0, -2.0, 0.5, 1.5]])
    expected = stats.combine_pvalues(model.p_values(row)[0, :, 0]).pvalue
    assert model.typicality(row)[0, 0] == pytest.approx(expected, rel=0.01)


def test_copies_of_a_column_count_once():
    X, y = load_iris(return_X_y=True)
    once, tenfold = X[:, :1], X[:, :1].repeat(10, axis=1)
    expected = PValueClassifier().fit(once, y).typicality(once)
    assert_allclose(PValueClassifier().fit(tenfold, y).typicality(tenfold), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("columns", "block", "missing"), [(6, 1, 0), (6, 6, 0), (20, 10, 0.4), (600, 40, 0.1)]
)
def test_correlated_columns_do_not_inflate_the_rate(columns, block, missing):
    random = np.random.default_rng(0)
    shared = random.normal(size=(6000, columns // block)).repeat(block, axis=1)
    X = shared + 0.6 * random.normal(size=shared.shape)
    X[random.random(X.shape) < missing] = np.nan
    fits = PValueClassifier().fit(X[:1000], np.zeros(1000)).typicality(X[1000:])
    assert 0.003 < (fits < 0.01).mean() < 0.02


def test_few_ordinary_irises_are_rejected():
    assert held_out_rejections(*load_iris(return_X_y=True)) <= 0.02


def test_few_ordinary_penguins_are_rejected(data):
    penguins = pd.read_csv(data / "tables" / "penguins.csv")
    numbers = penguins.select_dtypes("number").to_numpy(float)
    assert held_out_rejections(numbers, penguins["class"].to_numpy()) <= 0.02


def test_the_command_line_rejects_a_row_that_fits_no_class(tmp_path):
    iris, model, new = load_iris(as_frame=True).frame, tmp_path / "m.nb", tmp_path / "new.csv"
    iris.to_csv(tmp_path / "iris.csv", index=False)
    iris.iloc[1, :4] = [9, 1, 1, 4]
    iris[:2].to_csv(new, index=False)
    run("train", tmp_path / "iris.csv", "-t", "target", "--method", "pvalue", "-o", model)
    usual, odd = predictions(model, new, "--reject", 0.01, "--explain", 1)
    assert (usual["prediction"], odd["prediction"]) == ("0", "")
    assert "(p = " in usual["reason_1"]
