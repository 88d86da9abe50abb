"""Delimited files give the same table however they were saved."""

import bz2
import csv
import gzip
import io
import lzma
import random

import pyarrow as pa
import pytest
from readers.reading import cells, read, zipped

from naivete.errors import InputError

CLEAN = 'age,city,pay,label\n41,Oslo,1200.5,yes\n35,"Zürich, £",,no\n29,None,80.25,yes\n'
TABLE = {
    "age": [41, 35, 29],
    "city": ["Oslo", "Zürich, £", "None"],
    "pay": [1200.5, None, 80.25],
    "label": ["yes", "no", "yes"],
}
HEADER, BODY = CLEAN.split("\n", 1)


def resaved(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons": resaved(delimiter=";"),
    "decimal commas": resaved(delimiter=";").replace(".", ","),
    "tabs": resaved(delimiter="\t"),
    "pipes": resaved(delimiter="|"),
    "all quoted": resaved(quoting=csv.QUOTE_ALL),
    "old Mac": CLEAN.replace("\n", "\r"),
    "old Mac in Windows-1252": CLEAN.replace("\n", "\r").encode("cp1252"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": resaved(delimiter="\t").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "decomposed": CLEAN.replace("ü", "u\u0308"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "bzip2 at level 1": bz2.compress(CLEAN.encode(), 1),
    "two gzip members": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped({"a/": "", "a/b.csv": CLEAN, "__MACOSX/a/._b.csv": "x"}),
    "zip with a README": zipped({"README.txt": "Of a shop", "shop.data": CLEAN}),
    "UTF-16 in a zip": zipped({"b.csv": CLEAN.encode("utf-16")}),
    "xz": lzma.compress(CLEAN.encode()),
    "padded": CLEAN.replace(",", ", ").replace(",  £", ", £").replace("Oslo", "Oslo  "),
    "empty rows": CLEAN.replace("\n35", "\n\n  \n,,,\n35") + ",,,\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "separator after data only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "title": "Customers in 2024\n\n" + CLEAN,
    "title from a spreadsheet": "Customers,,,\nExported,2024-05-01,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + resaved(delimiter=";"),
    "two files joined": CLEAN.replace("\n29", f"\nSecond part\n{HEADER}\n29"),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands points": resaved(delimiter=";").replace(".", ",").replace("1200", "1.200"),
    "DOS end of file": CLEAN + "\x1a",
    **{f"missing as {word}": CLEAN.replace(",,", f",{word},") for word in ("?", "NA", "#N/A", "-")},
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_same_table_however_saved(tmp_path, content):
    assert cells(read(tmp_path, content)) == TABLE


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("5.1,3.5,a\n4.9,3.0,b\n", ["1", "2", "3"], 2),
        ("ham\tsee you\nspam\twin now\nham\tok\n", ["1", "2"], 3),
        ("sky,play\nsun,yes\nrain,no\n", ["sky", "play"], 2),
        ("name,2019,2020\nAda,1.5,2.5\nBo,3.5,4.5\n", ["name", "2019", "2020"], 2),
        ("0,1,2,label\n0,1,0,a\n1,1,2,b\n", ["0", "1", "2", "label"], 2),
        (",x\n0,1.5\n1,2.5\n", ["column_1", "x"], 2),
        ('"x","y"\n"1",1.5,"a"\n"2",2.5,"b"\n', ["column_1", "x", "y"], 2),
        ("x,x,y\n1,2,3\n", ["x", "x_2", "y"], 1),
        ('"two\nlines",y\n1,2\n', ["two\nlines", "y"], 1),
        ("  1.5   2 a\n 10.5\t3 b\n", ["1", "2", "3"], 2),
        ("text\nsee you at 5\nwin 1,000 now\nok\n", ["text"], 3),
        ("1,2,3,a\n4,5,6,a\n", ["1", "2", "3", "4"], 2),
        ("A1 6 B\nA2 48 C\nA1 12 C\n", ["1", "2", "3"], 3),
        ("# a comment\n" * 40 + "x,y\n" + "1,2\n" * 50, ["x", "y"], 50),
        ("x,y\n", ["x", "y"], 0),
    ],
)
def test_header(tmp_path, content, names, rows):
    frame = read(tmp_path, content)
    assert (list(frame), len(frame)) == (names, rows)


def test_unbalanced_quotes_are_text(tmp_path):
    frame = read(tmp_path, 'ham\t"he said\nspam\twin\nham\tfine" ok\nham\tyes\n')
    assert frame["2"].tolist() == ['"he said', "win", 'fine" ok', "yes"]


def test_backslash_escapes(tmp_path):
    assert read(tmp_path, 'a,b\n1,"say \\"no\\", twice"\n')["b"][0] == 'say "no", twice'


