"""One sheet of an Excel or OpenDocument workbook."""

import datetime
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from naivete.errors import InputError
from naivete.io.readers.layout import Row, find_layout
from naivete.io.readers.names import Names, fold
from naivete.io.readers.options import Decimal, ReadOptions
from naivete.io.readers.source import Piece, Request
from naivete.wording import listing, quote


class ExcelSheet:
    """A sheet, held in memory: the format allows about a million rows."""

    unit = "row"
    typed = False
    stored: Collection[int] = ()
    decimal: Decimal | None = "."

    def __init__(
        self, path: Path, name: str, options: ReadOptions, expected: Collection[str]
    ) -> None:
        self.name = name
        self.notes: list[str] = []
        try:
            with path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            self._rows = self._load(book, options.sheet, set(map(fold, expected)))
        except CalamineError as error:
            raise InputError(
                f"{name} is not a workbook that can be read ({error}). "
                "If it is a ZIP archive, unpack it first."
            ) from None
        self._layout = find_layout(self._rows, name, self.unit, options, expected)
        self.names = list(self._layout.names.values())
        self.notes += self._layout.notes

    def pieces(self, request: Request) -> Iterator[Piece]:
        """Yield the whole sheet as one piece. Its empty rows are its blank lines."""
        yield partial(self._layout.tidy, self._rows, replace(request, keep_empty_rows=False), 1.0)

    def _load(self, book: CalamineWorkbook, wanted: str | None, expected: set[str]) -> list[Row]:
        """Return the sheet that is wanted, or else the first with most of the expected names."""
        names = book.sheet_names
        if wanted is not None:
            names = [names[Names(names, "sheet", self.name).find(wanted)]]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]

        def fitness(sheet: CalamineSheet) -> tuple[int, bool]:
            top = {fold(str(cell)) for row in sheet.to_python(nrows=30) for cell in row}
            return len(top & expected), sheet.height > 2 and sheet.width > 1

        sheet = max(sheets, key=fitness)
        if sum(other.height > 0 for other in sheets) > 1:
            self.notes.append(
                f"Read the sheet {quote(sheet.name)} of {self.name}. "
                f"--sheet chooses among {listing(names)}."
            )
        values = sheet.to_python(skip_empty_area=False)
        return [(row, list(map(_spell, cells))) for row, cells in enumerate(values, 1)]


def _spell(value: object) -> str:
    """Return a cell as a CSV file would hold it, so that both are cleaned by the same rules."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.timedelta):
        return repr(value.total_seconds())
    return str(value)
