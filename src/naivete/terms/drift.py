"""Drift: how far new rows lie from the counts that training left, column by column."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.bands import band_sums, even_bands
from naivete.core.data.blocks import Name, windows
from naivete.core.data.categories import MISSING, UNSEEN
from naivete.core.data.table import Table
from naivete.core.forms.log_odds import log_shares
from naivete.core.forms.scorer import Scorer
from naivete.core.part import Part, TermTable
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.parallel import tiles
from naivete.terms.binned.part import BinnedPart
from naivete.terms.categorical import CategoryPart, CodePart
from naivete.terms.discrete import BernoulliPart
from naivete.terms.text.terms import TextPart
from naivete.terms.text.tokenizer import cut_tiles, read_ngrams, text_bytes

FIELDS = ("column", "psi", "unseen", "missing")
# Credit scoring reads an index under 0.1 as stable.
MAX_PSI = 0.1
# The chance that sampling alone raises an alarm in any column.
FALSE_ALARMS = 0.001
BANDS = 10
# A number with this share of a column's cells, as zero may have, can hide a change in the others.
COMMON_SHARE = 0.3
SLICE_ROWS, SLICE_CELLS = 1 << 16, 1 << 22


@dataclass(frozen=True)
class ColumnDrift:
    """`unseen` and `missing` are shares of the new rows.

    By chance alone, `psi` is about `noise` times a chi-squared variable of this `freedom`, and
    `shift`, which says how far a column's mean or mean rank has moved, a standard score.
    `rest` compares the numbers other than the commonest, which may hide a change in them.
    """

    column: Name
    psi: float
    unseen: float
    missing: float
    freedom: int
    noise: float
    shift: float = 0.0
    rest: "ColumnDrift | None" = None

    def is_beyond(self, max_psi: float, chance: float) -> bool:
        from scipy.special import chdtri

        is_real = self.psi > self.noise * chdtri(max(1, self.freedom), chance)
        if self.psi > max_psi and (is_real or self.shift**2 > chdtri(1, chance)):
            return True
        return self.rest is not None and self.rest.is_beyond(max_psi, chance)


class Watch(Protocol):
    """Adds up what new rows hold in the columns of one part."""

    def add(self, table: Table) -> None: ...

    def columns(self, n_trained: float, n_rows: int) -> Iterator[ColumnDrift]: ...


@dataclass(frozen=True)
class Drift:
    rows: int
    columns: list[ColumnDrift]

    @classmethod
    def of(cls, model: TableModel, batches: Iterable[Any]) -> "Drift":
        """Memory does not grow with the number of batches."""
        watches, n_rows = [_watch(part, model) for part in model.parts], 0
        size = min(SLICE_ROWS, max(256, SLICE_CELLS // max(len(model.terms), len(model.labels))))
        for table in map(model.prepare, batches):
            n_rows += len(table)
            for start, stop in tiles(0, len(table), size):
                rows = table if stop - start == len(table) else table.take(slice(start, stop))
                for watch in watches:
                    watch.add(rows)
        if not n_rows:
            raise InputError("There are no rows to compare with the training rows.")
        n_trained = float(model.class_weights.sum())
        found = (column for watch in watches for column in watch.columns(n_trained, n_rows))
        kept = [column for column in found if column.column not in model.unknown]
        return cls(n_rows, sorted(kept, key=lambda column: model.term_rank(column.column)))

    def drifted(self, max_psi: float = MAX_PSI) -> list[Name]:
        """Return the columns whose index is over `max_psi`, and beyond what chance explains."""
        n_tests = sum(2 if own.rest is None else 4 for own in self.columns)
        return [c.column for c in self.columns if c.is_beyond(max_psi, FALSE_ALARMS / n_tests)]

    def records(self) -> list[dict[str, Any]]:
        return [{name: getattr(own, name) for name in FIELDS} for own in self.columns]


def stability_index(trained: Floats, new: Floats) -> tuple[float, int]:
    """Return the index of two sets of counts, and its degrees of freedom."""
    occurs = trained + new > 0
    expected, found = trained[occurs] / trained.sum(), new[occurs] / new.sum()
    # An empty band gets half a row of the smaller sample, the same share on both sides.
    least = 0.5 / max(2.0, min(trained.sum(), new.sum()))
    ratios = np.maximum(found, least) / np.maximum(expected, least)
    return float((found - expected) @ np.log(ratios)), int(occurs.sum()) - 1


def _rank_shift(counts: Floats) -> float:
    """Return the rank-sum test's standard score, for `counts[band, trained or new]`."""
    both, sizes = counts.sum(axis=1), counts.sum(axis=0)
    if not sizes.all() or np.count_nonzero(both) < 2:
        return 0.0
    ranks = (both.cumsum() - both / 2) / both.sum() - 0.5
    trained, new = ranks @ counts / sizes
    return float((new - trained) / np.sqrt(ranks**2 @ both / both.sum() * _noise(*sizes)))


