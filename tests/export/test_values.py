"""Cells, as each database holds them, are read as Python reads them."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from export.agreement import answers, assert_same
from export.databases import SQLite

from naivete import NaiveBayes
from naivete.export import DIALECTS
from naivete.export.syntax import cast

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
