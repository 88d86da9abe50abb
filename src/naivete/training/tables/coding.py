"""The sample as codes, with its rows and columns in an order that only their content decides."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.blocks import Name
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.grid import NO_PROJECTIONS, Bins, Sources
from naivete.training.config import Config
from naivete.training.distinct import deal
from naivete.training.hashing import fingerprints, row_keys
from naivete.training.tables.relatives import find_groups
from naivete.training.tables.scales import Binned, NumberScale, Scale, category_scale, cut_numbers
from naivete.training.tables.survey import Survey
from naivete.training.targets import Targets

# Fewer folds are used if tables for all of them would hold more numbers than this.
MAX_FOLD_COUNTS = 20_000_000
MIN_LEVELS = 6
MIN_TESTED_ROWS = 200


@dataclass(frozen=True)
class Coded:
    """`codes[source, row]` belong to the `rows`, which were `places` in the sample.

    The first rows are `tested`. For each source of numbers, `values` places its bins from 0 to 1
    between its `limits`.
    """

    encoder: CellEncoder
    scales: list[Scale]
    codes: Codes
    rows: Targets
    tested: Targets
    places: Array
    values: list[Floats]
    limits: Floats

    @property
    def n_numbers(self) -> int:
        return len(self.values)


def code_sample(
    survey: Survey, monotone: Collection[Name], config: Config, random: np.random.Generator
) -> Coded:
    distinct, labels = survey.distinct, survey.distinct.labels
    encoder, binned, codes = _encode(survey, monotone, config)
    keys, groups = fingerprints([*codes, *survey.others], len(distinct)), labels.groups
    if not len(groups) and config.relatives:
        groups = find_groups(codes, len(binned.values), keys, labels)
    affordable = MAX_FOLD_COUNTS // max(1, MIN_LEVELS * len(codes) * labels.n_classes)
    places, rows = deal(distinct, keys, groups, int(np.clip(affordable, 2, config.folds)), random)
    codes = codes.take(places, axis=1)
    scales = _scales(codes, rows, binned.positions, encoder.sources.sizes, config)
    tested = rows.take(slice(max(MIN_TESTED_ROWS, config.tested_scores // rows.n_classes)))
    # A class that lies in one fold is bound to be missed, which says nothing of the model.
    is_fair = rows.totals_without[tested.folds, tested.labels] > 0
    tested = replace(tested, weights=tested.weights * is_fair)
    places = distinct.rows[places]
    return Coded(encoder, scales, codes, rows, tested, places, binned.values, binned.limits)


def _encode(
    survey: Survey, monotone: Collection[Name], config: Config
) -> tuple[CellEncoder, Binned, Codes]:
    labels, n_rows = survey.distinct.labels, len(survey.distinct)
    binned = cut_numbers(list(survey.numbers.values()), n_rows, labels.n_classes, config)
    order, names = _content_order(binned.codes, labels.codes), list(survey.numbers)
    numbers = [names[place] for place in order]
    # The hour of a moment would undo a constraint on the moment.
    cycles = survey.cycles(numbers, monotone) if config.cycles else []
    more = cut_numbers([values for _, _, values in cycles], n_rows, labels.n_classes, config)
    binned = binned.take(order).joined(more)

    codes = np.array(list(survey.codes.values()), np.int32).reshape(-1, n_rows)
    order, names = _content_order(codes, labels.codes), list(survey.codes)
    categories = {names[place]: survey.categories[names[place]] for place in order}
    sizes = np.array(list(map(len, categories.values())), np.int64)
    encoder = CellEncoder(
        tuple(numbers),
        tuple(cycle for cycle, _, _ in cycles),
        (*(survey.measures[name] for name in numbers), *(measure for _, measure, _ in cycles)),
        categories,
        Sources(Bins.of(binned.edges), sizes, NO_PROJECTIONS, Bins.of([])),
    )
    return encoder, binned, np.concatenate([binned.codes, codes[order]])


def _content_order(codes: Codes, labels: Codes) -> Array:
    """Order the columns by a hash of their codes and labels that ignores the order of the rows."""
    factors = row_keys(labels.astype(np.int64)) >> np.uint64(34)
    mixed = codes * (codes + np.int32(7)) + np.int32(1)
    return np.argsort(np.einsum("ji,i->j", mixed, factors.astype(np.int32)), kind="stable")


def _scales(
    codes: Codes, rows: Targets, positions: list[Floats], sizes: list[int], config: Config
) -> list[Scale]:
    scales: list[Scale] = []
    for source, line in enumerate(codes):
        if source < len(positions):
            has_missing = rows.weights[line < 0].sum() >= config.min_missing
            scales.append(NumberScale(source, positions[source], bool(has_missing)))
        else:
            counts = np.roll(np.bincount(line + 1, rows.weights, sizes[source]), -1)
            scales.append(category_scale(source, counts, rows.n_classes, config))
    return scales
