import io

import numpy as np
import pandas as pd
import pytest
from cli.running import run
from sklearn.metrics import roc_auc_score

from naivete import InputError, NaiveBayes


def draw(n_rows, seed):
    random = np.random.default_rng(seed)
    income, late = random.lognormal(10, 0.5, n_rows), random.poisson(1, n_rows)
    job, region = random.integers(0, 3, n_rows), random.integers(0, 40, n_rows)
    odds = 1 + 1.5 * (np.log(income) - 10) - 0.6 * late + 0.5 * job + np.sin(region)
    columns = {
        "income": np.where(random.random(n_rows) < 0.05, np.nan, income),
        "late": late,
        "job": np.array(["none", "part", "full"])[job],
        "region": [f"r{code}" for code in region],
    }
    return pd.DataFrame(columns), np.where(random.logistic(size=n_rows) < odds, "good", "bad")


def by_hand(card, X):
    """Score as a clerk would, from the printed card alone."""
    total = np.zeros(len(X), int)
    for name, lines in card.groupby("column"):
        points = dict(zip(lines["value"], lines["points"], strict=True))
        listed = {part: own for value, own in points.items() for part in value.split(" | ")}
        for row, cell in enumerate(X[name]):
            if pd.isna(cell):
                total[row] += points["(missing)"]
            elif isinstance(cell, str):
                total[row] += listed.get(cell, points["(other)"])
            else:
                total[row] += lines["points"][(lines.low < cell) & (cell <= lines.high)].item()
    return total


@pytest.fixture(scope="module")
def model():
    return NaiveBayes(max_order=1, monotonic_cst={"income": 1, "late": -1}).fit(*draw(5000, 0))


@pytest.mark.parametrize("plain", [False, True])
def test_the_card_adds_up_to_the_models_odds(model, plain):
    model = NaiveBayes(plain=True).fit(*draw(5000, 0)) if plain else model
    X, y = draw(500, 1)
    card = model.scorecard(500, 20, 40, test=(X, y))
    assert list(card) == ["column", "value", "low", "high", "rows", "points"]
    assert card.groupby("column").size().max() <= 15
    assert card["points"].dtype.kind == "i"
    logs, points = model.predict_log_proba(X), by_hand(card, X)
    exact = 500 + 40 * (logs[:, 1] - logs[:, 0] - np.log(20)) / np.log(2)
    assert np.median(np.abs(points - exact)) < 8
    assert card.attrs["auc"] == pytest.approx(roc_auc_score(y, points))
    assert card.attrs["auc"] == pytest.approx(card.attrs["model_auc"], abs=0.01 if plain else 0.003)
    X.loc[:9, "job"], X.loc[10:19, "late"] = "new", np.nan
    assert (model.predict_points(X, 500, 20, 40) == by_hand(model.scorecard(500, 20, 40), X)).all()


def test_points_are_monotone_where_asked_and_rows_are_all_counted(model):
    for toward, sign in ("good", 1), ("bad", -1):
        bands = model.scorecard(toward=toward).dropna().groupby("column")["points"]
        assert (sign * bands.get_group("income")).is_monotonic_increasing
        assert (sign * bands.get_group("late")).is_monotonic_decreasing
    assert np.allclose(model.scorecard().groupby("column")["rows"].sum(), 5000)


def test_what_has_no_card_is_refused(model):
    X, y = draw(500, 0)
    with pytest.raises(InputError, match="max_order=1"):
        NaiveBayes(interactions=[("late", "job")]).fit(X, y).scorecard()
    with pytest.raises(InputError, match="two classes"):
        NaiveBayes(plain=True).fit(X, X["job"]).scorecard()
    with pytest.raises(InputError, match="'job'"):
        NaiveBayes(plain=True, columns={"job": "text"}).fit(X, y).scorecard()
    with pytest.raises(InputError, match="pdo"):
        model.scorecard(pdo=0)


def test_the_command_writes_the_same_card(model, tmp_path):
    X, y = draw(400, 1)
    X.assign(label=y).to_csv(data := tmp_path / "loans.csv", index=False)
    model.save(saved := tmp_path / "m.nb")
    written = run("export", saved, "--to", "scorecard", "--pdo", 30, "--test", data, "-t", "label")
    points = by_hand(pd.read_csv(io.StringIO(written.stdout)), X)
    assert f"The card's AUC is {roc_auc_score(y, points):.4f}" in written.stderr


def test_a_date_gives_lines_for_its_weekday_unless_it_is_unknown():
    days = pd.Series(pd.date_range("2020", periods=700))
    X, y = pd.DataFrame({"day": days, "odd": np.arange(700) % 2}), days.dt.day_of_week > 4
    model = NaiveBayes(max_order=1).fit(X, y)
    assert model.scorecard()["value"].str.startswith("Saturday").sum() == 1
    assert roc_auc_score(y, model.predict_points(X)) == 1
    assert set(model.without("day").scorecard()["column"]) == {"odd"}
