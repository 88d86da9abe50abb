"""The plain model on tables as people hold them."""

import pickle
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from naivete import GaussianNB, InputError, NaiveBayes

Plain = partial(NaiveBayes, plain=True)
COLUMNS = {
    "age": [23, 35, None, 61, 47, 52],
    "income": [1.5, 2.0, 3.25, None, 4.0, 5.5],
    "city": ["Oslo", "Oslo", None, "Lima", "東京", "Lima"],
    "member": [True, True, False, None, False, False],
    "flag": [0, 1, 1, 0, 0, 0],
    "since": [datetime(2020, month, 1) for month in (1, 3, 2, 9, 6)] + [None],
}
LABELS = ["no", "no", "no", "yes", "yes", "yes"]
ROWS = [dict(zip(COLUMNS, cells, strict=True)) for cells in zip(*COLUMNS.values(), strict=True)]
FRAMES = {
    "pandas": pd.DataFrame(COLUMNS),
    "pandas objects": pd.DataFrame(COLUMNS, dtype=object),
    "pandas nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas on Arrow": pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas categories": pd.DataFrame(COLUMNS).astype(
        {"city": pd.CategoricalDtype(["unused", "東京", "Oslo", "Lima"])}
    ),
    "polars": pl.DataFrame(COLUMNS),
    "polars categories": pl.DataFrame(COLUMNS).cast({"city": pl.Categorical}),
    "Arrow": pa.table(COLUMNS),
    "Arrow in chunks": pa.Table.from_batches(pa.table(COLUMNS).to_batches(2)),
    "Arrow batch": pa.record_batch(COLUMNS),
    "mapping": COLUMNS,
    "rows": ROWS,
}


@pytest.fixture(scope="module")
def model():
    return Plain().fit(FRAMES["pandas"], LABELS)


@pytest.mark.parametrize("name", FRAMES)
def test_every_library_gives_the_same_model(model, name):
    frame, expected = FRAMES[name], model.predict_log_proba(COLUMNS)
    other = Plain().fit(frame, LABELS)
    assert other.column_kinds_ == {
        "age": "gaussian",
        "income": "gaussian",
        "city": "categorical",
        "member": "bernoulli",
        "flag": "bernoulli",
        "since": "gaussian",
    }
    assert_allclose(other.predict_log_proba(COLUMNS), expected, atol=1e-9)
    assert_allclose(model.predict_log_proba(frame), expected, atol=1e-9)
    assert set(model.explain(frame).top(6).value) >= {"Oslo", "(missing)", "23"}


def test_one_row_equals_the_batch(model):
    expected = model.predict_proba(COLUMNS)
    series = [row for _, row in FRAMES["pandas nullable"].iterrows()]
    tuples = list(FRAMES["pandas"].itertuples())
    for rows in (ROWS, series, tuples, [list(row.values()) for row in ROWS]):
        assert_allclose([list(model.predict_proba_one(row).values()) for row in rows], expected)
        assert [model.predict_one(row) for row in rows] == LABELS


@pytest.mark.parametrize(
    "values",
    [
        [date(2020, 1, day) for day in (1, 2, 4, 7)],
        [datetime(2020, 1, day, tzinfo=UTC) for day in (1, 2, 4, 7)],
        [datetime(2020, 1, 1, hour).time() for hour in (1, 2, 4, 7)],
        [timedelta(minutes=minutes) for minutes in (1, 2, 4, 7)],
        [Decimal(cents) / 100 for cents in (1, 2, 4, 7)],
        np.array([1, 2, 4, 7], "datetime64[D]"),
    ],
)
@pytest.mark.parametrize("kind", ["gaussian", "categorical"])
def test_times_and_decimals_are_ordinary_values(values, kind):
    numbers, y = {"x": [1, 2, 4, 7]}, list("aabb")
    expected = Plain(columns=kind).fit(numbers, y).predict_proba(numbers)
    model = Plain(columns=kind).fit({"x": values}, y)
    assert_allclose(model.predict_proba({"x": values}), expected, atol=1e-9)
    assert_allclose([model.predict_proba_one({"x": x})["a"] for x in values], expected[:, 0])


def test_intervals_and_periods_are_categories():
    bands = pd.cut(pd.Series([1, 2, 8, 9]), [0, 5, 10])
    months = pd.PeriodIndex(["2020-01", "2020-01", "2020-02", "2020-02"], freq="M")
    frame = pd.DataFrame({"band": bands, "month": months})
    model = Plain().fit(frame, list("aabb"))
    assert model.predict_proba(frame)[0, 0] == pytest.approx(0.9)
    assert model.predict_proba_one(frame.iloc[0])["a"] == pytest.approx(0.9)


