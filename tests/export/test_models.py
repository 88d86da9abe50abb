"""Each kind of model gives the same answers in SQL."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from export.agreement import answers, assert_same
from export.tables import mixed_model, mixed_rows, public

import naivete
from naivete import NaiveBayes


@pytest.mark.parametrize("plain", [True, False])
@pytest.mark.parametrize("name", ["adult", "titanic", "penguins", "letter"])
def test_public_tables(database, data, name, plain):
    assert_same(database, *public(data / "tables" / f"{name}.csv", plain))


def test_the_default_model_under_test_has_every_layer():
    model = mixed_model(False).model_
    assert all(layer.n_tables for layer in model.layers) and len(model.layers) == 3
    assert len(model.parts[0].form.fallbacks) == 2


def test_a_released_model_with_projections(database):
    model = naivete.load(Path(__file__).with_name("projections-version-1.nb"))
    assert len(model.model_.parts[0].encoder.sources.projections)
    assert_same(database, model, mixed_rows(400, 1)[0])


@pytest.mark.parametrize("plain", [True, False])
def test_unknown_columns_are_not_read(database, plain):
    model, rows = mixed_model(plain).without(["d", "shop"]), mixed_rows(400, 1)[0]
    assert_same(database, model, rows.drop_columns(["d", "shop"]))


def test_cells_that_training_never_lacked(database):
    rows, labels = mixed_rows(3000, 0)
    complete = np.flatnonzero(rows.to_pandas().notna().all(axis=1))
    model = NaiveBayes().fit(rows.take(complete), labels[complete] == "middle")
    assert_same(database, model, mixed_rows(400, 1)[0])


@pytest.mark.parametrize("plain", [True, False])
def test_missing_and_unseen_values_priors_and_costs(database, plain):
    rows, model = mixed_rows(400, 1)[0], mixed_model(plain)
    rows = pa.concat_tables([rows, rows.take(pa.array([None], pa.int64()))])
    costly = model.with_priors({"low": 0.7, "middle": 0.2, "high": 0.1}).with_costs({"high": 30})
    assert (costly.predict(rows) != costly.classes_[costly.predict_proba(rows).argmax(1)]).any()
    assert_same(database, model, rows)
    assert_same(database, costly, rows)


@pytest.mark.parametrize("priors", [(0, 0.5, 0.5), (0.5, 0, 0.5), (0, 0, 1)])
def test_zero_priors_and_costs(database, priors):
    model = mixed_model(True).with_priors(dict(zip(["high", "low", "middle"], priors, strict=True)))
    assert_same(database, model.with_costs({"middle": 0}), mixed_rows(50, 2)[0])


def test_values_on_and_beside_every_bin_edge(database):
    model = mixed_model(False)
    encoder = model.model_.parts[0].encoder
    for source, name in enumerate(encoder.numbers):
        edges = encoder.sources.edges(source)
        values = np.concatenate([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)])
        values = np.append(values, [0, 5e-324, -1e308, 1e308])
        rows = mixed_rows(len(values), 3)[0].to_pydict() | {name: values}
        assert_same(database, model, rows)


@pytest.mark.parametrize("plain", [True, False])
def test_chosen_kinds(database, plain):
    kinds = {"a": "gaussian", "visits": "poisson", "member": "bernoulli", "d": "counts"}
    model = NaiveBayes(plain=plain, columns=kinds | {"b": "ignore"}).fit(*mixed_rows(500, 4))
    assert_same(database, model, mixed_rows(100, 5)[0].drop_columns("b"))


@pytest.mark.parametrize(
    "model",
    [
        naivete.GaussianNB(),
        naivete.MultinomialNB(alpha=0),
        naivete.ComplementNB(),
        naivete.ComplementNB(norm=True),
        naivete.BernoulliNB(binarize=1.0),
        naivete.CategoricalNB(class_prior=[0.2, 0.3, 0.5]),
    ],
    ids=repr,
)
def test_drop_ins(database, model):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=300)
    frame = pd.DataFrame(rng.poisson(1 + labels, (3, 300)).T, columns=["a", "b", "c"])
    frame["flag"], frame["same"] = frame["a"] > 1, 1
    model.fit(frame, labels)
    rows = frame[:80].astype({"b": "Float32", "flag": "boolean"})
    rows.loc[:9, "a"], rows.loc[5:20, "b"], rows.loc[15:25, "flag"] = 99, None, None
    assert_same(database, model, rows)


def test_bernoulli_fractions_and_a_float32_threshold(database):
    values = np.array([0, 0.05, 0.1, 0.2, 0.9, 1], np.float32)
    frame = pd.DataFrame({"x": values})
    for binarize in (None, 0.1):
        model = naivete.BernoulliNB(binarize=binarize).fit(frame, values > 0.15)
        assert_same(database, model, frame)


def test_columns_without_names_are_named_by_position(database):
    matrix = np.random.default_rng(0).normal(size=(30, 2))
    model = naivete.GaussianNB().fit(matrix, matrix[:, 1] > 0)
    database.load(pa.table({"1": matrix[:, 1], "0": matrix[:, 0]}))
    assert [row[0] for row in answers(database, model)[1]] == model.predict(matrix).tolist()


@pytest.mark.parametrize("plain", [True, False])
def test_the_first_class_wins_a_tie(database, plain):
    train = pa.table({"x": [-2.0, -1, 1, 2] * 5, "c": ["u", "v", "u", "v"] * 5})
    model = NaiveBayes(plain=plain).fit(train, ["b", "b", "a", "a"] * 5)
    rows = pa.table({"x": [0.0, None, None], "c": ["u", "new", None]})
    assert_same(database, model, rows)
    if plain:
        assert answers(database, model)[1] == [("a", 0.5, 0.5)] * 3


@pytest.mark.parametrize("plain", [True, False])
@pytest.mark.parametrize("labels", [["a"] * 4, ["a", "b", "b", "b"]])
def test_one_class_or_nothing_to_learn(database, plain, labels):
    rows = pa.table({"x": [3.0] * 4, "c": ["u"] * 4, "none": pa.array([None] * 4, pa.string())})
    model = NaiveBayes(plain=plain, columns={"none": "categorical"}).fit(rows, labels)
    assert_same(database, model, rows)


def test_a_class_without_rows(database):
    frame = pd.DataFrame({"x": [1.0, 2, 7, 9]})
    model = naivete.GaussianNB().partial_fit(frame, [1, 1, 2, 2], classes=[0, 1, 2])
    assert_same(database, model, frame)


@pytest.mark.parametrize("model", [naivete.GaussianNB(), naivete.MultinomialNB()], ids=repr)
def test_extreme_scores(database, model):
    model.fit(pd.DataFrame({"x": [0.0, 0, 0, 3, 5], "y": [1.0, 2, 4, 0, 1]}), [0, 0, 0, 1, 1])
    values = [5e-324, 1e-300, 1e-170, 1e-20, *np.linspace(0, 3000, 200), 1e30, 1e140]
    assert_same(database, model, {"x": values, "y": values[::-1]})


@pytest.mark.parametrize(
    ("model", "refused"),
    [
        (naivete.GaussianNB(), [np.inf, -np.inf, 1e300]),
        (naivete.MultinomialNB(), [np.inf, -1.0]),
        (naivete.BernoulliNB(binarize=None), [2.0]),
        (naivete.CategoricalNB(), [0.5, -1.0, np.inf]),
        (NaiveBayes(), [np.inf]),
    ],
    ids=repr,
)
def test_a_row_that_python_refuses_gets_nulls(database, model, refused):
    model.fit(pd.DataFrame({"x": [0.0, 0, 1, 1, 0, 1] * 9}), [0, 0, 0, 1, 1, 1] * 9)
    for value in refused:
        with pytest.raises(ValueError, match=r"'x'|so large|Negative"):
            model.predict(pd.DataFrame({"x": [value]}))
    database.load(pa.table({"x": [1.0, *refused]}))
    first, *rest = answers(database, model)[1]
    assert None not in first
    assert rest == [(None, None, None)] * len(refused)


def test_more_columns_than_an_expression_may_be_deep(database):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.poisson(1, (20, 1100)), dtype=np.int32).add_prefix("w")
    assert_same(database, naivete.MultinomialNB().fit(frame, np.arange(20) % 2), frame)


def test_more_classes_than_a_function_takes_arguments(database):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(np.arange(390) // 3)})
    assert_same(database, naivete.GaussianNB().fit(frame, np.arange(390) // 3), frame[::7])


def test_many_rows_keep_their_order(database):
    values = np.random.default_rng(0).normal(size=260_000 if database.dialect == "duckdb" else 5000)
    model = NaiveBayes().fit(pa.table({"x": values[:900]}), np.abs(values[:900]) > 1)
    assert_same(database, model, {"x": values})
