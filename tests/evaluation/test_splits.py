"""Nothing is fitted on held-out rows, and awkward classes are handled and reported."""

import numpy as np
import pandas as pd
import pytest

from naivete import GaussianNB, ImageNB, InputError, NaiveBayes, evaluate

PLAIN = NaiveBayes(plain=True)


def numbers(labels):
    return np.random.default_rng(0).normal(size=(len(labels), 2)), list(labels)


def patients():
    """Each patient's label is a coin toss, so only having met the patient can give it away."""
    who = np.arange(600) // 6
    return pd.DataFrame({"patient": [f"p{i}" for i in who]}), np.random.default_rng(0).integers(
        0, 2, 100
    )[who]


@pytest.mark.parametrize("how", [{}, {"stratify": False}, {"repeats": 5}])
def test_groups_stay_together(how):
    X, y = patients()
    assert evaluate(PLAIN, X, y, **how).accuracy > 0.95
    result = evaluate(PLAIN, X, y, groups=X["patient"], **how)
    assert result.accuracy < 0.65
    frame = result.predictions()
    assert (frame.groupby(["split", frame["row"] // 6]).size() == 6).all()
    assert result.repeated_rows == 0


def test_a_named_group_column_is_no_input_and_an_empty_cell_is_no_group():
    X, y = patients()
    X["noise"], X.loc[:299, "patient"] = np.random.default_rng(0).random(600), None
    result = evaluate(PLAIN, X, y, groups="patient")
    assert result.model.terms == ["noise"]
    assert "350 groups" in result.method


def test_rows_that_repeat_a_training_row_are_counted_whatever_their_ignored_columns():
    train = pd.DataFrame(
        {"id": [1, 2, 3, 4], "kg": [0, 3, 5, None], "colour": ["r", "r", None, "g"]}
    )
    test = pd.DataFrame(
        {"colour": ["r", None, "g", "g"], "kg": [-0.0, 5, None, 3], "id": [5, 6, 7, 8]}
    )
    model = NaiveBayes(plain=True, columns={"id": "ignore"})
    result = evaluate(model, train, list("aabb"), test=(test, list("abbb")))
    assert result.repeated_rows == 3
    assert result.notes[0].startswith("3 of 4 held-out rows repeat a training row.")


def test_classes_with_fewer_rows_than_folds():
    model = NaiveBayes(plain=True, costs={"d": 2}, priors=dict.fromkeys("abcd", 0.25))
    result = evaluate(model, *numbers("a" * 20 + "b" * 20 + "ccd"))
    assert result.confusion.sum(axis=1).tolist() == [20, 20, 2, 1]
    assert "fewer than 5 rows: 'c', 'd'" in result.notes[0]
    assert result.unseen_rows == 1
    assert evaluate(PLAIN, *numbers("aabbcc")).rows == 6


def test_random_splits_train_on_a_class_of_one_row():
    result = evaluate(PLAIN, *numbers("a" * 20 + "c" + "b" * 20), repeats=10)
    assert result.confusion.sum(axis=1).tolist() == [40, 40, 0]
    assert "never tested: 'c'" in result.notes[0]
    assert "not stratified" in evaluate(PLAIN, *numbers("aabbccddee"), test_size=0.2).notes[0]


def test_a_test_label_that_training_never_saw(tmp_path):
    train, test = ([[0], [1], [8], [9]], list("bbdd")), ([[0], [9], [5], [1]], list("bdca"))
    GaussianNB().fit(*train).save(tmp_path / "m.nb")
    for result in (evaluate(GaussianNB(), *train, test=test), evaluate(tmp_path / "m.nb", *test)):
        assert result.classes == list("abcd")
        assert result.confusion.tolist() == [[0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 0, 1]]
        assert result.log_loss == pytest.approx(-np.log(np.finfo(float).eps) / 2)
        assert "'a', 'c'" in result.notes[0]


def test_alpha_is_picked_without_the_test_rows():
    texts, labels = ["rare"] * 5 + ["common"] * 45, ["a"] * 5 + ["b"] * 45
    misleading = (["rare"] * 4, ["b"] * 4)
    result = evaluate(PLAIN, texts, labels, test=misleading, alphas=[1000, 0.1])
    assert [(s.accuracy, s.test_accuracy, s.picked) for s in result.smoothing] == [
        (0.9, 1.0, False),
        (1.0, 0.0, True),
    ]
    assert result.accuracy == 0
    assert result.model.method.alpha == 0.1


def test_picking_among_alphas_does_not_flatter_noise():
    random, gains = np.random.default_rng(0), []
    for _ in range(8):
        images, y = random.random((40, 5, 5)) < 0.1, np.arange(40) % 2
        result = evaluate(ImageNB(plain=True), images, y, alphas=[1e-9, 0.1, 3, 100])
        gains.append(max(line.accuracy for line in result.smoothing) - result.accuracy)
    assert np.mean(gains) > 0.02


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "folds must be a whole number from 2"),
        ({"folds": 7}, "6 rows, which is too few for 7 folds"),
        ({"folds": 2, "repeats": 3}, "Choose either"),
        ({"folds": 2, "refit": False}, "Choose one of"),
        ({"test_size": 20}, "between 0 and 1"),
        ({"test_size": 0.9}, "too few to hold out 90%"),
        ({"seed": -1}, "seed"),
        ({"groups": [1, 1, 1, 2, 2, 2]}, "2 groups"),
        ({"groups": [1]}, "one value for each of the 6 rows"),
        ({"groups": "ward"}, "no column named 'ward'"),
        ({"positive": "z"}, "not one of the classes"),
        ({"positive": "a"}, "needs two classes"),
        ({"alphas": [1, 2]}, "no smoothing constant"),
        ({"test": [[0, 0]]}, r"test must be \(X, y\)"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        evaluate(GaussianNB(), *numbers("aabbcc"), **options)


def test_one_class_and_too_many_are_refused():
    with pytest.raises(InputError, match="Every row has the label 'a'"):
        evaluate(PLAIN, *numbers("aaaaaa"))
    with pytest.raises(InputError, match="up to 5,000 classes"):
        evaluate(PLAIN, *numbers(range(6000)))


def test_a_group_column_given_by_position_leaves_the_test_set_too():
    X, y = numbers("ab" * 20)
    grouped = np.column_stack((np.arange(40) // 4, X))
    result = evaluate(PLAIN, grouped, y, groups=np.int64(0), test=(grouped[:10], y[:10]))
    assert result.log_loss == pytest.approx(evaluate(PLAIN, X, y, test=(X[:10], y[:10])).log_loss)


def test_a_third_class_in_the_test_set_explains_the_missing_thresholds():
    result = evaluate(PLAIN, *numbers("ab" * 10), test=numbers("abc"), positive="a")
    assert not result.thresholds
    assert any("no threshold table" in note for note in result.notes)


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_the_interval_ignores_the_scale_of_the_weights(weight):
    X, y = numbers("ab" * 20)
    model = GaussianNB().fit(X, y)
    weighted = evaluate(model, X, y, refit=False, sample_weight=np.full(40, weight))
    expected = evaluate(model, X, y, refit=False).accuracy_interval
    assert weighted.accuracy_interval == pytest.approx(expected)


def test_alphas_must_be_a_list():
    with pytest.raises(InputError, match="list of smoothing constants"):
        evaluate(PLAIN, *numbers("ab" * 10), alphas=1)
