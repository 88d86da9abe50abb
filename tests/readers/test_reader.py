"""Streams of batches: one schema, any number of passes, and an account of every row."""

import numpy as np
import pyarrow as pa
import pytest

from naivete.core.data.categories import Categories
from naivete.errors import InputError
from naivete.io.readers.columns import Column
from naivete.io.readers.files import Files
from naivete.io.readers.reader import Reader


def reader_of(tmp_path, content, columns=None, **settings):
    (tmp_path / "a.csv").write_text(content)
    return Reader(Files([tmp_path / "a.csv"]), columns, **settings)


def table_of(reader):
    return pa.Table.from_batches(reader, reader.schema).to_pydict()


def test_passes_agree_and_keep_the_order(tmp_path, small_blocks):
    reader = reader_of(tmp_path, "n,w\n" + "".join(f"{n},w{n % 7}\n" for n in range(2000)))
    assert len(list(reader)) > 20
    assert table_of(reader) == table_of(reader)
    assert table_of(reader)["n"] == list(range(2000))
    assert reader.progress == 1


@pytest.mark.parametrize("word", ["a", '"two\nlines"'])
def test_a_draw_is_spread_over_the_file(tmp_path, small_blocks, word):
    reader = reader_of(tmp_path, "n,w\n" + "".join(f"{n},{word}\n" for n in range(4000)))
    drawn = np.concatenate([batch["n"].to_numpy() for batch, _ in reader.batches(0.25)])
    assert len(set(drawn)) == len(drawn)
    assert np.histogram(drawn, 4)[0] == pytest.approx([250] * 4, abs=50)
    assert (drawn % 2).mean() == pytest.approx(0.5, abs=0.06)


def test_rows_without_a_label_are_counted(tmp_path):
    columns = [Column("x"), Column("y", "words", required=True)]
    reader = reader_of(tmp_path, "x,y\n1,a\nbad,\n3,?\n4,b\n", columns)
    [(batch, positions)] = reader.batches()
    assert batch.to_pydict() == {"x": [1, 4], "y": ["a", "b"]}
    assert positions.tolist() == [0, 3]
    assert reader.notes == ["Skipped 2 rows with no value for 'y'."]


def test_empty_rows_can_be_kept(tmp_path):
    reader = reader_of(tmp_path, "x,y\n1,2\n,\n\n3,4\n,\n", keep_empty_rows=True)
    assert table_of(reader)["x"] == [1, None, 3]


def test_known_words_match_exactly_first(tmp_path):
    known = ["Oslo", "us", "US", "NA", " pad", "7"]
    written = ["OSLO ", "US", "Us", "NA", " pad", "7.0", "Rome", "?"]
    content = "n,CITY\n" + "".join(f"1,{word}\n" for word in written)
    reader = reader_of(tmp_path, content, [Column("city", "words", Categories(tuple(known)))])
    assert table_of(reader)["city"] == ["Oslo", "US", "Us", "NA", " pad", "7", "Rome", None]
    renamed, respelled, new = reader.notes
    assert "'CITY'" in renamed
    assert "matched 2 cells" in respelled
    assert "2 of 8 rows had a value that is new" in new


def test_a_name_that_matches_two_columns(tmp_path):
    with pytest.raises(InputError, match="could mean 'Age', 'AGE'"):
        reader_of(tmp_path, "Age,AGE\n1,2\n", [Column("age")])


def test_a_draw_takes_other_lines_from_each_file(tmp_path):
    for part in range(30):
        (tmp_path / f"{part}.csv").write_text("n,w\n" + "".join(f"{n},a\n" for n in range(40)))
    reader = Reader(Files([tmp_path]))
    drawn = {n for batch, _ in reader.batches(0.25) for n in batch["n"].to_pylist()}
    assert len(drawn) == 40
