"""A points scorecard: a few bands for each column, with whole points that add up to a score."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.bands import alike_bands, band_sums
from naivete.core.data.arrow import as_text
from naivete.core.data.blocks import Name
from naivete.core.data.categories import MISSING, UNSEEN, Categories
from naivete.core.data.table import Table
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.columns import MISSING_TEXT, CategoryCodes
from naivete.core.encoders.measures import DAY, Cycle, Measure
from naivete.core.explanation import class_place
from naivete.core.forms.tables import Additive
from naivete.core.part import Part, TermTable
from naivete.core.scoring import Scoring
from naivete.errors import InputError
from naivete.wording import quote

FIELDS = ("column", "value", "low", "high", "rows", "points")
MAX_BANDS = 15
# Bands are joined while that adds less than this to the mean squared error of the log-odds.
MIN_ERROR = 2e-5
# Rarer categories than this many are not listed, and fall under "(other)".
MAX_LISTED = 100
# A Gaussian is first cut into this many bins.
FINE_BINS = 200
OTHER, JOINER = "(other)", " | "


@dataclass(frozen=True)
class Band:
    """A number is in the band if `low < x <= high`. `evidence` is in log-odds."""

    value: str
    rows: float
    evidence: float
    low: float = math.nan
    high: float = math.nan


@dataclass(frozen=True)
class CardColumn:
    """`find` returns each row's position in `bands`, whose last is for a missing cell."""

    name: Name
    bands: Sequence[Band]
    find: Callable[[Table], Array]
    points: Sequence[int] = ()


@dataclass(frozen=True)
class Scorecard:
    """The more points a row has, the likelier it is of the class `toward`."""

    columns: Sequence[CardColumn]
    toward: Any

    @classmethod
    def of(
        cls, scoring: Scoring, points: float, odds: float, pdo: float, toward: Any = None
    ) -> "Scorecard":
        """A row scores `points` at `odds` to 1, and `pdo` more each time that the odds double."""
        _check(scoring, points, odds, pdo)
        place = 1 if toward is None else class_place(scoring.classes, toward)
        sign, factor = 1 if place == 1 else -1, pdo / math.log(2)
        assert scoring.schema is not None
        ranks = {name: rank for rank, name in enumerate(scoring.schema.names)}
        found = [column for part in scoring.parts for column in _columns(part, scoring)]
        found.sort(key=lambda column: ranks.get(column.name, len(ranks)))
        if not found:
            raise InputError("The model uses no column, so there is nothing to give points for.")
        # The starting score is shared among the columns, so that a row's lines are its whole score.
        start = points + factor * (sign * (scoring.base[1] - scoring.base[0]) - math.log(odds))
        shares = np.diff(np.linspace(0, start, len(found) + 1).round()).tolist()
        columns = [
            replace(own, points=[int(share) + round(factor * sign * b.evidence) for b in own.bands])
            for own, share in zip(found, shares, strict=True)
        ]
        return cls(columns, scoring.labels[place])

    def lines(self) -> dict[str, list[Any]]:
        """Return the card as the columns of a table."""
        lines = [
            (column.name, band.value, band.low, band.high, round(band.rows, 6), points)
            for column in self.columns
            for band, points in zip(column.bands, column.points, strict=True)
        ]
        return dict(zip(FIELDS, map(list, zip(*lines, strict=True)), strict=True))

    def scores(self, table: Table) -> Array:
        """Add up each row's points. The table must have been read by the model's schema."""
        return np.asarray(sum(np.array(own.points)[own.find(table)] for own in self.columns))


def _check(scoring: Scoring, points: float, odds: float, pdo: float) -> None:
    for name, value, low in ("points", points, -1e9), ("odds", odds, 0), ("pdo", pdo, 0):
        if not (isinstance(value, Real) and low < value < 1e9):
            raise InputError(f"{name} must be a number between {low:g} and 1e9, not {value!r}.")
    if scoring.schema is None:
        raise InputError("A scorecard is made from a NaiveBayes model of a table.")
    if len(scoring.classes) != 2 or not np.isfinite(scoring.base).all():
        n_classes = np.isfinite(scoring.base).sum()
        raise InputError(f"A scorecard needs two classes, but the model predicts {n_classes:,}.")


def _columns(part: Part, scoring: Scoring) -> Iterator[CardColumn]:
    assert scoring.schema is not None
    if isinstance(part.form, Additive) and isinstance(part.encoder, CellEncoder):
        yield from _tuned_columns(part, part.encoder, part.form, scoring.schema.unknown)
        return
    types = dict(zip(scoring.schema.names, scoring.schema.types, strict=True))
    for place, table in enumerate(part.tables(np.ones(2))):
        name = table.term
        if name in scoring.schema.unknown:
            continue
        if isinstance(part.encoder, CategoryCodes):
            levels = np.append([-1, -1], np.arange(len(table.values)))
            yield _categories(name, part.encoder.categories[place], *_by_code(table, levels))
        elif table.kind == "bernoulli" and name in types:
            evidence, rows = _by_code(table, np.array([-1, -1, 0, 1]))
            measure = Measure(name, "flag", 0.0, 1.0)
            yield _numbers(measure, np.array([0.5]), evidence, rows, partial(_read, name, None))
        elif table.kind == "gaussian" and "t scale" not in table.parameters:
            yield _gaussian(part, name, scoring.schema.style(name))
        else:
            raise InputError(
                f"A scorecard has bands of numbers and categories, which {quote(name)} does not "
                "give. Train NaiveBayes with max_order=1 and no text, counts or Poisson columns."
            )


