"""From tuned tables, and the sums of all rows, to the part that a model holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.encoders.grid import Grid
from naivete.core.forms.log_odds import log_shares
from naivete.core.forms.tables import Additive, Fallback, Tables, rounded
from naivete.core.model import Model
from naivete.core.part import Layer, spreads
from naivete.terms.binned.part import BinnedPart
from naivete.terms.binned.purify import purified, term_means
from naivete.terms.binned.terms import CellSums
from naivete.training.config import Config
from naivete.training.draft import Draft
from naivete.training.tables.monotone import constrain
from naivete.training.tables.refine import refined
from naivete.training.targets import Targets

# The rows over which joint tables are averaged.
AVERAGED_ROWS = 5000


@dataclass(frozen=True, kw_only=True)
class TableDraft(Draft):
    """The model's first terms are `CellSums`. `codes` belong to some `rows` of the sample.

    `sampled` has the sample's own gradients, which tuning has answered already.
    """

    codes: Codes
    rows: Targets
    sampled: Floats
    sampled_weight: float
    n_forests: int
    directions: Array
    fallbacks: tuple[Fallback, ...]
    reaches: Floats
    layers: tuple[Layer, ...]
    config: Config

    def finish(self, counted: Model) -> Model:
        sums = counted.state[0]
        assert isinstance(sums, CellSums)
        tables, grid = sums.tables, sums.tables.grid
        # The weights that tuning saw may differ from the user's, which give the priors.
        constant = self.offsets + log_shares(sums.totals / sums.weighing.rates)
        constant -= log_shares(counted.class_weights[sums.places])
        if sums.base is not None:
            gradients = sums.gradients - self.sampled * (1, 0)
            total, config = float(sums.totals.sum()), self.config
            # Few new rows have little to add, and overlapping trees would each take the same step.
            rate = config.refining_rate * max(0.2, 1 - self.sampled_weight / total)
            config = replace(config, refining_rate=rate / max(1, 2 * self.n_forests))
            tables = refined(tables, sums.base, gradients, total, self.codes, self.rows, config)
            constant += sums.base - self.offsets - log_shares(sums.totals)

        n_cells, some = len(sums.counts), self.rows.take(slice(AVERAGED_ROWS))
        rows = some.count(grid.cells(self.codes[:, : len(some)]), grid.starts).sum(axis=1)
        rows[:n_cells] = sums.counts.sum(axis=1) / sums.weighing.unit
        if self.directions.any():
            tables = tables.scaled(1.0)
            constrain(grid, tables.table, rows, self.directions)
        tables, taken = purified(tables, rows)
        # A tree that cut one column has moved into that column's own table.
        is_kept = np.array([t < grid.n_singles or len(own) > 1 for t, own in enumerate(grid.terms)])
        tables, rows = tables.keeping(is_kept), rows[is_kept.repeat(np.diff(grid.starts))]
        importances = term_importances(tables, rows, self.rows.priors)
        spread_constant(tables, constant + taken, importances)
        doubts = source_doubts(tables.grid, importances, self.fallbacks, self.config)
        form = Additive(tables, doubts, self.fallbacks).mapped(
            lambda own: own.with_classes(sums.places, len(counted.classes), self.rows.priors)
        )
        part = BinnedPart(sums.encoder, form, sums.counts, importances, self.reaches, self.layers)
        model = super().finish(counted)
        return replace(model, tuned=(part, *model.tuned), offsets=None)


def term_importances(tables: Tables, rows: Floats, priors: Floats) -> Floats:
    """The tables must have a mean of zero over `rows[cell]`."""
    return term_means(tables.grid, spreads(tables.table, priors)[:, np.newaxis], rows)[:, 0]


def source_doubts(
    grid: Grid, importances: Floats, fallbacks: Sequence[Fallback], config: Config
) -> Floats:
    """A source's doubt follows its share in the variance of the evidence."""
    if not fallbacks:
        return np.zeros(grid.n_singles)
    squares = np.full(grid.n_singles, 1e-100)
    for term, importance in enumerate(importances.tolist()):
        squares[list(grid.sources(term))] += importance**2
    return np.asarray(squares / squares.sum() / config.full_doubt)


def spread_constant(tables: Tables, constant: Floats, importances: Floats) -> None:
    """Share a constant among the columns by their importance.

    A row with no known column then gets the priors, and an idle column stays silent.
    """
    grid = tables.grid
    weights = np.cumsum(np.append(0, importances[: grid.n_singles] + 1e-9))
    shares = np.diff(rounded(np.outer(weights / weights[-1], constant - constant[0])), axis=0)
    sizes = np.diff(grid.starts)[: grid.n_singles]
    tables.table[: sizes.sum()] += shares.repeat(sizes, axis=0)
