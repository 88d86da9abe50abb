"""The figures equal those that scikit-learn gives for the same splits."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split

import naivete
from naivete import GaussianNB, MultinomialNB, NaiveBayes, PValueClassifier, evaluate
from naivete.evaluation import totals

IRIS = load_iris(return_X_y=True)
TWO = make_classification(400, 6, weights=[0.7], flip_y=0.1, random_state=0)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


@pytest.mark.parametrize("model", [GaussianNB(), NaiveBayes(plain=True), PValueClassifier()])
@pytest.mark.parametrize(("X", "y"), [IRIS, TWO])
def test_cross_validation(model, X, y):
    result = evaluate(model, X, y)
    probabilities = cross_val_predict(model, X, y, cv=FOLDS, method="predict_proba")
    predicted = probabilities.argmax(axis=1)
    assert result.rows == len(y)
    assert result.confusion.tolist() == metrics.confusion_matrix(y, predicted).tolist()
    assert result.accuracy == pytest.approx(metrics.accuracy_score(y, predicted))
    assert result.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, predicted))
    assert result.log_loss == pytest.approx(metrics.log_loss(y, probabilities))
    scores = probabilities[:, 1] if y.max() == 1 else probabilities
    assert result.auc == pytest.approx(metrics.roc_auc_score(y, scores, multi_class="ovr"), 1e-6)
    assert result.baseline == np.bincount(y).max() / len(y)
    folds = [(predicted == y)[test].mean() for _, test in FOLDS.split(X, y)]
    assert result.accuracy_std == pytest.approx(np.std(folds, ddof=1))
    expected = metrics.classification_report(y, predicted, output_dict=True)
    for line in [*result.per_class, *result.averages]:
        theirs = expected.get(str(line.label)) or expected[f"{line.label} avg"]
        assert [line.precision, line.recall, line.f1, line.support] == pytest.approx(
            [*theirs.values()]
        )
    frame = result.predictions()
    assert frame["row"].tolist() == list(range(len(y)))
    assert_allclose(frame.filter(like="p_"), probabilities, atol=1e-12)
    assert not hasattr(model, "model_")


@pytest.mark.parametrize("stratify", [True, False])
def test_one_split_is_train_test_split(stratify):
    X, y = TWO
    _, held = train_test_split(
        range(400), test_size=0.3, random_state=7, stratify=y if stratify else None
    )
    result = evaluate(GaussianNB(), X, y, test_size=0.3, seed=7, stratify=stratify)
    assert result.predictions()["row"].tolist() == sorted(held)
    assert result.accuracy_std is None


def test_repeats_do_not_narrow_the_interval():
    result = evaluate(PValueClassifier(), *IRIS, repeats=100, stratify=False)
    assert (result.rows, len(result.accuracies)) == (3000, 100)
    assert result.accuracy == pytest.approx(0.9447, abs=0.01)
    assert result.accuracy_interval == pytest.approx((0.898, 0.973), abs=0.001)


def test_weights_equal_repeated_rows():
    (X, y), weights = TWO, np.random.default_rng(0).integers(0, 4, 400)
    model = GaussianNB().fit(X[:50], y[:50])
    weighted = evaluate(model, X, y, refit=False, sample_weight=weights).to_dict()
    repeated = evaluate(model, X.repeat(weights, 0), y.repeat(weights), refit=False).to_dict()
    assert weighted["confusion"] == repeated["confusion"]
    assert weighted["thresholds"] == repeated["thresholds"]
    for name in ("accuracy", "log_loss", "auc", "baseline", "balanced_accuracy"):
        assert weighted[name] == pytest.approx(repeated[name])


@pytest.mark.parametrize("positive", [0, 1])
def test_thresholds_costs_and_priors(positive):
    X, y = TWO
    model = NaiveBayes(plain=True, costs={1: 4}, priors="balanced")
    result = evaluate(model, X, y, positive=positive)
    predicted = cross_val_predict(model, X, y, cv=FOLDS)
    chances = cross_val_predict(model, X, y, cv=FOLDS, method="predict_proba")[:, positive]
    costs = np.where(y == 1, 4, 1)
    assert result.cost == costs[predicted != y].sum()
    assert (
        result.false_positives == np.flatnonzero((predicted == positive) & (y != positive)).tolist()
    )
    assert (
        result.false_negatives == np.flatnonzero((predicted != positive) & (y == positive)).tolist()
    )
    (in_use,) = [line for line in result.thresholds if line.in_use]
    assert (in_use.threshold, in_use.cost) == (0.2 if positive else 0.8, result.cost)
    for line in result.thresholds:
        called = chances > line.threshold
        assert line.recall == pytest.approx(called[y == positive].mean())
        assert line.false_positives == called[y != positive].sum()
        assert line.cost == costs[called != (y == positive)].sum()


def test_a_drop_ins_costs_are_kept_through_the_refits():
    plain = evaluate(GaussianNB(), *TWO)
    wary = evaluate(GaussianNB().fit(*TWO).with_costs({1: 20}), *TWO)
    assert wary.per_class[1].recall > plain.per_class[1].recall
    assert wary.log_loss == plain.log_loss
    assert "refit=False" in wary.notes[-1]


def test_auc_ranks_rows_whose_probabilities_round_to_1():
    model = GaussianNB().fit([[-1.1], [-0.9], [0.9], [1.1]], [0, 0, 1, 1])
    assert evaluate(model, [[5], [6], [7], [8]], [0, 0, 1, 1], refit=False).auc == 1


def test_mistakes_are_the_most_confident_and_each_row_comes_once():
    result = evaluate(GaussianNB(), *TWO, repeats=20, mistakes=5)
    wrong = result.predictions().query("actual != prediction")
    surest = wrong.filter(like="p_").max(axis=1).groupby(wrong["row"]).max().nlargest(5)
    assert [mistake.row for mistake in result.mistakes] == surest.index.tolist()
    for mistake in result.mistakes:
        assert mistake.model.probabilities(TWO[0][[mistake.row]]).max() == pytest.approx(
            mistake.probability
        )
        assert {reason.toward for reason in mistake.reasons()} == {mistake.predicted}


@pytest.mark.parametrize(
    "model", [GaussianNB(), NaiveBayes(columns={0: "binned"}), PValueClassifier()]
)
def test_each_column_alone_equals_a_model_of_that_column(model):
    X, y = IRIS
    result = evaluate(model, X, y, per_feature=True)
    for column, accuracy in result.per_feature.items():
        assert accuracy == pytest.approx(evaluate(clone(model), X[:, [column]], y).accuracy)
    assert set(list(result.per_feature)[:2]) == {2, 3}


def test_sparse_rows_give_the_dense_figures():
    X, y = np.floor(IRIS[0]), IRIS[1]
    thin = evaluate(MultinomialNB(), sparse.csr_array(X), y)
    dense = evaluate(MultinomialNB(), X, y)
    assert thin.confusion.tolist() == dense.confusion.tolist()
    assert thin.repeated_rows == dense.repeated_rows > 0


def test_past_the_sample_limit_counts_stay_exact_and_a_rare_class_stays_whole(monkeypatch):
    X, y = make_classification(30_000, 5, weights=[0.99], flip_y=0, random_state=0)
    exact = evaluate(GaussianNB(), X, y, folds=20)
    monkeypatch.setattr(totals, "MAX_SAMPLE_ROWS", 4000)
    sampled = evaluate(GaussianNB(), X, y, folds=20)
    assert len(sampled.sample.rows) < 2600
    assert (sampled.sample.truth == 1).sum() == y.sum()
    assert sampled.confusion.tolist() == exact.confusion.tolist()
    assert sampled.auc == pytest.approx(exact.auc, abs=0.005)
    assert sampled.thresholds[0].false_positives == pytest.approx(
        exact.thresholds[0].false_positives, 0.15
    )
    assert "estimated from a sample" in sampled.notes[-1]


def test_the_result_is_plain_json_and_prints_its_tables():
    result = evaluate(NaiveBayes(plain=True), *TWO, per_feature=True, alphas=[1, 2])
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["classes"] == [0, 1]
    assert f"TN {result.confusion[0, 0]}  FP {result.confusion[0, 1]}" in repr(result)


@pytest.mark.parametrize("n_wrong", [0, 1, 7, 20])
def test_the_interval_is_scipys_wilson_interval(n_wrong):
    X, y = np.arange(20.0)[:, np.newaxis], np.arange(20) >= 10
    model = naivete.GaussianNB().fit(X, y)
    result = naivete.evaluate(model, X, y ^ (np.arange(20) < n_wrong), refit=False)
    expected = binomtest(20 - n_wrong, 20).proportion_ci(method="wilson")
    assert result.accuracy_interval == pytest.approx(expected)