def _tuned_columns(
    part: Part, encoder: CellEncoder, form: Additive, unknown: Sequence[Name]
) -> Iterator[CardColumn]:
    grid = form.main.grid
    if len(grid.terms) > grid.n_singles or len(encoder.sources.projections):
        raise InputError(
            "A scorecard has no tables of several columns, but this model does. Train it with "
            "max_order=1, or --max-order 1."
        )
    for source, about in enumerate(encoder.about):
        if encoder.columns[source] in unknown:
            continue
        table = part.table(encoder.names[source], np.ones(2))
        by_code = _by_code(table, grid.own_levels(source))
        if isinstance(about, Measure):
            cycle = dict(enumerate(encoder.cycles, len(encoder.numbers))).get(source)
            read = partial(_read, encoder.columns[source], cycle)
            yield _numbers(about, encoder.sources.edges(source), *by_code, read)
        else:
            yield _categories(about, encoder.categories[about], *by_code)


def _by_code(table: TermTable, levels: Array) -> tuple[Floats, Floats]:
    """Return the log-odds and the rows of each code from -2 up, given their levels."""
    assert table.evidence is not None and table.counts is not None
    evidence = np.append(table.evidence[:, 1] - table.evidence[:, 0], 0.0)
    # The codes of one level share its rows. A value that training did not see has none.
    sharers = np.bincount(levels[1:] + 1, minlength=len(evidence))[levels + 1]
    rows = np.append(table.counts.sum(axis=1), 0.0)[levels] / np.maximum(sharers, 1)
    return evidence[levels], np.append(0.0, rows[1:])


def _gaussian(part: Part, name: Name, style: str) -> CardColumn:
    table = part.binned(name, style, np.ones(2), FINE_BINS)
    assert table.edges is not None and table.cuts is not None
    measure = Measure(name, style, float(table.edges[0]), float(table.edges[-1]))
    by_code = _by_code(table, np.append([-1, -1], np.arange(len(table.values))))
    column = _numbers(measure, table.cuts, *by_code, partial(_read, name, None))
    return replace(column, bands=[replace(band, rows=round(band.rows)) for band in column.bands])


def _read(name: Name, cycle: Cycle | None, table: Table) -> Floats:
    values = table.numbers([name]).tile(0, len(table)).to_array().ravel()
    return values if cycle is None else cycle.of(values)


def _means(bands: Array, evidence: Floats, rows: Floats) -> list[tuple[float, float]]:
    """Return each band's rows and evidence. Means of neighbours keep a monotone column so."""
    weights = rows + 1e-9
    means = band_sums(bands, evidence * weights) / band_sums(bands, weights)
    return list(zip(band_sums(bands, rows).tolist(), means.tolist(), strict=True))


def _numbers(
    measure: Measure, cuts: Floats, evidence: Floats, rows: Floats, read: Callable[[Table], Floats]
) -> CardColumn:
    numbers = alike_bands(evidence[2:], rows[2:], MAX_BANDS - 1, MIN_ERROR)
    edges = np.concatenate([[measure.lowest], cuts, [measure.highest]])
    kept = np.flatnonzero(np.diff(numbers)).tolist()
    cuts = np.array([_round_cut(measure, *edges[i : i + 3].tolist()) for i in kept])
    ends = [-math.inf, *cuts.tolist(), math.inf]
    facts = zip(_ranges(measure, cuts), _means(numbers, evidence[2:], rows[2:]), strict=True)
    bands = [Band(name, *own, *ends[i : i + 2]) for i, (name, own) in enumerate(facts)]

    def find(table: Table) -> Array:
        values = read(table)
        return np.where(np.isnan(values), -1, cuts.searchsorted(values))

    return CardColumn(
        measure.name, [*bands, Band(MISSING_TEXT, float(rows[1]), float(evidence[1]))], find
    )


def _round_cut(measure: Measure, below: float, cut: float, above: float) -> float:
    """Return the number of the fewest digits that moves a cut by less than half a bin."""
    if measure.style in ("moment", "clock", "duration"):
        nearby = [step * round(cut / step) for step in (DAY, 60.0, 1.0)]
    else:
        nearby = [float(f"{cut:.{digits}g}") for digits in range(1, 18)]
    room = min(cut - below, above - cut) / 2
    found = next((own for own in nearby if abs(own - cut) < room), cut)
    return float(math.floor(found)) if measure.style in ("whole", "flag", "weekday") else found


def _ranges(measure: Measure, cuts: Floats) -> list[str]:
    if measure.style != "number" or not len(cuts):
        return measure.ranges(cuts)
    texts = [f"{cut:,.15g}" for cut in cuts.tolist()]
    middle = [f"over {low} to {high}" for low, high in pairwise(texts)]
    return [f"up to {texts[0]}", *middle, f"over {texts[-1]}"]


def _categories(name: Name, known: Categories, evidence: Floats, rows: Floats) -> CardColumn:
    """Each category has a line of its own, if they fit."""
    listed = np.sort(np.argsort(-rows[2:], kind="stable")[:MAX_LISTED])
    numbers = np.arange(len(listed))
    if len(listed) > MAX_BANDS - 2:
        listed = listed[np.argsort(evidence[2:][listed], kind="stable")]
        numbers = alike_bands(evidence[2:][listed], rows[2:][listed], MAX_BANDS - 2, MIN_ERROR)
    other = int(numbers.max(initial=-1)) + 1
    by_code = np.full(len(rows), other)
    by_code[listed + 2], by_code[MISSING + 2] = numbers, other + 1
    names = [
        JOINER.join(as_text(known.values[code]) for code in np.sort(listed[numbers == band]))
        for band in range(other)
    ]
    facts = zip([*names, OTHER, MISSING_TEXT], _means(by_code, evidence, rows), strict=True)
    bands = [Band(value, *own) for value, own in facts]
    return CardColumn(name, bands, lambda table: by_code[known.encode(table.arrow(name)) - UNSEEN])
