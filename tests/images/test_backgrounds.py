"""Training against pictures that hold none of the thing."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from images.drawings import patches, scene, target, texture
from images.test_scan import RINGS, assert_found
from PIL import Image, ImageDraw, ImageFont

import naivete
from naivete import ImageNB, InputError
from naivete.terms.pixels import pyramid, scan
from naivete.terms.pixels.cascade import Cascade, Frame, codes_of, integrals
from naivete.training.config import DEFAULT
from naivete.training.detector.backgrounds import mine, read_backgrounds
from naivete.training.detector.patches import is_symmetric

THINGS, WALLS = np.split(patches()[0], 2)


def walls(count=5, shape=(100, 120), seed=3):
    random = np.random.default_rng(seed)
    return [texture(shape, random).clip(0, 255).astype(np.uint8) for _ in range(count)]


def fitted(backgrounds=None, images=THINGS, labels=None, **settings):
    labels = ["ring"] * len(images) if labels is None else labels
    backgrounds = walls() if backgrounds is None else backgrounds
    return ImageNB().fit(images, labels, backgrounds=backgrounds, **settings)


@pytest.fixture(scope="module")
def model():
    return fitted()


def test_it_finds_the_things_and_nothing_else(model):
    boxes = model.scan(scene(RINGS, (600, 800)))
    assert len(boxes) == len(RINGS)
    assert_found(boxes, RINGS)
    assert model.classes_.tolist() == ["background", "ring"]
    assert model.score(np.vstack([THINGS, WALLS]), ["ring"] * 60 + ["background"] * 60) == 1


def test_a_cluttered_picture_may_expect_one_false_box_unless_it_holds_a_crowd():
    cascade = Cascade(Frame(20, 20, 1), *np.empty((3, 0)))
    # Twelve false boxes pass the threshold of 4.
    alarms = 4 + 0.55 * np.log(12 / np.arange(1, 200))
    assert cascade.allow_for_clutter(alarms - 1.5, 4) == 4
    assert np.sum(alarms > cascade.allow_for_clutter(alarms, 4)) <= 1
    assert cascade.allow_for_clutter(np.append(alarms, [8] * 150), 4) == 4


def test_mining_sees_soft_copies_of_sharp_backgrounds():
    frame, random = Frame(20, 20, 1), np.random.default_rng(0)
    tables, floors = np.zeros((1, 256), np.float32), np.full(1, -9, np.float32)
    cascade = Cascade(frame, np.array([[2, 3, 2, 1]]), tables, floors)
    noise = list(random.integers(0, 256, (30, 40, 40), np.uint8))
    windows = mine(cascade, noise, 10**5, random)[0].astype(float)
    roughness = np.abs(np.diff(windows)).mean(axis=(1, 2)) / windows.std(axis=(1, 2))
    assert 0.02 < np.mean(roughness < 0.4) < 0.3


def test_mining_learns_what_only_looks_like_the_thing():
    def with_parts(picture):
        for left in (10, 50, 90):
            picture[20:38, left : left + 24] = target(24)[:18]
        return picture

    trial = with_parts(scene([(150, 70, 40)]))
    assert len(fitted().scan(trial)) > 1
    boxes = fitted(list(map(with_parts, walls()))).scan(trial)
    assert len(boxes) == 1
    assert_found(boxes, [(150, 70, 40)])


def test_mined_windows_stand_for_all_windows():
    frame, picture = Frame(20, 20, 1), walls(1)[0]
    tables = np.random.default_rng(0).normal(size=(1, 256)).astype(np.float32)
    cascade = Cascade(frame, np.array([[2, 3, 2, 1]]), tables, np.full(1, -9, np.float32))

    def total_odds(count):
        windows, logs = mine(cascade, [picture], count, np.random.default_rng(0))
        scores = tables[0, codes_of(integrals(windows), cascade.squares)[0]]
        return len(windows), np.exp(scores + logs).sum()

    (n_all, whole), (n_few, part) = total_odds(10**6), total_odds(1000)
    assert n_few == 1000 < n_all / 10
    assert part == pytest.approx(whole, rel=0.1)


def test_codes_match_a_slow_reference():
    windows = np.random.default_rng(0).integers(0, 4, (5, 12, 14), np.uint8)
    squares = np.array([[0, 0, 1, 1], [0, 2, 4, 4], [3, 1, 2, 3], [9, 11, 1, 1]])
    for (y, x, high, wide), codes in zip(
        squares, codes_of(integrals(windows), squares), strict=True
    ):
        square = windows[:, y : y + 3 * high, x : x + 3 * wide]
        cells = square.reshape(5, 3, high, 3, wide).sum(axis=(2, 4)).reshape(5, 9)
        bits = np.delete(cells > cells[:, 4:5], 4, axis=1)
        assert codes.tolist() == np.packbits(bits, axis=1).ravel().tolist()


def test_a_window_scores_the_models_log_odds(model):
    part, image = model.model_.part, THINGS[0].astype(np.float32)
    level = pyramid.Level.of(image, image.shape)
    rows, columns, scores = part.slider(1, None).hits(image, level, 0)
    (score,) = scores[(rows == 1) & (columns == 1)]
    assert score == pytest.approx(model.predict_log_proba(THINGS[:1])[0] @ [-1, 1], 1e-4)


def test_it_is_a_prior_and_a_sum_of_tables(model):
    images = np.vstack([THINGS[:2], WALLS[:2]])
    why = model.explain(images)
    total = why.base + why.evidence.sum(axis=1)
    np.testing.assert_allclose(total @ [-1, 1], model.predict_log_proba(images) @ [-1, 1])
    np.testing.assert_allclose(model.evidence_maps(images).sum(axis=(1, 2)), why.evidence.sum(1))
    assert len(set(why.terms)) == len(why.terms) == len(model.model_.tables())
    assert why.reasons(1)[0].value[5] == "o"
    assert model.likelihood_maps_[..., 1].std() > 3 * model.likelihood_maps_[..., 0].std()


def test_the_threshold_is_saved_and_training_repeats(model, tmp_path):
    model.save(tmp_path / "a.nb")
    fitted().save(tmp_path / "b.nb")
    assert (tmp_path / "a.nb").read_bytes() == (tmp_path / "b.nb").read_bytes()
    boxes = model.scan(scene(RINGS))
    for copy in (naivete.load(tmp_path / "a.nb"), pickle.loads(pickle.dumps(model))):
        assert copy.scan(scene(RINGS)) == boxes
    assert f"threshold of {model.model_.part.threshold:.1f}" in model.notes_[0]


def test_settings(model):
    picture = scene(RINGS)
    boxes = model.scan(picture)
    assert model.scan(picture, threshold=boxes[1].score + 0.01) == boxes[:1]
    assert model.with_costs({"background": 1e200}).scan(picture) == []
    assert_found(model.scan(picture, min_size=32), RINGS[1:])
    assert_found(model.scan(picture / 255), RINGS)
    assert model.scan(picture[:9]) == model.scan(picture * 0) == []
    with pytest.raises(InputError, match="trained to find 'ring'"):
        model.scan(picture, label="background")


def test_pieces_give_the_boxes_of_the_whole(model, monkeypatch):
    whole = model.scan(scene(RINGS))
    monkeypatch.setattr(scan, "PIECE_SIDE", 32)
    np.testing.assert_allclose(model.scan(scene(RINGS)), whole, rtol=0.02)


@pytest.mark.parametrize(
    ("labels", "classes", "sought"),
    [
        ([1] * 120, [0, 1], 1),
        ([0] * 120, [0, 1], 0),
        ([True] * 120, [False, True], True),
        (np.full(120, 7, object), [0, 7], 7),
        (["a"] * 60 + ["b"] * 60, ["a", "b"], "a"),
    ],
)
def test_the_other_class(labels, classes, sought):
    images = np.vstack([THINGS, WALLS if len(set(labels)) > 1 else THINGS])
    model = fitted(images=images, labels=labels)
    assert repr(model.classes_.tolist()) == repr(classes)
    assert model.predict_one(THINGS[0]) == sought
    assert_found(model.scan(scene(RINGS)), RINGS)


def test_a_patch_of_no_weight_is_not_learned(model):
    weights = [1] * 60 + [0] * 60
    padded = fitted(images=np.vstack([THINGS, WALLS]), sample_weight=weights)
    assert padded.scan(scene(RINGS)) == model.scan(scene(RINGS))


def test_large_oblong_patches_are_found_smaller_than_they_are():
    model = fitted(images=np.repeat(patches(30, 40)[0][:30], 2, axis=2))
    picture = np.repeat(scene([(40, 30, 24)]), 2, axis=1)
    (box,) = model.scan(picture)
    np.testing.assert_allclose(box[:4], (80, 30, 128, 54), atol=4)


def test_only_symmetric_things_are_mirrored():
    letter = Image.new("L", (20, 20))
    ImageDraw.Draw(letter).text((4, 0), "b", 100, ImageFont.load_default(18))
    assert is_symmetric(THINGS)
    assert not is_symmetric(WALLS // 2 + np.asarray(letter))


def test_backgrounds_come_in_any_form(model, tmp_path):
    for number, picture in enumerate(walls()):
        Image.fromarray(picture).convert("RGB").save(tmp_path / f"{number}.png")
    (tmp_path / "notes.txt").write_text("not a picture")
    paths = sorted(tmp_path.glob("*.png"))
    mixed = [str(paths[0]), Image.fromarray(walls()[1]), *walls()[2:]]
    for same in (tmp_path, str(tmp_path / "*.png"), iter(paths), np.array(walls()), mixed):
        assert fitted(same).scan(scene(RINGS)) == model.scan(scene(RINGS))
    one = walls(1, (200, 300))[0]
    for other in (one / 255, np.dstack([one] * 3)):
        assert_found(fitted(other, np.stack([THINGS] * 3, axis=3)).scan(scene(RINGS)), RINGS)


def test_useless_backgrounds_are_passed_over():
    notes = fitted([*walls(), np.zeros((50, 50)), walls()[0][:19]]).notes_
    assert "Passed over 2 backgrounds" in notes[1]


def test_bad_input_names_the_cause_and_leaves_the_model(model, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8 no picture")
    estimator, rings = pickle.loads(pickle.dumps(model)), ["ring"] * 60
    for images, labels, backgrounds, message in [
        (THINGS, rings, [], "no backgrounds"),
        (THINGS, rings, tmp_path / "empty", "holds no PNG"),
        (THINGS, rings, tmp_path / "absent", "absent"),
        (THINGS, rings, [*walls(), tmp_path / "broken.jpg"], "broken.jpg"),
        (THINGS, rings, walls(3, (19, 300)), "smaller than 20 x 20"),
        (THINGS, rings, [np.ones((90, 90))] * 3, "blank"),
        (THINGS, rings, walls(1, (30, 30)), "only background"),
        (THINGS, rings, [np.full((90, 90), np.nan)], "NaN"),
        (THINGS, rings, 3, "shape"),
        (THINGS, ["background"] * 60, walls(), "do not label"),
        (THINGS, [0, 1, 2] * 20, walls(), "one class"),
        (THINGS[:, :7], rings, walls(), "at least 8 pixels"),
    ]:
        with pytest.raises(InputError, match=message):
            estimator.fit(images, labels, backgrounds=backgrounds)
    assert estimator.scan(scene(RINGS)) == model.scan(scene(RINGS))
    with pytest.raises(InputError, match="all zero"):
        fitted(sample_weight=np.zeros(60))
    with pytest.raises(InputError, match="not the plain one"):
        ImageNB(plain=True).fit(THINGS, rings, backgrounds=walls())


@pytest.mark.parametrize(("count", "side", "all_used"), [(20_000, 100, False), (12, 3000, True)])
def test_memory_does_not_grow_with_the_backgrounds(count, side, all_used):
    picture = np.tile(walls(1, (100, 100))[0], (side // 100, side // 100))
    config, random = replace(DEFAULT, background_pixels=4_000_000), np.random.default_rng(0)
    readers = [picture.copy] * count
    tracemalloc.start()
    try:
        mined, held_out, notes = read_backgrounds(readers, Frame(20, 20, 1), config, random)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sum(own.nbytes for own in mined + held_out) < 4_100_000
    assert peak < count * picture.nbytes / 2
    assert (len(mined + held_out) == count) == all_used == (not notes)


def test_a_damaged_model_never_reaches_a_kernel(model):
    part = model.model_.part
    for squares in ([0, 0, 7, 1], [-1, 0, 1, 1], [0, 0, 0, 1], [0, 0, 2**62, 1]):
        with pytest.raises(InputError, match="outside its window"):
            replace(part.encoder, squares=np.array([squares]))
    for change in ({"floors": part.floors[1:]}, {"sought": 2}, {"threshold": np.nan}):
        with pytest.raises(InputError, match="inconsistent"):
            replace(part, **change)
