"""Any way of partitioning gives the one-machine model. These run on Dask's own threads."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.naive_bayes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import naivete
from naivete import GaussianNB, InputError, NaiveBayes, PValueClassifier
from naivete.distributed import fit, partitions
from naivete.training import driver
from naivete.training.config import Config

# Empty partitions at both ends and within, one of a single row, and enough for a deeper tree.
CUTS = [0, 1, 4, 4, *range(50, 900, 70), 900]
DROP_INS = ["GaussianNB", "MultinomialNB", "ComplementNB", "BernoulliNB", "CategoricalNB"]


def assert_same(ours, theirs, rows):
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_allclose(ours.class_count_, theirs.class_count_)
    assert_allclose(ours.predict_proba(rows), theirs.predict_proba(rows), atol=1e-8)
    for name in ("column_kinds_", "notes_", "n_features_in_"):
        assert getattr(ours, name, None) == getattr(theirs, name, None)


def assert_fits_alike(estimator, frame, partitioned, weight=None):
    inputs = frame.drop(columns=["label", weight] if weight else "label")
    local = clone(estimator).fit(inputs, frame.label, frame[weight] if weight else None)
    assert fit(estimator, partitioned, target="label", sample_weight=weight) is estimator
    assert_same(estimator, local, inputs)


@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize(
    "estimator",
    [
        NaiveBayes(plain=True),
        NaiveBayes(plain=True, alpha=0.1, columns={"items": "poisson", "note": "ignore"}),
        NaiveBayes(plain=True, columns="categorical", priors="balanced"),
        NaiveBayes(),
        NaiveBayes(columns={"late": "gaussian", "shop": "text"}, costs={"lost": 3}),
        PValueClassifier(),
    ],
    ids=repr,
)
def test_a_sorted_mixed_table(orders, split, estimator, weight):
    frame = orders(900).assign(blank=np.nan, wordless=pd.Series(dtype="string"))
    if weight:
        frame[weight] = np.where(frame.index < 130, 0, np.random.default_rng(0).random(900))
    assert_fits_alike(clone(estimator), frame, split(frame, CUTS), weight)


@pytest.mark.parametrize("plain", [True, False])
def test_other_column_types(orders, split, plain):
    frame = orders(900)
    frame = frame.astype({"shop": "category", "items": "category", "label": "category"}).assign(
        when=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.late, "D"),
        count=frame.late.round().astype("Int64"),
    )
    frame.columns = [7, *frame.columns[1:]]
    assert_fits_alike(NaiveBayes(plain=plain), frame, split(frame, CUTS))


def test_text_is_judged_on_the_whole_column(split):
    """Around the share of one-offs that tips the verdict, only the very same sample agrees."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"label": random.integers(0, 2, 3000)})
    for place, share in enumerate(np.linspace(0.06, 0.1, 12)):
        remarks = pd.Series([f"the parcel {row} came late" for row in range(3000)])
        remarks = remarks.where(random.random(3000) < share, "no remark")
        frame[f"remark {place}"] = remarks.where(random.random(3000) < 0.8)
    model = NaiveBayes(plain=True)
    assert_fits_alike(model, frame, split(frame, [1, 2, 700, 2990]))
    assert set(model.column_kinds_.values()) == {"text", "categorical"}


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("weight", [None, "weight"])
def test_the_default_draws_the_one_machine_sample(orders, split, monkeypatch, text, weight):
    monkeypatch.setattr(driver, "DEFAULT", Config(sample_rows=1000))
    frame = orders(12_000, text=text).astype({"shop": "category"})
    frame.loc[7000:7200, "label"] = "rare"
    if weight:
        frame[weight] = np.where(frame.index % 5, 0.0, 2.0)
    assert_fits_alike(NaiveBayes(), frame, split(frame, [0, 3, 500, 11_000]), weight)


@pytest.mark.parametrize("n_partitions", [2, 60])
def test_little_more_than_the_sample_travels(monkeypatch, n_partitions):
    monkeypatch.setattr(driver, "DEFAULT", Config(sample_rows=1000))
    rows, sent, tune = np.arange(60_000), [], partitions._tune
    frame = pd.DataFrame({"secret": rows, "key": pd.Categorical(rows), "label": rows % 3})
    monkeypatch.setattr(partitions, "_tune", lambda *given: sent.extend(given[-1]) or tune(*given))
    model = NaiveBayes(columns={"secret": "ignore"})
    fit(model, dd.from_pandas(frame, npartitions=n_partitions), "label")
    tables = [piece.data for pieces in sent for piece in pieces]
    assert 1 < sum(map(len, tables)) / 1000 < 1.5
    for table in tables:
        assert table.value_type("secret") == "empty"
        assert sum(len(chunk.dictionary) for chunk in table.arrow("key").chunks) == len(table)


def test_reading_fewer_columns_does_not_renumber_partitions(orders, tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "DEFAULT", Config(sample_rows=1000))
    frame = orders(4000, text=False)
    dd.from_pandas(frame, npartitions=12).to_parquet(tmp_path)
    assert_fits_alike(NaiveBayes(), frame, dd.read_parquet(tmp_path))


@pytest.mark.parametrize("plain", [True, False])
def test_a_series_of_texts(orders, split, plain):
    frame = orders(900)
    parts = split(frame, CUTS)
    ours = fit(NaiveBayes(plain=plain), parts.note, parts.label)
    assert_same(ours, NaiveBayes(plain=plain).fit(frame.note, frame.label), list(frame.note))


