"""Tuning on a bounded sample, and counting all rows, whatever the batches."""

import pickle
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from tuning.tables import mixed

from naivete.errors import InputError
from naivete.models.table_model import TableSettings, make_batch
from naivete.models.tuned_training import Counts, Draft, draw_sample, train_tuned
from naivete.training import sample as sampling

SETTINGS = TableSettings()


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_ROWS", 1000)


def batches(frame, y, size):
    return [make_batch(frame[j : j + size], y[j : j + size]) for j in range(0, len(y), size)]


def trained(frame, y, size):
    return train_tuned(lambda: batches(frame, y, size), SETTINGS)


@pytest.mark.parametrize("n_rows", [900, 6000])
def test_batches_change_nothing(n_rows):
    frame, y = mixed(n_rows)
    frame, y = frame.iloc[np.argsort(y)], np.sort(y)
    frame.iloc[:400, 2] = frame.iloc[:400, 3] = None
    whole, streamed = (trained(frame, y, size) for size in (n_rows, 170))
    np.testing.assert_allclose(streamed.probabilities(frame), whole.probabilities(frame), atol=1e-9)
    np.testing.assert_array_equal(streamed.counts[: streamed.encoder.grid.starts[1]].sum(), n_rows)


def test_workers_can_sample_and_count_in_any_order():
    frame, y = mixed(6000)
    parts = list(enumerate(batches(frame, y, 1500)))[::-1]
    samples = [draw_sample([batch], SETTINGS, 1500 * j) for j, batch in parts]
    shipped = pickle.loads(pickle.dumps([samples[j] for j in (0, 2, 3, 1)]))
    draft = Draft.of(reduce(sampling.Sample.merge, shipped), SETTINGS)
    counter = pickle.loads(pickle.dumps(draft.counter))
    model = draft.finish(reduce(Counts.merge, [counter.count(batch) for _, batch in parts]))
    expected = trained(frame, y, 6000).probabilities(frame)
    np.testing.assert_allclose(model.probabilities(frame), expected, atol=1e-9)


def test_the_sample_is_bounded_and_uniform():
    frame = pd.DataFrame({"x": np.arange(50_000.0)})
    sample = None
    for number, batch in enumerate(batches(frame, np.zeros(50_000, int), 700)):
        sample = sampling.Sample.of(batch, None, 700 * number, sample)
        assert sum(len(piece.table) for piece in sample.pieces) <= 2000
    drawn, is_everything = sample.drawn()
    assert len(drawn.table) == 1000 and not is_everything
    np.testing.assert_array_equal(drawn.table.column("x"), drawn.positions)
    for groups in drawn.positions // 5000, drawn.positions % 10:
        assert np.abs(np.bincount(groups) - 100).max() < 35


def test_a_class_that_tuning_missed_is_still_learned():
    frame, y = mixed(3000)
    y = y.astype(object)
    y[:200], frame.loc[:199, "visits"] = "new", 20
    draft = Draft.of(draw_sample(batches(frame[200:], y[200:], 6000), SETTINGS), SETTINGS)
    model = draft.finish(draft.counter.count(make_batch(frame, y)))
    probabilities = model.probabilities(frame)[:, 0]
    assert model.classes[0] == "new" and model.class_weights[0] == 200
    assert probabilities[:200].mean() > 5 * probabilities[200:].mean()


def test_a_rare_class_keeps_its_quota_and_its_true_rate():
    random = np.random.default_rng(0)
    y = random.random(80_000) < 0.003
    X = random.normal(size=(80_000, 3)) + y[:, np.newaxis]
    whole, streamed = (draw_sample(batches(X, y, n), SETTINGS).drawn()[0] for n in (80_000, 900))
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
    with pytest.raises(InputError, match="'x' changes its type"):
        train_tuned(lambda: parts, SETTINGS)
