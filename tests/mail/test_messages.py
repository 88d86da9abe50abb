"""What is read from one message."""

import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mail.letters import letter

from naivete.io.readers.mail import FIELDS
from naivete.io.readers.message import MAX_TEXT, split_messages


def read(message):
    columns = split_messages([bytes(message)], FIELDS)
    return {name: " ".join(cells[0].as_py().split()) for name, cells in columns.items()}


def test_each_kind_of_evidence_has_its_column():
    message = letter("See https://example.org/a?b=1 today", X_Mailer="Pigeon 2")
    message["Received"] = "from own.example.com by mail.example.com; 2 Sep 2024 10:00:02 +0000"
    message["Received"] = "from relay.example by own.example.com id 7Q for <bob@example.com>; x"
    message["Received"] = "from localhost [127.0.0.1] by relay.example"
    message["Received"] = "from home [192.0.2.7] by relay.example; 2 Sep 2024 10:00:00 +0000"
    message["Message-ID"] = "<20240902.1@home.example>"
    message.add_attachment(b"MZ secret", "application", "zip", filename="bill.2024.zip")
    assert read(message) == {
        "subject": "Hello",
        "sender": "Ann <ann@example.org>",
        "headers": "to: 1 x-mailer: Pigeon 2 mime-version: 1.0 "
        "message-id: home.example content-type: multipart/mixed home [192.0.2.7] relay.example",
        "body": "See today",
        "links": "https://example.org/a?b=1",
        "attachments": "application/zip zip",
    }


@pytest.mark.parametrize("transfer", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize(
    ("charset", "text"),
    [("utf-8", "café 免费"), ("koi8-r", "привет"), ("gb2312", "免费"), ("iso-2022-jp", "無料")],
)
def test_encodings_are_undone(transfer, charset, text):
    message = letter(subject=text)
    message.set_content(text, charset=charset, cte=transfer)
    found = read(message)
    assert (found["subject"], found["body"]) == (text, text)


def test_html_is_read_as_it_shows():
    message = letter()
    message.set_content(
        "<style>p {color: red}</style><p>V<b>ia</b><!-- x -->gra&nbsp;&amp;</p><p>more<br>lines"
        "<script>alert(1)</script><a href='http://a.example/x'></a><img src='data:image/png,A'>",
        subtype="html",
    )
    found = read(message)
    assert (found["body"], found["links"]) == ("Viagra & more lines", "http://a.example/x")


def test_dates_and_verdicts_change_nothing():
    def sent(when, subject, **headers):
        message = letter(subject=subject, Date=when, Delivery_Date=when, **headers)
        message["Received"] = f"from a.example by b.example; {when}"
        message["Received"] = f"from c.example with smtp {when}"
        return read(message)

    verdicts = {"X_Spam_Flag": "YES", "X_Bogosity": "Spam", "X_Any_Filter": "9", "Status": "RO"}
    clean = sent("Mon, 02 Sep 2002 10:25:57 -0700", "Hello")
    for mark in ("[SPAM]", "***SPAM*** ", "{Spam?}", "[SPAM 7.5]"):
        assert sent("Fri, 01 Mar 2024 01:02:03 +0100", f"{mark} Hello", **verdicts) == clean


def test_a_forwarded_message_is_read_and_a_filters_report_is_unwrapped():
    inner, forward = letter("Buy pills", "Pills"), letter("Look at this")
    report = letter("Spam detection software, running on the system, has found", "Caught")
    for outer in (forward, report):
        outer.add_attachment(inner)
    assert read(forward)["body"] == "Look at this Buy pills"
    assert read(report) == read(inner)


@pytest.mark.parametrize(
    "data",
    [
        b"Subject: a\nContent-Transfer-Encoding: base64\n\n"
        + base64.b64encode(b"hello world")
        + b"\n-- \nA list's footer!",
        b"Subject: a\nContent-Type: text/plain; charset=unheard-of\n\nhello world \xff",
        b"Subject: a\nContent-Type: multipart/mixed; boundary=x\n\n--x\n\nhello world",
        b" Subject: a\n\nhello world",
        b"hello world",
        b"Subject: =?utf-8?b?***?=\nFrom: <<@\n\nhello world\0",
        b"".join(
            b"Content-Type: multipart/mixed; boundary=%dx\n\n--%dx\n" % (n, n) for n in range(2)
        )
        + b"\nhello world",
    ],
)
def test_a_malformed_message_keeps_its_words(data):
    assert "hello world" in read(data)["body"]


def test_deep_nesting_and_long_bodies_are_cut_off():
    nested = (
        b"Content-Type: multipart/mixed; boundary=%dx\n\n--%dx\n" % (n, n) for n in range(1500)
    )
    assert read(b"".join(nested))["body"]
    assert read(b"Content-Type: text/html\n\nhello" + b"<div>" * 500_000)["body"] == "hello"
    assert len(read(letter("word " * 100_000))["body"]) in (MAX_TEXT - 1, MAX_TEXT)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 600), st.integers(0, 20), st.binary(max_size=6))))
def test_no_damage_is_fatal(edits):
    message = letter("café", "免费")
    message.add_alternative("<p>café</p>", subtype="html", cte="base64")
    message.set_boundary("cut")
    data = bytearray(bytes(message))
    for place, length, patch in edits:
        data[place : place + length] = patch
    assert list(read(data)) == list(FIELDS)


@pytest.mark.parametrize("padding", [b" ", b";", b" \t\r"])
def test_padding_does_not_hide_a_body(padding):
    message = b"Content-Transfer-Encoding: Base64%b\n\n%b\n" % (
        padding,
        base64.b64encode(b"Buy now"),
    )
    assert read(message)["body"] == "Buy now"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "kind", ["text/plain", "text", "TEXT/HTML x", "multipart/mixed; boundary=z"]
)
def test_a_body_with_a_faulty_type_and_no_charset_is_read(kind, encoding):
    found = read(f"Subject: Hi\nContent-Type: {kind}\n\nviele Grüße\n".encode(encoding))
    assert found["body"] == "viele Grüße"
    assert found["headers"] == f"content-type: {kind.partition(';')[0]}"
