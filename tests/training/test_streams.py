"""Tuning on a bounded sample, and counting all rows, whatever the batches."""

import pickle
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from training.tables import mixed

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
    assert part.counts[: part.form.main.grid.starts[1]].sum() == n_rows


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

    drawn, is_whole, *_ = draw(batches(frame, np.zeros(50_000, int), 700), capacity, 100)
    assert len(drawn) == 1000 and not is_whole and max(held) <= 1500 + 700
    np.testing.assert_array_equal(drawn.data.column("x"), drawn.positions)
    for groups in drawn.positions // 5000, drawn.positions % 10:
        assert np.abs(np.bincount(groups) - 100).max() < 35


def test_every_class_has_a_row_in_the_sample():
    y = np.r_[np.zeros(20_000, int), np.arange(1, 400)]
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    assert METHOD.sample(batches(X, y, 3000), SMALL).batch.labels.class_weights.all()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_rows_beyond_the_sample_refine_the_larger_tables(n_classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(45_000, 5))
    score = 3 * np.sign(X[:, 0] * X[:, 1]) * (X[:, 2] > 0) + X[:, 3] * X[:, 4]
    y = np.digitize(score + random.logistic(size=len(X)), np.linspace(-3, 3, n_classes + 1)[1:-1])
    losses = []
    for refining in False, True:
        config = Config(sample_rows=3000, refining=refining)
        model = train(in_memory(*batches(X[5000:], y[5000:], 9000)), METHOD, config)
        assert model.layers[2].n_tables
        losses.append(-model.log_probabilities(X[:5000])[np.arange(5000), y[:5000]].mean())
    assert losses[1] < losses[0] - 0.005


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