@pytest.mark.parametrize("seed", range(8))
def test_blocks_end_where_rows_do(tmp_path, small_blocks, seed):
    draw = random.Random(seed)
    marks = ["a", "b c", '"', '""', ",", "\n", '",', ',"', '\n"']
    texts = ["x" + "".join(draw.choices(marks, k=draw.randrange(9))) + "y" for _ in range(300)]
    content = io.StringIO()
    csv.writer(content).writerows([("n", "text"), *enumerate(texts)])
    content.write('300,a 5" nail\r\n' * 50)
    frame = read(tmp_path, content.getvalue())
    assert frame["text"].tolist() == texts + ['a 5" nail'] * 50


ROWS = "x,y\n" + "".join(f"{row}.5,a\n" for row in range(500))


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("oops,a\n", r"line 502: 'oops' in column 'x' is not a number.*--missing oops"),
        ("1,a,b\n", r"line 502 has 3 cells where the table has 2.*--skip 502"),
        ("1\n", r"line 502 has 1 cell"),
        ('1,"a\n2,b\n3,c\n', r"line 502: a quote opens and is not closed"),
    ],
)
def test_late_faults_name_their_line(tmp_path, small_blocks, last, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, ROWS + last, quotes=True)


def test_the_named_remedies_work(tmp_path, small_blocks):
    assert read(tmp_path, ROWS + "oops,a\n", missing=["oops"])["x"].isna().sum() == 1
    assert len(read(tmp_path, ROWS + "1,a,b\n2,a\n", skip=[502])) == 501
    assert read(tmp_path, ROWS + "oops,a\n", types={"x": "words"})["x"][0] == "0.5"


def test_first_accent_after_megabytes(tmp_path):
    content = b"x,y\n" + (b"1," + b"a" * 999 + b"\n") * 9000 + "2,£5 café\n".encode("cp1252")
    assert read(tmp_path, content)["y"].iloc[-1] == "£5 café"


def test_column_that_starts_empty(tmp_path, small_blocks):
    frame = read(tmp_path, "x,y,z\n" + "1,,\n" * 300 + "2,late,1.5\n")
    assert frame.iloc[-1].tolist() == [2, "late", 1.5]


def test_other_encodings_must_be_named(tmp_path):
    content = ("x,y\n" + "1,привет мир как дела\n" * 9).encode("cp1251")
    assert (
        "'ïðèâåò'. If that is wrong, pass --encoding" in read(tmp_path, content).attrs["notes"][0]
    )
    assert read(tmp_path, content, encoding="cp1251")["y"][0] == "привет мир как дела"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (gzip.compress(ROWS.encode())[:-20], "cut short"),
        (bz2.compress(ROWS.encode(), 1)[:-20], "truncated"),
        (lzma.compress(ROWS.encode())[:-20], "truncated"),
        (pa.compress(ROWS.encode(), "zstd", asbytes=True)[:-20], "truncated"),
        (zipped({"a.csv": ROWS, "b.csv": ROWS}), "2 files: 'a.csv', 'b.csv'"),
        (bytes(1000), "not a table"),
        (b"PAR1\x15\x00 nothing more", "damaged Parquet"),
        (b"PK\x03\x04 nothing more", "not a zip file"),
        (b"x\n" + b"a" * (70 << 20), "limit of 64 MB"),
    ],
    ids=range(11),
)
def test_unreadable_files(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_fault_after_rows_of_several_lines_names_its_line(tmp_path):
    with pytest.raises(InputError, match="line 7: 'oops'"):
        read(tmp_path, 'x,y\r\n1,"a\r\nb"\r\n\r\n2,c\r\n3,d\r\noops,e\r\n')


@pytest.mark.parametrize("comment", ["# note ", '## a "note, with commas', "#"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_any_number_of_comments_above_the_header_is_left_out(tmp_path, comment, ending):
    frame = read(tmp_path, ending.join([*[comment] * 300, "a,b,c", "1,2,x", "3,4,y", ""]))
    assert cells(frame) == {"a": [1, 3], "b": [2, 4], "c": ["x", "y"]}
    assert "300 lines of comments" in frame.attrs["notes"][0]


def test_lines_that_only_look_like_comments_are_kept(tmp_path):
    assert cells(read(tmp_path, "# made up\n# of items,b\n1,2\n")) == {"# of items": [1], "b": [2]}
    assert len(read(tmp_path, "#ff0000,1\n#00ff00,2\nnone,3\n", header=False)) == 3
    assert len(read(tmp_path, "# 1 fan\n# 2 fan\nhello\n", header=False)) == 3
    assert len(read(tmp_path, "# 1 fan\tham\n# 2 fan\tham\nhi\tspam\n", header=False)) == 3
