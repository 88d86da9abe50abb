"""Split e-mail messages into the texts that are evidence. Nothing in them is fetched or run."""

import email
import re
from collections.abc import Sequence
from email.encoders import encode_base64
from email.errors import MessageError
from email.message import Message
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from fast_mail_parser import ParseError, PyLazyMail, parse_email, parse_many
from selectolax.lexbor import LexborHTMLParser

# The characters that are read of a body's text, of its links, and of its HTML.
MAX_TEXT = 4000
MAX_LINKS = 4000
MAX_HTML = 200_000
# A browser's rules take quadratic time on deep nesting.
MAX_TAGS = 5000
# Later servers are the recipient's own, and tell only which account the message was kept in.
FIRST_HOPS = 2

# Filters and mail programs add headers of any name, so only those of the sender are listed.
_HEADERS = {
    *("reply-to", "organization", "precedence", "list-id"),
    *("mime-version", "content-type", "content-transfer-encoding", "content-disposition"),
    *("user-agent", "x-mailer", "x-mimeole", "importance", "x-priority", "x-msmail-priority"),
}
# Their addresses tell whose mailbox a message was kept in, so they are only counted.
_RECIPIENTS = {"to", "cc"}
# What stands before the @ in these is often the time.
_IDENTIFIERS = {"message-id", "in-reply-to", "references"}
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = rf"((Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?(\d\d? {_MONTH}|{_MONTH},? +\d\d?|\d{{4}}-\d\d-)"
_VERDICT = r"(?i)[\[{*]+ *((possible|probable|suspected) )?(spam|junk)\b[^a-z\]}*]*[\]}*]+:?"
# Left out of a column: a filter's mark, and what tells the time, as boundaries do.
_NOISE = {
    "subject": _VERDICT,
    "headers": r'(?i);?\s*boundary=("[^"\n]*"|\S+)',
}
_HOP_NOISE = re.compile(rf" (id \S+|for .*|{_DATE}.*)")
# After "base64", these keep the library from decoding a part, but not a mail program.
_PADDED_ENCODING = re.compile(rb"64(?<=[Ee]64)[ \t;]+(?=\r?\n)")
_LINK = re.compile(r"""(https?://[^\s<>"']+)""")
# Other tags do not part words, so that V<b>ia</b>gra is one.
_BLOCK = re.compile(r"(?i)<(?=/?(?:p|br|div|t[dh]|title|li|d[dt]|h[1-6r]|option|blockquote)\b)")


def split_messages(messages: Sequence[bytes], names: Sequence[str]) -> dict[str, pa.Array]:
    """Return the columns of the messages, under the `names` for what `_fields` returns."""
    messages = [_PADDED_ENCODING.sub(b"64", data) for data in messages]
    parsed = parse_many(list(messages), mode="lazy", threads=1)
    rows = list(map(_row, messages, parsed))
    columns = {}
    for name, cells in zip(names, zip(*rows, strict=True), strict=True):
        columns[name] = pa.array(cells, pa.string())
        if name in _NOISE:
            columns[name] = pc.replace_substring_regex(columns[name], _NOISE[name], "")
    return columns


def _row(data: bytes, mail: PyLazyMail | ParseError) -> tuple[str, ...]:
    if isinstance(mail, ParseError):
        return _fields(_mended(data))
    if _is_misread(data, mail):
        return *_fields(mail)[:3], *_fields(_mended(data))[3:]
    return _fields(mail)


def _is_misread(data: bytes, mail: PyLazyMail) -> bool:
    """The library finds no text under a faulty type, and takes text of no charset for Western."""
    if not (mail.text_plain or mail.text_html):
        return all(part.mimetype.startswith("text") for part in mail.attachments)
    return not data.isascii() and _is_utf8(data) and b"charset" not in data.lower()


def _is_utf8(data: bytes) -> bool:
    return "\ufffd" not in data.decode(errors="replace")


