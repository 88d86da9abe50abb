"""The query gives the reasons that Python gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from export.agreement import answers
from export.tables import mixed_model, mixed_rows

import naivete
from naivete import InputError, NaiveBayes

pytestmark = pytest.mark.filterwarnings("ignore::naivete.NewValuesWarning")


def assert_same_reasons(database, model, rows, n):
    """Reasons that are equal but for rounding may come in either order."""
    database.load(pa.table(rows))
    names, found = answers(database, model, explain=n)
    assert names[-2:] == [f"reason_{n}", f"evidence_{n}"]
    every = model.explain(rows).top(100)
    for number, row in enumerate(found):
        own = every[every["row"] == number]
        terms = own["term"].where(own["term"] != "counts", own["value"].str.split().str[0])
        expected = dict(zip(terms, own["evidence"], strict=True))
        pairs = zip(row[-2 * n :: 2], row[1 - 2 * n :: 2], strict=True)
        given = {term: evidence for term, evidence in pairs if (term, evidence) != (None, None)}
        assert list(given.values()) == pytest.approx(list(expected.values())[:n], abs=1e-5)
        assert given == pytest.approx({term: expected[term] for term in given}, abs=1e-5)


@pytest.mark.parametrize("plain", [True, False])
def test_three_classes_with_gaps_costs_and_an_unknown_column(database, plain):
    model = mixed_model(plain).with_costs({"high": 9})
    assert_same_reasons(database, model, mixed_rows(100, 1)[0], 3)
    if plain:
        assert_same_reasons(database, model.without("d"), mixed_rows(20, 1)[0], 9)


def test_two_classes(database):
    rows, labels = mixed_rows(1000, 0)
    model = NaiveBayes().fit(rows, labels == "middle").without("visits")
    assert_same_reasons(database, model, mixed_rows(100, 1)[0], 2)


def test_a_released_model_with_projections(database):
    model = naivete.load(Path(__file__).with_name("projections-version-1.nb"))
    assert_same_reasons(database, model, mixed_rows(50, 1)[0], 2)


@pytest.mark.parametrize("name", ["GaussianNB", "MultinomialNB", "BernoulliNB", "CategoricalNB"])
def test_drop_ins(database, name):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=60)
    frame = pd.DataFrame(rng.poisson(0.5 + labels, (3, 60)).T, columns=list("abc")).assign(same=1)
    model = getattr(naivete, name)().fit(frame, labels)
    assert_same_reasons(database, model, frame.assign(b=frame["b"].where(frame.index > 9)), 3)


def test_a_refused_row_has_no_reasons(database):
    database.load(pa.table(mixed_rows(1, 1)[0].to_pydict() | {"a": [np.inf]}))
    assert set(answers(database, mixed_model(True), explain=2)[1][0]) == {None}


@pytest.mark.parametrize("count", [-1, 1.5, 21])
def test_what_is_no_number_of_reasons(count):
    with pytest.raises(InputError, match="whole number from 0 to 20"):
        mixed_model(True).to_sql("t", explain=count)