@pytest.mark.parametrize("new", [Plain, GaussianNB])
def test_masked_cells_are_missing(new):
    X = np.ma.masked_equal([[1], [2], [-99], [8], [9]], -99)
    filled = X.astype(float).filled(np.nan)
    expected = new().fit(filled, list("aaabb")).predict_proba(filled)
    assert_allclose(new().fit(X, list("aaabb")).predict_proba(X), expected)


def test_columns_are_matched_by_name(model):
    frame = FRAMES["pandas"]
    shuffled = frame[frame.columns[::-1]].assign(extra=[[1]] * 6)
    assert_array_equal(model.predict_proba(shuffled), model.predict_proba(frame))
    with pytest.raises(InputError, match=r"no column named 'city'\. The closest name is 'City'"):
        model.predict(frame.rename(columns={"city": "City"}))
    with pytest.raises(InputError, match="no column named 'income'"):
        model.predict_one({"age": 3})


def test_kinds_can_be_chosen():
    kinds = {"age": "poisson", "flag": "gaussian", "income": "categorical", "since": "ignore"}
    model = Plain(columns=kinds).fit(COLUMNS, LABELS)
    assert model.column_kinds_.items() >= kinds.items()
    assert model.predict(FRAMES["pandas"].drop(columns="since")).tolist() == LABELS


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": {"age": "normal"}}, "'normal' is not a column kind"),
        ({"columns": {"agee": "ignore"}}, "no column named 'agee'"),
        ({"columns": {"age": "binned"}}, "plain model lacks"),
        ({"columns": {"age": "bernoulli"}}, "'age'.*other than 0 and 1"),
        ({"columns": {"city": "gaussian"}}, "'city' must hold numbers, but got"),
        ({"alpha": -1}, "'alpha' parameter"),
        ({"priors": {"no": 0.5, "yes": 0.6}}, "sum to 1"),
        ({"priors": {"no": 1.0}}, r"no share for the classes \['yes'\]"),
        ({"costs": {"Yes": 2}}, r"costs name \['Yes'\]"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(settings, message):
    model = Plain(**settings)
    with pytest.raises(InputError, match=message):
        model.fit(COLUMNS, LABELS)
    with pytest.raises(NotFittedError):
        model.predict(COLUMNS)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (COLUMNS, LABELS[:5], "6 rows and 5 labels"),
        (COLUMNS, [*LABELS[:5], None], "no label"),
        (COLUMNS, [*LABELS[:5], np.nan], "no label"),
        (COLUMNS, pd.Series([0, 1, 0, 1, 0, None], dtype="Int64"), "no label"),
        (COLUMNS, [*LABELS[:5], 1], "mixed types"),
        (COLUMNS, [0.5, 1, 1, 1, 1, 1], "continuous"),
        ({"x": range(60_000)}, np.arange(60_000), "does not look like classes"),
        ({"x": [[1], [2]]}, ["a", "b"], "'x' holds values of type list"),
        (pl.LazyFrame(COLUMNS), LABELS, "LazyFrame has not been computed"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), ["a"], "these repeat"),
    ],
)
def test_bad_data_is_refused_with_its_cause(X, y, message):
    with pytest.raises(InputError, match=message):
        Plain().fit(X, y)


@pytest.mark.parametrize("new", [Plain, GaussianNB])
@pytest.mark.parametrize("repeats", [1, 400])
@pytest.mark.parametrize("pair", [["é", "a"], [True, False], [7, -3], [2**62, 1], [2.0, 1.0]])
@pytest.mark.parametrize(
    "wrap",
    [
        list,
        np.array,
        pd.Series,
        pd.Categorical,
        pl.Series,
        pa.array,
        partial(np.array, dtype=object),
    ],
)
def test_labels_come_back_as_they_went_in(new, repeats, pair, wrap):
    y = [pair[0], pair[0], pair[1], pair[1]] * repeats
    X = np.tile([1.0, 2, 8, 9], repeats)[:, None]
    model = new().fit(X, wrap(y))
    assert model.classes_.tolist() == sorted(pair)
    assert model.predict(X).tolist() == y
    assert type(model.predict_one([1])) is type(pair[0])


def test_a_category_is_matched_by_value_whatever_its_type():
    for zips in ([101, 101, 202, 202], [101.0, 101.0, 202.0, 202.0], ["101", "101", "202", "202"]):
        model = Plain(columns="categorical").fit({"zip": zips}, list("aabb"))
        for query in (101, 101.0, "101"):
            assert model.predict_proba({"zip": [query]})[0, 0] == pytest.approx(0.75)
            assert model.predict_proba_one({"zip": query})["a"] == pytest.approx(0.75)