def _mended(data: bytes) -> PyLazyMail:
    """Parse a malformed message with what Python's slow and lenient parser makes of it."""
    try:
        message = email.message_from_bytes(data)
        for part in message.walk():
            if not part.is_multipart():
                _mend_part(part)
        return parse_email(message.as_bytes(), mode="lazy")
    except (ParseError, MessageError, RecursionError, ValueError, LookupError):
        return parse_email(b"\n" + data, mode="lazy")  # All of it is a body.


def _mend_part(part: Message) -> None:
    content: Any = part.get_payload(decode=True)
    # A multipart that has no parts is shown as text.
    if part.get_content_maintype() in ("text", "multipart") and not part.get_filename():
        charset = part.get_content_charset("utf-8" if _is_utf8(content) else "windows-1252")
        subtype = "html" if "html" in part.get_content_subtype() else "plain"
        del part["Content-Type"]
        part["Content-Type"] = f"text/{subtype}; charset={charset}"
    part.set_payload(content)
    del part["Content-Transfer-Encoding"]
    encode_base64(part)


def _fields(mail: PyLazyMail, may_be_report: bool = True) -> tuple[str, ...]:
    """Return the subject, sender, headers, body, links and attachments."""
    plain, html, attached = mail.text_plain, mail.text_html, []
    for part in mail.attachments:
        extension = part.filename.rpartition(".")[2] if "." in part.filename else ""
        attached.append(f"{part.mimetype} {extension}")
        if part.mimetype == "message/rfc822":
            try:
                inner = parse_email(part.content, mode="lazy")
            except ParseError:
                continue
            # SpamAssassin wraps what it has caught in a report.
            if may_be_report and plain and plain[0].startswith("Spam detection software, running"):
                return _fields(inner, may_be_report=False)
            plain, html = plain + inner.text_plain, html + inner.text_html
    texts = ["\n".join(plain)]
    links: list[str] = []
    if html:
        text, links = _read_html("\n".join(html)[:MAX_HTML])
        texts.append(text)
    for place, text in enumerate(texts):
        pieces = _LINK.split(text.lstrip()[: MAX_TEXT + MAX_LINKS])
        texts[place] = " ".join(pieces[::2]).strip()[:MAX_TEXT].replace("\r", "")
        links += pieces[1::2]
    listed = "\n".join(links)[:MAX_LINKS]
    return mail.subject, *_headers(mail.headers), "\n".join(texts), listed, "\n".join(attached)


def _headers(headers: dict[str, list[str]]) -> tuple[str, str]:
    """Return the sender, and the other headers with the servers that the message came from."""
    sender, others, route = "", [], ""
    for written, values in headers.items():
        name = written.lower()
        if name in _HEADERS:
            others.append(f"{name}: {values[0]}")
        elif name in _IDENTIFIERS:
            _, at, host = values[0].rpartition("@")
            others.append(f"{name}: {host.partition('>')[0] if at else ''}")
        elif name in _RECIPIENTS:
            others.append(f"{name}: {min(values[0].count('@'), 9)}")
        elif name == "list-unsubscribe":
            others.append(f"{name}:")
        elif name == "received":
            route = _first_hops(values)
        elif name == "from":
            sender = values[0]
    return sender, "\n".join([*others, route])


def _first_hops(received: list[str]) -> str:
    hops: list[str] = []
    for value in reversed(received):
        if value.startswith("from "):
            hop = value[5:].partition(" by ")[0].partition(";")[0]
            if "127.0.0.1" not in hop:
                hops.append(hop)
                if len(hops) == FIRST_HOPS:
                    break
    return _HOP_NOISE.sub("", "\n".join(hops))


def _read_html(html: str) -> tuple[str, list[str]]:
    """Return the text, and the targets of links and pictures."""
    if html.count("<") > MAX_TAGS:
        html = "<".join(html.split("<", MAX_TAGS)[:-1])
    page = LexborHTMLParser(_BLOCK.sub(" <", html))
    linked = [node.attrs for node in page.css("[href],[src]")]
    targets = [each.get("href") or each.get("src") for each in linked]
    page.strip_tags(["script", "style"])
    text = " ".join(page.text().split(None, MAX_TEXT // 2))
    return text, [url for url in targets if url and not url.startswith("data:")]
