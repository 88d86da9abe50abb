"""Where a table starts in a sheet or a delimited file, and which of its rows are data."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median_low

import pyarrow as pa

from naivete.core.values.names import fold_name
from naivete.errors import InputError
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.table_file import RawRows, Request
from naivete.wording import counted, quote

# A line's number, from 1, and its cells.
Row = tuple[int, list[str]]

_HEAD_ROWS, _HEAD_CELLS = 200, 50_000
TITLE_ROWS = 30
# What a column is called if its header cell is empty.
NAMELESS = re.compile(r"column_\d+")
_NUMBER_OR_DATE = re.compile(r"[-+−(]?[$€£]?[.,]?\d[\d.,:/ \xa0T-]*([eE][-+]?\d+)?[%)€Z]?")


@dataclass(frozen=True)
class Layout:
    """The table's columns, and the first line after its header."""

    name: str
    unit: str
    # The name of each column that is read, by its position in a row.
    names: Mapping[int, str]
    width: int
    header: Sequence[str] | None
    first_line: int
    skip: Collection[int]
    notes: Sequence[str]

    def tidy(self, rows: Iterable[Row], request: Request, progress: float) -> RawRows:
        """Return the requested columns of those rows that hold data."""
        kept: list[Row] = []
        notes = []
        for line, cells in rows:
            if line < self.first_line or line in self.skip:
                continue
            if self._repeats_header(cells):
                if kept and self.width > 2 and _filled(kept[-1][1]) == 1:
                    notes.append(self._left_out(kept.pop()[0], "is a title"))
                notes.append(self._left_out(line, "repeats the header"))
            elif any(map(str.strip, cells)):
                kept.append((line, cells))
            elif request.keep_empty_rows and (len(cells) > 1 or self.width == 1):
                kept.append((line, [""] * self.width))
        table = [cells if len(cells) == self.width else self._fit(n, cells) for n, cells in kept]
        places = list(self.names)
        columns = {
            column: pa.array([cells[places[column]] for cells in table], pa.string())
            for column in request.types
        }
        return RawRows(columns, [line for line, _ in kept], progress, notes)

    def _repeats_header(self, cells: list[str]) -> bool:
        return bool(
            self.header
            and self.width > 1
            and cells
            and cells[0].strip('\ufeff "') == self.header[0]
            and [cell.strip() for cell in cells[1 : len(self.header)]] == self.header[1:]
        )

    def _left_out(self, line: int, reason: str) -> str:
        return f"{self.name}, {self.unit} {line} {reason}, and was left out."

    def _fit(self, line: int, cells: list[str]) -> list[str]:
        """Return a row of the table's width, if only empty cells at its end make it differ."""
        named = [place for place, name in enumerate(self.header or ()) if name] or self.names
        if len(cells) > max(named) and not _filled(cells[self.width :]):
            return (cells + [""] * self.width)[: self.width]
        cause = "Quote cells that hold the separator" if len(cells) > self.width else "Complete it"
        hint = "" if self.header else " If each line is one text, pass --separator tab."
        raise InputError(
            f"{self.name}, {self.unit} {line} has {counted(len(cells), 'cell')} where the table "
            f"has {self.width}; it starts with {quote(cells[0])}. "
            f"{cause}, or leave it out with --skip {line}.{hint}"
        )


