import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from images.drawings import as_text

from naivete.errors import InputError
from naivete.io.readers.ascii_images import read_ascii_images, read_label_file
from naivete.terms.pixels.pixels import to_ascii


def strip_spaces(text):
    return "\n".join(line.rstrip(" ") for line in text.split("\n"))


EDITS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text[:-1],
    "empty last line": lambda text: text + "\n",
    "stripped": strip_spaces,
    "stripped, no final newline": lambda text: strip_spaces(text)[:-1],
    "stripped, empty last line, crlf": lambda text: strip_spaces(text + "\n").replace("\n", "\r\n"),
}


def saved(folder, text):
    path = folder / "images"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("edit", EDITS)
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    arrays(
        np.uint8,
        st.tuples(st.integers(3, 6), st.integers(3, 9), st.integers(1, 7)),
        elements=st.integers(0, 2),
    ).filter(np.any)
)
def test_any_way_of_saving_gives_the_same_images(tmp_path_factory, edit, images):
    path = saved(tmp_path_factory.getbasetemp(), EDITS[edit](as_text(images)))
    count, height, width = images.shape
    np.testing.assert_array_equal(read_ascii_images(path, height, width=width), images)
    np.testing.assert_array_equal(read_ascii_images(path, count=count, width=width), images)


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    ("name", "shape"),
    [("faces/facedatatest", (150, 70, 60)), ("digits/testimages", (1000, 28, 28))],
)
def test_the_width_of_public_files_survives_stripping(data, tmp_path, edit, name, shape):
    text = (data / name).read_text().rstrip("\n") + "\n"
    images = read_ascii_images(saved(tmp_path, EDITS[edit](text)), count=shape[0])
    assert images.shape == shape
    assert as_text(images) == text


@pytest.mark.parametrize("edit", ["clean", "stripped"])
@pytest.mark.parametrize("count", [20, 50, 99, 101, 200])
def test_the_wrong_labels_are_refused_even_if_they_divide_the_lines(tmp_path, edit, count):
    images = np.zeros((100, 12, 6), np.uint8)
    images[:, 1:-1, 2:4] = 2
    with pytest.raises(InputError, match=f"100 images of 12 lines, but there are {count} labels"):
        read_ascii_images(saved(tmp_path, EDITS[edit](as_text(images))), count=count)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("# \n" * 10, {"count": 3}, "10 lines.* 3 labels"),
        ("# \n" * 10, {"height": 4}, "10 lines.* 4 lines"),
        ("# \n" * 10, {"height": 5, "count": 3}, "2 images.* 3 labels"),
        ("### \n" * 2, {"height": 2, "width": 2}, "4 wide, but 2"),
        ("# \n#é\n", {"height": 2}, "Line 2 .* 'é'"),
        ("\n\n", {"height": 2}, "empty"),
        ("#\0\n", {"height": 1}, "binary file"),
        ("#" * 5000, {"height": 1}, "over 4096"),
        ("#\n", {"height": 0}, "above 0"),
        ("#\n", {}, "Give the height"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        read_ascii_images(saved(tmp_path, text), **options)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("\ufeff1\r\n0 \r\n-2\r\n\r\n", ["1", "0", "-2"]),
        ("cat\nsea lion", ["cat", "sea lion"]),
        ("01\n1\n", ["01", "1"]),
    ],
)
def test_labels_keep_their_values(tmp_path, text, labels):
    assert read_label_file(saved(tmp_path, text)) == labels


def test_images_are_drawn_as_they_were_read():
    assert to_ascii(np.array([[0, 1], [2, 0]])) == " +\n# "
    assert to_ascii(np.array([[0, 1], [1, 0]])) == " #\n# "
    assert to_ascii(np.arange(10)[None] * 20 + 7) == " .:-=+*#%@"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_files_as_notepad_saves_them(tmp_path, encoding):
    (tmp_path / "images").write_text("# \r\n +\r\n", encoding)
    (tmp_path / "labels").write_text("café\r\nthé\r\n", encoding)
    assert read_ascii_images(tmp_path / "images", 2).tolist() == [[[2, 0], [0, 1]]]
    assert read_label_file(tmp_path / "labels") == ["café", "thé"]
