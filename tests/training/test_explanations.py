"""The default model is a sum of tables that can be read, saved and served."""

import json
import pickle
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from training.tables import mixed

import naivete
from naivete import NaiveBayes
from naivete.core.encoders.measures import Measure
from naivete.errors import InputError


@pytest.fixture(scope="module")
def model():
    return NaiveBayes().fit(*mixed(3000))


@pytest.fixture
def frame():
    frame, _ = mixed(200, seed=1)
    frame.loc[:5, "colour"], frame.loc[3:8, "a"], frame.loc[9, "colour"] = "mauve", np.nan, None
    return frame


def test_evidence_sums_to_the_score(model, frame):
    why = model.explain(frame)
    total = softmax(why.base + why.evidence.sum(axis=1), axis=1)
    np.testing.assert_allclose(total, model.predict_proba(frame), atol=1e-12)


def test_one_row_equals_the_batch(model, frame):
    served = [list(model.predict_proba_one(row).values()) for row in frame.to_dict("records")]
    np.testing.assert_allclose(served, model.predict_proba(frame), atol=1e-12)


def test_saving_changes_nothing(model, frame, tmp_path):
    model.save(tmp_path / "model.nb")
    for copy in naivete.load(tmp_path / "model.nb"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(frame), model.predict_proba(frame))
        assert copy.explain(frame).top(3).equals(model.explain(frame).top(3))


def test_axes_that_do_not_fit_their_columns_are_refused(model):
    part = model.model_.parts[0]
    main = part.form.main
    first, *others = main.grid.axes
    for levels in first.levels[1:], first.levels - 3, first.levels + 1:
        grid = replace(main.grid, axes=(replace(first, levels=levels), *others))
        with pytest.raises(InputError, match="inconsistent"):
            replace(part, form=replace(part.form, main=replace(main, grid=grid)))


def test_each_range_holds_the_value_it_describes(model, frame):
    top = model.explain(frame, by="term").top(200)
    checked = 0
    for row, term, value in top[["row", "term", "value"]].itertuples(index=False):
        for name, text in zip(term.split(" & "), value.split(" & "), strict=True):
            if name in ("a", "b", "c", "visits"):
                cell, checked = frame[name][row], checked + 1
                bounds = text.replace("up", "-inf").replace("or more", "to inf").split(" to ")
                assert np.isnan(cell) == (text == "(missing)")
                assert np.isnan(cell) or float(bounds[0]) <= cell <= float(bounds[-1])
    assert checked > 2000


def test_a_reason_reads_as_a_sentence():
    gain = np.tile([0, 0, 0, 3000, 10_999, 19_000], 50)
    frame = pd.DataFrame({"capital-gain": gain})
    model = NaiveBayes().fit(frame, np.where(gain == 10_999, ">50K", "<=50K"))
    for by, value in ("column", "10,999"), ("term", "6,992 to 14,991"):
        reason = model.explain(frame[4:5], by).reasons(1)[0]
        assert str(reason) == f"capital-gain {value}: +{reason.evidence:.1f} toward >50K"


def test_tables_rank_the_columns_that_matter_first(model):
    tables = model.model_.tables()
    names = [table.term for table in tables]
    assert names[0] == "a"
    assert "b" in next(name for name in names if " & " in name)
    for table in tables:
        assert len(table.values) == len(table.evidence)
        if table.counts is not None:
            np.testing.assert_allclose(table.counts.sum(axis=0), model.class_count_)


@pytest.mark.parametrize(
    ("style", "edges", "expected"),
    [
        ("whole", [0.499, 1.499, 4.1], ["up to 0", "1", "2 to 4", "5 or more"]),
        ("flag", [0.499], ["0", "1"]),
        ("weekday", [4.499], ["Monday to Friday", "Saturday to Sunday"]),
        ("number", [2.46, 5.01], ["up to 2.5", "2.4 to 5.1", "5 or more"]),
        ("moment", [200_000.0], ["up to 1970-01-04", "1970-01-03 or later"]),
        ("clock", [3630.0], ["up to 1:01:00", "1:00:00 or later"]),
    ],
)
def test_ranges_are_spelled_by_style(style, edges, expected):
    assert Measure("x", style, 0.0, 2 * edges[-1]).ranges(np.array(edges)) == expected


def test_reasons_name_the_users_columns_and_the_rows_own_values(model, frame):
    why = model.explain(frame)
    assert why.terms == list(frame) and len(model.explain(frame, by="term").terms) > len(
        frame.columns
    )
    for reason in why.reasons(5):
        cell = frame[reason.term][reason.row]
        if reason.term != "colour" and not np.isnan(cell):
            assert float(reason.value) == pytest.approx(cell, rel=1e-5)
    with pytest.raises(InputError, match="by must be"):
        model.explain(frame, by="table")


