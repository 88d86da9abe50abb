import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from naivete import GaussianNB, InputError, NaiveBayes, PValueClassifier
from naivete.distributed import fit, predict, predict_proba


@pytest.mark.parametrize(
    "model", [NaiveBayes(costs={"lost": 5}), NaiveBayes(plain=True), PValueClassifier()], ids=repr
)
def test_frames_keep_their_index(orders, split, model):
    frame = orders(300).set_axis(range(600, 0, -2))
    model.fit(frame.drop(columns="label"), frame.label)
    parts = split(frame[frame.columns[::-1]], [0, 1, 150, 150])
    labels, shares = predict(model, parts), predict_proba(model, parts)
    expected = pd.Series(model.predict(frame), frame.index, name="prediction")
    pd.testing.assert_series_equal(labels.compute(), expected)
    assert labels.dtype == expected.dtype
    expected = pd.DataFrame(model.predict_proba(frame), frame.index, model.classes_)
    pd.testing.assert_frame_equal(shares.compute(), expected)
    assert list(shares.columns) == list(model.classes_)


@pytest.mark.parametrize("names", [["items", "amount"], [1, 0], [7, 3]])
def test_a_drop_in_predicts_on_the_frame_it_was_fitted_on(orders, split, names):
    frame = orders(100)[["label", "items", "amount"]].set_axis(["label", *names], axis=1)
    model = fit(GaussianNB(), split(frame, [30]), "label")
    assert_array_equal(predict(model, split(frame, [30])).compute(), model.predict(frame[names]))
    with pytest.raises(InputError, match="column"):
        predict(model, split(frame[names[:1]], []))


def test_a_series_of_texts(orders, split):
    frame = orders(100)
    model = NaiveBayes(plain=True).fit(frame.note, frame.label)
    assert_array_equal(predict(model, split(frame.note, [30])).compute(), model.predict(frame.note))


def test_arrays():
    X = np.random.default_rng(0).normal(size=(100, 3))
    model = GaussianNB().fit(X, (X[:, 0] > 0) * 7)
    blocks = da.from_array(X, chunks=((0, 60, 40), (2, 1)))
    labels, shares = predict(model, blocks), predict_proba(model, blocks)
    assert (labels.shape, labels.dtype, shares.shape) == ((100,), model.classes_.dtype, (100, 2))
    assert_array_equal(labels.compute(), model.predict(X))
    assert_allclose(shares.compute(), model.predict_proba(X))


def test_only_the_partitions_asked_for_are_read():
    frame, read = pd.DataFrame({"x": [0.0, 1.0, 5.0, 6.0]}), []
    model = GaussianNB().fit(frame, list("aabb"))

    def load(number):
        read.append(number)
        return frame

    labels = predict(model, dd.from_map(load, range(5), meta=frame.iloc[:0]))
    assert read == []
    assert list(labels.partitions[3].compute()) == list("aabb")
    assert read == [3]


def test_mistakes_show_before_any_work(orders, split):
    frame = orders(50)
    with pytest.raises(NotFittedError):
        predict(NaiveBayes(), split(frame, []))
    model = NaiveBayes(plain=True).fit(frame.drop(columns="label"), frame.label)
    with pytest.raises(InputError, match="no column named 'shop'"):
        predict(model, split(frame.drop(columns="shop"), []))
    with pytest.raises(InputError, match="Expected a Dask"):
        predict_proba(model, frame)
