"""Directions through the columns of numbers, for class borders that follow no single column."""

from collections.abc import Sequence

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.encoders.grid import NO_PROJECTIONS, Projections, Sources
from naivete.core.encoders.measures import Measure
from naivete.training.tables.scales import Binned
from naivete.training.targets import Targets, some_rows

MAX_DISCRIMINANTS = 6
MAX_COMPONENTS = 4
# Sums of a few coarse columns take few values, and their small shifts would betray the labels.
MIN_BINS = 9
MAX_COLUMNS = 400
MAX_CELLS = 400_000
MIN_ROWS = 4000
RIDGE = 1.0
# Independent columns are read better one by one: the first component must hold this much variance.
MIN_STRENGTH = 1.35
# A direction this close to one column would only take the credit for it.
LARGEST_PART = 0.9
FOLDS = 16
NAMED_COLUMNS = 2
ROWS_PER_COLUMN = 50


def find_projections(
    numbers: Floats, binned: Binned, rows: Targets, random: np.random.Generator
) -> tuple[Projections, Floats]:
    """Return discriminant and principal directions, and each row's value along them.

    A row's value is the one it would have if the directions had been found without its
    fold of the rows.
    """
    is_fine = np.array([len(positions) >= MIN_BINS for positions in binned.positions], bool)
    columns = np.flatnonzero(is_fine & (binned.limits[:, 1] > binned.limits[:, 0]))
    if not 2 <= len(columns) <= MAX_COLUMNS:
        return NO_PROJECTIONS, numbers[:0]
    chosen = some_rows(len(rows), max(MIN_ROWS, MAX_CELLS // len(columns)), random)
    weights = rows.weights[chosen]
    values, ranges, spreads = _standardise(
        numbers[columns][:, chosen], binned.limits[columns], weights
    )
    # The slight ramp settles ties between directions, which rounding would otherwise decide.
    ramp = np.linspace(1, 2, len(columns)) ** 0.5
    scatter = (values * weights) @ values.T + np.diag(1e-5 * len(chosen) * ramp)
    strengths, components = np.linalg.eigh(scatter)
    by_chance = (1 + np.sqrt(len(columns) / len(chosen))) ** 2
    if strengths[-1] < MIN_STRENGTH * by_chance * weights.sum():
        return NO_PROJECTIONS, numbers[:0]
    folds = random.permutation(len(chosen)) % FOLDS
    discriminants, shifts = _discriminants(values, scatter, rows, chosen, folds)
    directions = np.hstack([discriminants, components[:, ::-1][:, :MAX_COMPONENTS]]).T
    factors = np.copysign(1 / np.linalg.norm(directions, axis=1), directions @ ramp)[:, None]
    kept = np.abs(directions * factors).max(axis=1) < LARGEST_PART
    slopes = np.ascontiguousarray((directions * factors / spreads)[kept])
    projections = Projections(columns, ranges, slopes)
    held_out, shifts = projections.apply(numbers), shifts * factors[: len(shifts)]
    shifts = shifts[kept[: len(shifts)]]
    held_out[: len(shifts), chosen] += shifts
    return projections, held_out.round(6)


def _standardise(values: Floats, limits: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return clipped values of mean 0 and variance 1, their ranges, and their spreads."""
    low, high = limits[:, :1], limits[:, 1:]
    half = high / 2 - low / 2
    values = (values.clip(low, high) / 2 - low / 2) / half
    missing = np.isnan(values)
    values[missing] = 0
    present = np.maximum(~missing @ weights, 1e-300)
    centres = (values @ weights / present)[:, None]
    values -= centres
    values[missing] = 0
    spreads = np.sqrt(np.square(values) @ weights / present + 1e-12)[:, None]
    values /= spreads
    ranges = np.hstack([low, low * (1 - centres) + high * centres, high])
    return values, ranges, (2 * spreads * half).ravel()


def _discriminants(
    values: Floats, scatter: Floats, rows: Targets, chosen: Array, folds: Array
) -> tuple[Floats, Floats]:
    """Regress the classes on the values, and return the directions that explain most.

    Also returns how each row's value changes when its fold is left out. Leaving out single rows
    would not do: among rows with equal values, each one's shift would give its label away.
    """
    n_columns, n_classes = len(values), rows.n_classes
    labels, weighted = rows.labels[chosen], values * rows.weights[chosen]
    scatter_and_ridge = scatter + (RIDGE * n_columns + 1e-3 * len(chosen)) * np.eye(n_columns)
    sizes = 1 / np.sqrt(rows.priors + 0.2 / n_classes)
    sums = np.array([np.bincount(labels, line, n_classes) for line in weighted]) * sizes
    slopes = np.linalg.solve(scatter_and_ridge, sums)
    strengths, mixes = np.linalg.eigh(slopes.T @ scatter @ slopes)
    count = min(n_classes - 1, MAX_DISCRIMINANTS, int((strengths > 1e-6).sum()))
    mixes = mixes[:, ::-1][:, :count]
    directions, scores = slopes @ mixes, sizes[:, None] * mixes
    errors = (scores - rows.priors @ scores)[labels] - values.T @ directions
    shifts = np.zeros((count, len(chosen)))
    if len(chosen) >= ROWS_PER_COLUMN * n_columns:
        return directions, shifts
    for fold in range(FOLDS):
        members = np.flatnonzero(folds == fold)
        part, weighted_part = values[:, members], weighted[:, members]
        rest = scatter_and_ridge - weighted_part @ part.T
        shifts[:, members] = -np.linalg.solve(rest, weighted_part @ errors[members]).T @ part
    return directions, shifts


def projection_measures(
    sources: Sources, measures: Sequence[Measure], numbers: Floats
) -> list[Measure]:
    """Name each projection by its main columns, as in "mix 1 (0.7 a - 0.3 b + 2 more)"."""
    projections, named = sources.projections, []
    values, spans = (
        projections.apply(numbers[:, :4000].copy()),
        np.ptp(projections.ranges / 2, axis=1),
    )
    for place, slopes in enumerate(projections.slopes):
        main = np.argsort(-np.abs(slopes) * spans, kind="stable")[:NAMED_COLUMNS].tolist()
        parts = [f"{slopes[j]:.2g} {measures[projections.columns[j]].name}" for j in main]
        text = parts[0] + "".join(f" - {p[1:]}" if p[0] == "-" else f" + {p}" for p in parts[1:])
        more = f" + {len(slopes) - len(main)} more" if len(slopes) > len(main) else ""
        seen = np.append(values[place], sources.projection_bins.of_column(place))
        extent = float(np.fmin.reduce(seen, initial=0)), float(np.fmax.reduce(seen, initial=0))
        named.append(Measure(f"mix {place + 1} ({text}{more})", "number", *extent))
    return named
