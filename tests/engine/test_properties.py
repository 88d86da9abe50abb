"""Laws that hold for every family, on seeded random data with missing cells."""

import pickle
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import naivete
from naivete import NaiveBayes


def numbers(random, shape):
    return random.normal(1, 2, shape).round(1) * (random.random(shape) < 0.8)


def counts(random, shape):
    return random.integers(0, 4, shape).astype(float)


def bits(random, shape):
    return random.integers(0, 2, shape).astype(float)


def plain(kind):
    return partial(NaiveBayes, plain=True, columns=kind)


FAMILIES = {
    "GaussianNB": (naivete.GaussianNB, numbers, reference.smoothed_gaussian),
    "BernoulliNB": (naivete.BernoulliNB, numbers, reference.bernoulli),
    "MultinomialNB": (naivete.MultinomialNB, counts, reference.multinomial),
    "ComplementNB": (naivete.ComplementNB, counts, reference.complement),
    "CategoricalNB": (naivete.CategoricalNB, counts, reference.categorical),
    "plain gaussian": (plain(None), numbers, reference.gaussian),
    "plain bernoulli": (plain(None), bits, reference.bernoulli),
    "plain categorical": (plain("categorical"), counts, reference.categorical),
    "plain poisson": (plain("poisson"), counts, reference.poisson),
    "plain counts": (plain("counts"), counts, reference.multinomial),
}


@dataclass
class Case:
    new: object
    cells: object
    oracle: object
    random: np.random.Generator

    def draw(self, rows, columns, classes, missing=0.1):
        X = self.cells(self.random, (rows, columns))
        X[self.random.random(X.shape) < missing] = np.nan
        y = self.random.permutation(np.arange(rows) % classes)
        return X, y, self.random.uniform(0.2, 3, rows)


@pytest.fixture(params=FAMILIES)
def case(request):
    return Case(*FAMILIES[request.param], np.random.default_rng(len(request.param)))


def assert_same(first, second, X, tolerance=1e-10):
    assert_allclose(first.predict_proba(X), second.predict_proba(X), atol=tolerance)


@pytest.mark.parametrize(("columns", "classes"), [(1, 2), (5, 3), (11, 2), (9, 6)])
def test_kernels_equal_the_slow_reference(case, columns, classes):
    X, y, w = case.draw(40 * classes + 1, columns, classes)
    queries = case.draw(7, columns, 1)[0]
    expected = reference.probabilities(case.oracle, X, y, w, queries)
    for layout in (np.ascontiguousarray, np.asfortranarray, scipy.sparse.csr_array):
        model = case.new().fit(layout(X), y, sample_weight=w)
        assert_allclose(model.predict_proba(layout(queries)), expected, atol=1e-11)
        assert_allclose(np.exp(model.predict_log_proba(layout(queries))), expected, atol=1e-11)
        assert_array_equal(model.predict(layout(queries)), model.predict_proba(queries).argmax(1))


@pytest.mark.parametrize("seed", range(3))
def test_any_split_merges_to_the_whole(case, seed):
    X, y, w = case.draw(90, 9, 4)
    random = np.random.default_rng(seed)
    parts = np.split(random.permutation(90), [1, 3, *np.sort(random.choice(80, 2, False) + 5)])
    whole = case.new().fit(X, y, sample_weight=w)
    models = [case.new().fit(X[rows], y[rows], sample_weight=w[rows]) for rows in parts]
    assert_same(reduce(lambda a, b: a.merge(b), models), whole, X)
    assert_same(reduce(lambda a, b: b.merge(a), models), whole, X)
    streamed = case.new()
    for rows in parts:
        streamed.partial_fit(X[rows], y[rows], classes=range(4), sample_weight=w[rows])
    assert_same(streamed, whole, X)


def test_merge_changes_neither_model(case):
    X, y, _ = case.draw(60, 4, 3)
    a, b = case.new().fit(X[:30], y[:30]), case.new().fit(X[30:], y[30:])
    before = pickle.dumps((a, b))
    a.merge(b)
    assert pickle.dumps((a, b)) == before


def repeated_entries(X):
    matrix = scipy.sparse.csr_array(X)
    halves = (np.repeat(matrix.data / 2, 2), np.repeat(matrix.indices, 2), matrix.indptr * 2)
    return scipy.sparse.csr_array(halves, X.shape)


def long_indices(X):
    matrix = scipy.sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def columns_of(X):
    return {f"x{j}": column.copy() for j, column in enumerate(X.T)}


CONTAINERS = {
    "CSR matrix": scipy.sparse.csr_matrix,
    "CSC": scipy.sparse.csc_array,
    "COO": scipy.sparse.coo_array,
    "repeated entries": repeated_entries,
    "64-bit indices": long_indices,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "big-endian": lambda X: X.astype(">f8"),
    "lists": np.ndarray.tolist,
    "objects": lambda X: X.astype(object),
    "pandas": lambda X: pd.DataFrame(columns_of(X)),
    "nullable pandas": lambda X: pd.DataFrame(columns_of(X)).convert_dtypes(),
    "polars": lambda X: pl.DataFrame(columns_of(X)).fill_nan(None),
    "chunked Arrow": lambda X: pa.concat_tables(pa.table(columns_of(x)) for x in (X[:9], X[9:])),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_equals_the_dense_array(case, container):
    X, y, w = case.draw(70, 9, 3)
    wrap = CONTAINERS[container]
    model, dense = case.new().fit(wrap(X), y, sample_weight=w), case.new().fit(X, y, w)
    assert_allclose(model.predict_proba(wrap(X)), dense.predict_proba(X), atol=1e-10)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.int64, np.float32])
