import pickle
from dataclasses import replace

import numpy as np
import pytest
from images.drawings import shapes
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.metrics import confusion_matrix, log_loss, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import BernoulliNB

import naivete
from naivete import ImageNB, InputError

both = pytest.mark.parametrize("plain", [True, False])
FACES = (
    "faces/facedatatrain",
    "faces/facedatatrainlabels",
    "faces/facedatatest",
    "faces/facedatatestlabels",
    70,
)
DIGITS = (
    "digits/trainingimages",
    "digits/traininglabels",
    "digits/testimages",
    "digits/testlabels",
    28,
)


def public(data, names):
    train, labels, test, truth, height = names
    images = [naivete.read_ascii_images(data / name, height=height) for name in (train, test)]
    return images[0], np.loadtxt(data / labels, int), images[1], np.loadtxt(data / truth, int)


@pytest.mark.parametrize(
    ("alpha", "confusion"), [(1e-9, [[70, 7], [10, 63]]), (1, [[68, 9], [5, 68]])]
)
def test_plain_faces(data, alpha, confusion):
    train, labels, test, truth = public(data, FACES)
    predicted = ImageNB(plain=True, alpha=alpha).fit(train, labels).predict(test)
    assert confusion_matrix(truth, predicted).tolist() == confusion


def test_digits(data):
    train, labels, test, truth = public(data, DIGITS)
    assert ImageNB(plain=True).fit(train, labels).score(test, truth) == pytest.approx(0.771)
    assert ImageNB().fit(train, labels).score(test, truth) >= 0.95


def test_default_faces(data):
    train, labels, test, truth = public(data, FACES)
    assert ImageNB().fit(train, labels).score(test, truth) >= 0.98


def test_grey_faces(data):
    arrays = np.load(data / "photos/cbcl19.npz")
    model = ImageNB().fit(arrays["X_train"], arrays["y_train"])
    assert roc_auc_score(arrays["y_test"], model.predict_proba(arrays["X_test"])[:, 1]) >= 0.93


def test_plain_is_bernoulli_on_pixels():
    images, labels = shapes(60)
    flat, weights = images.reshape(60, -1), np.linspace(0, 2, 60)
    expected = BernoulliNB(alpha=0.3).fit(flat, labels, weights)
    model = ImageNB(plain=True, alpha=0.3).fit(images, labels, weights)
    np.testing.assert_allclose(
        model.predict_log_proba(images), expected.predict_log_proba(flat), atol=1e-9
    )


def test_plain_streams_merges_and_forgets():
    images, labels = shapes(60)
    images[:, 0, 0] = 2
    early = labels < 2
    first, second = (
        ImageNB(plain=True).fit(images[rows], labels[rows]) for rows in (early, ~early)
    )
    whole, before = ImageNB(plain=True).fit(images, labels), first.predict_proba(images)
    np.testing.assert_allclose(
        first.merge(second).predict_proba(images), whole.predict_proba(images)
    )
    first.partial_fit(images[~early], labels[~early])
    np.testing.assert_allclose(first.predict_proba(images), whole.predict_proba(images))
    for never_learned in (np.zeros((1, 24, 32)), np.ones((1, 24, 32))):
        with pytest.raises(InputError, match="did not learn"):
            first.forget(never_learned, [0])
    first.forget(images[~early], labels[~early])
    np.testing.assert_allclose(first.predict_proba(images)[:, :2], before)


def test_the_default_points_to_plain_for_streaming():
    model = ImageNB().fit(*shapes(30))
    assert not hasattr(model, "partial_fit")
    for call in (lambda: model.partial_fit, lambda: model.merge(model)):
        with pytest.raises(InputError, match="plain=True"):
            call()


@pytest.mark.parametrize(("noise", "size"), [(0, (24, 32)), (20, (24, 32)), (40, (150, 110))])
def test_the_default_learns_shapes_with_honest_probabilities(noise, size):
    test, truth = shapes(90, noise, size, seed=1)
    model = ImageNB().fit(*shapes(120, noise, size))
    assert model.score(test, truth) > 0.93
    assert log_loss(truth, model.predict_proba(test)) < 0.2


def test_the_default_on_scikit_learns_digits():
    digits = load_digits()
    assert cross_val_score(ImageNB(), digits.images, digits.target, cv=2).mean() > 0.93


def test_many_classes_of_few_images():
    random = np.random.default_rng(0)
    originals, labels = random.uniform(0, 200, (200, 10, 10)), np.arange(600) % 200
    train, test = originals[labels] + random.normal(0, 15, (2, 600, 10, 10))
    assert ImageNB().fit(train, labels).score(test, labels) > 0.98


