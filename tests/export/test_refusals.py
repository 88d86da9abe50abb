"""What SQL cannot hold exactly is refused, with the cause."""

from datetime import timedelta

import numpy as np
import pyarrow as pa
import pytest

import naivete
from naivete import NaiveBayes
from naivete.errors import InputError
from naivete.export.sql import to_sql

LABELS = [0, 0, 0, 1, 1, 1]
NUMBERS = [1.0, 2, 4, 7, 8, 11]


def plain_model(cells, labels=LABELS, **settings):
    return NaiveBayes(plain=True, **settings).fit(pa.table(cells), labels).model_.scoring


@pytest.mark.parametrize("plain", [True, False])
def test_text(plain):
    rows = pa.table({"x": NUMBERS, "notes": ["good day"] * 3 + ["bad day"] * 3})
    model = NaiveBayes(plain=plain, columns={"notes": "text"}).fit(rows, LABELS)
    with pytest.raises(InputError, match=r"'notes'.*words"):
        to_sql(model.model_.scoring, "t")


def test_images():
    model = naivete.ImageNB(plain=True).fit(np.eye(6, dtype=np.uint8).reshape(6, 2, 3), LABELS)
    with pytest.raises(InputError, match="image model"):
        to_sql(model.model_.scoring, "t")


def test_p_values():
    model = naivete.PValueClassifier().fit(pa.table({"width": NUMBERS}), LABELS)
    with pytest.raises(InputError, match=r"p-value.*'width'"):
        to_sql(model.model_.scoring, "t")


def test_durations_as_categories():
    model = plain_model({"wait": [timedelta(days=n) for n in NUMBERS]}, columns="categorical")
    with pytest.raises(InputError, match=r"'wait'.*'binned'"):
        to_sql(model, "t")


@pytest.mark.parametrize(
    ("names", "dialect", "cause"),
    [
        (["age", "Age"], "sqlite", "ignores case"),
        (["age", "Age"], "duckdb", "ignores case"),
        (["a" * 63 + "1", "a" * 63 + "2"], "postgres", "63 bytes"),
        (["a\0"], "duckdb", "NUL"),
        ([""], "postgres", "empty"),
    ],
)
def test_columns_that_the_database_cannot_name(names, dialect, cause):
    with pytest.raises(InputError, match=cause):
        to_sql(plain_model(dict.fromkeys(names, NUMBERS)), "t", dialect)


def test_a_label_with_nul():
    with pytest.raises(InputError, match=r"class.*NUL"):
        to_sql(plain_model({"x": NUMBERS}, np.array(["a\0b"] * 3 + ["c"] * 3, object)), "t")


@pytest.mark.parametrize("table", ["", "a..b", "a.", "a.b.c.d", None])
def test_what_is_not_a_table_name(table):
    with pytest.raises(InputError, match="must be a name"):
        to_sql(plain_model({"x": NUMBERS}), table)


def test_an_unknown_dialect():
    with pytest.raises(InputError, match="sqlite, duckdb, postgres"):
        to_sql(plain_model({"x": NUMBERS}), "t", "oracle")


@pytest.mark.parametrize(
    ("n_columns", "n_classes", "dialect", "limit"),
    [
        (2001, 2, "sqlite", "2,000"),
        (1664, 2, "postgres", "1,664"),
        (50_000, 2, "duckdb", "5,000"),
        (1500, 100, "duckdb", "100,000"),
    ],
)
def test_too_large(n_columns, n_classes, dialect, limit):
    model = naivete.MultinomialNB().fit(np.eye(n_classes, n_columns), np.arange(n_classes))
    with pytest.raises(InputError, match=f"limit for .* is {limit}"):
        to_sql(model.model_.scoring, "t", dialect)
