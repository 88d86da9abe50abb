"""Cells, as each database holds them, are read as Python reads them."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from export.agreement import answers, assert_same
from export.databases import SQLite

from naivete import NaiveBayes, read_table
from naivete.export.sql.dialects import DIALECTS
from naivete.export.sql.syntax import cast

START = datetime(1969, 10, 1)
TIMES = {
    "timestamp": lambda hours: START + timedelta(hours=hours),
    "zoned": lambda hours: START.replace(tzinfo=UTC) + timedelta(hours=hours),
    "date": lambda hours: START.date() + timedelta(days=int(hours // 24)),
    "clock": lambda hours: (START + timedelta(hours=hours)).time(),
    "duration": lambda hours: timedelta(hours=hours),
}


def categorical(values, **settings):
    """A model in which every value has evidence of its own."""
    counts = 1 + np.random.default_rng(0).integers(5, size=(len(values), 2))
    column = pa.array(values).take(np.repeat(np.arange(len(values)), 2))
    model = NaiveBayes(plain=True, columns="categorical", **settings)
    weights = counts.ravel() + np.linspace(0, 1, counts.size)
    return model.fit(pa.table({"x": column}), [0, 1] * len(values), weights)


def test_doubles_survive_as_literals(database):
    rng, dialect = np.random.default_rng(0), DIALECTS[database.dialect]
    values = (rng.normal(size=3000) * 10.0 ** rng.integers(-40, 40, 3000)).reshape(-1, 1000)
    for some in values.tolist():
        texts = [cast(dialect.double(v), dialect.double_type).sql(dialect.name) for v in some]
        assert list(database.run(f"SELECT {', '.join(texts)}")[1][0]) == some


@pytest.mark.parametrize("plain", [True, False])
def test_nan_is_missing(database, plain):
    values = np.random.default_rng(0).normal(size=300)
    labels = (np.abs(values) > 1) * 1
    values[::3], labels[::3] = np.nan, 1
    model = NaiveBayes(plain=plain).fit(pa.table({"x": values}), labels)
    assert_same(database, model, {"x": values})
    assert_same(database, model, {"x": values.astype(np.float32)})


@pytest.mark.parametrize("plain", [True, False])
@pytest.mark.parametrize("kind", TIMES)
def test_times(database, kind, plain):
    hours = np.random.default_rng(0).uniform(0, 4000, 1500)
    labels = (hours % 24 < 9) * 1 + (hours // 24 % 7 < 2) + (hours > 3000)
    model = NaiveBayes(plain=plain).fit(pa.table({"x": list(map(TIMES[kind], hours))}), labels)
    turns = np.arange(0.0, 4000, 19)
    probes = np.concatenate([hours[:100], turns, turns[1:] - 1e-7]).tolist()
    assert_same(database, model, {"x": [*map(TIMES[kind], probes), None]})
    if kind == "timestamp" and not plain:
        assert model.model_.parts[0].encoder.cycles


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ([True, False], []),
        ([1, 2, -7], [3]),
        ([0.1, 2.0, 1e-7], [0.3]),
        ([Decimal("0.10"), Decimal("12.35")], [Decimal("0.11")]),
        ([2**62, 2**62 + 1, 5], [6, 2**62 + 2]),
        (list(range(-50, 500, 3)), [-51, 0, 900]),
        ([float(n) for n in range(99)], [0.5, 1e300]),
        ([n / 7 for n in range(300)], [-1.0, 0.5, 99.0]),
        ([date(2024, 2, 29), date(1960, 1, 1)], [date(2024, 3, 1)]),
        ([datetime(2024, 2, 29, 8), datetime(2024, 2, 29, 8, 0, 0, 250)], [datetime(2024, 2, 29)]),
        ([time(8), time(9, 30)], [time(10)]),
    ],
    ids=lambda values: str(values)[:20],
)
def test_categories_that_are_not_text(database, known, new):
    assert_same(database, categorical(known), {"x": [*known, *new, None]})


@pytest.mark.parametrize("cells", [[7, 8, 9, None], [7.0, 7.5, 8.0, np.nan]])
def test_a_number_matches_its_spelling(database, cells):
    assert_same(database, categorical(["7", "7.5", "8", "other", "nan", "NaN"]), {"x": cells})


def test_digits_match_their_number(database):
    assert_same(database, categorical([7, 8]), {"x": ["7", "8", "9"]})


def test_yes_and_no_may_be_stored_as_booleans(database):
    database.load(pa.table({"x": [True, False, None]}))
    assert_same(database, categorical(["No", "Yes"]), {"x": ["Yes", "No", None]}, loaded=True)


@pytest.mark.parametrize("fillers", [0, 400])
def test_the_column_collation_has_no_say(database, fillers):
    if database.dialect == "postgres":
        database.connection.execute(
            "CREATE COLLATION nocase "
            "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )
    cells = ["a", "A", "b", "B", "k7", "K7"]
    database.connection.execute("CREATE TABLE t (x TEXT COLLATE nocase)")
    database.connection.execute("INSERT INTO t VALUES " + ", ".join(f"('{c}')" for c in cells))
    model = categorical(["a", "A", "b", *(f"k{n}" for n in range(fillers))])
    assert_same(database, model, {"x": cells}, loaded=True)


def test_sqlite_text_as_an_imported_file_leaves_it():
    rows = pa.table({"x": [1.5, 2.0, None, 9.0, 7.0], "b": [True, False, None, True, True]})
    model, database = NaiveBayes(plain=True).fit(rows, [0, 0, 0, 1, 1]), SQLite()
    texts = {"x": ["1.5", "2", "", "9e0", "7"], "b": ["true", "False", "", "1", "TRUE"]}
    database.load(pa.table(texts))
    assert_same(database, model, rows, loaded=True)


@pytest.mark.parametrize("cells", [[1.5, 2, 7, 9], [date(2024, 1, n) for n in (1, 2, 7, 9)]])
def test_sqlite_refuses_a_row_with_other_text(cells):
    model, database = NaiveBayes(plain=True).fit(pa.table({"x": cells}), [0, 0, 1, 1]), SQLite()
    database.load(pa.table({"x": ["", "3 kg", "31/01/2024"]}))
    assert answers(database, model)[1] == [(0, 0.5, 0.5), *[(None, None, None)] * 2]


def test_sqlite_in_utf16():
    database, words = SQLite(), [chr(0xF0 + 37 * n) + "ж" for n in range(300)]
    database.connection.execute("PRAGMA encoding = 'UTF-16le'")
    assert_same(database, categorical(words), {"x": [*words, "new"]})


def test_an_absent_column_is_an_error(database):
    database.load(pa.table({"y": ["a"]}))
    with pytest.raises(Exception, match=r"source\.x|column named \"x\""):
        answers(database, categorical(["a", "x"]))


FORMS = ["Month-to-month", "us", "US", "Zürich", "Straße", "Москва", "İzmir", "01234", "7.5", "NA"]
ASKED = [
    *(
        "month-to-month",
        " MONTH-TO-MONTH\xa0",
        "Ｍonth-to-month",
        "US ",
        "Us",
        "zürich",
        "ZU\u0308RICH",
    ),
    *(
        "STRASSE",
        "straße",
        "МОСКВА",
        "мОСКВА",
        "izmir",
        "IZMIR",
        "1234",
        "1234.0",
        "07.50",
        "7.5.0",
    ),
    *("NA ", "na", "?", "", " null", "Genève", "Тверь", "0", ".", "-", None),
]


@pytest.mark.parametrize("fillers", [0, 100])
def test_another_form_of_a_category(database, fillers):
    model = categorical([*FORMS, *(f"k{n}" for n in range(fillers))])
    assert_same(database, model, {"x": [*FORMS, *ASKED]})


def test_another_form_among_a_few_words(database):
    assert_same(database, categorical([*FORMS[:7], "NA"]), {"x": [*FORMS, *ASKED]})


def test_spellings_of_missing_have_the_level_of_missing(database):
    words = ["a", "b", None] * 100
    model = NaiveBayes().fit(pa.table({"x": words}), [word is None for word in words])
    assert model.predict({"x": ["?", "new", "A"]}).tolist() == [True, False, False]
    assert_same(database, model, {"x": ["?", " NA", "new", "A", None]})


@pytest.mark.parametrize("cells", [[True, False], [1, 0], ["TRUE", "n", "maybe"]])
def test_truth_values_match_their_words(database, cells):
    assert_same(database, categorical(["No", "Yes"]), {"x": cells})


def test_a_category_at_another_width(database):
    for known, asked in [(np.float64, np.float32), (np.float32, np.float64)]:
        model, cells = categorical(np.array([0.1, 0.7], known)), np.array([0.1, 0.7], asked)
        assert (model.predict_proba({"x": cells}) != model.predict_proba({"x": [None]})).all()
        assert_same(database, model, {"x": cells})


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "+05:30"])
def test_times_count_in_the_training_zone(database, zone):
    times = pd.date_range("2024-01-01", periods=3000, freq="173min", tz=zone)
    model = NaiveBayes().fit(pd.DataFrame({"x": times}), times.hour < 12)
    changes = pd.to_datetime(["2024-03-10 07:00:00", "2024-11-03 06:00:00"], utc=True)
    asked = times[::29].tz_convert("UTC").append([changes, changes - pd.Timedelta("1s")])
    assert_same(database, model, {"x": asked.to_pydatetime().tolist()})
    assert_same(database, model, {"x": times[::29].tz_localize(None).to_pydatetime().tolist()})


def test_how_the_file_was_written(database, tmp_path):
    lines = [f"{n},5;{'ab'[n % 2]};{int(n > 9)}" for n in range(20)] + ["-999;none;1"] * 9
    (tmp_path / "a.csv").write_text("\n".join(["x;w;y", *lines]))
    frame = read_table(tmp_path / "a.csv", missing=["-999", "none"])
    model = NaiveBayes().fit(frame[["x", "w"]], frame["y"])
    assert_same(database, model, {"x": [-999.0, 1.234, None], "w": ["none", "a", "none "]})
    database.load(pa.table({"x": ["1.234"], "w": ["a"]}))
    assert answers(database, model)[1] == [(None, None, None)]


@pytest.mark.parametrize(
    ("database", "type_", "cells"),
    [
        ("postgres", "char(8)", ["a", "bc"]),
        ("postgres", "real", ["0.1", "0.7"]),
        ("postgres", "inet", ["10.0.0.1", "10.0.0.0/8"]),
        ("postgres", "numeric(5, 2)", ["1.5", "2"]),
        ("postgres", "uuid", [str(UUID(int=1)), str(UUID(int=2))]),
        ("postgres", "timetz", ["08:00:00+09", "19:30:00-03"]),
        ("duckdb", "timetz", ["08:00:00+09", "19:30:00-03"]),
        ("duckdb", "real", ["0.1", "0.7"]),
        ("duckdb", "interval", ["400 days", "3 hours"]),
        ("sqlite", "text", ["08:00:00+09:00", "19:30:00-03:00"]),
    ],
    indirect=["database"],
)
def test_a_model_of_what_the_database_hands_out(database, type_, cells):
    database.connection.execute(f"CREATE TABLE t (x {type_})")
    database.connection.execute("INSERT INTO t VALUES " + ", ".join(f"('{c}')" for c in cells))
    rows = pd.DataFrame({"x": [cell for (cell,) in database.run("SELECT x FROM t")[1]]})
    kind = None if ":" in cells[0] or type_ == "interval" else "categorical"
    model = NaiveBayes(plain=True, columns=kind).fit(rows, [0, 1])
    assert model.predict(rows).tolist() == [0, 1]
    assert_same(database, model, rows, loaded=True)


def test_a_time_with_no_one_reading_is_refused(database):
    model = NaiveBayes(plain=True).fit({"x": [timedelta(1), timedelta(365)]}, [0, 1])
    cells = ["CAST('1 year' AS INTERVAL)", "CAST('2024-01-01' AS DATE)"]
    if database.dialect == "sqlite":
        model = NaiveBayes(plain=True).fit({"x": [date(2023, 1, 1), date(2024, 1, 1)]}, [0, 1])
        cells = ["1706745600000", "'2023-02-30'", "'now'", "'10:00:00'"]
    for number, cell in enumerate(cells):
        database.connection.execute(f"CREATE TABLE t{number} AS SELECT {cell} AS x")
        assert answers(database, model, f"t{number}")[1] == [(None, None, None)]