def test_a_joint_effect_is_shared_by_the_columns_that_cause_it(model):
    rows = pd.DataFrame(
        {"a": 0, "b": [2, -2, 2], "c": 0, "colour": ["red", "red", "blue"], "visits": 3}
    )
    odds = np.diff(model.explain(rows).evidence)[..., 0]
    assert odds[0, 1] > 1 and odds[1, 1] < -1 and odds[0, 3] > 0.4 > 0 > odds[2, 3]
    assert np.abs(odds[:, 2]).max() < 0.3


@pytest.mark.parametrize("plain", [False, True])
def test_explain_one_is_ready_for_json(plain, frame):
    model, row = NaiveBayes(plain=plain).fit(*mixed()), frame.iloc[20].to_dict()
    found = json.loads(json.dumps(model.explain_one(row, top=2)))
    assert found["prediction"] == model.predict_one(row)
    assert found["probabilities"] == pytest.approx(model.predict_proba_one(row))
    expected = model.explain(frame[20:21]).top(2).drop(columns="row")
    assert found["reasons"] == expected.to_dict("records")


def test_an_effect_has_edges_rows_and_a_band(model):
    effect = model.effect("c", toward="no")
    assert list(effect) == ["value", "low", "high", "rows", "evidence", "lower", "upper"]
    assert effect.low[0] == -np.inf and effect.high.iloc[-2] == np.inf and effect.rows.sum() == 3000
    assert effect.value.iloc[-1] == "(missing)" and np.isnan(effect.low.iloc[-1])
    assert ((effect.lower < 0) & (effect.upper > 0)).all()
    np.testing.assert_allclose(effect.evidence, -model.effect("c").evidence, atol=1e-12)
    assert set(model.effect("colour").value) == {"red", "green", "blue"}
    with pytest.raises(InputError, match="not one of the classes"):
        model.effect("a", toward="maybe")


def test_the_band_holds_the_true_effect_and_is_wide_where_rows_are_few():
    random, hits = np.random.default_rng(0), []
    for _ in range(10):
        x, kind = random.normal(size=2000), random.choice(4, 2000, p=[0.5, 0.3, 0.196, 0.004])
        y = x + kind / 2 + random.logistic(size=2000) > 0.4
        model = NaiveBayes().fit({"x": x, "kind": np.array(list("pqrs"))[kind]}, y)
        effect = model.effect("x")[1:-1]
        truth = (effect.low + effect.high) / 2
        truth += np.average(effect.evidence - truth, weights=effect.rows)
        hits.append(((effect.lower < truth) & (truth < effect.upper)).mean())
        widths = model.effect("kind").eval("upper - lower")
        assert widths.iloc[-1] > 5 * widths[0]
    assert np.mean(hits) > 0.9


def test_importances_cover_every_input_column():
    frame, y = mixed(2000)
    shares = NaiveBayes().fit(frame.assign(same=1), y).feature_importances_
    assert shares.sum() == pytest.approx(1) and shares[0] > 0.4 and shares[2] < 0.05
    assert shares[5] == 0


def test_the_effect_of_a_gaussian_is_its_log_odds_and_its_band_holds_the_truth():
    held = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        y = np.arange(400) % 2
        model = NaiveBayes(plain=True).fit({"x": random.normal(size=400) + y}, y)
        effect = model.effect("x")[1:-1]
        middles = (effect.low + effect.high) / 2
        odds = np.diff(model.predict_log_proba({"x": middles}))[:, 0]
        np.testing.assert_allclose(effect.evidence, odds, atol=1e-9)
        held.append((effect.lower < middles - 0.5) & (middles - 0.5 < effect.upper))
    assert np.mean(held) == pytest.approx(0.95, abs=0.04)
    assert model.effect("x").rows.sum() == pytest.approx(400, abs=0.1)


def test_a_column_that_is_left_out_has_no_effect():
    model = NaiveBayes().fit({"x": [1, 2, 3, 4], "same": [1, 1, 1, 1]}, [0, 0, 1, 1])
    with pytest.raises(InputError, match="leaves it out"):
        model.effect("same")


def test_a_model_of_one_class_explains_and_exports():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    model = NaiveBayes(interactions=[("a", "b")]).fit(frame, ["only"] * 60)
    assert not model.explain(frame).evidence.any()
    assert duckdb.sql(model.to_sql("frame", explain=1)).df().p_only.eq(1).all()