def test_every_type_equals_float64(case, dtype):
    X, y, _ = case.draw(70, 9, 3, missing=0)
    X = np.abs(X).astype(dtype)
    wide = X.astype(float)
    expected = case.new().fit(wide, y).predict_proba(wide)
    assert_allclose(case.new().fit(X, y).predict_proba(X), expected, atol=1e-10)


def test_a_read_only_memory_map_works(case, tmp_path):
    X, y, _ = case.draw(70, 9, 3)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_same(case.new().fit(mapped, y), case.new().fit(X, y), mapped, tolerance=0)


def test_weights_equal_repeated_rows(case):
    X, y, _ = case.draw(80, 9, 3)
    times = case.random.integers(0, 4, 80)
    X[times.argmin()] = 7  # A row of no weight leaves no trace, not even a category.
    repeated = case.new().fit(X.repeat(times, axis=0), y.repeat(times))
    assert_same(case.new().fit(X, y, sample_weight=times), repeated, X)


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, scipy.sparse.csc_array])
@pytest.mark.parametrize("shape", [(70_001, 13, 3), (1400, 600, 2), (1500, 70, 61)])
def test_threads_and_tiles_change_nothing_beyond_rounding(case, layout, shape, monkeypatch):
    X, y, w = case.draw(*shape, missing=0.01 if shape[2] < 10 else 0)
    monkeypatch.setenv("NAIVETE_THREADS", "1")
    serial = case.new().fit(X, y, sample_weight=w)
    monkeypatch.setenv("NAIVETE_THREADS", "3")
    probabilities = case.new().fit(layout(X), y, sample_weight=w).predict_proba(layout(X))
    rows = np.linspace(0, len(X) - 1, 12).astype(int)
    alone = [list(serial.predict_proba_one(X[row]).values()) for row in rows]
    assert_allclose(probabilities[rows], alone, atol=1e-9)


def test_save_then_load_changes_nothing(case, tmp_path):
    X, y, w = case.draw(70, 9, 3)
    model = case.new().fit(X, y, sample_weight=w).with_costs({1: 3})
    model.save(tmp_path / "model.nb")
    for copy in (naivete.load(tmp_path / "model.nb"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        assert copy.get_params() == model.get_params()
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
        assert_array_equal(copy.predict(X), model.predict(X))
        assert_same(copy.partial_fit(X[:9], y[:9]), model.merge(case.new().fit(X[:9], y[:9])), X)


@pytest.mark.parametrize("classes", [1, 2, 5])
@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_array])
def test_evidence_adds_up_to_the_probabilities(case, classes, layout):
    X, y, _ = case.draw(90, 5, classes)
    model = case.new().fit(X, y)
    why = model.explain(layout(X))
    assert why.evidence.shape == (90, len(why.terms), classes)
    scores = why.base + why.evidence.sum(axis=1)
    assert_allclose(softmax(scores, axis=1), model.predict_proba(X), atol=1e-12)
    top = why.top(2)
    assert_array_equal(top.toward, model.predict(X)[top.row])
    assert top.groupby("row").evidence.is_monotonic_decreasing.all()


def test_a_row_with_no_values_gets_the_priors(case):
    X, y, w = case.draw(50, 9, 3)
    priors = np.ones(3) if case.oracle is reference.complement else np.bincount(y, w)
    model = case.new().fit(X, y, sample_weight=w)
    assert_allclose(model.predict_proba(np.full((1, 9), np.nan))[0], priors / priors.sum())


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, scipy.sparse.csr_array])
def test_infinity_is_refused_by_column_and_nothing_changes(case, layout):
    X, y, _ = case.draw(50, 9, 3)
    model = case.new().fit(X, y)
    before = pickle.dumps(model)
    X[41, 6] = np.inf
    for call in (model.fit, model.partial_fit, lambda X, _: model.predict(X)):
        with pytest.raises(ValueError, match="Column 6 contains infinity"):
            call(layout(X), y)
    with pytest.raises(ValueError, match="contains infinity"):
        model.predict_one(X[41])
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("index", [-1, 9, 2**30])
def test_a_damaged_sparse_matrix_is_refused(case, index):
    X, y, _ = case.draw(50, 9, 3)
    model, matrix = case.new().fit(X, y), scipy.sparse.csr_array(X)
    matrix.indices[7] = index
    for call in (partial(model.fit, y=y), model.predict):
        with pytest.raises(ValueError, match="damaged"):
            call(matrix)


@pytest.mark.parametrize("classes", [2, 7, 60])
def test_a_large_csc_matrix_equals_the_dense_array(case, classes):
    X, y, w = case.draw(60_000, 12, classes, missing=0)
    matrix = scipy.sparse.csc_array(X)
    expected = case.new().fit(X, y, sample_weight=w).predict_proba(X)
    found = case.new().fit(matrix, y, sample_weight=w).predict_proba(matrix)
    assert np.abs(found - expected).max() < 1e-9
