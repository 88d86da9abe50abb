"""Reading the tuning sample: which columns the default model uses, and as what."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from naivete.arrays import Array, Codes, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Dense, Name, bad_cell
from naivete.core.data.categories import Categories, distinct_values
from naivete.core.data.schema import NUMBER, ChosenKinds, Schema
from naivete.core.encoders.measures import CYCLES, Cycle, Measure
from naivete.core.values.times import stored_style
from naivete.errors import InputError
from naivete.training.config import Config
from naivete.training.tables import kinds
from naivete.training.tables.duplicates import find_originals, merged
from naivete.training.targets import Targets

MAX_BINNED = 20_000
MAX_BINNED_BY_CLASSES = 3_000_000
REMEDY = "Give it a kind to use it anyway."


@dataclass(frozen=True)
class Columns:
    """The sample, indexed [column, row]. NaN, or the code -1, is a missing cell."""

    numbers: Floats
    categories: Codes
    category_counts: Array


def survey_sample(batch: Batch, schema: Schema, chosen: ChosenKinds, config: Config) -> "Survey":
    """Survey the rows, after merging any that were repeated on purpose."""
    # Identifiers given after the repeating hide the copies, and those given before are hidden.
    first = Survey(batch, schema, chosen, config)
    if not config.duplicates:
        return first
    originals = find_originals(first.columns.numbers, first.columns.categories, first.rows)
    if originals is None:
        return first
    pairs = zip(schema.kinds, first.schema.kinds, strict=True)
    left = replace(schema, kinds=tuple(new if new == "ignore" else old for old, new in pairs))
    second = Survey(merged(batch, originals), left, chosen, config)
    second.notes |= first.notes
    return second


class Survey:
    """Looks at each column once. A column whose kind the user chose keeps that kind."""

    def __init__(self, batch: Batch, schema: Schema, chosen: ChosenKinds, config: Config) -> None:
        self.batch, self.table, self.rows = batch, batch.data, Targets.of(batch.labels)
        self.config = config
        self.kinds = dict(zip(schema.names, schema.kinds, strict=True))
        self.types = dict(zip(schema.names, schema.types, strict=True))
        self.chosen = set(schema.names if isinstance(chosen, str) else chosen or ())
        self.notes: dict[Name, str] = {}
        self.measures: list[Measure] = []
        self.categories: dict[Name, Categories] = {}
        self._numbers: list[Floats] = []
        self._codes: list[Codes] = []
        self._seen: dict[int, list[tuple[Name, Array]]] = {}
        for name in [name for name, held in self.types.items() if held == "empty"]:
            self._leave_out(name, "has no values, so it is left out.")
        self._read_numbers(self._of_kind(NUMBER, "binned"))
        for name in self._of_kind("categorical"):
            self._read_categories(name)
        self.numbers = tuple(measure.name for measure in self.measures)
        self.cycles = self._find_cycles() if config.cycles else ()
        self.schema = replace(schema, kinds=tuple(self.kinds.values()))

    @cached_property
    def columns(self) -> Columns:
        n_rows, counts = len(self.rows), [len(known) for known in self.categories.values()]
        numbers = np.array(self._numbers, np.float64).reshape(-1, n_rows)
        codes = np.array(self._codes, np.int32).reshape(-1, n_rows)
        return Columns(numbers, codes, np.array(counts, np.int64))

    def _of_kind(self, *wanted: str) -> list[Name]:
        return [name for name, kind in self.kinds.items() if kind in wanted]

    def _leave_out(self, name: Name, why: str) -> None:
        self.kinds[name], self.notes[name] = "ignore", f"Column {name!r} {why}"

    def _is_idle(self, name: Name, cells: Array, is_identifier: bool, spelling: object = 0) -> bool:
        """Leave a column out if it can add nothing, and tell whether it was."""
        if name in self.chosen:
            return False
        if is_identifier:
            self._leave_out(name, f"looks like an identifier, so it is left out. {REMEDY}")
        elif kinds.is_constant(cells):
            self._leave_out(
                name, f"has one value in all {len(cells):,} rows looked at, so it is left out."
            )
        elif len(cells) >= kinds.MIN_ROWS:
            alike = self._seen.setdefault(hash((cells[:2000].tobytes(), spelling)), [])
            twins = [twin for twin, own in alike if np.array_equal(own, cells, equal_nan=True)]
            if twins:
                self._leave_out(name, f"is a copy of {twins[0]!r}, so it is left out.")
            else:
                alike.append((name, cells))
        return self.kinds[name] == "ignore"

    def _read_numbers(self, names: list[Name]) -> None:
        check_width(len(names))
        if len(names) * self.rows.n_classes > MAX_BINNED_BY_CLASSES:
            raise InputError(
                f"The data has {len(names):,} columns of numbers and {self.rows.n_classes:,} "
                f"classes, and the default model takes a product of {MAX_BINNED_BY_CLASSES:,}. "
                "Use fewer of either, or the plain model."
            )
        if not names:
            return
        numbers = self.table.numbers(names).tile(0, len(self.rows)).dense().to_array()
        numbers = np.ascontiguousarray(numbers)
        lows, highs = np.fmin.reduce(numbers, 1).tolist(), np.fmax.reduce(numbers, 1).tolist()
        for column, (name, extent) in enumerate(
            zip(names, zip(lows, highs, strict=True), strict=True)
        ):
            if np.inf in extent or -np.inf in extent:
                raise bad_cell(Dense.of(numbers, names), column, np.inf, "")
            measure = Measure(name, self._style(name, numbers[column], extent), *extent)
            self._read_number(measure, numbers[column])

    def _style(self, name: Name, values: Floats, extent: tuple[float, float]) -> str:
        if self.types[name] == "time":
            return stored_style(self.table.arrow(name).type)
        if not kinds.is_whole(values):
            return "number"
        return "flag" if extent == (0, 1) else "whole"

    def _read_number(self, measure: Measure, values: Floats) -> None:
        name, is_identifier, is_code = measure.name, False, False
        span = measure.highest - measure.lowest
        if measure.style == "whole" and name not in self.chosen and span >= kinds.MIN_ROWS - 1:
            ordered = np.sort(values[~np.isnan(values)])
            is_key = kinds.is_numeric_key(str(name), ordered)
            is_identifier = is_key and not self._holds_floats(name)
            is_code = kinds.is_numeric_code(values, ordered, self.rows, self.config)
        if is_code:
            self.kinds[name] = "categorical"
        elif not self._is_idle(name, values, is_identifier):
            self.kinds[name] = "binned"
            self.measures.append(measure)
            self._numbers.append(values)

    def _holds_floats(self, name: Name) -> bool:
        """A file's whole numbers are streamed as floats too, so there the type tells nothing."""
        return not self.table.from_file and pa.types.is_floating(self.table.arrow(name).type)

    def _read_categories(self, name: Name) -> None:
        values, places = distinct_values(self.table.arrow(name), name)
        used = np.flatnonzero(np.bincount(places + 1)[1:])
        known = Categories.of([values[place] for place in used.tolist()], name)
        lookup = np.full(len(values) + 1, -1, np.int32)
        lookup[used] = [known.code(values[place]) for place in used.tolist()]
        codes = lookup[places]
        if not self._is_idle(name, codes, kinds.is_key(codes, len(known)), known.values):
            self.categories[name] = known
            self._codes.append(codes)

    def _find_cycles(self) -> tuple[Cycle, ...]:
        """Add the hour, weekday and week of each column of times that goes round them twice."""
        cycles = []
        for column, measure in enumerate(list(self.measures)):
            for part, style, shift, step, length in CYCLES if measure.style == "moment" else ():
                cycle = Cycle(column, shift, step, length)
                values = cycle.of(self._numbers[column])
                low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
                if measure.highest - measure.lowest >= 1.9 * step * length and high > low:
                    cycles.append(cycle)
                    self.measures.append(Measure(f"{measure.name} ({part})", style, low, high))
                    self._numbers.append(values)
        return tuple(cycles)


def check_width(n_numbers: int) -> None:
    if n_numbers > MAX_BINNED:
        raise InputError(
            f"The data has {n_numbers:,} columns of numbers, and the default model takes "
            f"{MAX_BINNED:,}. If they count things, give them the kind 'counts'. Otherwise "
            "use the plain model."
        )