def find_layout(
    rows: Iterable[Row], name: str, unit: str, options: ReadOptions, expected: Collection[str]
) -> Layout:
    """Find the table in a file's first rows. `expected` are column names that the caller needs."""
    filled = (
        (line, [cell.strip() for cell in cells])
        for line, cells in rows
        if line not in options.skip and any(map(str.strip, cells))
    )
    head = list(islice(filled, TITLE_ROWS))
    if not head:
        raise InputError(f"{name} is empty.")
    head += islice(filled, min(_HEAD_ROWS, _HEAD_CELLS // len(head[-1][1])))
    widths = Counter(len(cells) for _, cells in head)
    width = max(widths, key=lambda width: (widths[width], width))
    start, has_header = _find_start([cells for _, cells in head], width, options, expected)
    line, first = head[start]
    body = [cells for _, cells in head[start + 1 if has_header else start :]]
    is_underlined = (
        has_header and bool(body) and head[start + 1][0] == line + 1 and _is_rule(body[0])
    )
    if is_underlined:
        del body[0]
    notes = []
    if start:
        title = quote(next(filter(None, head[0][1])))
        notes.append(f"{name}: left out what is above {unit} {line}, starting with {title}.")
    header = first if has_header else None
    if header and 1 < len(header) == width - 1 and all(cells[-1] for cells in body):
        header = ["", *header]  # R writes no name above its row names.
    elif header and header[0] == "#" and len(header) == width + 1 and header[-1]:
        header = header[1:]  # NumPy writes the names as a comment.
    elif header and any(header[width:]):
        width = len(header)
    if header and (len(header) < width or not all(header)):
        body += [cells for _, cells in filled]  # An unnamed column may have a value further down.
    names = _name_columns(header, body, width)
    if header:
        line += 1
        if unit == "line":  # A name may hold line breaks.
            line += "".join(header).count("\n")
        if is_underlined:
            notes.append(f"{name}, {unit} {line} underlines the header, and was left out.")
            line += 1
    else:
        named = f"columns are named 1 to {len(names)}" if len(names) > 1 else "column is named 1"
        notes.append(f"{name} has no header, so its {named}.")
    return Layout(name, unit, names, width, header, line, options.skip, notes)


def _find_start(
    rows: Sequence[list[str]], width: int, options: ReadOptions, expected: Collection[str]
) -> tuple[int, bool]:
    """Return which row is the table's first, and whether that is a header."""
    usual = median_low(map(_filled, rows))
    fits = [index for index, cells in enumerate(rows) if _fits(cells, width)] or [0]
    # pandas leaves the first name empty, so that cell counts as filled.
    full = next((index for index in fits if 2 * (1 + _filled(rows[index][1:])) > usual), fits[0])
    wanted = {fold_name(name) for name in expected if not name.isdecimal()}
    if wanted and options.header is not False:
        # Below the titles if they are there, since a title may be just the target's name.
        for index in (*range(full, min(full + TITLE_ROWS, len(rows))), *range(full)):
            if 2 * len(wanted & set(map(fold_name, rows[index]))) > len(wanted):
                return index, True
    # Export details or group names may stand above a header, which is fuller than they are.
    while (
        full + 2 < len(rows)
        and _filled(rows[full + 1]) > _filled(rows[full])
        and _header_votes(rows[full + 1], rows[full + 2 :], options) > 1
    ):
        full += 1
    has_header = options.header
    if has_header is None:
        votes = _header_votes(rows[full], rows[full + 1 :], options)
        by_position = bool(expected) and not wanted
        has_header = votes > 0 or (votes == 0 and not by_position and _could_be_names(rows[full]))
    if has_header:
        return full, True
    # Without a header, a row with many missing cells is data all the same.
    return min([full, *(index for index in fits if _filled(rows[index]) > 1)]), False


def _fits(cells: list[str], width: int) -> bool:
    if cells[0].lower().startswith("sep=") or (width > 1 and len(cells) == 1):
        return False
    return len(cells) >= width - 1 or _filled(cells) > width / 2


def _header_votes(first: list[str], body: Sequence[list[str]], options: ReadOptions) -> int:
    """Return how many more columns have a first cell unlike the rest than like it."""
    counting = [str(place) for place in range(len(first) + 1)]
    is_counted = len(first) > 3 and first[:-1] in (counting[:-2], counting[1:-1])
    if is_counted and all(cells[-1] != first[-1] for cells in body):
        return 1  # pandas names columns 0, 1, 2 and so on.
    votes, missing = 0, set(options.profile.missing_values)
    body = [cells for cells in body if cells != first and len(cells) >= len(first)]
    for place, cell in list(enumerate(first))[-100:]:
        below = [cells[place] for cells in body if cells[place] not in missing]
        if cell in missing or not below:
            continue
        if 2 * sum(bool(_NUMBER_OR_DATE.fullmatch(value)) for value in below) > len(below):
            if not _NUMBER_OR_DATE.fullmatch(cell):
                votes += 1
            elif cell in below or not cell.isdecimal():
                votes -= 1
            elif re.fullmatch(r"(19|20)\d\d", cell) and not any(map(str.isdecimal, below)):
                votes += 1  # A year above measurements.
        elif cell in below:
            votes -= 1
        elif 3 * len(set(below)) <= len(below):
            votes += 1
    return votes


def _could_be_names(cells: list[str]) -> bool:
    return not any(len(cell) > 60 or _NUMBER_OR_DATE.fullmatch(cell) for cell in cells)


def _name_columns(header: list[str] | None, body: list[list[str]], width: int) -> dict[int, str]:
    """Give each column a name of its own, and drop those with neither a name nor a value."""

    def has_values(place: int) -> bool:
        return any(cells[place] for cells in body if len(cells) > place)

    if header is None:
        last = next(place for place in reversed(range(width)) if place == 0 or has_values(place))
        return {place: str(place + 1) for place in range(last + 1)}
    names, taken = {}, Counter[str]()
    for place, name in enumerate((header + [""] * width)[:width]):
        if name or has_values(place):
            name = name or f"column_{place + 1}"
            while taken[name]:
                taken[name] += 1
                name = f"{name}_{taken[name]}"
            taken[name] += 1
            names[place] = name
    return names


def _is_rule(cells: Sequence[str]) -> bool:
    """Return whether a row is a line of dashes, as database shells and Markdown write it."""
    return "---" in (drawn := "".join(cells)) and not drawn.strip("-+:| ")


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))