def test_a_new_64_bit_code_does_not_match_its_neighbour():
    model = Plain(columns="categorical").fit({"hash": [2**62, 5]}, ["a", "b"])
    assert model.predict_proba({"hash": [2**62, 2**62 + 2]})[:, 0] == pytest.approx([2 / 3, 0.5])


def test_many_categories_are_matched_in_bulk():
    names, y = [f"c{i}" for i in range(3000)], np.arange(3000) % 2
    model = Plain().fit({"x": names}, y)
    assert_allclose(
        model.predict_proba({"x": [*names, "new", None]})[:, 1], [*(y + 1) / 3, 0.5, 0.5]
    )


def test_rows_streamed_one_by_one_equal_the_batch_even_if_a_column_starts_empty(model):
    for order in ([2, 3, 5, 0, 1, 4], [5, 4, 3, 2, 1, 0]):
        streamed = Plain()
        for row in order:
            streamed.partial_fit([ROWS[row]], [LABELS[row]])
        assert streamed.column_kinds_ == model.column_kinds_
        assert_allclose(streamed.predict_log_proba(ROWS), model.predict_log_proba(ROWS), atol=1e-9)


def test_a_column_of_0_and_1_turns_gaussian_when_another_value_arrives():
    model = Plain().fit({"x": [0, 1, 1, 0]}, list("aabb"))
    assert model.column_kinds_ == {"x": "bernoulli"}
    assert model.partial_fit({"x": [5]}, ["b"]).column_kinds_ == {"x": "gaussian"}
    assert model.forget({"x": [5]}, ["b"]).column_kinds_ == {"x": "bernoulli"}


def test_values_that_only_mimic_the_moments_of_0_and_1_are_gaussian():
    assert Plain().fit({"x": [0.5, 0.5, 0.5, 1.5] * 2}, [0] * 4 + [1] * 4).column_kinds_ == {
        "x": "gaussian"
    }


def test_merge_matches_columns_by_name_and_refuses_other_kinds(model):
    frame = FRAMES["pandas"]
    first, second = (
        Plain().fit(frame[:2], LABELS[:2]),
        Plain().fit(frame.iloc[2:, ::-1], LABELS[2:]),
    )
    assert_allclose(
        first.merge(second).predict_log_proba(frame), model.predict_log_proba(frame), atol=1e-9
    )
    with pytest.raises(InputError, match="'age' is number in one model and poisson in the other"):
        model.merge(Plain(columns={"age": "poisson"}).fit(frame, LABELS))
    with pytest.raises(InputError, match="Only one model has the columns 'age'"):
        model.merge(Plain().fit(frame.drop(columns="age"), LABELS))
    with pytest.raises(InputError, match="labels are of different types"):
        model.merge(Plain().fit(frame, [0, 0, 0, 1, 1, 1]))


def test_forget_takes_rows_back(model):
    mistake = [ROWS[0] | {"city": "Rome", "age": 99}]
    learner = Plain().fit(COLUMNS, LABELS).partial_fit(mistake, ["yes"]).forget(mistake, ["yes"])
    queries = ROWS + mistake
    assert_allclose(learner.predict_log_proba(queries), model.predict_log_proba(queries), atol=1e-7)
    before = pickle.dumps(learner)
    with pytest.raises(InputError, match="Cannot forget"):
        learner.forget(mistake, ["yes"])
    assert pickle.dumps(learner) == before


def test_no_rows_give_no_predictions(model):
    assert model.predict_proba(FRAMES["pandas"][:0]).shape == (0, 2)
    assert model.explain(FRAMES["polars"][:0]).top().empty


def test_the_default_model_points_to_plain_for_forgetting_and_merging():
    with pytest.raises(ValueError, match="plain=True"):
        NaiveBayes().fit(COLUMNS, LABELS).forget(COLUMNS, LABELS)
    with pytest.raises(ValueError, match="plain=True"):
        NaiveBayes().merge(NaiveBayes())


def test_a_wide_pandas_frame_equals_its_columns():
    columns = {f"{name} {copy}": cells for copy in range(10) for name, cells in COLUMNS.items()}
    expected = Plain().fit(columns, LABELS).predict_log_proba(columns)
    frame = pd.DataFrame(columns)
    assert_allclose(Plain().fit(frame, LABELS).predict_log_proba(frame), expected)
