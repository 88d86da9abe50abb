"""The default model is a sum of tables that can be read, saved and served."""

import pickle
from dataclasses import replace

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
