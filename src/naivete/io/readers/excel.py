"""One sheet of an Excel or OpenDocument workbook."""

import datetime
import io
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from naivete.core.values.names import Names, fold_name
from naivete.io.readers.extents import check_extents
from naivete.io.readers.layout import TITLE_ROWS, find_layout
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.source import Piece, Request, Source
from naivete.wording import listing, quote


class ExcelSheet(Source):
    """A sheet, held in memory."""

    def __init__(
        self, content: bytes, name: str, options: ReadOptions, expected: Collection[str]
    ) -> None:
        check_extents(content, name, options.sheet)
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
        return found, in_header, not describes, sheet.height > 2 and sheet.width > 1

    return sheets[max(range(len(sheets)), key=fitness)]


def _spell(value: object) -> str:
    """Return a cell as a CSV file would hold it, so that both are cleaned by the same rules."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.timedelta):
        return f"PT{value.total_seconds():f}S".replace("PT-", "-PT")
    return str(value)
