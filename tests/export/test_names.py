"""Names, categories and labels stay data."""

import numpy as np
import pyarrow as pa
import pytest
from export.agreement import answers, assert_same
from export.databases import quoted

from naivete import NaiveBayes

AWKWARD = [
    "it's",
    'say "hi"',
    "x'); DROP TABLE t; --",
    "/* a */ ; b",
    "back\\slash\\",
    "\\'",
    "two\nlines\r\n",
    "tab\t\x1b[31m",
    "年齢",
    "العمر",
    "🙂\u00a0é",
    " padded ",
    "select",
    "a.b",
    "$1 ? :x {y} $$",
    "[1,2]`",
    "NULL",
    "__SENTINEL__LB__",
]
OWN_NAMES = ["source", "stage_1", "x", "x_value", "bad_cell", "best_score", "true", "prediction"]


def small_model(labels=("no", "yes")):
    rows = pa.table({"x": np.arange(2.0 * len(labels))})
    return NaiveBayes(plain=True).fit(rows, [label for label in labels for _ in "ab"]), rows


@pytest.mark.parametrize("plain", [True, False])
def test_awkward_columns_categories_and_labels(database, plain):
    rng, words = np.random.default_rng(0), np.array(AWKWARD, object)
    picks = rng.integers(len(words), size=400)
    columns = {
        name: words[np.where(rng.random(400) < 0.8, picks, 0)] if n % 2 else rng.normal(picks, 3)
        for n, name in enumerate(AWKWARD + OWN_NAMES)
    }
    kinds = {name: "categorical" for name, values in columns.items() if values.dtype == object}
    model = NaiveBayes(plain=plain, columns=kinds, interactions=0)
    model.fit(pa.table(columns), words[picks])
    rows = pa.table(columns)[:60]
    assert_same(database, model, rows)
    names, found = answers(database, model, keep=AWKWARD)
    assert names == [*AWKWARD, "prediction", *(f"p_{label}" for label in model.classes_)]
    assert list(found[0][: len(AWKWARD)]) == [columns[name][0] for name in AWKWARD]


@pytest.mark.parametrize("fillers", [0, 100])
def test_awkward_categories_among_few_and_many(database, fillers):
    known = [*AWKWARD, "", "a", "a\0b", "\r" * 1200, *(f"k{n}" for n in range(fillers))]
    weights = np.random.default_rng(0).uniform(1, 9, 2 * len(known))
    model = NaiveBayes(plain=True, columns="categorical")
    model.fit(pa.table({"x": known * 2}), np.repeat([0, 1], len(known)), weights)
    cells = [*known, "a\0c", "two\nlines\n", "padded"]
    if database.dialect == "postgres":
        cells = [cell for cell in cells if "\0" not in cell]
        database.connection.execute("SET standard_conforming_strings = off")
    assert_same(database, model, {"x": cells})


@pytest.mark.parametrize(
    "labels", [(-3, 2**40), (False, True), (1.0, 2.0), ("", "a", "A")], ids=str
)
def test_labels_keep_their_values(database, labels):
    model, rows = small_model(labels)
    assert_same(database, model, rows)
    if database.dialect != "sqlite":
        assert type(answers(database, model)[1][0][0]) is type(labels[0])


def test_long_labels_get_a_column_each(database):
    model, rows = small_model(["é" * 40 + "a", "é" * 40 + "b"])
    assert_same(database, model, rows)
    assert len(set(answers(database, model)[0])) == 3


def test_kept_columns_come_first_and_give_way_to_answers(database):
    model, rows = small_model()
    database.load(rows.append_column("id", [[5, 6, 7, 8]]).append_column("p_no", [list("abcd")]))
    names, found = answers(database, model, keep=["id", "x", "p_no", "id"])
    assert names == ["id", "x", "input_p_no", "prediction", "p_no", "p_yes"]
    assert found[3][:4] == (8, 3.0, "d", "yes")
    assert answers(database, model, keep="id")[0][:2] == ["id", "prediction"]


@pytest.mark.parametrize("name", ["stage_1", "STAGE_3", "source", 'a "b"; --', "order"])
def test_table_names(database, name):
    model, rows = small_model()
    database.load(rows, quoted(name))
    assert len(answers(database, model, name)[1]) == 4


def test_a_table_in_a_schema(database):
    model, rows = small_model()
    create = "ATTACH ':memory:' AS" if database.dialect == "sqlite" else "CREATE SCHEMA"
    database.connection.execute(f'{create} "naivete sales"')
    database.load(rows, '"naivete sales"."v1.2"')
    assert len(answers(database, model, 'naivete sales."v1.2"')[1]) == 4


def test_a_column_named_true_that_the_model_does_not_use(database):
    rows = pa.table({"x": ["a", "b"], "true": [0, 1]})
    assert_same(database, NaiveBayes(plain=True).fit(rows.select(["x"]), [0, 1]), rows)