def _watch(part: Part, model: TableModel) -> Watch:
    if isinstance(part, BinnedPart):
        grid, columns = part.form.main.grid, {*part.encoder.numbers, *part.encoder.categories}
        levels = {
            source: _Levels(
                name,
                part.counts[grid.span(source)].sum(axis=1),
                grid.own_levels(source),
                is_ordered=name not in part.encoder.categories,
            )
            for source, name in enumerate(part.encoder.names)
            if name in columns
        }
        return _Counted(part, levels)
    if isinstance(part, TextPart) or part.terms[0] not in model.schema.names:
        return _Bag(part, model)
    tables = part.tables(model.class_weights)
    if isinstance(part, CategoryPart | CodePart | BernoulliPart):
        return _Counted(part, dict(enumerate(map(_Levels.of, tables))))
    return _Moments(part, tables)


@dataclass(frozen=True)
class _Levels:
    """`trained` has the rows of each level, and `of_code` the level of each code from -2 up."""

    name: Name
    trained: Floats
    of_code: Array
    is_ordered: bool

    @classmethod
    def of(cls, table: TermTable) -> "_Levels":
        assert table.counts is not None
        of_code = np.append([-1, -1], np.arange(len(table.counts)))
        return cls(table.term, table.counts.sum(axis=1), of_code, is_ordered=False)

    def compare(self, by_code: Floats, n_trained: float, n_rows: int) -> ColumnDrift:
        """Take the index over about ten bands, with one more for missing."""
        unseen, missing, known = self.of_code[0], self.of_code[1], self.of_code[2:]
        new = np.bincount(known + 1, by_code[2:], len(self.trained) + 1)
        rest, new, trained = by_code[0] + new[0], new[1:], self.trained.copy()
        absent = np.array([max(0.0, n_trained - trained.sum()), by_code[1]])
        if missing >= 0 and (missing in known or missing == unseen):
            new[missing] += by_code[1]
            absent[1] = 0
        elif missing >= 0:
            absent[0], trained[missing] = absent[0] + trained[missing], 0
        order = np.arange(len(new)) if self.is_ordered else np.argsort(-trained, kind="stable")
        pairs = np.stack([trained, new], axis=1)[order]
        # Values seen once foretell as many new ones, so the two share a band.
        is_rare = (pairs[:, 0] <= 1) | (order == unseen)
        is_rare &= not self.is_ordered
        rare = pairs[is_rare].sum(axis=0) + np.array([0, rest])
        bands = band_sums(even_bands(pairs[~is_rare, 0], BANDS), pairs[~is_rare])
        psi, freedom = stability_index(*np.vstack([bands, rare, absent.round(6)]).T)
        shares = (by_code[:2] / n_rows).tolist()
        drift = ColumnDrift(
            self.name, psi, shares[0], shares[1], freedom, _noise(n_trained, n_rows)
        )
        if not self.is_ordered:
            return drift
        return replace(drift, shift=_rank_shift(bands), rest=self._rest(pairs))

    def _rest(self, pairs: Floats) -> ColumnDrift | None:
        """Compare `pairs[level, trained or new]` without a level that holds much of the column."""
        others = np.delete(pairs, pairs[:, 0].argmax(), axis=0)
        sizes = others.sum(axis=0)
        if not sizes.all() or sizes[0] > (1 - COMMON_SHARE) * pairs[:, 0].sum():
            return None
        bands = band_sums(even_bands(others[:, 0], BANDS), others)
        psi, freedom = stability_index(*bands.T)
        return ColumnDrift(self.name, psi, 0.0, 0.0, freedom, _noise(*sizes), _rank_shift(bands))


class _Counted:
    """Columns of bins or categories. `levels` are keyed by their place in the part's block."""

    def __init__(self, part: Part, levels: dict[int, _Levels]) -> None:
        self.part, self.levels = part, levels
        self.counts = {place: np.zeros(len(own.of_code)) for place, own in levels.items()}

    def add(self, table: Table) -> None:
        for _, cells in windows(self.part.block(table)):
            if isinstance(self.part, BernoulliPart):
                cells = np.where(np.isnan(cells), np.nan, self._flags(cells))
            for place, counts in self.counts.items():
                codes = np.nan_to_num(cells[place], nan=MISSING)
                codes = np.where(codes < len(counts) - 2, codes, UNSEEN).astype(np.intp)
                counts += np.bincount(codes + 2, minlength=len(counts))

    def _flags(self, cells: Array) -> Array:
        assert isinstance(self.part, BernoulliPart)
        threshold = self.part.form.reading.threshold
        if threshold is None:
            return np.where((cells == 0) | (cells == 1), cells, UNSEEN)
        return np.asarray(cells > threshold)

    def columns(self, n_trained: float, n_rows: int) -> Iterator[ColumnDrift]:
        for place, levels in self.levels.items():
            yield levels.compare(self.counts[place], n_trained, n_rows)


