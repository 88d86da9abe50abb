"""onnxruntime gives Python's answers."""

import json
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pyarrow as pa
import pytest
from cli.running import run
from export.runtime import assert_same, feed, session
from export.tables import mixed_model, mixed_rows, public
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

import naivete
from naivete import NaiveBayes

both = pytest.mark.parametrize("plain", [True, False])
pytestmark = pytest.mark.filterwarnings("ignore::naivete.NewValuesWarning")


@both
@pytest.mark.parametrize(
    "name",
    [
        *(f"tables/{name}.csv" for name in ("adult", "titanic", "penguins", "letter")),
        *(f"modern/{name}.csv.gz" for name in ("electricity", "coupon", "hotel-bookings")),
    ],
)
def test_public_tables(data, name, plain):
    assert_same(*public(data / name, plain))


@both
def test_missing_and_unseen_values_priors_costs_and_unknown_columns(plain):
    rows, model = mixed_rows(3001, 1)[0], mixed_model(plain)
    rows = pa.concat_tables([rows, rows.take(pa.array([None], pa.int64()))])
    assert_same(model, rows)
    assert_same(model, rows[:1])
    priors = {"low": 0.9, "middle": 0.1, "high": 0}
    assert_same(model.with_priors(priors).with_costs({"middle": 30}), rows)
    assert_same(model.without(["d", "shop"]), rows.drop_columns(["d", "shop"]))


@both
def test_no_rows(plain):
    running = session(mixed_model(plain).to_onnx())
    labels, probabilities = running.run(None, feed(running, mixed_rows(9, 1)[0][:0]))
    assert (labels.shape, probabilities.shape) == ((0,), (0, 3))


def test_a_released_model_with_projections():
    model = naivete.load(Path(__file__).with_name("projections-version-1.nb"))
    assert_same(model, mixed_rows(400, 1)[0])


def test_values_on_and_beside_every_bin_edge():
    model = mixed_model(False)
    encoder = model.model_.parts[0].encoder
    for source, name in enumerate(encoder.numbers):
        edges = encoder.sources.edges(source)
        values = np.concatenate([edges, np.nextafter(edges, np.inf), [-1e308, 1e308]])
        assert_same(model, mixed_rows(len(values), 3)[0].to_pydict() | {name: values})


@both
def test_chosen_kinds(plain):
    kinds = {"a": "gaussian", "visits": "poisson", "member": "bernoulli", "d": "counts"}
    model = NaiveBayes(plain=plain, columns=kinds | {"b": "ignore"}).fit(*mixed_rows(500, 4))
    assert_same(model, mixed_rows(100, 5)[0].drop_columns("b"))


@pytest.mark.parametrize(
    "model",
    [
        naivete.GaussianNB(),
        naivete.MultinomialNB(alpha=0),
        naivete.ComplementNB(norm=True),
        naivete.BernoulliNB(binarize=1.0),
        naivete.CategoricalNB(class_prior=[0.2, 0.3, 0.5]),
    ],
    ids=repr,
)
def test_drop_ins(model):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=300)
    X = rng.poisson(1 + labels, (4, 300)).T.astype(float)
    model.fit(X, labels)
    X[:9, 0], X[5:20, 1] = 99, np.nan
    assert_same(model, X)
    for bad in [np.inf] if isinstance(model, naivete.GaussianNB | naivete.BernoulliNB) else [-1]:
        X[7, 2] = bad
        with pytest.raises(InvalidArgument, match="A cell is infinite"):
            session(model.to_onnx()).run(None, {"X": X})


@both
@pytest.mark.parametrize(
    ("known", "later"),
    [
        (
            ["Oslo", "São Paulo", "new york"],
            ["OSLO ", " SÃO PAULO", "New York", "?", " NA"],
        ),
        (["oslo", "OSLO", "NA"], ["Oslo", " OSLO", "NA", "na", "   ", None]),
        (["yes", "no"], ["True", "0", "Y", "x"]),
        (["01234", "00501", "7.50"], ["1234", "501.0", "7.5", "12340"]),
        ([0.1, 0.25, 3.0], [float(np.float32(0.1)), 3.0, 4.0, -1.0, None]),
        ([2**60, 2**60 + 1, 5], [2**60 + 1, 2**60 + 2, 5, None]),
        ([True, False], [True, None]),
        ([date(2024, 1, 1), date(2024, 2, 1)], [date(2024, 2, 1), date(2024, 2, 2), None]),
    ],
)
def test_categories(known, later, plain):
    labels = list(range(len(known))) * 30
    model = NaiveBayes(plain=plain, columns="categorical").fit(pa.table({"x": known * 30}), labels)
    assert_same(model, pa.table({"x": known + later}))


@both
def test_times_count_in_the_training_zone(plain):
    moments = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=7 * n) for n in range(1500)]
    local = pa.array(moments, pa.timestamp("us", "America/New_York"))
    labels = [9 <= moment.hour < 17 and moment.month < 9 for moment in local.to_pylist()]
    model = NaiveBayes(plain=plain).fit(pa.table({"at": local}), labels)
    assert_same(model, pa.table({"at": [*moments, None]}))


@both
def test_marks_of_missing(tmp_path, plain):
    lines = [f"{n % 7 or -999},{'ab-'[n % 3]},{n % 7 > 3 or n % 3 == 0}" for n in range(200)]
    (tmp_path / "rows.csv").write_text("\n".join(["x,c,y", *lines]))
    options = ["--missing", "-999", "--missing", "-", *(["--plain"] if plain else [])]
    run("train", tmp_path / "rows.csv", "--target", "y", "-o", tmp_path / "m.nb", *options)
    run("export", tmp_path / "m.nb", "--to", "onnx", "-o", tmp_path / "m.onnx")
    model = naivete.load(tmp_path / "m.nb")
    assert onnx.load(tmp_path / "m.onnx") == model.to_onnx()
    assert_same(model, {"x": [-999.0, 2.0, None], "c": ["a", "-", " - "]})


@both
@pytest.mark.parametrize("labels", [["a"] * 4, [1.0, 2.0, 2.0, 2.0], [True, False, False, False]])
def test_one_class_or_nothing_to_learn(plain, labels):
    rows = pa.table({"x": [3.0] * 4, "c": ["u"] * 4})
    assert_same(NaiveBayes(plain=plain).fit(rows, labels), rows)


def test_names_and_classes():
    frame = pd.DataFrame(np.eye(4), columns=["label", "input_label", "t3", "größe"])
    model = NaiveBayes(plain=True).fit(frame, ["b", "a", "b", "a"])
    running = session(model.to_onnx())
    names = [own.name for own in running.get_inputs()]
    assert names == ["input_input_label", "input_label", "t3", "größe"]
    assert json.loads(running.get_modelmeta().custom_metadata_map["classes"]) == ["a", "b"]
    found = running.run(None, feed(running, frame.set_axis(names, axis=1)))[1]
    np.testing.assert_allclose(found, model.predict_proba(frame))


@both
def test_infinity_is_refused(plain):
    running = session(mixed_model(plain).to_onnx())
    rows = mixed_rows(2, 1)[0].to_pydict() | {"a": [1.0, np.inf]}
    with pytest.raises(InvalidArgument, match="A cell is infinite"):
        running.run(None, feed(running, rows))


def test_text_is_refused():
    model = NaiveBayes(plain=True).fit(["good day", "bad day"], [0, 1])
    with pytest.raises(naivete.InputError, match="ONNX cannot split"):
        model.to_onnx()