def counts_and_labels():
    random = np.random.default_rng(0)
    y = np.sort(random.integers(0, 3, 300))
    return random.poisson(0.5 + 2 * y[:, np.newaxis], (300, 4)), y, random.random(300)


@pytest.mark.parametrize("name", DROP_INS)
def test_drop_ins_on_arrays_match_scikit_learn(name):
    X, y, weights = counts_and_labels()
    priors = {"priors" if name == "GaussianNB" else "class_prior": [0.2, 0.3, 0.5]}
    blocks = da.from_array(X, chunks=((0, 1, 99, 0, 150, 50), (3, 1)))
    ours = fit(getattr(naivete, name)(**priors), blocks, da.from_array(y, chunks=70), weights)
    assert_same(ours, getattr(sklearn.naive_bayes, name)(**priors).fit(X, y, weights), X)


@pytest.mark.parametrize("name", DROP_INS)
def test_drop_ins_on_frames_keep_the_names(split, name):
    X, y, _ = counts_and_labels()
    frame, model = pd.DataFrame(X, columns=list("abcd")).assign(label=y), getattr(naivete, name)()
    assert_fits_alike(model, frame, split(frame, [0, 10, 200]))
    assert list(model.feature_names_in_) == list("abcd")


@pytest.mark.parametrize(
    "estimator", [NaiveBayes(), NaiveBayes(plain=True), naivete.MultinomialNB()], ids=repr
)
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_matrix])
def test_dense_and_sparse_blocks(estimator, form):
    X, y, _ = counts_and_labels()
    blocks = da.from_array(X, chunks=(70, 4)).map_blocks(form)
    assert_same(fit(clone(estimator), blocks, y), clone(estimator).fit(form(X), y), X)


def test_an_array_of_objects(orders):
    frame = orders(300)
    X, y = frame.drop(columns="label").to_numpy(), frame.label.to_numpy()
    ours = fit(NaiveBayes(plain=True), da.from_array(X, chunks=(41, 7)), y)
    assert_same(ours, NaiveBayes(plain=True).fit(X, y), X)


def test_frames_and_arrays_mix(split):
    X, y, _ = counts_and_labels()
    parts = split(pd.DataFrame(X).assign(label=y), [10, 200])
    inputs, local = parts.drop(columns="label"), GaussianNB().fit(X, y)
    for data, labels in (inputs.values, parts.label), (inputs, parts.label.values):
        assert_same(fit(GaussianNB(), data, labels), local, X)


def test_the_saved_model_has_the_users_settings(orders, split, tmp_path):
    fit(NaiveBayes(plain=True), split(orders(200), [90]), "label").save(tmp_path / "model.nb")
    loaded = naivete.load(tmp_path / "model.nb")
    assert loaded.get_params() == NaiveBayes(plain=True).get_params()
    assert loaded.model_.target == "label"


@pytest.mark.parametrize("plain", [True, False])
def test_mistakes_are_named_and_change_nothing(orders, split, plain):
    frame = orders(60)
    parts, array = split(frame, [20]), da.ones((60, 2), chunks=30)
    model = fit(NaiveBayes(plain=plain), parts, "label")
    before = model.model_
    for arguments, message in [
        ((frame, "label"), "Expected a Dask dataframe"),
        ((parts, "lable"), "closest name is 'label'"),
        ((parts[["label"]], "label"), "no column to learn from"),
        ((parts, None), "target must be a column's name"),
        ((parts, frame.label), "or a Dask series"),
        ((parts, split(frame, []).label), "2 partitions and target has 1"),
        ((parts, split(frame, [21]).label), "Partition both alike"),
        ((parts, "label", "late"), "weights must be finite"),
        ((parts.assign(weight=0), "label", "weight"), "weights are all zero"),
        ((parts, "region"), "no label"),
        ((parts[parts.amount < 0], "label"), "no rows"),
        ((array, "label"), "must be an array"),
        ((array, np.zeros(59)), "60 rows and target has 59"),
        ((da.ones((4, 4, 4)), np.zeros(4)), "3 dimensions"),
    ]:
        with pytest.raises(InputError, match=message):
            fit(model, *arguments)
        assert model.model_ is before


def test_other_estimators_are_refused():
    with pytest.raises(InputError, match=r"not sklearn\.naive_bayes\.GaussianNB"):
        fit(sklearn.naive_bayes.GaussianNB(), da.ones((4, 2)), np.zeros(4))


@pytest.mark.parametrize("is_named", [True, False])
def test_groups_hold_across_partitions(client, orders, split, is_named):
    customers = orders(150, text=False).assign(customer=np.arange(150))
    frame = pd.concat([customers] * 4, ignore_index=True)
    frame["amount"] += np.random.default_rng(0).normal(0, 0.01, len(frame))
    inputs, parts = frame.drop(columns=["label", "customer"]), split(frame, [100, 100, 350])
    if is_named:
        ours = fit(NaiveBayes(), parts, "label", groups="customer")
    else:
        ours = fit(NaiveBayes(), parts.drop(columns="customer"), "label", groups=parts.customer)
    assert_same(ours, NaiveBayes().fit(inputs, frame.label, groups=frame.customer), inputs)
    ungrouped = NaiveBayes().fit(inputs, frame.label)
    assert np.abs(ours.predict_proba(inputs) - ungrouped.predict_proba(inputs)).max() > 0.05
