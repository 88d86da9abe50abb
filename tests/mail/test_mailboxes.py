"""Mail in files and folders, through `read_mail` and the commands."""

import gzip
import shutil
from pathlib import Path

import pandas as pd
import pytest
from cli.running import predictions, run
from mail.letters import letter, letters, write_box, write_files

import naivete
from naivete import NaiveBayes, read_mail
from naivete.io.readers import mail

MAIL = {label: letters(label, 40, seed) for seed, label in enumerate(["ham", "spam"])}
FIELDS = list(mail.FIELDS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for label, messages in MAIL.items():
        write_files(f"mail/{label}", messages)


def content(frame):
    return sorted(map(tuple, frame[[*FIELDS, "class"]].to_numpy()))


def pack(path, messages):
    write_box("mbox", path, messages)
    Path(f"{path}.gz").write_bytes(gzip.compress(Path(path).read_bytes()))
    Path(path).unlink()


def resave(path, messages, line_end):
    write_box("mbox", path, messages)
    Path(path).write_bytes(b"\xef\xbb\xbf" + Path(path).read_bytes().replace(b"\n", line_end))


LAYOUTS = {
    "bare files": lambda label, messages: write_files(f"other/{label}", messages, ""),
    "maildirs": lambda label, messages: write_box("maildir", f"other/{label}", messages),
    "mboxes": lambda label, messages: write_box("mbox", f"other/{label}.mbox", messages),
    "bare mboxes": lambda label, messages: write_box("mbox", f"other/{label}", messages),
    "mboxes in folders": lambda label, messages: write_box("mbox", f"other/{label}/a", messages),
    "compressed": lambda label, messages: pack(f"other/{label}.mbox", messages),
    "from Windows": lambda label, messages: resave(f"other/{label}.mbox", messages, b"\r\n"),
    "from an old Mac": lambda label, messages: resave(f"other/{label}", messages, b"\r"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_rows(layout):
    for label, messages in MAIL.items():
        LAYOUTS[layout](label, messages)
    expected = content(read_mail("mail"))
    assert len(expected) == 80
    assert content(read_mail("other")) == content(read_mail("other/*")) == expected
    assert "80 rows, 2 classes (ham, spam)" in run("train", "other", "--plain", "-o", "m.nb").output


@pytest.mark.parametrize("size", [100, 1001, 5000])
def test_an_mbox_is_cut_alike_wherever_its_blocks_end(size, monkeypatch):
    write_box("mbox", "ham.mbox", MAIL["ham"])
    monkeypatch.setattr(mail, "PIECE_BYTES", size)
    assert content(read_mail("ham.mbox")) == content(read_mail("mail/ham"))


def test_from_in_a_body_starts_no_message():
    body = "Hi\n\nFrom here we go at 10:30\nand on\n\nFrom me\nBye"
    write_box("mbox", "escaped.mbox", [letter(body)] * 2)
    Path("bare.mbox").write_bytes(Path("escaped.mbox").read_bytes().replace(b">From", b"From"))
    frame = read_mail(["escaped.mbox", "bare.mbox"])
    assert list(frame.body.str.strip()) == [body] * 4
    assert list(frame.file[:2]) == ["escaped.mbox:1", "escaped.mbox:2"]


def test_a_maildir_has_only_its_delivered_messages():
    write_box("maildir", "box", [])
    assert len(read_mail("box")) == 0
    write_files("box/cur", MAIL["ham"][:2], ":2,S")
    write_files("box/tmp", MAIL["ham"][:3])
    write_box("maildir", "box/.Junk", MAIL["spam"][:1])
    Path("box/dovecot-uidlist").write_text("3 V1 N4")
    assert list(read_mail(["box", "box/.Junk"])["class"]) == ["box", "box", "Junk"]


def test_a_frame_trains_the_model_that_the_command_does():
    run("train", "mail", "-o", "m.nb")
    frame = pd.concat([read_mail("mail/ham"), read_mail("mail/spam")])
    model = NaiveBayes().fit(frame, frame["class"])
    assert model.column_kinds_["class"] == model.column_kinds_["file"] == "ignore"
    new = frame[FIELDS]
    assert model.predict_proba(new) == pytest.approx(
        naivete.load("m.nb").predict_proba(new), abs=1e-3
    )


def test_commands_take_mail():
    run("train", "mail", "-o", "m.nb")
    new = letter("win free cash now, call for a prize", "free prize")
    (row,) = predictions("m.nb", "-", "--explain", 30, stdin=bytes(new))
    assert row["prediction"] == "spam"
    assert {"body", "subject"} <= {row[f"reason_{n}"].partition(" ")[0] for n in range(1, 31)}
    rows = predictions("m.nb", "mail/spam/00*.eml", "--keep", "file")
    assert [row["file"] for row in rows] == [f"mail/spam/00{n}.eml" for n in range(10)]
    for broken in (b"no headers, at all", b"\0\xff\x89PNG"):
        assert len(predictions("m.nb", "-", stdin=broken)) == 1
    read_mail("mail").to_csv("saved.csv", index=False)
    assert predictions("m.nb", "-", stdin=Path("saved.csv").read_bytes()) == predictions(
        "m.nb", "mail"
    )
    assert "80" in run("evaluate", "mail").stdout


def test_a_mailbox_is_no_new_class_unless_the_user_says_so():
    run("train", "mail", "--plain", "-o", "m.nb")
    write_box("mbox", "inbox.mbox", MAIL["ham"][:3])
    assert "--class" in run("update", "m.nb", "inbox.mbox", ok=False).output
    assert "--class" in run("update", "m.nb", "-", stdin=bytes(letter()), ok=False).output
    run("update", "m.nb", "inbox.mbox", "--class", "ham")
    run("update", "m.nb", "-", "--class", "bills", stdin=bytes(letter()))
    run("update", "m.nb", "mail/spam/000.eml")
    assert list(naivete.load("m.nb").class_count_) == [1, 43, 41]


def test_texts_and_tables_that_look_a_little_like_mail_are_not_mail():
    write_files("texts/a", [b"Subject: one\nsome words"], ".txt")
    assert list(naivete.read_table("texts")) == ["text", "class", "file"]
    Path("t.csv").write_text("From here,To there\n1,2\n")
    assert list(naivete.read_table("t.csv")) == ["From here", "To there"]
    NaiveBayes(plain=True).fit({"text": ["win a prize", "see the notes"]}, ["spam", "ham"]).save(
        "m.nb"
    )
    assert len(predictions("m.nb", "mail")) == 80


def test_a_filter_may_start_from_one_message():
    frame, model = read_mail("mail").sample(frac=1, random_state=0), NaiveBayes()
    for row in range(50):
        model.partial_fit(frame[row : row + 1], frame["class"][row : row + 1])
    assert model.score(frame[50:], frame["class"][50:]) > 0.9


def test_an_mbox_in_a_zip_archive_is_cut_into_messages():
    Path("box").write_bytes(b"From a Mon Jan  1 00:00:00 2024\nSubject: Hi\n\nHello\n\n" * 3)
    assert len(naivete.read_mail(shutil.make_archive("box", "zip", base_dir="box"))) == 3
