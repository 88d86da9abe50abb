"""Tuning on a bounded sample, and counting all rows, whatever the batches."""

import pickle
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from tuning.tables import mixed

from naivete.core.batch import make_batch
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.training.config import Config
from naivete.training.draft import count
from naivete.training.driver import train
from naivete.training.methods.naive_bayes import NaiveBayesMethod
from naivete.training.sample import draw
from naivete.training.source import in_memory

METHOD, SMALL = NaiveBayesMethod(), Config(sample_rows=1000)


def batches(frame, y, size):
    return [make_batch(frame[j : j + size], y[j : j + size]) for j in range(0, len(y), size)]


def trained(frame, y, size):
    return train(in_memory(*batches(frame, y, size)), METHOD, SMALL)


@pytest.mark.parametrize("n_rows", [900, 6000])
def test_batches_change_nothing(n_rows):
    frame, y = mixed(n_rows)
    frame, y = frame.iloc[np.argsort(y)], np.sort(y)
    frame.iloc[:400, 2] = frame.iloc[:400, 3] = None
    whole, streamed = (trained(frame, y, size) for size in (n_rows, 170))
    np.testing.assert_allclose(streamed.probabilities(frame), whole.probabilities(frame), atol=1e-9)
    (part,) = streamed.parts
    assert part.counts[: part.form.starts[1]].sum() == n_rows


def test_workers_can_count_in_any_order():
    frame, y = mixed(6000)
    parts = batches(frame, y, 1500)
    draft = pickle.loads(pickle.dumps(in_memory(*parts).tune(METHOD, SMALL)))
    counts = [count(draft.model, None, batch) for batch in parts[::-1]]
    model = draft.finish(reduce(TableModel.merge, counts))
    expected = trained(frame, y, 6000).probabilities(frame)
    np.testing.assert_allclose(model.probabilities(frame), expected, atol=1e-9)


def test_the_sample_is_bounded_and_uniform():
    frame = pd.DataFrame({"x": np.arange(50_000.0)})
    held = []

    def capacity(kept):
        held.append(sum(map(len, kept)))
        return 1000

    drawn, is_whole = draw(batches(frame, np.zeros(50_000, int), 700), capacity, 100)
    assert len(drawn) == 1000 and not is_whole and max(held) <= 1500 + 700
    np.testing.assert_array_equal(drawn.data.column("x"), drawn.positions)
    for groups in drawn.positions // 5000, drawn.positions % 10:
        assert np.abs(np.bincount(groups) - 100).max() < 35


def test_a_class_that_tuning_missed_is_still_learned():
    frame, y = mixed(3000)
    y = y.astype(object)
    y[:200], frame.loc[:199, "visits"] = "new", 20
    draft = in_memory(make_batch(frame[200:], y[200:])).tune(METHOD, SMALL)
    model = draft.finish(count(draft.model, None, make_batch(frame, y)))
    probabilities = model.probabilities(frame)[:, 0]
    assert model.classes[0] == "new" and model.class_weights[0] == 200
    assert probabilities[:200].mean() > 5 * probabilities[200:].mean()


def test_a_rare_class_keeps_its_quota_and_its_true_rate():
    random = np.random.default_rng(0)
    y = random.random(80_000) < 0.003
    X = random.normal(size=(80_000, 3)) + y[:, np.newaxis]
    whole, streamed = (METHOD.sample(batches(X, y, n), SMALL).batch for n in (80_000, 900))
    np.testing.assert_array_equal(whole.positions, streamed.positions)
    assert whole.labels.class_weights[1] == 125
    probabilities = trained(X, y, 80_000).probabilities(X)[:, 1]
    assert 0.8 < probabilities.mean() / y.mean() < 1.25
    assert probabilities[y].mean() > 8 * y.mean()


def test_row_numbers_are_known_from_a_sample():
    frame, y = mixed(6000)
    table = pa.table(frame.assign(key=np.arange(6000)))
    assert trained(table, y, 500).column_kinds["key"] == "ignore"


def test_a_column_that_changes_type_is_named():
    parts = [make_batch({"x": [1.5, 2.5]}, [0, 1]), make_batch({"x": ["a", "b"]}, [0, 1])]
    with pytest.raises(InputError, match="'x' must hold numbers, but got 'a'"):
        train(in_memory(*parts), METHOD)
