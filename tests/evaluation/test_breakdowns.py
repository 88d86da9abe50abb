"""Figures by a column, splits by time, and where to operate a model."""

import json

import numpy as np
import pandas as pd
import pytest
from cli.running import run
from sklearn import metrics
from sklearn.datasets import load_iris

from naivete import InputError, NaiveBayes, PValueClassifier, evaluate

PLAIN = NaiveBayes(plain=True, columns={"sex": "ignore", "day": "ignore"})


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(0)
    y = (random.random(900) < 0.25).astype(int)
    sex = random.choice(np.array(["f", "m", None], object), 900, p=[0.5, 0.4, 0.1])
    days = pd.Timestamp("2023-12-01") + pd.to_timedelta(random.integers(0, 60, 900), "D")
    columns = {
        "weak": random.normal(0.3 * y),
        "noise": random.normal(size=900),
        "strong": random.normal(np.where(sex == "f", 2, 0.5) * y),
    }
    return pd.DataFrame(columns | {"sex": sex, "day": days}), y


@pytest.fixture
def file(people, tmp_path):
    X, y = people
    X.assign(y=y).to_csv(path := tmp_path / "people.csv", index=False, date_format="%d/%m/%Y")
    return path


def figures(*arguments):
    return json.loads(run("evaluate", *arguments, "--json").stdout)


def test_each_value_of_an_ignored_column_gets_its_own_figures(people):
    X, y = people
    result = evaluate(PLAIN, X, y, by="sex")
    answers = result.predictions().groupby(X["sex"].fillna("(missing)"))
    assert [own.value for own in result.slices] == ["f", "m", "(missing)"]
    for own in result.slices:
        rows = answers.get_group(own.value)
        assert (own.rows, own.accuracy, own.log_loss, own.auc, own.recall) == pytest.approx(
            (
                len(rows),
                metrics.accuracy_score(rows.actual, rows.prediction),
                metrics.log_loss(rows.actual, rows.p_1),
                metrics.roc_auc_score(rows.actual, rows.p_1),
                metrics.recall_score(rows.actual, rows.prediction),
            )
        )
        assert own.false_positive_rate == pytest.approx(rows.prediction[rows.actual == 0].mean())
    assert evaluate(PLAIN, X, y, by=X["sex"].to_numpy()).slices == result.slices


def test_the_command_breaks_down_new_and_saved_models(people, file, tmp_path):
    options = ("-t", "y", "--plain", "--ignore", "sex,day")
    expected = evaluate(PLAIN, *people, by="sex").to_dict()["slices"]
    assert figures(file, *options, "--by", "sex")["slices"] == list(map(pytest.approx, expected))
    run("train", file, *options, "-o", saved := tmp_path / "m.nb")
    streamed = figures(file, "--model", saved, "--by", "sex")["slices"]
    tested = figures(file, *options, "--test", file, "--by", "sex")["slices"]
    assert streamed == list(map(pytest.approx, tested))


@pytest.mark.parametrize("plan", [{}, {"folds": 2}, {"test_size": 0.3}])
def test_tested_rows_are_always_later(people, plan):
    X, y = people
    X = X.assign(day=X["day"].mask(X.index < 7))
    result = evaluate(PLAIN, X, y, time="day", **plan)
    splits = list(result.study.splits)
    assert len(splits) == plan.get("folds", 1 if plan else 5)
    for train, test in splits:
        assert X["day"][train].max() < X["day"][test].min()
    assert result.rows == 893 - len(splits[0][0])
    assert "Left out 7 rows with no time." in result.notes


def test_the_command_orders_written_dates_as_dates(people, file):
    expected = evaluate(PLAIN, *people, time="day")
    found = figures(file, "-t", "y", "--plain", "--ignore", "sex,day", "--time", "day")
    assert found["accuracies"] == expected.accuracies
    assert figures(file, "-t", "y", "--plain", "--time", "day")["rows"] == expected.rows


def test_times_that_cannot_be_kept_apart_are_refused(people):
    for options, cause in [
        ({"time": "sex"}, "dates or numbers"),
        ({"time": "day", "repeats": 3}, "not random"),
        ({"time": "day", "test": people}, "not all later"),
        ({"time": np.zeros(900)}, "two different times"),
    ]:
        with pytest.raises(InputError, match=cause):
            evaluate(PLAIN, *people, **options)


def test_the_answered_share_is_what_min_confidence_would_give(people):
    result = evaluate(PLAIN, *people)
    rows = result.predictions()
    assert [round(line.share, 2) for line in result.answered][:4] == [1, 0.95, 0.9, 0.8]
    for line in result.answered:
        kept = rows[rows[["p_0", "p_1"]].max(axis=1) >= line.min_confidence]
        assert line.share == pytest.approx(len(kept) / len(rows))
        assert line.accuracy == pytest.approx((kept.actual == kept.prediction).mean())


def test_thresholds_reach_round_recalls_and_count_one_pass(people):
    result = evaluate(PLAIN, *people, repeats=20)
    recalls = np.array([line.recall for line in result.thresholds])
    for wanted in 0.8, 0.85, 0.9:
        assert 0 <= recalls[recalls >= wanted].min() - wanted < 0.01
    assert max(line.false_positives for line in result.thresholds) <= (people[1] == 0).sum() + 2


def test_a_threshold_is_not_a_cost(people, file):
    options = (file, "-t", "y", "--plain")
    assert figures(*options, "--threshold", 0.27)["cost"] is None
    assert figures(*options, "--cost", "1=5")["baseline_cost"] == 5 * people[1].sum()


def test_columns_that_tie_at_the_baseline_are_still_ranked(people):
    assert list(evaluate(PLAIN, *people, per_feature=True).per_feature) == [
        "strong",
        "weak",
        "noise",
    ]


def test_a_class_that_was_never_trained_on_does_not_lower_the_auc():
    X, y = load_iris(return_X_y=True)
    y[[0, 50, 100]] = 3, 4, 5
    result = evaluate(NaiveBayes(plain=True), X, y)
    assert result.auc > 0.98
    assert any("leave these rows out" in note for note in result.notes)


def test_a_mistakes_reasons_favour_the_prediction_over_the_truth():
    for mistake in evaluate(PValueClassifier(), *load_iris(return_X_y=True)).mistakes:
        evidence = mistake.model.explain(mistake.data).evidence[0]
        lead = evidence[:, mistake.predicted] - evidence[:, mistake.actual]
        found = {reason.term: reason.evidence for reason in mistake.reasons(4)}
        assert found == pytest.approx({j: lead[j] for j in np.flatnonzero(lead > 0)})
