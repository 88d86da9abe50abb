"""One sheet of an Excel or OpenDocument workbook."""

import datetime
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import IO
from xml.etree.ElementTree import fromstring

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from naivete.core.values.names import Names, fold_name
from naivete.errors import InputError
from naivete.io.readers.layout import TITLE_ROWS, find_layout
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.table_file import MAX_CELLS, MIN_FILLED, Piece, Request, TableFile
from naivete.wording import listing, quote

# A sheet that is mostly empty has a stray cell, and costs as much as a full one.
MAX_SPARSE_CELLS = 5_000_000

_EXCEL_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([ /][^>]*)?>")


class ExcelSheet(TableFile):
    """A sheet, held in memory."""

    spells_numbers = True

    def __init__(
        self, content: bytes, name: str, options: ReadOptions, expected: Collection[str]
    ) -> None:
        _check_extents(content, name, options.sheet)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if (sheet.visible, sheet.typ) == (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
        ]
        if options.sheet is not None:
            names = [book.sheet_names[Names(book.sheet_names, "sheet", name).find(options.sheet)]]
        sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in names]
        sheet = _choose(sheets, set(map(fold_name, expected)))
        self._rows = [
            (row, list(map(_spell, cells)))
            for row, cells in enumerate(sheet.to_python(skip_empty_area=False), 1)
            if cells.count("") < len(cells)
        ]
        self._layout = find_layout(self._rows, name, self.unit, options, expected)
        self.name, self.names = name, list(self._layout.names.values())
        self.notes = self._layout.notes
        if sum(other.height > 0 for other in sheets) > 1:
            chosen = f"Read the sheet {quote(sheet.name)} of {name}."
            self.notes = [f"{chosen} --sheet chooses among {listing(names)}.", *self.notes]

    def pieces(self, request: Request) -> Iterator[Piece]:
        yield partial(self._layout.tidy, self._rows, replace(request, keep_empty_rows=False), 1.0)


def _choose(sheets: list[CalamineSheet], expected: set[str]) -> CalamineSheet:
    """Return the first table that has the expected names, and is not about another's columns."""
    tops = [
        [[fold_name(str(cell)) for cell in row] for row in sheet.to_python(nrows=TITLE_ROWS)]
        for sheet in sheets
    ]
    headers = [set(max(top, key=lambda row: len(row) - row.count(""), default=[])) for top in tops]
    headers = [header - {""} for header in headers]
    tallest = max((sheet.height for sheet in sheets), default=0)

    def fitness(place: int) -> tuple[int, bool, bool, bool]:
        top, sheet = tops[place], sheets[place]
        columns = [list(filter(None, column)) for column in zip(*top, strict=True)]
        describes = any(
            len(set(column)) == len(column) < 2 * len(header.intersection(column))
            for column in columns
            for header in headers
            if len(header) > 1 and header is not headers[place]
        )
        found = max((len(expected.intersection(row)) for row in top), default=0)
        in_header = bool(expected & headers[place])
        # Notes and summaries are short. So may be the rows for a model, whose columns are known.
        is_aside = len(expected) < 2 and sheet.height <= min(TITLE_ROWS, tallest / 5)
        return (
            found,
            in_header,
            not describes,
            sheet.height > 2 and sheet.width > 1 and not is_aside,
        )

    return sheets[max(range(len(sheets)), key=fitness)]


def _spell(value: object) -> str:
    """Return a cell as a CSV file would hold it, so that both are cleaned by the same rules."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.timedelta):
        return f"PT{value.total_seconds():f}S".replace("PT-", "-PT")
    return str(value)


@dataclass
class _Extent:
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


def _check_extents(content: bytes, name: str, wanted: str | None) -> None:
    """Refuse too large a sheet before the library lays out every cell of its area."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return  # The old Excel format has room for only 17 million cells.
    book = zipfile.ZipFile(io.BytesIO(content))
    if "content.xml" in book.namelist():
        for sheet, extent in _open_document_extents(book.open("content.xml")).items():
            extent.check(sheet, name)
    elif "xl/workbook.xml" in book.namelist():
        links = fromstring(book.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): link.get("Target", "") for link in links}
        for tag in fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            sheet, is_visible = tag.attrib["name"], tag.get("state", "visible") == "visible"
            is_loaded = fold_name(sheet) == fold_name(wanted) if wanted else is_visible
            if is_loaded:
                part = next(parts[link] for key, link in tag.items() if key.endswith("}id"))
                _excel_extent(book.open("xl/" + part.removeprefix("/xl/"))).check(sheet, name)


def _excel_extent(part: IO[bytes]) -> _Extent:
    extent = _Extent()
    for cells in filter(None, _find_all(_EXCEL_CELL, part)):
        letters, rows = zip(*cells, strict=True)
        last = max(set(letters), key=lambda word: (len(word), word))
        column = sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
        extent.rows = max(extent.rows, *map(int, set(rows)))
        extent.columns, extent.filled = max(extent.columns, column), extent.filled + len(cells)
    return extent


def _open_document_extents(part: IO[bytes]) -> dict[str, _Extent]:
    extents, sheet, row, column = defaultdict[str, _Extent](_Extent), "", 0, 0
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
                extents[sheet] = _Extent(row, max(old.columns, column), old.filled + 1)
    return extents


def _find_all(tag: re.Pattern[bytes], part: IO[bytes]) -> Iterator[list[tuple[bytes, bytes]]]:
    rest = b""
    while more := part.read(1 << 20):
        whole, end, rest = (rest[-4096:] + more).rpartition(b">")
        yield tag.findall(whole + end)
