"""One sheet of an Excel or OpenDocument workbook."""

import datetime
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from naivete.errors import InputError
from naivete.readers.layout import Row, find_layout
from naivete.readers.names import Names
from naivete.readers.options import Decimal, ReadOptions
from naivete.readers.source import Piece, Request
from naivete.wording import listing, quote


class ExcelSheet:
    """A sheet, held in memory: the format allows about a million rows."""

    unit = "row"
    typed = False
    decimal: Decimal | None = "."

    def __init__(
        self, path: Path, name: str, options: ReadOptions, expected: Collection[str]
    ) -> None:
        self.name = name
        self.notes: list[str] = []
        try:
            with path.open("rb") as file:
                self._rows = self._load(
                    CalamineWorkbook.from_filelike(file, load_merged_cells=False), options.sheet
                )
        except CalamineError as error:
            raise InputError(
                f"{name} is not a workbook that can be read ({error}). "
                "If it is a ZIP archive, unpack it first."
            ) from None
        self._layout = find_layout(self._rows, name, self.unit, options, expected)
        self.names = list(self._layout.names.values())
        self.notes += self._layout.notes

    def pieces(self, request: Request) -> Iterator[Piece]:
        """Yield the whole sheet as one piece."""
        yield partial(self._layout.tidy, self._rows, request, 1.0)

    def _load(self, workbook: CalamineWorkbook, wanted: str | None) -> list[Row]:
        sheets = workbook.sheet_names
        if wanted is not None:
            sheets = [sheets[Names(sheets, "sheet", self.name).find(wanted)]]
        for sheet in sheets:
            if values := workbook.get_sheet_by_name(sheet).to_python(skip_empty_area=False):
                if len(sheets) > 1:
                    self.notes.append(
                        f"Read the sheet {quote(sheet)} of {self.name}. "
                        f"--sheet chooses among {listing(sheets)}."
                    )
                return [(row, list(map(_spell, cells))) for row, cells in enumerate(values, 1)]
        return []


def _spell(value: object) -> str:
    """Return a cell as a CSV file would hold it, so that both are cleaned by the same rules."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.timedelta):
        return repr(value.total_seconds())
    return str(value)
