import tracemalloc

import numpy as np
import pytest
from images.drawings import patches, scene, shapes
from PIL import Image

from naivete import ImageNB, InputError
from naivete.terms.pixels import grid, pyramid, scan

RINGS = [(10, 20, 20), (150, 70, 64), (60, 100, 37)]


@pytest.fixture(scope="module")
def model():
    return ImageNB().fit(*patches())


def assert_found(boxes, rings):
    found = sorted(box[:4] for box in boxes[: len(rings)])
    for box, (x, y, side) in zip(found, sorted(rings), strict=True):
        np.testing.assert_allclose(box, (x, y, x + side, y + side), atol=0.2 * side)


@pytest.mark.parametrize("plain", [True, False])
def test_the_best_boxes_are_the_rings_of_each_size(plain):
    assert_found(ImageNB(plain=plain).fit(*patches()).scan(scene(RINGS)), RINGS)


def test_a_model_of_large_images_finds_large_things():
    rings = [(40, 30, 120)]
    assert_found(ImageNB().fit(*patches(20, 100)).scan(scene(rings)), rings)


@pytest.mark.parametrize("plain", [True, False])
def test_a_box_scores_the_models_log_odds(plain):
    images, labels = patches()
    model = ImageNB(plain=plain, priors={"ring": 0.1, "wall": 0.9}).fit(images, labels)
    (box,) = model.scan(images[0])
    assert box == (
        0,
        0,
        20,
        20,
        pytest.approx(model.predict_log_proba(images[:1])[0] @ [1, -1], 1e-4),
    )


def test_early_rejection_keeps_the_boxes(model, monkeypatch):
    boxes = model.scan(scene(RINGS))
    monkeypatch.setattr(grid, "_PATIENCE", 1e6)
    assert model.scan(scene(RINGS))[:3] == boxes[:3]


def test_settings(model):
    picture = scene(RINGS)
    boxes = model.scan(picture)
    between = (boxes[0].score + boxes[1].score) / 2
    strict = model.scan(picture, threshold=between)
    assert [box.score for box in strict] == [boxes[0].score]
    assert model.with_costs({"wall": np.exp(between)}).scan(picture, threshold=0) == strict
    assert_found(model.scan(picture, min_size=32), RINGS[1:])
    assert model.scan(picture[20:40, 10:30], pad=0.5)[0][:4] == (0, 0, 20, 20)
    assert_found(model.scan(scene([(80, 50, 40)]), pad=0.25), [(64, 34, 72)])
    assert len(model.scan(picture, label="wall", threshold=0)) > 20


def test_the_default_threshold_rises_with_the_windows_but_not_with_blanks(model):
    def threshold(picture):
        slider = model.model_.part.slider(0, model.class_count_)
        return slider.default_threshold(slider.levels(picture), 100) + 100

    small, large = scene([], (400, 400)), scene([], (1200, 1200))
    assert threshold(small[:20, :20]) == 0
    assert threshold(large) - threshold(small) == pytest.approx(np.log(9), abs=0.2)
    assert_found(model.scan(scene(RINGS, (1500, 1500))), RINGS)
    assert threshold(np.pad(small, 400)) == pytest.approx(threshold(small), abs=0.3)


@pytest.mark.parametrize("plain", [True, False])
def test_four_boxes_in_five_are_right_by_default(plain):
    images, labels = patches(noise=0.7)
    model = ImageNB(plain=plain).fit(images, labels)
    picture = scene(RINGS, (600, 800))
    assert len(model.scan(picture, threshold=0)) > 10
    boxes = model.scan(picture)
    assert len(boxes) == len(RINGS)
    assert_found(boxes, RINGS)


def test_priors_move_the_scores_but_not_the_default_boxes(model):
    boxes, rare = model.scan(scene(RINGS)), model.with_priors({"ring": 0.001, "wall": 0.999})
    moved = [(*box[:4], box.score - np.log(999)) for box in boxes]
    np.testing.assert_allclose(rare.scan(scene(RINGS)), moved)
    assert model.with_costs({"wall": 1e30}).scan(scene(RINGS)) == []


def test_a_picture_may_be_a_path_an_image_colour_or_small(model, tmp_path):
    picture = scene(RINGS)
    Image.fromarray(picture).save(tmp_path / "a.png")
    for same in (
        tmp_path / "a.png",
        Image.fromarray(picture).convert("RGB"),
        np.dstack([picture] * 3),
    ):
        assert_found(model.scan(same), RINGS)
    assert model.scan(picture[:10]) == []


def test_a_merged_box_encloses_the_strong_hits_on_the_same_place(model):
    best, strong, weak = [2, 2, 12, 12, 4], [1, 2, 11, 12, 3], [3, 3, 13, 13, 1]
    off_centre, apart = [2, 7, 12, 17, 3.5], [11, 0, 21, 10, 0.5]
    slider = model.model_.part.slider(0, model.class_count_)
    merged = slider.merge(np.array([weak, apart, strong, best, off_centre]), grid._SLACK)
    assert merged.tolist() == [[1, 2, 12, 12, 4], apart]


def test_bad_scans_name_the_cause(model):
    with pytest.raises(InputError, match="two classes"):
        ImageNB().fit(*shapes(9)).scan(scene([]))
    for settings, message in [
        ({"label": "cat"}, "not one of the classes"),
        ({"min_size": 1}, "smallest size"),
        ({"threshold": np.nan}, "finite"),
    ]:
        with pytest.raises(InputError, match=message):
            model.scan(scene([]), **settings)


@pytest.mark.parametrize("plain", [True, False])
def test_pieces_give_the_boxes_of_the_whole(plain, monkeypatch):
    model = ImageNB(plain=plain).fit(*patches())
    whole = model.scan(scene(RINGS))[:3]
    monkeypatch.setattr(scan, "PIECE_SIDE", 32)
    monkeypatch.setattr(pyramid, "PIECE_SIDE", 50)
    np.testing.assert_allclose(model.scan(scene(RINGS))[:3], whole, rtol=1e-3)


def test_a_large_picture_is_never_copied_whole(model):
    picture = np.full((6000, 6000), 120, np.uint8)
    picture[1000:1160, 1000:1240] = scene(RINGS)  # One ring lies across the edge of a piece.
    model.scan(scene(RINGS))
    tracemalloc.start()
    try:
        boxes = model.scan(picture)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_found(boxes, [(x + 1000, y + 1000, side) for x, y, side in RINGS])
    assert peak < 4 * picture.size  # That would be one copy in float32.
