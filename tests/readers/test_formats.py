"""Every format gives the same table."""

import gzip
import json
import pickle
import sqlite3
import uuid
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cli.running import predictions, run
from pyarrow import feather
from readers.reading import cells, read, zipped
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from naivete import NaiveBayes
from naivete.errors import InputError
from naivete.io.readers.api import read_table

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


@pytest.mark.parametrize("n_rows", [2, 300])
def test_parquet_of_lists_and_bytes(tmp_path, n_rows):
    pq.write_table(pa.table({"v": [b"abc"] * n_rows}), tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet")["v"].tolist() == ["abc"] * n_rows
    pq.write_table(pa.table({"v": [[1]] * n_rows}), tmp_path / "a.parquet")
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


def test_a_folder_is_entered_once_wherever_links_lead(tmp_path):
    for name in ("a", "b"):
        (tmp_path / "texts" / name).mkdir(parents=True)
        (tmp_path / "texts" / name / "1.txt").write_text(f"about {name}")
    (tmp_path / "beside.txt").write_text("not part of it")
    for link, target in {"a/up": "..", "a/top": "../..", "a/b": "../b", "b/a": "../a"}.items():
        (tmp_path / "texts" / link).symlink_to(target)
    assert read_table(tmp_path / "texts")["class"].tolist() == ["a", "b"]


def workbook(tmp_path, sheets, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.active = len(sheets) - 1
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


SHEET = [("age", "pay", "label"), *[(20 + n, 1.5 * n, "ab"[n % 2]) for n in range(30)]]
ABOUT = [("label", "what to predict"), ("age", "years"), ("pay", "euros")]


@pytest.mark.parametrize(
    ("first", "hidden"),
    [(ABOUT, ()), ([("column", "meaning"), *ABOUT], ()), (SHEET[:9], ["first"])],
)
def test_the_sheet_is_the_visible_one_that_holds_the_table(tmp_path, first, hidden):
    path = workbook(tmp_path, {"first": first, "second": SHEET}, hidden)
    assert read_table(path).shape == (30, 3)
    assert "30 rows" in run("train", path, "-t", "label", "--plain", "-o", tmp_path / "m.nb").output
    assert len(read_table(path, sheet="first")) < 9


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"t": data})])
@pytest.mark.parametrize("write", [feather.write_feather, pq.write_table])
def test_arrow_formats_however_packed(tmp_path, write, pack):
    write(pa.table(TABLE), tmp_path / "t")
    assert cells(read(tmp_path, pack((tmp_path / "t").read_bytes()))) == TABLE


@pytest.mark.parametrize("indent", [None, 2])
def test_json_array(tmp_path, indent):
    text = json.dumps(ROWS, default=str, indent=indent)
    assert cells(read(tmp_path, text)) == cells(read(tmp_path, text.encode("utf-16"))) == TABLE
    with pytest.raises(InputError, match="not one whole JSON array"):
        read(tmp_path, text[:-9])


def test_stata(tmp_path):
    frame = pd.DataFrame({"x": [1.5, None], "y": pd.Categorical(["a", "b"]), "d": TABLE["day"][:2]})
    for version in (114, 118):
        frame.to_stata(tmp_path / "t", write_index=False, version=version)
        assert cells(read_table(tmp_path / "t")) == cells(frame)


ARFF = """% A comment
@RELATION\tshop
@attribute 'net pay' REAL
@attribute n integer
@attribute size{1, 2, 3}
@attribute day date "yyyy-MM-dd"
@attribute date string
@attribute class {no, 'oh yes'}

@data
"""


@pytest.mark.parametrize(
    "rows",
    [
        "0,1.5,1,2024-01-01,'a, b',no\n% more\n?,2,3,2024-01-02,c,'oh yes'\n",
        "{1 1.5,3 2024-01-01,4 'a, b'}\n{0 ?,1 2,2 3,3 2024-01-02,4 c,5 'oh yes'}",
    ],
)
def test_arff(tmp_path, rows):
    assert cells(read(tmp_path, (ARFF + rows).replace("\n", "\r\n"))) == {
        "net pay": [0, None],
        "n": [1.5, 2],
        "size": ["1", "3"],
        "day": TABLE["day"][:2],
        "date": ["a, b", "c"],
        "class": ["no", "oh yes"],
    }
    with pytest.raises(InputError, match=r"line 11 is not valid ARFF.*maybe"):
        read(tmp_path, ARFF + "0,1,1,2024-01-01,a,maybe\n")


def test_libsvm(tmp_path):
    rows = "# made by hand\n1 qid:4 1:0.5 3:2 # first\n\n-1\n-1 2:1e1\n1 1:0.7 3:3\n"
    assert cells(read(tmp_path, rows, name="train")) == {
        "f1": [0.5, 0, 0, 0.7],
        "f2": [0, 0, 10, 0],
        "f3": [2, 0, 0, 3],
        "label": [1, -1, -1, 1],
    }
    run("train", tmp_path / "train", "--plain", "-o", tmp_path / "m.nb")
    (tmp_path / "narrow").write_text("0 2:9\n")
    assert predictions(tmp_path / "m.nb", tmp_path / "narrow")[0]["prediction"] == "-1"
    assert read_table([tmp_path / "train", tmp_path / "narrow"]).shape == (5, 4)
    with pytest.raises(InputError, match="line 7 is not a LIBSVM"):
        read(tmp_path, rows + "1 2=3\n")


