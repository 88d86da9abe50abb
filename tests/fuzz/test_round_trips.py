"""What another library writes is read back as it was or, if that is ambiguous, refused."""

import csv
import io
import struct
from contextlib import suppress
from datetime import datetime

import numpy as np
import pyarrow as pa
from fuzz.fuzzing import fuzzed
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from readers.reading import cells, read
from sklearn.datasets import dump_svmlight_file

import naivete
from naivete.core.values.numbers import parse_numbers
from naivete.core.values.times import parse_time
from naivete.io.readers.image_arrays import read_idx

# Each starts and ends with a letter, so none is a number, is missing or loses its padding.
WORDS = st.text("ab ,;|\t\"'\n\\é#", max_size=6).map("w{}z".format)
NUMBER_PARTS = [*"01.,'-+−()%$€eE²٣１ \u00a0", "23", "456", "inf", "nan"]
TIME_PARTS = [
    *"01-/.:,TZ+PDHMS ",
    "13",
    "31",
    "60",
    "2024",
    "0000",
    "9" * 7,
    "PM",
    "Jan",
    "days",
    "CET",
]


def joined(parts):
    return st.lists(st.sampled_from(parts), max_size=12).map("".join)


@fuzzed(100)
@given(
    rows=st.lists(st.tuples(WORDS, st.integers(0, 99), WORDS), min_size=3, max_size=8),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_delimited_text(tmp_path, rows, separator, quoting, ending):
    text, names = io.StringIO(), ("first", "count", "last")
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerows([names, *rows])
    expected = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    assert cells(read(tmp_path, text.getvalue())) == expected


@fuzzed(100)
@given(
    st.integers(-(10**13), 10**13),
    st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
    st.sampled_from(["{}", "{} €", "$ {}"]),
)
def test_numbers(cents, marks, layout):
    text = layout.format(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks)))
    assert parse_numbers(pa.array([text]), marks[1]).to_pylist() == [cents / 100]


@fuzzed(200)
@given(st.lists(joined(NUMBER_PARTS), min_size=1, max_size=2), st.sampled_from([".", ",", None]))
def test_a_number_does_not_depend_on_its_neighbours(texts, decimal):
    texts = [text.strip() for text in texts]
    alone = [parse_numbers(pa.array([text]), decimal)[0].as_py() for text in texts]
    together = parse_numbers(pa.array(texts), decimal).to_pylist()
    assert_array_equal(np.array(together, float), np.array(alone, float))


@fuzzed(300)
@given(joined(TIME_PARTS), st.sampled_from(["day-first", "month-first", None]))
def test_any_text_is_a_time_or_none(text, order):
    parse_time(text, order)
    parse_time(f"2024-01-31 {text}", order)


@fuzzed(60)
@given(st.lists(joined(NUMBER_PARTS) | joined(TIME_PARTS), min_size=2, max_size=2))
def test_any_cell_is_scored_or_refused_alike_alone_and_in_a_frame(texts):
    rows = {"x": ["1,5", "7,25"], "when": ["13/01/2024", "01/06/2024"]}
    model, row = naivete.NaiveBayes(plain=True).fit(rows, [0, 1]), {"x": None, "when": None}
    for name, text in zip(rows, texts, strict=True):
        answers = []
        with suppress(naivete.InputError):
            answers.append(model.predict_proba_one(row | {name: text})[1])
        with suppress(naivete.InputError):
            answers.append(model.predict_proba([row | {name: text}])[0, 1])
        assert len(answers) != 1
        assert_allclose(answers, answers[::-1])


@fuzzed(40)
@given(
    moments=st.lists(st.datetimes(datetime(1000, 1, 1)), min_size=1, max_size=3),
    layout=st.sampled_from(["%Y-%m-%dT%T", "%d/%m/%Y %T", "%d %b %Y %r", "%Y-%m-%d %TZ"]),
)
def test_dates(tmp_path, moments, layout):
    text = "when,n\n" + "".join(f"{moment:{layout}},1\n" for moment in moments)
    found = read(tmp_path, text, dates="day-first")["when"]
    assert found.tolist() == [moment.replace(microsecond=0) for moment in moments]


@fuzzed(30)
@given(X=arrays(float, (4, 3), elements=st.just(0.0) | st.floats(-1e12, 1e12)))
def test_libsvm(tmp_path, X):
    X[0, [0, -1]] = 1
    dump_svmlight_file(X, [1, -1, 1, -1], content := io.BytesIO(), zero_based=False)
    frame = read(tmp_path, content.getvalue(), "data.libsvm")
    assert_allclose(frame.drop(columns="label"), X)
    assert frame["label"].tolist() == [1, -1, 1, -1]


@fuzzed(30)
@given(images=arrays(np.uint8, array_shapes(min_dims=3, max_dims=3), elements=st.integers(0, 2)))
def test_images_in_characters_and_idx(tmp_path, images):
    _, height, width = images.shape
    lines = np.array(list(".+#"))[images].reshape(-1, width)
    (tmp_path / "drawn").write_text("".join("".join(line) + "\n" for line in lines))
    assert_array_equal(naivete.read_ascii_images(tmp_path / "drawn", height, width=width), images)
    header = struct.pack(">4B3I", 0, 0, 8, 3, *images.shape)
    (tmp_path / "idx").write_bytes(header + images.tobytes())
    assert_array_equal(read_idx(tmp_path / "idx"), images)
