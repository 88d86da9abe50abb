"""A damaged file of any format is read or refused with a message, and never gives a traceback."""

import gzip
import struct
from contextlib import suppress
from pathlib import Path

import pytest
from cli.running import run
from fuzz.fuzzing import damaged, fuzzed
from hypothesis import given
from hypothesis import strategies as st
from readers.reading import zipped

import naivete

CSV = b'x,when,note,label\n1.5,2024-01-31,"a, ""b""",yes\n-2,2024-02-01 10:00,c,no\n3,,d,no\n'
MAIL = (
    b"From: =?utf-8?q?Ren=C3=A9?= <r@example.org>\nTo: b@example.com\nSubject: =?gbk?b?w+I=?= hi\n"
    b"Received: from a.example.org (a [192.0.2.1]) by b\nMessage-ID: <1@example.org>\n"
    b'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="b"\n\n--b\n'
    b"Content-Type: text/html; charset=latin-1\nContent-Transfer-Encoding: quoted-printable\n\n"
    b'<p>Caf=E9 <a href=3D"http://example.org/x">here</a>\n--b\n'
    b"Content-Type: message/rfc822\n\nFrom: c@example.org\nSubject: old\n\nforwarded\n--b\n"
    b'Content-Type: application/pdf; name="a.pdf"\nContent-Transfer-Encoding: base64\n\n'
    b"QUJD\n--b--\n"
)
TABLES = {
    "commas.csv": CSV,
    "european.csv": "Title\n\nx;day;label\n1.234,5;13.01.2024;ja\n(2);01.02.24;é\n".encode(
        "cp1252"
    ),
    "comments.csv": b"# made up \n## by hand, today\n#\n" + CSV,
    "spaces.txt": b"# made up\n1.0  2 a\n 3\t4.5 b\n5 6e1 a\n",
    "wide.tsv": "x\tlong\tlabel\n5%\t1 day, 2:00:00\ta\n7%\t26:00:00\tb\n".encode("utf-16"),
    "packed.csv.gz": gzip.compress(CSV, mtime=0),
    "packed.zip": zipped({"data.csv": CSV}),
    "lines.jsonl": b'{"x": 1, "s": "a", "label": true}\n{"x": 2.5, "s": null, "label": false}\n',
    "array.json": b'[{"x": 1, "s": "a", "label": 1},\n {"x": 2.5, "t": "2024-01-31", "label": 2}]',
    "sparse.libsvm": b"+1 1:0.5 3:2 # a\n-1 qid:3 2:1e-3\n+1 1:1 2:2 3:3\n",
    "fasttext.txt": b"__label__spam Win a prize\n__label__ham See you at noon\n",
    "weka.arff": (
        b"% a\n@relation r\n@attribute x numeric\n@attribute 'a b' {u,'v w'}\n@attribute s string\n"
        b'@attribute d date "yyyy-MM-dd"\n@attribute label {a,b}\n@data\n'
        b"1,u,'hi',2024-01-31,a\n?,'v w',x,?,b\n{0 2, 2 y, 3 ?, 4 b}\n"
    ),
}
MAILS = {
    "one.eml": MAIL,
    "box.mbox": b"From a Mon Jan  1 00:00:00 2001\n%b\n" % MAIL * 2,
}
IMAGES = {
    "images.idx": struct.pack(">4B3I", 0, 0, 8, 3, 2, 3, 4) + bytes(range(0, 240, 10)),
    "drawings": b" ## \n+  +\n #  \n#  #\n ++ \n#   \n",
}
LABELS = {"labels.idx": struct.pack(">4BI2B", 0, 0, 8, 1, 2, 3, 7), "labels.txt": b"face\nother\n"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in (TABLES | MAILS | IMAGES | LABELS).items():
        Path(name).write_bytes(content)


def training(name):
    if name in LABELS:
        data = ["images.idx", "--labels", name]
    elif name in IMAGES:
        data = [name, "--labels", "labels.txt"]
    elif name in MAILS:
        data = [name, "--class", "ham"]
    else:
        data = [name, "--target", "3" if name == "spaces.txt" else "label"]
    return "train", *data, "--plain", "-o", "model.nb"


@pytest.mark.parametrize("name", TABLES | MAILS | IMAGES | LABELS)
def test_the_whole_files_train(name):
    run(*training(name))


@pytest.mark.parametrize(("name", "content"), (TABLES | MAILS).items(), ids=list(TABLES | MAILS))
@fuzzed(30)
@given(data=st.data())
def test_read_table(name, content, data):
    Path(name).write_bytes(data.draw(damaged(content)))
    with suppress(naivete.InputError):
        assert naivete.read_table(name).columns.is_unique


@pytest.mark.parametrize("name", TABLES | MAILS | IMAGES | LABELS)
@fuzzed(20)
@given(data=st.data())
def test_train_and_predict(name, data):
    Path(name).write_bytes(data.draw(damaged((TABLES | MAILS | IMAGES | LABELS)[name])))
    if run(*training(name), ok=None).exit_code == 0:
        run("predict", "model.nb", training(name)[1], "--explain", 1, ok=None)


@pytest.mark.parametrize(
    ("content", "n_rows"),
    [
        ("1\n\n" * 60, 60),
        ("# note \n" * 60 + "a,b\n1,2\n", 1),
        ("x\ty\nc\td\n" + "a=a=" * 60 + "\t!\n", 2),
    ],
    ids=["blank lines", "comments", "assignments"],
)
def test_a_file_that_nearly_has_another_format_does_not_hang(content, n_rows):
    Path("near.csv").write_text(content)
    assert len(naivete.read_table("near.csv")) == n_rows


@pytest.mark.parametrize(
    "content", ['{"\\ud800": 1}', '[{"\\ud800": 1}]', '[{"a": ' + "9" * 5000 + "}]"], ids=range(3)
)
def test_json_that_python_cannot_hold_is_refused(content):
    Path("odd.json").write_text(content)
    with pytest.raises(naivete.InputError, match=r"odd\.json"):
        naivete.read_table("odd.json")
