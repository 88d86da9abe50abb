"""The estimators inside other libraries' tools."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, MultiLabelBinarizer

import naivete
from naivete import InputError, NaiveBayes

DROP_INS = [
    naivete.GaussianNB,
    naivete.MultinomialNB,
    naivete.ComplementNB,
    naivete.BernoulliNB,
    naivete.CategoricalNB,
]


def counts(n=400):
    """Only the columns `up` and `down` tell the class."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n)
    rates = {"noise": 1, "up": 0.4 + 1.2 * y, "more noise": 1, "down": 1.6 - 1.2 * y}
    return pd.DataFrame({name: rng.poisson(rate, n) for name, rate in rates.items()}), y


# SHAP's own plotting code calls what matplotlib has deprecated, as it is imported.
@pytest.mark.filterwarnings("ignore:::shap", "error:X does not have valid feature names")
@pytest.mark.parametrize("model", [NaiveBayes(), naivete.GaussianNB()], ids=repr)
def test_shap_values_add_up_to_the_probabilities(model):
    import shap

    frame, y = counts()
    if isinstance(model, NaiveBayes):
        frame["noise"] = np.array(["red", "blue"])[frame["noise"] % 2]
    explainer = shap.KernelExplainer(model.fit(frame, y).predict_proba, frame[:20])
    values = explainer.shap_values(frame[20:24], silent=True)
    found = explainer.expected_value + values.sum(axis=1)
    np.testing.assert_allclose(found, model.predict_proba(frame[20:24]), atol=1e-9)
    assert set(np.abs(values).sum(axis=(0, 2)).argsort()[2:]) == {1, 3}
    assert model.feature_names_in_.tolist() == list(frame)


def test_names_can_be_dropped_until_the_next_fit_but_not_changed():
    model = naivete.GaussianNB().fit(*counts())
    with pytest.raises(AttributeError, match="cannot be renamed"):
        model.feature_names_in_ = list("abcd")
    model.feature_names_in_ = None
    assert not hasattr(model, "feature_names_in_")
    assert len(model.fit(*counts()).feature_names_in_) == 4


@pytest.mark.parametrize("estimator", [NaiveBayes, naivete.PValueClassifier, *DROP_INS])
def test_select_from_model(estimator):
    frame, y = counts()
    assert SelectFromModel(estimator()).fit(frame, y).get_feature_names_out().tolist() == [
        "up",
        "down",
    ]
    assert SelectFromModel(estimator()).fit(frame.to_numpy(), y).get_support(True).tolist() == [
        1,
        3,
    ]


@pytest.mark.parametrize("plain", [True, False])
def test_several_tags_for_a_text(plain):
    tagged = {
        "the invoice is wrong": ["billing"],
        "my parcel is late": ["delivery"],
        "late parcel and a wrong invoice": ["billing", "delivery"],
        "thanks for all your help": [],
    }
    tags = MultiLabelBinarizer()
    model = OneVsRestClassifier(NaiveBayes(plain=plain))
    model.fit(list(tagged) * 10, tags.fit_transform(list(tagged.values()) * 10))
    found = tags.inverse_transform(model.predict(["wrong invoice, late parcel", "thanks for help"]))
    assert found == [("billing", "delivery"), ()]


@pytest.mark.parametrize("estimator", DROP_INS)
@pytest.mark.parametrize(
    ("dtype", "names"), [(np.float32, ["a", "b", "c"]), (np.float64, [3, 5, 7])]
)
def test_skl2onnx_converts_a_pipeline(estimator, dtype, names):
    # Its release 1.20 does not import beside scikit-learn 1.10.
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)
    naivete.register_skl2onnx()
    X, y = load_iris(return_X_y=True)
    X, y = X.round().astype(dtype), np.array(names)[y]
    steps = [] if estimator is naivete.CategoricalNB else [MinMaxScaler(clip=True)]
    pipeline = make_pipeline(*steps, estimator()).fit(X, y)
    # ZipMap, which skl2onnx adds by default, takes no doubles.
    for options in [{"zipmap": False}, None] if dtype == np.float32 else [{"zipmap": False}]:
        graph = skl2onnx.to_onnx(pipeline, X[:1], options=options)
        running = onnxruntime.InferenceSession(graph.SerializeToString())
        labels, probabilities = running.run(None, {"X": X})
        assert labels.tolist() == pipeline.predict(X).tolist()
        np.testing.assert_allclose(
            pd.DataFrame(probabilities), pipeline.predict_proba(X), atol=1e-5
        )


def voting(costs, **options):
    return VotingClassifier([("nb", NaiveBayes(plain=True, costs=costs))], **options)


def test_costs_never_land_on_a_renumbered_class():
    frame, y = counts()
    pairwise = OneVsOneClassifier(NaiveBayes(plain=True, costs={1: 20}))
    piped = VotingClassifier([("nb", make_pipeline(NaiveBayes(plain=True, costs={1: 20})))])
    for ensemble in (voting({1: 20}), pairwise, piped):
        with pytest.raises(InputError, match="renumbers"):
            ensemble.fit(frame, y + 1)
    alone = NaiveBayes(plain=True, costs={1: 20}).fit(frame, y + 1).predict(frame)
    assert (voting({0: 20, 1: 1}).fit(frame, y + 1).predict(frame) == alone).all()
    assert (voting({0: 20}).fit(frame, y).predict(frame) + 1 == alone).all()


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_costs_in_cross_val_predict(method):
    frame, y = counts()
    model, first, second = NaiveBayes(plain=True, costs={1: 20}), range(200), range(200, 400)
    folds = [(list(second), list(first)), (list(first), list(second))]
    found = cross_val_predict(model, frame, y + 1, cv=folds, method=method)
    expected = getattr(model.fit(frame[200:], y[200:] + 1), method)(frame[:200])
    np.testing.assert_allclose(found[:200], expected)