@both
@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (2, 2), (3, 40)])
@pytest.mark.parametrize("count", [2, 30])
def test_tiny_images_and_sets(plain, shape, count):
    labels = np.arange(count) % 2 == 0
    images = np.broadcast_to(labels[:, None, None], (count, *shape))
    assert ImageNB(plain=plain).fit(images, labels).predict(images).tolist() == labels.tolist()


@both
def test_one_class_and_no_images(plain):
    images, _ = shapes(20)
    model = ImageNB(plain=plain).fit(images, ["a"] * 20)
    assert model.predict_proba(images[:1]).tolist() == [[1.0]]
    assert model.predict_proba(images[:0]).shape == (0, 1)


def test_shuffled_labels_give_the_priors():
    images, _ = shapes(400, 20)
    labels = np.random.default_rng(0).random(400) < 0.25
    chances = ImageNB().fit(images, labels).predict_proba(shapes(100, 20, seed=1)[0])[:, 1]
    assert np.abs(chances - labels.mean()).mean() < 0.05


def test_grey_patterns_ignore_brightness_contrast_and_colour():
    images, labels = shapes(60, 20)
    model = ImageNB().fit(images, labels)
    for changed in (0.37 * images + 50, images / 255, images[..., None] * [1.0, 0.5, 0.2]):
        np.testing.assert_allclose(
            model.predict_proba(changed), model.predict_proba(images), atol=0.01
        )


def test_weights_have_no_unit_and_zero_leaves_an_image_out():
    images, labels = shapes(90, 20)
    weights = np.where(np.arange(90) < 60, 1e-4, 0)
    weighted = ImageNB().fit(images, labels, weights).predict_proba(images)
    np.testing.assert_allclose(
        weighted, ImageNB().fit(images[:60], labels[:60]).predict_proba(images)
    )


@both
@pytest.mark.parametrize("size", [(24, 32), (100, 91)])
def test_evidence_sums_to_the_score(plain, size):
    images, labels = shapes(30, 20, size)
    model = ImageNB(plain=plain, priors={0: 0.8, 1: 0.1, 2: 0.1}).fit(images, labels)
    why, maps = model.explain(images[:4]), model.evidence_maps(images[:4])
    np.testing.assert_allclose(
        softmax(why.base + why.evidence.sum(1), 1), model.predict_proba(images[:4]), atol=1e-9
    )
    np.testing.assert_allclose(maps.sum(axis=(1, 2)), why.evidence.sum(axis=1), atol=1e-7)
    assert model.predict_one(images[3]) == model.predict(images)[3]
    assert {table.term for table in model.model_.tables()} == set(why.terms)


@both
def test_reasons_and_maps_point_at_the_mark(plain):
    images, labels = np.zeros((20, 15, 15), np.uint8), np.arange(20) % 2
    images[1::2, 4, 10] = 1
    model = ImageNB(plain=plain).fit(images, labels)
    row, column = map(int, model.explain(images[1:2]).top(1).term[0][1:].split("c"))
    assert abs(row - 4) <= 1 and abs(column - 10) <= 1
    assert model.evidence_maps(images[1:2])[0, row, column, 1] > 0
    assert np.argwhere(model.likelihood_maps_ > 0.5).tolist() == [[4, 10, 1]]
    assert np.argwhere(model.log_odds_maps_ > 1).tolist() == [[4, 10, 1]]


@both
def test_saving_changes_nothing(plain, tmp_path):
    images, labels = shapes(30, 20)
    model = ImageNB(plain=plain, alpha=0.5, costs={"a": 3}).fit(
        images, np.array(list("abc"))[labels]
    )
    model.save(tmp_path / "model.nb")
    for copy in (naivete.load(tmp_path / "model.nb"), pickle.loads(pickle.dumps(model))):
        assert copy.get_params() == model.get_params()
        np.testing.assert_array_equal(copy.predict_proba(images), model.predict_proba(images))


def test_a_model_whose_parts_do_not_fit_is_refused():
    form = ImageNB().fit(*shapes(30)).model_.parts[0].form
    with pytest.raises(InputError, match="inconsistent"):
        replace(form, table=form.table[:, :-1])


@both
@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.zeros((2, 32, 24)), "24 x 32 pixels .* not 32 x 24"),
        (np.zeros((2, 768)), "shape"),
        ([np.zeros((24, 32)), np.zeros((5, 5))], "differ in size"),
        (np.full((2, 24, 32), np.nan), "Image 0 .* NaN"),
        (np.full((2, 24, 32), "#"), "numbers"),
    ],
)
def test_bad_images_name_the_cause(plain, images, message):
    with pytest.raises(InputError, match=message):
        ImageNB(plain=plain).fit(*shapes(6)).predict(images)
