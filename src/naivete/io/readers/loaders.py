"""Formats that a library, or a few lines, turn into Arrow tables."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from naivete.core.data.arrow import to_arrow
from naivete.core.values.words import WORDS
from naivete.errors import InputError
from naivete.io.readers.streams import BLOCK_BYTES, TextFile
from naivete.io.readers.table_file import PIECE_CELLS

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)( ,(?= ))?")
# The library has no dates, cuts the fractions off integers, and wants a space after a keyword.
_ARFF_TYPE = re.compile(
    r"""(?i)(@\w+)\s+('.*?'|".*?"|[^\s{]+)\s*(?:(date)\b.*|(integer|real|numeric)\b.*)?"""
)


def feather(content: bytes) -> pa.Table:
    from pyarrow.feather import read_table

    return read_table(pa.BufferReader(content))


def arrow_stream(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()


def stata(content: bytes) -> pa.Table:
    from pandas import read_stata

    return _from_pandas(read_stata(io.BytesIO(content)))


def sas(content: bytes) -> pa.Table:
    from pandas import read_sas

    return _from_pandas(read_sas(io.BytesIO(content), format="sas7bdat", encoding="infer"))


def _from_pandas(frame: Any) -> pa.Table:
    """The command line hides pandas from Arrow, so each column goes by way of NumPy."""
    columns = {
        name: to_arrow(cells.to_numpy(object, na_value=None)) for name, cells in frame.items()
    }
    return pa.table(columns)


def arff(file: TextFile) -> Iterator[tuple[pa.Table, float]]:
    """Yield a dense or sparse ARFF file. Its nominal attributes stay categories."""
    import arff as library  # type: ignore[import-untyped, unused-ignore]

    progress, number = 0.0, 0

    def lines() -> Iterator[str]:
        nonlocal progress, number
        for block in file.blocks(BLOCK_BYTES):
            progress, text = block.progress, block.text(file.name).removesuffix("\n")
            for line in map(str.strip, text.split("\n")):
                number += 1
                yield _plain_line(line)

    try:
        content = library.load(lines(), return_type=library.DENSE_GEN)
        types = {"STRING": pa.string(), "NUMERIC": pa.float64()}
        schema = pa.schema([(n, types.get(str(kind), WORDS)) for n, kind in content["attributes"]])
        yield schema.empty_table(), 0.0
        while rows := list(islice(content["data"], 1 + PIECE_CELLS // len(schema))):
            yield pa.table(list(zip(*rows, strict=True)), schema=schema), progress
    except InputError:
        raise
    except (library.ArffException, ValueError) as error:
        vars(error)["line"] = number  # The library words its message with this.
        raise InputError(f"{file.name}, line {number} is not valid ARFF: {error}") from None


def _plain_line(line: str) -> str:
    """The library takes fewer spellings than Weka does."""
    if line[:9].lower() == "@relation":
        return "@relation unused"
    if line.startswith("@"):
        return _ARFF_TYPE.sub(_plain_type, re.sub(r"(?<=})\s*%[^}]*$", "", line), 1)
    return line if re.search("[,'\"{%]", line) else ",".join(line.split())


def _plain_type(match: re.Match[str]) -> str:
    keyword, name, date, number = match.groups()
    return f"{keyword} {name} " + ("string" if date else "numeric" if number else "")


def fasttext(file: TextFile) -> Iterator[tuple[pa.Table, float]]:
    """Yield the text and the label of each line, as in `__label__spam Win now`."""
    for block in file.blocks(BLOCK_BYTES):
        texts, labels = [], []
        for number, line in enumerate(block.text(file.name).split("\n"), block.first_line):
            found = [label for label, _ in _FASTTEXT_LABEL.findall(line)]
            if len(found) > 1:
                raise InputError(
                    f"{file.name}, line {number} has {len(found)} fastText labels, but a row can "
                    "have only one class. Keep one label on each line."
                )
            if line.strip():
                texts.append(_FASTTEXT_LABEL.sub("", line))
                labels.append(found[0] if found else None)
        table = pa.table({"text": pa.array(texts, pa.string()), "label": pa.array(labels, WORDS)})
        yield table, block.progress
