"""How far a workbook's sheets reach, found before the library lays out every cell of that area."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO
from xml.etree.ElementTree import fromstring

from naivete.errors import InputError
from naivete.wording import quote

MAX_CELLS = 50_000_000
# A sheet that is mostly empty has a stray cell, and costs as much as a full one.
MAX_SPARSE_CELLS, MIN_FILLED = 5_000_000, 0.05

_EXCEL_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([ /][^>]*)?>")


@dataclass
class Extent:
    """The last row and the last column that hold a value, and how many cells do."""

    rows: int = 0
    columns: int = 0
    filled: int = 0

    def check(self, sheet: str, name: str) -> None:
        cells = self.rows * self.columns
        is_sparse = self.filled < MIN_FILLED * cells
        if cells > (limit := MAX_SPARSE_CELLS if is_sparse else MAX_CELLS):
            remedy = "Delete the stray cells beyond the table." if is_sparse else "Save it as CSV."
            raise InputError(
                f"The sheet {quote(sheet)} of {name} reaches row {self.rows:,} and column "
                f"{self.columns:,}, over the limit of {limit:,} cells. {remedy}"
            )


def check_extents(content: bytes, name: str, wanted: str | None) -> None:
    """Refuse a workbook with too large a sheet among those that would be loaded."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return  # The old Excel format has room for only 17 million cells.
    book = zipfile.ZipFile(io.BytesIO(content))
    if "content.xml" in book.namelist():
        for sheet, extent in _open_document(book.open("content.xml")).items():
            extent.check(sheet, name)
    elif "xl/workbook.xml" in book.namelist():
        links = fromstring(book.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): link.get("Target", "") for link in links}
        for tag in fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            sheet, is_visible = tag.attrib["name"], tag.get("state", "visible") == "visible"
            if sheet.casefold().strip() == wanted.casefold().strip() if wanted else is_visible:
                part = next(parts[link] for key, link in tag.items() if key.endswith("}id"))
                _excel(book.open("xl/" + part.removeprefix("/xl/"))).check(sheet, name)


def _excel(part: IO[bytes]) -> Extent:
    extent = Extent()
    for cells in filter(None, _find_all(_EXCEL_CELL, part)):
        letters, rows = zip(*cells, strict=True)
        last = max(set(letters), key=lambda word: (len(word), word))
        column = sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
        extent.rows = max(extent.rows, *map(int, set(rows)))
        extent.columns, extent.filled = max(extent.columns, column), extent.filled + len(cells)
    return extent


def _open_document(part: IO[bytes]) -> dict[str, Extent]:
    extents, sheet, row, column = defaultdict[str, Extent](Extent), "", 0, 0
    for tag, details in (found for some in _find_all(_OPEN_DOCUMENT_TAG, part) for found in some):
        repeated = re.search(rb'-repeated="(\d+)"', details)
        count = int(repeated[1]) if repeated else 1
        if tag == b"table":
            sheet, row = b"".join(re.findall(rb':name="(.*?)"', details)).decode(), 0
        elif tag == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value" in details:
                old = extents[sheet]
                extents[sheet] = Extent(row, max(old.columns, column), old.filled + 1)
    return extents


def _find_all(tag: re.Pattern[bytes], part: IO[bytes]) -> Iterator[list[tuple[bytes, bytes]]]:
    rest = b""
    while more := part.read(1 << 20):
        whole, end, rest = (rest[-4096:] + more).rpartition(b">")
        yield tag.findall(whole + end)
