"""The options that shape a model or its use, against the same call in Python."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.running import predictions, run
from numpy.testing import assert_allclose

import naivete
from naivete import NaiveBayes

INPUTS = ["income", "age", "region"]


@pytest.fixture
def loans(write):
    """Each customer has four near-equal loans and one outcome. A few have no name."""
    random, customers = np.random.default_rng(0), np.repeat(np.arange(200), 4)
    income, age = random.normal(size=(2, 200))
    risk = 2 * np.sin(2 * income) - income + 3 * age * (income > 0) + random.logistic(size=200)
    frame = pd.DataFrame(
        {
            "customer": [f"c{number}" if number % 10 else None for number in customers],
            "income": (income[customers] + random.normal(0, 0.01, 800)).round(3),
            "age": age[customers].round(3),
            "region": random.choice(["north", "south"], 800),
            "bad": np.where(risk[customers] > 0, "yes", "no"),
        }
    )
    frame.to_csv("loans.csv", index=False)
    return frame


def train(*options):
    run("train", "loans.csv", "-t", "bad", "-o", "m.nb", *options)
    return naivete.load("m.nb")


def assert_same(model, other, rows):
    assert_allclose(model.predict_proba(rows), other.predict_proba(rows), atol=1e-9)


def test_group(loans):
    model = train("--group", "Customer")
    assert model.column_kinds_["customer"] == "ignore"
    assert_same(model, NaiveBayes().fit(loans[INPUTS], loans.bad, groups=loans.customer), loans)
    alone = train("--ignore", "customer")
    assert np.abs(model.predict_proba(loans) - alone.predict_proba(loans)).max() > 0.05


def test_a_fold_is_tuned_as_a_fit_with_its_groups_is(loans):
    run("evaluate", "loans.csv", "-t", "bad", "--group", "customer", "--folds", 2, "-o", "held.csv")
    held = pd.read_csv("held.csv")
    sides = held.split.groupby(loans.customer).nunique()
    assert (sides == 1).all() and held.split[loans.customer.isna()].nunique() == 2
    known, tested = loans[held.split == 1], loans[held.split == 0]
    model = NaiveBayes().fit(known[INPUTS], known.bad, groups=known.customer)
    assert_allclose(held.p_yes[held.split == 0], model.predict_proba(tested)[:, 1], atol=1e-9)


def test_max_order(loans):
    singles = train("--ignore", "customer", "--max-order", 1)
    assert singles.explain(loans, by="term").terms == INPUTS
    pairs = train("--ignore", "customer", "--max-order", 2)
    assert len(pairs.explain(loans, by="term").terms) > len(INPUTS)
    assert_same(pairs, NaiveBayes(max_order=2).fit(loans[INPUTS], loans.bad), loans)


@pytest.mark.parametrize("given", [["Income=-1,age=+1"], ["2=-1", "age=1"]])
def test_monotonic(loans, given):
    def steps(model, column):
        rows = loans.loc[np.repeat([0, 5, 10], 50)]
        rows = rows.assign(**{column: np.tile(np.linspace(-3, 3, 50), 3)})
        return np.diff(model.predict_proba(rows)[:, 1].reshape(3, 50))

    assert steps(train("--ignore", "customer"), "income").max() > 0.01
    model = train("--ignore", "customer", *(f"--monotonic={text}" for text in given))
    assert steps(model, "income").max() < 1e-9 and steps(model, "age").min() > -1e-9


def test_an_export_to_csv_is_a_scorecard(loans):
    train("--ignore", "customer", "--max-order", 1)
    run("export", "m.nb", "-o", "card.csv")
    assert set(pd.read_csv("card.csv").column) == set(INPUTS)


def test_monotonic_and_the_report_follow_the_positive_class(loans):
    options = "--ignore customer --monotonic income=+1 --positive no --threshold 0.3"
    done = run(*f"train loans.csv -t bad -o m.nb --report r.html {options}".split())
    assert "A rise in 'income' never lowers the chance of 'no'." in done.stderr
    assert naivete.load("m.nb").monotonic_cst == {"income": -1}
    page = Path("r.html").read_text()
    assert "At the threshold of 0.3," in page and "probability of no" in page


@pytest.mark.parametrize("options", [[], ["--plain"]])
def test_unknown(loans, options):
    model = train("--ignore", "customer", *options)
    loans[["age"]].to_csv("new.csv", index=False)
    assert "lacks the model's columns" in run("predict", "m.nb", "new.csv", ok=False).stderr
    rows = predictions("m.nb", "new.csv", "--unknown", "Income,region", "--explain", 3)
    expected = model.predict_proba(loans.assign(income=np.nan, region=None))[:, 1]
    assert_allclose([float(row["p_yes"]) for row in rows], expected, atol=1e-9)
    assert not any("-0 " in row["reason_3"] for row in rows)


@pytest.mark.parametrize("command", ["predict m.nb loans.csv", "export m.nb"])
def test_a_drop_in_needs_all_of_its_columns(loans, command):
    naivete.GaussianNB().fit(loans[["income", "age"]], loans.bad).save("m.nb")
    assert "takes all of its columns" in run(*command.split(), "--unknown", "age", ok=False).stderr


def test_unlabeled_rows_without_a_header_are_matched_by_order(write):
    random, labels = np.random.default_rng(0), np.arange(400) % 2
    words = random.integers(0, 150, (400, 8)) + 100 * labels[:, np.newaxis]
    texts = [" ".join(f"w{word}x" for word in row) for row in words]
    rows = [f"c{label}\t{text}\n" for label, text in zip(labels[:40], texts, strict=False)]
    write("numbered.tsv", "".join(rows))
    write("named.tsv", "label\ttext\n" + "".join(rows))
    write("more.txt", "\n".join(texts[40:]))
    write("more.csv", "text\n" + "\n".join(texts[40:]))
    run("train", "numbered.tsv", "-t", 1, "--unlabeled", "more.txt", "-o", "a.nb")
    run("train", "named.tsv", "-t", 1, "--unlabeled", "more.csv", "-o", "b.nb")
    run("train", "named.tsv", "-t", 1, "-o", "alone.nb")
    assert predictions("a.nb", "more.txt") == predictions("b.nb", "more.csv")
    assert predictions("b.nb", "more.csv") != predictions("alone.nb", "more.csv")


@pytest.mark.parametrize("options", [[], ["--ignore", "day"], ["--kind", "day=categorical"]])
def test_time_is_read_by_the_reading_options(loans, options):
    months, days = 1 + np.arange(800) // 70, 12 - np.arange(800) // 70
    loans["day"] = [f"{day:02}/{month:02}/2024" for day, month in zip(days, months, strict=True)]
    loans.loc[400, "day"] = "never"
    loans.to_csv("loans.csv", index=False)
    command = ["evaluate", "loans.csv", "-t", "bad", "--plain", "--time", "DAY", "-o", "held.csv"]
    command += ["--missing", "never", "--test-size", 0.25, *options]
    assert "--dates day-first" in run(*command, ok=False).stderr
    assert "1 row with no time" in run(*command, "--dates", "day-first").stderr
    assert pd.read_csv("held.csv").row.min() > 500
    run(*command, "--dates", "month-first")
    assert pd.read_csv("held.csv").row.max() < 300


def test_by_and_keep_take_each_column_once(loans):
    train("--plain", "--ignore", "customer")
    scoring = ["evaluate", "loans.csv", "--model", "m.nb", "--json", "--by"]
    assert len(json.loads(run(*scoring, "region").stdout)["slices"]) == 2
    assert "one column" in run(*scoring, "region,bad", ok=False).stderr
    header = run("predict", "m.nb", "loans.csv", "--keep", "age,region", "--keep", "AGE").stdout
    assert header.startswith("age,region,prediction,")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train loans.csv -t bad -o x.nb --group bad", "is the target"),
        ("train loans.csv -t bad -o x.nb --monotonic region=1", "cannot be monotonic"),
        ("train loans.csv -t bad -o x.nb --monotonic age=2", "not a direction"),
        ("train loans.csv -t bad -o x.nb --plain --max-order 2", "for the default model"),
        ("train loans.csv -t bad -o x.nb --skip 5-3", "should be a line"),
        ("predict m.nb loans.csv --threshold nan", "not a share"),
        ("predict m.nb loans.csv --unknown salary", "no column 'salary'"),
        ("evaluate loans.csv -t bad --report x.html -o x.json", "would be misnamed"),
        ("export m.nb --pdo 40", "only to --to scorecard"),
        ("export m.nb --to scorecard --target bad", "labels of --test"),
    ],
)
def test_refusals(loans, command, message):
    train("--plain", "--ignore", "customer")
    assert message in run(*command.split(), ok=False).stderr
    assert not list(Path().glob("x.*"))