def test_a_wide_libsvm_file_trains_as_its_sparse_matrix(tmp_path):
    matrix = sparse.random(200, 25_000, 0.002, "lil", random_state=0)
    labels = np.arange(200) % 2
    matrix[:, -1] = labels[:, np.newaxis]
    matrix = (matrix.tocsr() * 8).ceil()
    files = [str(tmp_path / name) for name in ("a.svm", "b.svm")]
    for name, rows in zip(files, (slice(120), slice(120, None)), strict=True):
        dump_svmlight_file(matrix[rows], labels[rows], name, zero_based=False)
    run("train", *files, "-o", tmp_path / "m.nb")
    found = [float(row["p_1"]) for row in predictions(tmp_path / "m.nb", *files)]
    assert found == pytest.approx(
        NaiveBayes().fit(matrix, labels).predict_proba(matrix)[:, 1], 1e-4
    )


def test_fasttext(tmp_path):
    lines = '__label__spam Win, "now"\n\nsee you __label__ham\n__label__ham , at 5\n'
    assert cells(read(tmp_path, lines)) == {
        "text": ['Win, "now"', "see you", "at 5"],
        "label": ["spam", "ham", "ham"],
    }
    run("train", tmp_path / "data.csv", "--plain", "-o", tmp_path / "m.nb")
    assert predictions(tmp_path / "m.nb", tmp_path / "data.csv")[0]["prediction"] == "spam"
    with pytest.raises(InputError, match="line 5 has 2 fastText labels"):
        read(tmp_path, lines + "__label__a __label__b both\n")


ORANGE = "x\tcolour\ty\nc\tred blue\td\n\t\tclass\n1.5\tred\ta\n2.5\tblue\tb\n"


def sqlite_file():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (x)")
    return database.serialize()


@pytest.mark.parametrize(
    ("name", "content"),
    {
        "Orange": ORANGE,
        "SPSS": b"$FL2@(#) SPSS DATA FILE" + bytes(99),
        "SQLite": sqlite_file(),
        "idx": gzip.compress(b"\0\0\x08\x01\0\0\0\x01\x07"),
        "Orange table": "x\ty\nred blue\ta b\n\tclass\nred\ta\n",
        "Matrix Market": "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2.0\n",
        "SQL dump": "-- A dump\n\nCREATE TABLE t (x);\nINSERT INTO t VALUES (1);\n",
        "Git LFS": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
        "pickle": pickle.dumps(TABLE),
        "HTML": "<html><table><tr><td>1</td></tr></table></html>",
    }.items(),
    ids=lambda value: value[:6] if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(tmp_path, name, content):
    with pytest.raises(InputError, match=f"is an? .*{name}"):
        read(tmp_path, content)


def test_the_remedy_for_orange_works(tmp_path):
    assert read(tmp_path, ORANGE, skip=[2, 3])["x"].tolist() == [1.5, 2.5]


def test_one_json_object_over_several_lines_is_a_row(tmp_path):
    assert cells(read(tmp_path, '{\n "x": 1.5,\n "y": "a"\n}\n')) == {"x": [1.5], "y": ["a"]}
    assert cells(read(tmp_path, '{"x": 1.5, "tags": []}')) == {"x": [1.5], "tags": ["[]"]}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "values"])
def test_json_that_is_not_rows_is_refused(tmp_path, orient, indent):
    text = pd.DataFrame({"x": [1.5, 2.5], "y": ["a", "b"]}).to_json(orient=orient, indent=indent)
    with pytest.raises(InputError, match="JSON object"):
        read(tmp_path, text, "data.json")


def test_a_pattern_enters_each_folder_once(tmp_path):
    (tmp_path / "a[1]").mkdir()
    for name in ("top.csv", "a[1]/inner.csv"):
        (tmp_path / name).write_text("x,y\n1,a\n")
    for name in ("up", "back"):
        (tmp_path / "a[1]" / name).symlink_to(tmp_path)
    assert len(read_table(tmp_path / "**/*.csv")) == len(read_table(tmp_path / "**")) == 2


@pytest.mark.parametrize("pattern", ["**/*", "**/*.csv"])
def test_a_pattern_that_matches_a_folder_and_its_files_reads_them_once(tmp_path, pattern):
    (tmp_path / "parts.csv/more").mkdir(parents=True)
    for number, name in enumerate(["top.csv", "parts.csv/0.csv", "parts.csv/more/1.csv"]):
        (tmp_path / name).write_text(f"x,y\n{number},a\n")
    assert sorted(read_table(tmp_path / pattern)["x"]) == [0, 1, 2]


def test_a_summary_sheet_is_passed_over(tmp_path):
    rows = [["x", "y"], *([n, n % 2] for n in range(30))]
    sheets = {"Summary": [["y", "count"], [0, 15], [1, 15]], "Data": rows}
    assert len(read_table(workbook(tmp_path, sheets))) == 30


def test_arff_as_weka_takes_it(tmp_path):
    text = "@relation a b\n@attribute x numeric % cm\n@attribute y {a,b} % it\n@data\n1\ta\n2 b\n"
    assert cells(read(tmp_path, text)) == {"x": [1, 2], "y": ["a", "b"]}


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_identifiers_keep_their_spelling(tmp_path, suffix):
    ids, hashes = [uuid.UUID(int=1), uuid.UUID(int=2)], [-(2**60), -(2**60) - 1]
    table = pa.table({"id": pa.array([i.bytes for i in ids], pa.uuid()), "hash": hashes})
    (pq.write_table if suffix == "parquet" else feather.write_feather)(table, tmp_path / "data")
    spelled = {"id": list(map(str, ids)), "hash": list(map(str, hashes))}
    assert cells(read_table(tmp_path / "data")) == spelled
    assert cells(read(tmp_path, pd.DataFrame(spelled).to_csv(index=False))) == spelled


def test_a_comma_in_a_json_string_marks_thousands(tmp_path):
    assert cells(read(tmp_path, '{"x": "1,234"}\n{"x": "2,500"}\n')) == {"x": [1234, 2500]}
