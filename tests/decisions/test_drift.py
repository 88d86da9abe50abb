import json

import numpy as np
import pandas as pd
import pytest
from cli.running import run

from naivete import InputError, NaiveBayes

WORDS = np.array(["see you at lunch tomorrow with the notes", "win a free cash prize if you call"])


def draw(n_rows, seed):
    random = np.random.default_rng(seed)
    y = random.integers(0, 2, n_rows)
    columns = {
        "age": random.normal(40 + 5 * y, 10),
        "pay": np.where(random.random(n_rows) < 0.1, np.nan, random.gamma(6, 100, n_rows)),
        "flag": (random.random(n_rows) < 0.2 + 0.2 * y).astype(int),
        "town": random.choice(["north", "south", "east"], n_rows, p=[0.5, 0.3, 0.2]),
        "shop": [f"s{code}" for code in random.zipf(1.4, n_rows)],
        "note": WORDS[y],
    }
    return pd.DataFrame(columns), y


@pytest.fixture(scope="module", params=[False, True], ids=["default", "plain"])
def model(request):
    kinds = {"note": "text", "shop": "categorical"}
    return NaiveBayes(plain=request.param, columns=kinds).fit(*draw(3000, 0))


@pytest.mark.parametrize("n_rows", [1, 30, 3000])
def test_a_fresh_sample_raises_no_alarm(model, n_rows):
    found = model.drift(draw(n_rows, 1)[0])
    assert list(found["column"]) == ["age", "pay", "flag", "town", "shop", "note"]
    assert found.attrs["drifted"] == []
    assert n_rows < 3000 or found["psi"].max() < 0.05


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("age", lambda cells: cells * 1.5),
        ("age", lambda cells: cells / 1000),
        ("age", lambda cells: cells.mask(cells.index % 4 == 0)),
        ("pay", lambda cells: cells.fillna(600)),
        ("flag", lambda cells: 1 - cells),
        ("town", lambda cells: cells.replace("east", "west")),
        ("note", lambda cells: WORDS[1]),
    ],
)
def test_only_the_changed_column_drifts(model, name, change):
    X, _ = draw(1000, 1)
    assert model.drift(X.assign(**{name: change(X[name])})).attrs["drifted"] == [name]


def test_the_figures_are_the_textbook_ones(model):
    X, _ = draw(1000, 1)
    trained = draw(3000, 0)[0]["town"].value_counts(normalize=True)
    new = pd.Series({"north": 0.2, "south": 0.3, "east": 0.5})
    X["town"] = new.index.repeat((1000 * new).astype(int))
    found = model.drift(X).set_index("column")
    assert found.psi["town"] == pytest.approx(((new - trained) * np.log(new / trained)).sum())
    assert found.missing["pay"] == pytest.approx(X["pay"].isna().mean())
    X.loc[:99, "town"] = "west"
    whole, streamed = model.drift(X), model.drift(iter([X[:300], X[300:]]))
    assert whole.set_index("column").unseen["town"] == pytest.approx(0.1)
    pd.testing.assert_frame_equal(whole, streamed)
    with pytest.raises(InputError, match="no rows"):
        model.drift(X[:0])


def test_the_exit_status_gates_a_job(model, tmp_path):
    X, _ = draw(1000, 1)
    model.save(saved := tmp_path / "m.nb")
    X.to_csv(data := tmp_path / "new.csv", index=False)
    assert "No drift" in run("drift", saved, data).stdout
    X.assign(age=X["age"] * 1.5).to_csv(data, index=False)
    failed = run("drift", saved, data, "--json", ok=False)
    assert (failed.exit_code, json.loads(failed.stdout)["drifted"]) == (3, ["age"])
    run("drift", saved, data, "--ignore", "age")


def test_a_column_that_is_mostly_zero_drifts_when_the_rest_does():
    random = np.random.default_rng(0)
    paid = random.lognormal(size=(2, 6000)) * (random.random((2, 6000)) < 0.1)
    model = NaiveBayes().fit({"paid": paid[0]}, paid[0] > 1)
    assert model.drift({"paid": paid[1]}).attrs["drifted"] == []
    assert model.drift({"paid": paid[1] * 1.5}).attrs["drifted"] == ["paid"]


def test_far_off_rows_in_one_sample_raise_no_alarm_in_the_plain_model():
    debts = np.random.default_rng(0).pareto(0.8, size=(20, 1000))
    model = NaiveBayes(plain=True).fit({"debt": debts[0]}, np.arange(1000) % 2)
    assert not any(model.drift({"debt": own}).attrs["drifted"] for own in debts[1:])
