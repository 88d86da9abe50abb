"""Splits in which every tested row is later than every training row."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.arrow import to_arrow
from naivete.core.data.blocks import Name
from naivete.core.data.schema import infer_schema
from naivete.core.data.table import Table
from naivete.errors import InputError
from naivete.evaluation.splits import DEFAULT_FOLDS, Plan
from naivete.wording import counted, quote


def read_times(column: Any, name: Name, n_rows: int) -> Floats:
    """Return dates, times or numbers as numbers in the same order, with NaN for missing."""
    cells = to_arrow(column)
    if len(cells) != n_rows:
        raise InputError(f"There are {n_rows:,} rows but {len(cells):,} times.")
    table = Table((name,), n_rows, [cells])
    schema = infer_schema(table, None)
    if schema.types[0] not in ("number", "time"):
        raise InputError(f"Column {quote(name)} must hold dates or numbers to give rows an order.")
    return schema.align(table).numbers([name]).tile(0, n_rows).to_array().ravel()


def check_later(trained: Floats, tested: Floats) -> None:
    if not trained.max() < tested.min():
        raise InputError(
            "The test rows are not all later than the training rows, or some have no time."
        )


class TimeSplits:
    """The rows are cut into periods, and each is tested by a model of all those before it.

    Rows of the same time stay in one period. Of `groups`, only those that are new are tested.
    """

    def __init__(self, plan: Plan, times: Floats, groups: Array | None) -> None:
        if plan.repeats is not None:
            raise InputError("Splits by time are not random, so they cannot be repeated.")
        self.times, self.groups = times, groups
        moments, sizes = np.unique(times[~np.isnan(times)], return_counts=True)
        if len(moments) < 2:
            raise InputError("Splitting by time needs rows of at least two different times.")
        folds = min(plan.folds or DEFAULT_FOLDS, len(times))
        shares = [1 - plan.test_size] if plan.test_size else np.arange(1, folds + 1) / (folds + 1)
        earlier = sizes.cumsum()[:-1] / sizes.sum()
        starts = moments[1:][np.unique([np.abs(earlier - share).argmin() for share in shares])]
        self._bounds = np.append(starts, np.inf)
        self.count = len(starts)
        self.description = f"{counted(self.count, 'split')} by time, tested on later rows"
        self.description += "" if groups is None else " of other groups"
        self.notes = []
        if n_undated := len(times) - sizes.sum():
            self.notes.append(f"Left out {counted(n_undated, 'row')} with no time.")

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        for start, stop in pairwise(self._bounds):
            is_earlier, is_tested = self.times < start, (start <= self.times) & (self.times < stop)
            if self.groups is not None:
                is_tested &= ~np.isin(self.groups, self.groups[is_earlier])
            if not is_tested.any():
                raise InputError(
                    "A period has no row of a new group. Use fewer folds, or leave out the groups."
                )
            yield np.flatnonzero(is_earlier), np.flatnonzero(is_tested)
