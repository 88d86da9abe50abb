"""Every format gives the same table."""

import json
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from readers.reading import cells, read

from naivete.errors import InputError
from naivete.io.readers.table import read_table

TABLE = {
    "n": [1, 2, 3],
    "x": [0.1 + 0.7, None, -2.5],
    "code": ["007", "012", None],
    "flag": [True, False, True],
    "day": [datetime(2024, 1, day) for day in (1, 2, 3)],
}
ROWS = pa.table(TABLE).to_pylist()


def test_parquet(tmp_path):
    pq.write_table(pa.table(TABLE), tmp_path / "no-suffix", row_group_size=2)
    assert cells(read_table(tmp_path / "no-suffix")) == TABLE


def test_parquet_of_lists(tmp_path):
    pq.write_table(pa.table({"v": [[1], [2]]}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"'v'.*list"):
        read_table(tmp_path / "a.parquet")


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_json_lines(tmp_path, gap):
    assert cells(read(tmp_path, gap.join(json.dumps(row, default=str) for row in ROWS))) == TABLE


def test_json_lines_of_uneven_objects(tmp_path):
    frame = read(tmp_path, '{"x": 1.5}\n{"y": [1], "x": "NA"}\n')
    assert cells(frame) == {"x": [1.5, None], "y": [None, "[1]"]}
    with pytest.raises(InputError, match="line 2 is not one whole JSON object"):
        read(tmp_path, '{"x": 1}\n{"x": \n')


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("data")
    for row in (["A title"], [], list(TABLE), *zip(*TABLE.values(), strict=True)):
        sheet.append(row)
    book.create_sheet("other").append(["a", "b"])
    book.save(tmp_path / "a.xlsx")
    frame = read_table(tmp_path / "a.xlsx")
    assert cells(frame) == TABLE
    assert "sheet 'data'" in frame.attrs["notes"][0]
    assert list(read_table(tmp_path / "a.xlsx", sheet="Other")) == ["a", "b"]


def test_several_files_each_saved_its_own_way(tmp_path):
    (tmp_path / "1.csv").write_text("x,y\n1.5,\n")
    (tmp_path / "2.csv").write_text("Y;x\nb;2,5\n")
    pq.write_table(pa.table({"x": [3], "y": ["c"]}), tmp_path / "3.parquet")
    expected = {"x": [1.5, 2.5, 3], "y": [None, "b", "c"]}
    assert cells(read_table(tmp_path / "*")) == cells(read_table(tmp_path)) == expected
    (tmp_path / "4.csv").write_text("x,z\n1,2\n")
    with pytest.raises(InputError, match=r"4\.csv has no column 'y'"):
        read_table(tmp_path)


def test_a_name_with_brackets_is_not_a_pattern(tmp_path):
    assert cells(read(tmp_path, "x,y\n1,2\n", name="a [1].csv")) == {"x": [1], "y": [2]}


def test_folder_of_texts(tmp_path):
    texts = {
        "ham/1.txt": b"see\r\nyou",
        "spam/old/2": "£5 now".encode("cp1252"),
        "spam/.hidden": b"x",
    }
    for name, content in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    frame = read_table(tmp_path)
    assert frame["text"].tolist() == ["see\nyou", "£5 now"]
    assert frame["class"].tolist() == ["ham", "spam"]
