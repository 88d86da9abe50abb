"""The terms of single columns, with the evidence that each row gets when its fold is held out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.encoders.grid import Axis, Grid
from naivete.core.forms.tables import Tables
from naivete.training.config import Config
from naivete.training.stacker import Weights
from naivete.training.tables.coding import MIN_LEVELS, Coded
from naivete.training.tables.counts import Counts, HeldOutTables
from naivete.training.tables.discriminant import discriminants, standardised
from naivete.training.tables.parametric import LevelMoments, gaussian_evidence, multinomial_evidence
from naivete.training.tables.scales import EVERY_LEVEL
from naivete.training.tables.smoothing import smooth_singles
from naivete.training.targets import other_folds

SINGLES, GAUSSIAN, MULTINOMIAL = "single columns", "binned gaussian", "binned multinomial"
UNLABELED = "with unlabelled rows"
DISCRIMINANTS = "cautious discriminant", "bold discriminant"
MIN_COUNTED_COLUMNS = 20


@dataclass(frozen=True)
class Line:
    """A linear function of the bins' `values`."""

    slopes: Floats
    constants: Floats


class Singles:
    """`tables` has the columns' counts. `wholes` has the held-out scores of the tested rows by
    each model of all numbers. `ranking` has the sources that say most alone first.
    """

    def __init__(self, coded: Coded, directions: Array, alpha: float, config: Config) -> None:
        self.coded, rows = coded, coded.rows
        affordable = config.single_counts // max(1, coded.n_numbers * rows.n_classes)
        resolutions = [max(MIN_LEVELS, affordable)] * coded.n_numbers
        resolutions += [EVERY_LEVEL] * (len(coded.scales) - coded.n_numbers)
        rulers = [scale.ruler(own) for scale, own in zip(coded.scales, resolutions, strict=True)]
        counts = Counts([[ruler] for ruler in rulers], coded.codes, rows)
        is_ordered = np.array([ruler.gaps[0] > 0 for ruler in rulers], bool)
        smoothing, gains = smooth_singles(counts, is_ordered, alpha, config)
        self.ranking = np.argsort(-gains, kind="stable")
        self.reaches = smoothing[:, 0] * is_ordered * (np.array(coded.encoder.sources.sizes) - 1)
        self._counts, self._smoothing, self._directions = counts, smoothing, directions
        self.tables = self.hiding(())
        self.wholes: dict[str, Array] = {}
        self._parametric: dict[str, HeldOutTables] = {}
        self._lines: dict[str, Line] = {}
        if coded.n_numbers and config.gaussian:
            self._add_parametric(counts, alpha)
        if coded.n_numbers > 1 and rows.n_classes > 1 and config.discriminant:
            self._add_discriminants(directions, config)

    def add_unlabeled(self, codes: Codes) -> None:
        from naivete.training.tables.unlabeled import em_evidence  # SciPy is slow to import.

        self._add_whole(UNLABELED, em_evidence(self._counts, self._smoothing, codes))

    def _add_whole(self, name: str, evidence: Array) -> None:
        tested = self.coded.tested
        self._parametric[name] = tables = self._counts.constrained(evidence, self._directions)
        self.wholes[name] = np.zeros((len(tested), tested.n_classes), np.float32)
        tables.add_scores(np.ones(len(tables)), self.wholes[name])

    def hiding(self, hidden: Sequence[int]) -> HeldOutTables:
        """Return the tables in which the other folds know nothing of the `hidden` ones."""
        evidence = self._counts.evidence(self._smoothing, hidden)
        return self._counts.constrained(evidence, self._directions)

    def _add_parametric(self, counts: Counts, alpha: float) -> None:
        coded, starts = self.coded, counts.grid.starts[: self.coded.n_numbers + 1]
        values = np.concatenate(list(map(_level_values, counts.grid.axes, coded.values)))
        outside = other_folds(counts.inside[: len(values)])
        found = {GAUSSIAN: gaussian_evidence(LevelMoments(values, starts, outside))}
        lows, highs = coded.limits.T
        if coded.n_numbers >= MIN_COUNTED_COLUMNS and (lows == 0).mean() > 0.9 and lows.min() >= 0:
            amounts = (1 - values) * lows.repeat(np.diff(starts))
            amounts += values * highs.repeat(np.diff(starts))
            amounts /= np.median(highs) / 3 + 1e-300
            moments = LevelMoments(amounts.clip(max=100), starts, outside)
            found[MULTINOMIAL] = multinomial_evidence(moments, max(alpha, 1e-3))
        for name, evidence in found.items():
            self._add_whole(name, evidence)

    def _add_discriminants(self, directions: Array, config: Config) -> None:
        coded = self.coded
        n_rows = min(
            len(coded.rows), max(len(coded.tested), config.discriminant_cells // coded.n_numbers)
        )
        rows = coded.rows.take(slice(n_rows))
        values = np.empty((coded.n_numbers, n_rows), np.float32)
        for source, own in enumerate(coded.values):
            by_code = np.append(own, np.nan).astype(np.float32)
            by_code.take(coded.codes[source, :n_rows], out=values[source], mode="wrap")
        centres, spreads = standardised(values, rows.weights)
        total = rows.totals.sum()
        bold, cautious = config.bold_ridge * total, float(coded.n_numbers)
        # With few rows the bold one is all luck, and with many both are alike.
        ridges = [cautious, bold] if 2 * cautious < total and 10 * bold < cautious else [cautious]
        found = discriminants(
            values, rows, len(coded.tested), ridges, directions[: coded.n_numbers]
        )
        self._centres = centres
        for name, (slopes, constants, held_out) in zip(DISCRIMINANTS, found, strict=False):
            self._lines[name] = Line(slopes / spreads[:, None], constants)
            self.wholes[name] = held_out

    def weighted(self, weights: Weights) -> tuple[Tables, Floats]:
        """Return one table for each source, with a level for each code, and a constant."""
        coded, n_classes = self.coded, self.coded.rows.n_classes
        coarse = self.tables.weighted(weights[SINGLES])
        for name, own in self._parametric.items():
            coarse.table[: len(own.tables)] += own.tables[:, -1] * weights[name]
        slopes, constant = np.zeros((coded.n_numbers, n_classes)), np.zeros(n_classes)
        for name, line in self._lines.items():
            slopes += line.slopes * weights[name]
            constant += line.constants * weights[name]
        axes = tuple(scale.ruler(EVERY_LEVEL).axis for scale in coded.scales)
        tables = []
        for source, axis in enumerate(axes):
            table = coarse.of_term(source)
            if source < coded.n_numbers:
                table = table[coarse.grid.axes[source].levels[: axis.size]]
                if self._lines:
                    values = coded.values[source] - self._centres[source]
                    table[: len(values)] += np.outer(values, slopes[source])
            tables.append(table)
        grid = Grid(axes, tuple(((source,),) for source in range(len(axes))))
        return Tables(grid, np.concatenate([coarse.table[:0], *tables])), constant


def _level_values(axis: Axis, values: Floats) -> Floats:
    """Return the mean value of the bins in each level, and NaN for the level of missing cells."""
    levels = axis.levels[:-1]
    means = np.bincount(levels, values) / np.bincount(levels)
    return np.append(means, np.nan)[: axis.size]
