import gzip

import numpy as np
import pytest
from PIL import ExifTags, Image

from naivete.errors import InputError
from naivete.io.datasets import training_data
from naivete.io.datasets.base import ColumnChoices
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.pictures import read_image_folder, read_picture

GREY = np.linspace(0, 255, 12 * 20).round().astype(np.uint8).reshape(12, 20)


def save(path, pixels=GREY, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        *[
            ("a.png", Image.fromarray(GREY).convert(mode))
            for mode in ["L", "LA", "P", "RGB", "RGBA"]
        ],
        ("a.png", GREY.astype(np.uint16) * 257),
        ("a.png", GREY.astype(np.uint16) * 16),
        ("a.tif", GREY.astype(np.float32) / 255),
        ("a.jpg", Image.fromarray(GREY).convert("CMYK")),
    ],
)
def test_every_mode_gives_the_same_grey(tmp_path, name, picture):
    pixels = read_picture(save(tmp_path / name, picture, quality=100))
    np.testing.assert_allclose(pixels, GREY.astype(int), atol=2 * name.endswith("jpg"))


@pytest.mark.parametrize("stroke", [0, 255])
def test_strokes_on_a_clear_ground_stay_visible(tmp_path, stroke):
    pixels = np.full((4, 4, 4), stroke, np.uint8)
    pixels[..., 3] = 255 * np.eye(4)
    expected = np.where(np.eye(4), stroke, 255 - stroke)
    np.testing.assert_array_equal(read_picture(save(tmp_path / "a.png", pixels)), expected)


def test_a_turned_camera_is_undone(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    save(tmp_path / "cat" / "a.jpg", np.rot90(GREY), exif=exif, quality=100)
    np.testing.assert_allclose(read_image_folder(tmp_path)[0][0], GREY.astype(int), atol=2)


def test_a_folder_has_strays_nested_folders_and_other_sizes(tmp_path):
    save(tmp_path / "猫" / "2024" / "a.PNG")
    save(tmp_path / "dog" / "b.png")
    save(tmp_path / "dog" / "c.jpeg", np.kron(GREY, np.ones((5, 5), np.uint8)))
    save(tmp_path / ".ipynb_checkpoints" / "b.png")
    for stray in ["dog/._b.png", "dog/Thumbs.db", ".DS_Store", "README.txt"]:
        (tmp_path / stray).write_text("not a picture")
    (tmp_path / "dog" / "loop").symlink_to(tmp_path)
    images, labels = read_image_folder(tmp_path)
    assert labels.tolist() == ["dog", "dog", "猫"]
    np.testing.assert_allclose(images, [GREY.astype(int)] * 3, atol=5)


def test_photographs_are_shrunk(tmp_path):
    save(tmp_path / "a" / "a.jpg", np.zeros((600, 800), np.uint8))
    assert read_image_folder(tmp_path)[0].shape == (1, 96, 128)


def test_bad_folders_and_files_name_the_cause(tmp_path):
    with pytest.raises(InputError, match="holds no PNG"):
        read_image_folder(tmp_path)
    path = save(
        tmp_path / "a" / "cut.png", np.random.default_rng(0).integers(0, 255, (40, 40), "u1")
    )
    path.write_bytes(path.read_bytes()[:400])
    with pytest.raises(InputError, match=r"cut\.png.*truncated"):
        read_image_folder(tmp_path)
    path.write_text("<html>")
    with pytest.raises(InputError, match=r"cut\.png is not a PNG"):
        read_image_folder(tmp_path)
    save(tmp_path / "loose.png")
    with pytest.raises(InputError, match=r"loose\.png has no class"):
        read_image_folder(tmp_path)


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
def test_a_turned_picture_is_upright_in_every_format(tmp_path, name, orientation, turns):
    details = Image.Exif()
    details[ExifTags.Base.Orientation] = orientation
    path = save(tmp_path / "class" / name, np.rot90(GREY, turns), exif=details)
    np.testing.assert_array_equal(read_picture(path), GREY)
    np.testing.assert_array_equal(read_image_folder(tmp_path)[0], [GREY])


def test_idx_files(tmp_path):
    images = np.array([GREY, GREY[::-1]] * 3)
    for name, values in {"images": images, "labels": np.array([7, 3] * 3, np.uint8)}.items():
        start = bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes()
        (tmp_path / name).write_bytes(gzip.compress(start + values.tobytes()))
    choices = ColumnChoices(labels=str(tmp_path / "labels"))
    rows = training_data([str(tmp_path / "images")], choices, ReadOptions()).whole()
    np.testing.assert_array_equal(rows.inputs, images)
    assert rows.labels.to_pylist() == [7, 3] * 3
