"""Mail as a table with a row for each message: single files, mbox files and Maildirs."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from naivete.core.values.words import WORDS
from naivete.errors import InputError
from naivete.io.readers.streams import COMPRESSED, HEAD_BYTES, MAX_ROW_BYTES, unpacked
from naivete.io.readers.table_file import Piece, RawRows, Request, TableFile
from naivete.io.readers.text_folder import CLASS, FILE, path_text

FIELDS = ("subject", "sender", "headers", "body", "links", "attachments")
KINDS = dict.fromkeys(FIELDS, "text") | {FILE: "ignore"}

PIECE_BYTES = 4 << 20
SAMPLED_FILES = 15

# As a guess at the class: the name of the file, if it is an mbox.
_OWN_NAME = ""
_MESSAGE_NAME = re.compile(r"(?i)\.eml(\.(gz|bz2|xz|zst))?$")
_MBOX_NAME = re.compile(r"(?i)\.(mbox|mbx)(\.(gz|bz2|xz|zst))?$")
_INDEX_NAME = re.compile(r"\.msf$|^dovecot|^table_of_contents$")
_PACKED = re.compile(COMPRESSED + rb"|PK\x03\x04")
_PADDING = b"\xef\xbb\xbf\r\n"
# Not every writer escapes a body's "From ", so the line must look the part, with a header next.
_ENVELOPE = rb"(?:\S*|[^\n]{0,300} \d\d?:\d\d[^\n]{0,50})\r?\n(?=[!-9;-~]{1,100}:)"
# A search is quickest if it starts with a rare character, so these look behind for the others.
_FIRST, _NEXT = re.compile(b"From " + _ENVELOPE), re.compile(b"From (?<=\nFrom )" + _ENVELOPE)
_MAY_BE_ESCAPED = re.compile(b"From (?<=>From )")
_ESCAPED = re.compile(rb"\n>(>*From )")
_HEADER_BLOCK = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_USUAL_HEADER = re.compile(
    rb"(?im)^(from|to|subject|date|received|return-path|delivered-to|message-id|mime-version):"
)


def is_mail(path: Path) -> bool:
    """Tell a message or an mbox by its name, or by the headers that it starts with."""
    if _MESSAGE_NAME.search(path.name) or _MBOX_NAME.search(path.name):
        return True
    with unpacked(path, str(path)) as (stream, _):
        head = _with_line_feeds(stream.read(HEAD_BYTES)).lstrip(_PADDING)
    if _FIRST.match(head):
        return True
    block = _HEADER_BLOCK.match(head)
    names = set(_USUAL_HEADER.findall(block[0].lower())) if block else set()
    # A report may have a subject and a date above its table.
    return len(names) > 1 and names != {b"subject", b"date"}


def holds_mail(files: Sequence[Path]) -> bool:
    """Tell whether most of a folder's files are mail, judging by a few."""
    some = files[:: max(1, len(files) // SAMPLED_FILES)]
    try:
        return 2 * sum(map(is_mail, some)) >= len(some) > 0
    except InputError:  # Whatever reads the folder will say what is damaged.
        return False


def expects_mail(columns: Collection[str]) -> bool:
    return "headers" in columns and set(columns) <= set(FIELDS)


class MailFile(NamedTuple):
    """`folder` is the class's sub-folder. Without one, the class is one of the `guesses`."""

    path: Path
    name: str
    folder: str | None = None
    guesses: tuple[str, ...] = ()
    is_single: bool = False


def given_file(path: Path, name: str) -> MailFile:
    """Return a file that was named. A pipe is copied to a `path` that says nothing."""
    if name != str(path):
        return MailFile(path, name)
    home = path.absolute().parent
    if home.name in ("cur", "new") and _is_maildir(home.parent):
        return MailFile(path, name, None, (home.parent.name,), is_single=True)
    return MailFile(path, name, None, (_OWN_NAME, home.name))


def folder_files(folder: Path, files: Sequence[Path], is_alone: bool) -> list[MailFile]:
    """Return the files without a Maildir's unfinished deliveries, and mail programs' indexes."""
    found, depth, own = [], len(folder.parts), folder.resolve().name
    guesses = (_OWN_NAME, own) if is_alone else (own, _OWN_NAME)
    is_maildir = cache(lambda parts: _is_maildir(Path(*parts)))
    for file in files:
        parts = file.parts
        inside = parts[depth:-1]
        in_maildir = bool(inside) and inside[-1] in ("cur", "new", "tmp") and is_maildir(parts[:-2])
        if in_maildir and inside[-1] == "tmp":
            continue
        if in_maildir:
            inside = inside[:-1]
        elif is_maildir(parts[:-1]) or _INDEX_NAME.search(parts[-1]):
            continue
        found.append(MailFile(file, str(file), inside[0] if inside else None, guesses, in_maildir))
    if any(file.folder for file in found):  # Then the folder's own name is no class.
        return [file if file.folder else file._replace(guesses=(_OWN_NAME,)) for file in found]
    return found


def _is_maildir(folder: Path) -> bool:
    return (folder / "cur").is_dir() or ((folder / "new").is_dir() and (folder / "tmp").is_dir())


class _Message(NamedTuple):
    data: bytes
    label: str | None
    name: str


class Mail(TableFile):
    """A table of the `FIELDS`, the class, and the file with the message's place in an mbox."""

    unit, target, typed = "message", CLASS, True

    def __init__(self, name: str, files: list[MailFile]) -> None:
        self.name, self.files, self.names = name, files, [*FIELDS, CLASS, FILE]
        # If a model's classes are given, the name of a mailbox must be one: "inbox" is no class.
        self.classes: Collection[str] | None = None
        # The class of every message, if the user gave one.
        self.label: str | None = None

    def pieces(self, request: Request) -> Iterator[Piece]:
        held: list[_Message] = []
        start = size = 0
        for message, progress in self._messages():
            held.append(message)
            size += len(message.data) + 100
            if size >= PIECE_BYTES:
                yield partial(self._read, held, start, progress, request)
                held, start, size = [], start + len(held), 0
        if held:
            yield partial(self._read, held, start, 1.0, request)

    def _messages(self) -> Iterator[tuple[_Message, float]]:
        for done, file in enumerate(self.files):
            for number, (data, share) in enumerate(_split(file), 1):
                is_mbox = number > 1 or share < 1 or bool(_MBOX_NAME.search(file.name))
                name = f"{file.name}:{number}" if is_mbox else file.name
                if number == 1:
                    label = self._label(file, is_mbox)
                yield _Message(data, label, name), (done + share) / len(self.files)

    def _label(self, file: MailFile, is_mbox: bool) -> str | None:
        if self.label or file.folder:
            return self.label or _MBOX_NAME.sub("", file.folder or "")
        names = [guess or file.path.name for guess in file.guesses if guess or is_mbox]
        guesses = [_MBOX_NAME.sub("", name).lstrip(".") for name in names]
        if self.classes is None:
            return guesses[0] if guesses else None
        for guess in guesses:
            if guess in self.classes:
                return guess
        raise InputError(
            f"Nothing says which class {file.name} is. Give it with --class, or put the mail in a "
            "sub-folder for each class."
        )

    def _read(self, held: list[_Message], start: int, progress: float, request: Request) -> RawRows:
        from naivete.io.readers.message import split_messages  # Tables do without its libraries.

        messages, labels, names = zip(*held, strict=True)
        columns = split_messages(messages, FIELDS) if min(request.types) < len(FIELDS) else {}
        columns[CLASS] = pa.array([label and path_text(label) for label in labels], WORDS)
        if self.names.index(FILE) in request.types:
            columns[FILE] = pa.array(map(path_text, names), pa.string())
        wanted = {place: columns[self.names[place]] for place in request.types}
        return RawRows(wanted, range(start + 1, start + len(held) + 1), progress)


def _split(file: MailFile) -> Iterator[tuple[bytes, float]]:
    """Yield each message, with the share of the file that is done: 1 for the last alone."""
    with open(file.path, "rb", buffering=0) as small:  # noqa: PTH123 (quicker for many files)
        size = os.fstat(small.fileno()).st_size
        data = small.read(min(size, PIECE_BYTES))
    if len(data) == size and not _PACKED.match(data):
        yield from _cut(file, _with_line_feeds(data), iter(()))
        return
    with unpacked(file.path, file.name) as (stream, raw):
        blocks = map(_with_line_feeds, iter(partial(stream.read, PIECE_BYTES), b""))
        rest = ((block, min(raw.tell() / size, 0.999)) for block in blocks)
        yield from _cut(file, next(blocks, b""), rest)


def _cut(
    file: MailFile, data: bytes, rest: Iterator[tuple[bytes, float]]
) -> Iterator[tuple[bytes, float]]:
    data = data.lstrip(_PADDING)
    envelope = _FIRST.match(data)
    start = envelope.end() if envelope else 0
    if file.is_single or not envelope or _MESSAGE_NAME.search(file.name):
        while len(data) < MAX_ROW_BYTES and (more := next(rest, None)):
            data += more[0]
        if data or not _MBOX_NAME.search(file.name):
            yield data[start:], 1.0
        return
    searched, share = start, 0.0
    while True:
        for found in _NEXT.finditer(data, searched):
            yield _unescaped(data[start : found.start() - 1]), share
            start = found.end()
        if not (more := next(rest, None)):
            break
        # An envelope may lie across two blocks. Of a huge message, only the start is kept.
        end = max(start, len(data) - 1000)
        kept = data[start : min(end, start + MAX_ROW_BYTES)]
        data, share = b"".join((kept, data[end:], more[0])), more[1]
        start, searched = 0, len(kept)
    yield _unescaped(data[start:]), 1.0


def _with_line_feeds(data: bytes) -> bytes:
    """Old Macs end lines with a carriage return alone."""
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _unescaped(message: bytes) -> bytes:
    return _ESCAPED.sub(rb"\n\1", message) if _MAY_BE_ESCAPED.search(message) else message
