"""A kernel's Python and its machine code give the same bits."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from runtime.paths import both_paths

import naivete
from naivete.kernels.scalars import fma

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TEXTS = [
    "Free entry 2 win £1000 now!!! FREE free free",
    "İstanbul'da ﬁne Straße, a\u0323\u0301\u0316 ÅNGSTRÖM",
    "東京は晴れです 🙂 สวัสดี",
    "see you at lunch, internationalisation 12345678901",
    "",
    "\U0010ffff \x00 ㍿ \ufdfa",
]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def compared():
    with both_paths(limit=0.3) as names:
        yield names
    assert names, "no kernel was compared"


def use(model, X, y, **weights):
    model.fit(X, y, **weights)
    for method in (model.predict, model.predict_proba, model.predict_log_proba):
        method(X)
    return model


def numbers(random, dtype, n_rows=13, n_columns=9):
    """Cells that reach the ends of their type."""
    if np.dtype(dtype).kind == "f":
        X = random.lognormal(0, 3, (n_rows, n_columns)).astype(dtype)
        X[random.random(X.shape) < 0.1] = np.nan
        return X
    return random.integers(0, np.iinfo(dtype).max, (n_rows, n_columns), dtype, endpoint=True)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u1"])
def test_dense_drop_ins(random, dtype, order):
    X, y = np.asarray(numbers(random, dtype), order=order), np.arange(13) % 5
    weights = random.random(13).round(1)
    use(naivete.GaussianNB(), X, y, sample_weight=weights + 0.1)
    use(naivete.MultinomialNB(), X, y, sample_weight=weights)
    use(naivete.BernoulliNB(binarize=0.1), X, y % 2)
    codes = np.asarray(np.floor(X % 3), dtype, order=order)
    use(naivete.CategoricalNB(), codes, y)
    use(naivete.CategoricalNB(), codes, y % 2)


@pytest.mark.parametrize("n_classes", [2, 5, 70])
def test_sparse_drop_ins(random, n_classes):
    X = numbers(random, "f8", 70, 5) * (random.random((70, 5)) < 0.5)
    for model in (naivete.GaussianNB(), naivete.MultinomialNB(), naivete.BernoulliNB()):
        use(model, scipy.sparse.csr_array(X), np.arange(70) % n_classes)


@pytest.mark.parametrize("cell", [np.inf, -1.0, 1e200])
@pytest.mark.parametrize("name", ["GaussianNB", "MultinomialNB", "CategoricalNB"])
def test_bad_cells(name, cell):
    X, y = np.arange(12.0).reshape(4, 3), [0, 0, 1, 1]
    model = getattr(naivete, name)().fit(X, y)
    X[2, 1] = cell
    for call in (model.predict_proba, lambda X: model.fit(X, y)):
        try:
            call(X)
        except naivete.InputError as error:
            assert "olumn" in str(error) or "large" in str(error)


@pytest.mark.parametrize("plain", [False, True])
def test_tables(random, plain):
    frame = pd.DataFrame(random.normal(size=(150, 3)), columns=list("abc"))
    y = (frame.a * frame.b > 0).astype(int) + (frame.c > 1)
    frame["kind"] = random.choice(["x", "y", None], 150)
    frame.loc[::7, "c"] = np.nan
    use(naivete.NaiveBayes(plain=plain), frame, y).explain(frame[:5])


@pytest.mark.parametrize("plain", [False, True])
def test_texts(plain):
    model = naivete.NaiveBayes(plain=plain, columns="text")
    use(model, TEXTS * 2, list("aabbcc") * 2).explain(TEXTS)


def test_p_values(random):
    X = numbers(random, "f8", 20, 2)
    use(naivete.PValueClassifier(), X, np.arange(20) % 2)


@pytest.mark.parametrize("plain", [False, True])
def test_images(random, plain):
    images = random.integers(0, 256, (12, 6, 6), np.uint8)
    use(naivete.ImageNB(plain=plain), images, np.arange(12) % 4)


def test_a_fused_multiply_add_rounds_once(random, compared):
    compared.add("fma")
    for a, b in random.normal(size=(50, 2)).tolist():
        assert fma(a, b, -a * b) == Fraction(a) * Fraction(b) - Fraction(a * b) != 0
    assert fma(1e308, 2.0, -1e308) == 1e308
    assert fma(1e308, -2.0, 0.0) == fma(1e308, 2.0, -np.inf) == -np.inf
    assert math.isnan(fma(0.0, np.inf, 1.0))