class _Moments:
    """Columns of which training kept no counts, but a mean and perhaps a variance.

    The index is then its limit for narrow bands: the symmetric divergence of the two Gaussians,
    or of the two Poisson laws.
    """

    def __init__(self, part: Part, tables: Sequence[TermTable]) -> None:
        self.part, self.names = part, [table.term for table in tables]
        self.is_poisson = tables[0].kind == "poisson"
        rows, means, spreads = (
            np.array([table.parameters.get(key, table.parameters["mean"]) for table in tables])
            for key in ("rows", "mean", "standard deviation")
        )
        self.rows = rows.sum(axis=1)
        shares = rows / np.maximum(self.rows, 1e-300)[:, np.newaxis]
        self.mean = (shares * means).sum(axis=1)
        between = (means - self.mean[:, np.newaxis]) ** 2
        variances = spreads if self.is_poisson else spreads**2
        self.scale = np.sqrt((shares * (variances + between)).sum(axis=1))
        self.scale = np.maximum(self.scale, 1e-9 * np.abs(self.mean) + 1e-150)
        # The sums of each column's standard scores to the powers 0 to 4.
        self.sums = np.zeros((5, len(tables)))

    def add(self, table: Table) -> None:
        for _, cells in windows(self.part.block(table)):
            scores = ((cells.T - self.mean) / self.scale).clip(-1e30, 1e30)
            powers, scores = 1.0 - np.isnan(scores), np.nan_to_num(scores)
            for sums in self.sums:
                sums += powers.sum(axis=0)
                powers *= scores

    def columns(self, n_trained: float, n_rows: int) -> Iterator[ColumnDrift]:
        for j, name in enumerate(self.names):
            n_old, n_new = float(self.rows[j]), float(self.sums[0, j])
            psi, freedom = stability_index(
                np.array([n_old, max(0.0, round(n_trained - n_old, 6))]),
                np.array([n_new, n_rows - n_new]),
            )
            noise, shift = _noise(n_trained, n_rows), 0.0
            if n_old > 1 and n_new > 1:
                moments = (self.sums[1:, j] / n_new).tolist()
                apart, excess = self._divergence(j, *moments)
                spread = max(1.0, moments[1] - moments[0] ** 2)
                shift = moments[0] / (spread * _noise(n_old, n_new)) ** 0.5
                # Bands would give no more than for two samples that have none in common.
                most, _ = stability_index(np.array([n_old, 0]), np.array([0, n_new]))
                scale = most / max(apart, most)
                psi, freedom = psi + scale * apart * n_new / n_rows, freedom + 2
                noise = scale * excess * _noise(n_old, n_new)
            yield ColumnDrift(name, psi, 0.0, 1 - n_new / n_rows, freedom, noise, shift)

    def _divergence(self, j: int, *moments: float) -> tuple[float, float]:
        """Return it, and how many times more a heavy tail lets it vary by chance."""
        shift, second, third, fourth = moments
        variance = second - shift**2
        if self.is_poisson:
            old, scale = max(self.mean[j], 1e-9), self.scale[j]
            new = max(old + shift * scale, 1e-9)
            return float((new - old) * np.log(new / old)), float(max(1, variance * scale**2 / new))
        if variance < 1e-12:
            # The new cells are all equal. It may be the usual value of a sparse column.
            return shift**2, 1.0
        kurtosis = fourth - 4 * shift * third + 6 * shift**2 * second - 3 * shift**4
        apart = (variance + 1 / variance - 2 + shift**2 * (1 + 1 / variance)) / 2
        # A few far-off rows, which the other sample may lack, can make most of the variance.
        return apart, max(1.0, (kurtosis / variance**2 - 1) / 2) ** 2 * max(variance, 1 / variance)


class _Bag:
    """A text or a bag of counts: the index is that of the classes that it points to."""

    def __init__(self, part: Part, model: TableModel) -> None:
        self.part, self.trained = part, model.class_weights
        self.scorer = Scorer(log_shares(self.trained), [part.form.relative()])
        self.new = np.zeros(len(self.trained))
        self.n_words = self.n_unseen = self.n_missing = 0

    def add(self, table: Table) -> None:
        part = self.part
        self.new += self.scorer.probabilities([part.block(table)], len(table)).sum(axis=0)
        if isinstance(part, TextPart):
            texts = table.strings(part.encoder.column)
            self.n_missing += int((text_bytes(texts) == 0).sum())
            for tile in cut_tiles(texts):
                ids = part.form.look_up(read_ngrams(tile, False, part.form.tokenizer).keys)[1]
                self.n_words += len(ids)
                self.n_unseen += int((ids < 0).sum())

    def columns(self, n_trained: float, n_rows: int) -> Iterator[ColumnDrift]:
        psi, freedom = stability_index(self.trained, self.new)
        unseen, missing = self.n_unseen / max(1, self.n_words), self.n_missing / n_rows
        yield ColumnDrift(
            self.part.terms[0], psi, unseen, missing, freedom, _noise(n_trained, n_rows)
        )


def _noise(n_trained: float, n_rows: float) -> float:
    return 1 / n_trained + 1 / n_rows
