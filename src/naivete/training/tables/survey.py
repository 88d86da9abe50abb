"""Reading the sample's columns, and leaving out those that can add nothing."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Dense, Name, all_cells, bad_cell
from naivete.core.data.categories import Categories, distinct_values
from naivete.core.data.schema import NUMBER, Schema
from naivete.core.encoders.measures import CYCLES, Cycle, Measure
from naivete.core.values.times import stored_style
from naivete.errors import InputError
from naivete.training.config import Config
from naivete.training.distinct import Distinct, find_distinct
from naivete.training.tables import kinds
from naivete.training.tables.interpolated import find_originals

MAX_BINNED = 20_000
MAX_BINNED_BY_CLASSES = 3_000_000
NAMED_COLUMNS = 5

# Why a column is left out, said of one column and of several.
EMPTY = "has no values, so it is left out.", "have no values, so they are left out."
IDENTIFIER = (
    "looks like an identifier, so it is left out. Give it a kind to use it anyway.",
    "look like identifiers, so they are left out. Give them a kind to use them anyway.",
)
CONSTANT = (
    "has one value in all rows looked at, so it is left out.",
    "have one value in all rows looked at, so they are left out.",
)
COPY = "is a copy of {!r}, so it is left out.", "are copies of others, so they are left out."


class Survey:
    """Looks at each column once. A column whose kind the user chose keeps that kind.

    `numbers` and `codes` hold the cells of the `distinct` rows: NaN, or -1, if missing. `others`
    have a number for each row that stands for its cells in the columns that are not binned.
    """

    def __init__(
        self, batch: Batch, schema: Schema, chosen: set[Name], others: list[Array], config: Config
    ) -> None:
        self.table, self.config = batch.data, config
        self.kinds = dict(zip(schema.names, schema.kinds, strict=True))
        self.types = dict(zip(schema.names, schema.types, strict=True))
        self.chosen = chosen
        self.measures: dict[Name, Measure] = {}
        self.categories: dict[Name, Categories] = {}
        self.numbers: dict[Name, Array] = {}
        self.codes: dict[Name, Array] = {}
        self._left_out: dict[tuple[str, str], dict[Name, object]] = {}
        for name in [name for name, held in self.types.items() if held == "empty"]:
            if self.kinds[name] != "text":  # It can learn its first words later.
                self._leave_out(name, EMPTY)
        self._read_numbers(self._of_kind(NUMBER, "binned"), batch.labels.n_classes)
        for name in self._of_kind("categorical"):
            self._read_categories(name)
        fractions = [own for n, own in self.numbers.items() if self.measures[n].style == "number"]
        originals = find_originals(fractions, batch.labels.codes, batch.labels.n_classes)
        self.is_oversampled = originals is not None
        if originals is not None:  # They become plain copies, which share a fold.
            self.numbers = {name: own[originals] for name, own in self.numbers.items()}
            self.codes = {name: own[originals] for name, own in self.codes.items()}
            others = [own[originals] for own in others]
        self.distinct = self._find_distinct(batch, others)
        if self._leave_out_identifiers():  # Those given after rows were copied hid the copies.
            self.distinct = self._find_distinct(batch, others)
        self.others = [self._distinct_cells(column) for column in others]
        self.numbers = {name: self._distinct_cells(own) for name, own in self.numbers.items()}
        self.codes = {name: self._distinct_cells(own) for name, own in self.codes.items()}
        self._leave_out_idle()
        self._find_codes()
        self.kinds |= dict.fromkeys(self.numbers, "binned")
        self.schema = replace(schema, kinds=tuple(self.kinds.values()))

    @property
    def notes(self) -> tuple[str, ...]:
        """One sentence for each reason to leave columns out."""
        notes = []
        for (of_one, of_several), found in self._left_out.items():
            names = [name for name in self.kinds if name in found]
            if len(names) == 1:
                notes.append(f"Column {names[0]!r} {of_one.format(found[names[0]])}")
                continue
            shown = list(map(repr, names[:NAMED_COLUMNS]))
            last = f"{len(names) - len(shown):,} more" if len(names) > len(shown) else shown.pop()
            notes.append(f"Columns {', '.join(shown)} and {last} {of_several}")
        return tuple(notes)

    def _of_kind(self, *wanted: str) -> list[Name]:
        """They are sorted, so that the order of the columns cannot matter."""
        return sorted((name for name, kind in self.kinds.items() if kind in wanted), key=str)

    def _leave_out(self, name: Name, why: tuple[str, str], original: object = None) -> None:
        self.kinds[name] = "ignore"
        self._left_out.setdefault(why, {})[name] = original
        for held in self.numbers, self.codes, self.measures, self.categories:
            held.pop(name, None)

    def _read_numbers(self, names: list[Name], n_classes: int) -> None:
        check_width(len(names))
        if len(names) * n_classes > MAX_BINNED_BY_CLASSES:
            raise InputError(
                f"The data has {len(names):,} columns of numbers and {n_classes:,} classes, and "
                f"the default model takes a product of {MAX_BINNED_BY_CLASSES:,}. Use fewer of "
                "either, or the plain model."
            )
        if not names:
            return
        numbers = all_cells(self.table.numbers(names))
        numbers = np.add(numbers, 0.0, dtype=np.float64, order="C")  # -0.0 becomes 0.0.
        lows, highs = np.fmin.reduce(numbers, 1).tolist(), np.fmax.reduce(numbers, 1).tolist()
        for column, (name, low, high) in enumerate(zip(names, lows, highs, strict=True)):
            if low == -np.inf or high == np.inf:
                raise bad_cell(Dense.of(numbers, names), column, np.inf, "")
            self.numbers[name] = numbers[column]
            self.measures[name] = Measure(name, self._style(name, (low, high)), low, high)

    def _style(self, name: Name, extent: tuple[float, float]) -> str:
        if self.types[name] == "time":
            return stored_style(self.table.arrow(name).type)
        if not kinds.is_whole(self.numbers[name]):
            return "number"
        return "flag" if extent == (0, 1) else "whole"

    def _read_categories(self, name: Name) -> None:
        values, places = distinct_values(self.table.arrow(name), name)
        used = np.flatnonzero(np.bincount(places + 1)[1:])
        known = Categories.of([values[place] for place in used.tolist()], name)
        lookup = np.full(len(values) + 1, -1, np.int32)
        lookup[used] = [known.code(values[place]) for place in used.tolist()]
        self.categories[name], self.codes[name] = known, lookup[places]

    def _find_distinct(self, batch: Batch, others: list[Array]) -> Distinct:
        columns = [*self.numbers.values(), *self.codes.values(), *others]
        return find_distinct(columns, batch.labels, is_varied=bool(others))

    def _distinct_cells(self, column: Array) -> Array:
        return column if len(self.distinct) == len(column) else column[self.distinct.rows]

    def _may_be_code(self, name: Name) -> bool:
        measure = self.measures[name]
        is_wide = measure.highest - measure.lowest >= kinds.MIN_ROWS - 1
        return measure.style == "whole" and is_wide and name not in self.chosen

    def _leave_out_identifiers(self) -> bool:
        sizes, found = self.distinct.sizes, []
        for name in filter(self._may_be_code, self.numbers):
            values = self._distinct_cells(self.numbers[name])
            if kinds.is_numeric_key(str(name), values, sizes) and not self._holds_floats(name):
                found.append(name)
        for name, codes in self.codes.items():
            is_key = kinds.is_key(self._distinct_cells(codes), len(self.categories[name]), sizes)
            if is_key and name not in self.chosen:
                found.append(name)
        for name in found:
            self._leave_out(name, IDENTIFIER)
        return bool(found)

    def _holds_floats(self, name: Name) -> bool:
        """The type tells nothing in a file, or where a blank has turned integers into floats."""
        if self.table.from_file or kinds.KEY_NAME.search(str(name)):
            return False
        is_float = pa.types.is_floating(self.table.arrow(name).type)
        return bool(is_float and not np.isnan(self.numbers[name]).any())

    def _leave_out_idle(self) -> None:
        seen: dict[int, list[tuple[Name, Array]]] = {}
        for name, cells in [*self.numbers.items(), *self.codes.items()]:
            if name in self.chosen:
                continue
            if kinds.is_constant(cells):
                self._leave_out(name, CONSTANT)
            elif self.distinct.sizes.sum() >= kinds.MIN_COPIED_ROWS:
                spelling = self.categories[name].values if name in self.codes else None
                alike = seen.setdefault(hash((cells[:2000].tobytes(), spelling)), [])
                twins = [twin for twin, own in alike if np.array_equal(own, cells, equal_nan=True)]
                if twins:
                    self._leave_out(name, COPY, twins[0])
                else:
                    alike.append((name, cells))

    def _find_codes(self) -> None:
        for name in list(filter(self._may_be_code, self.numbers)):
            if kinds.is_numeric_code(self.numbers[name], self.distinct.labels, self.config):
                del self.numbers[name], self.measures[name]
                self.kinds[name] = "categorical"
                self._read_categories(name)
                self.codes[name] = self._distinct_cells(self.codes[name])

    def cycles(
        self, names: list[Name], skipped: Collection[Name]
    ) -> list[tuple[Cycle, Measure, Floats]]:
        """Return the hour, weekday and week of each column of times that goes round them twice."""
        found = []
        for column, measure in enumerate(self.measures[name] for name in names):
            if measure.style != "moment" or measure.name in skipped:
                continue
            for part, style, shift, step, length in CYCLES:
                cycle = Cycle(column, shift, step, length)
                values = cycle.of(self.numbers[measure.name])
                low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
                if measure.highest - measure.lowest >= 1.9 * step * length and high > low:
                    found.append(
                        (cycle, Measure(f"{measure.name} ({part})", style, low, high), values)
                    )
        return found


def check_width(n_numbers: int) -> None:
    if n_numbers > MAX_BINNED:
        raise InputError(
            f"The data has {n_numbers:,} columns of numbers, and the default model takes "
            f"{MAX_BINNED:,}. If they count things, give them the kind 'counts'. Otherwise "
            "use the plain model."
        )
