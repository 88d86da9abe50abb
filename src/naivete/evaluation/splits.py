"""Which rows train and which are held out: at random, by group or by time."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.arrow import factorize, to_arrow
from naivete.core.data.blocks import Name
from naivete.core.data.labels import Labels
from naivete.core.data.schema import infer_schema
from naivete.core.data.table import Table
from naivete.errors import InputError
from naivete.wording import counted, listing, quote

DEFAULT_FOLDS = 5
DEFAULT_TEST_SIZE = 0.2
# Balancing groups takes a Python loop, and this many balance by chance.
MAX_BALANCED_GROUPS = 2000


@dataclass(frozen=True)
class SplitPlan:
    """`folds` of cross-validation, or else `repeats` random splits that hold out `test_size`."""

    folds: int | None = None
    repeats: int | None = None
    test_size: float | None = None
    stratify: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        for name, least in (("folds", 2), ("repeats", 1)):
            if (value := getattr(self, name)) is not None:
                check_whole(name, value, least)
        check_whole("seed", self.seed, 0)
        if self.seed >= 2**32:
            raise InputError(f"The seed must be below {2**32}.")
        size: Any = self.test_size
        if size is not None and not (isinstance(size, Real) and 0 < float(size) < 1):
            raise InputError(f"The test size must be a share between 0 and 1, not {size!r}.")
        if self.folds is not None and self.is_random:
            raise InputError("Choose either folds, or random splits with repeats and a test size.")

    @property
    def is_random(self) -> bool:
        return self.repeats is not None or self.test_size is not None

    @property
    def is_chosen(self) -> bool:
        return self.is_random or self.folds is not None

    def inner(self, folds: int, labels: Labels) -> "SplitPlan":
        """Return a cross-validation of these rows, in fewer folds if they are too few."""
        folds = max(2, min(folds, _count_units(labels)))
        return replace(self, folds=folds, repeats=None, test_size=None)


def check_whole(name: str, value: Any, least: int) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}.")


def group_codes(labels: Labels) -> Array | None:
    """Number the groups from 0, if there are any. A row with no group is a group of its own."""
    if not len(labels.groups):
        return None
    keys = np.where(
        labels.groups == 0, np.arange(len(labels.groups), dtype=np.uint64), labels.groups
    )
    return factorize(to_arrow(keys))[1]


def _count_units(labels: Labels) -> int:
    """Return how many things can be held out: groups, or else rows."""
    groups = group_codes(labels)
    return len(labels.codes) if groups is None else int(groups.max()) + 1


class Splits:
    """Iterating gives the same (train, test) positions each time. scikit-learn draws them."""

    def __init__(self, plan: SplitPlan, labels: Labels) -> None:
        self.plan, self.labels, self.groups = plan, labels, group_codes(labels)
        self.notes: list[str] = []
        self._sizes = np.bincount(labels.codes, minlength=labels.n_classes)
        self._units = _count_units(labels)
        self._always_train = np.zeros(len(labels.codes), bool)
        if plan.is_random:
            self.count, share = plan.repeats or 1, plan.test_size or DEFAULT_TEST_SIZE
            self._splitter = self._random(share)
            self.description = f"{counted(self.count, 'random split')}, {100 * share:g}% held out"
        else:
            self.count = plan.folds or DEFAULT_FOLDS
            self._splitter = self._folds()
            self.description = f"{self.count}-fold cross-validation"
        if type(self._splitter).__name__.startswith("Stratified"):
            self.description += ", stratified"
        if self.groups is not None:
            self.description += f", keeping each of {self._units:,} groups together"

    def _too_few(self, purpose: str) -> InputError:
        units = counted(self._units, "row" if self.groups is None else "group")
        return InputError(f"The data has {units}, which is too few {purpose}.")

    def _folds(self) -> Any:
        from sklearn import model_selection  # It takes a second to load, and only splits need it.

        if self._units < self.count:
            raise self._too_few(f"for {self.count} folds. Use fewer folds")
        if (rare := (self._sizes > 0) & (self._sizes < self.count)).any():
            self.notes.append(
                f"Some folds test none of the classes with fewer than {self.count} rows: "
                f"{listing(self.labels.classes[rare].tolist())}."
            )
        stratify = self.plan.stratify and self._sizes.max() >= self.count
        if self.groups is None:
            kind = model_selection.StratifiedKFold if stratify else model_selection.KFold
        elif stratify and self._units <= MAX_BALANCED_GROUPS:
            kind = model_selection.StratifiedGroupKFold
        else:
            kind = model_selection.GroupKFold
        return kind(self.count, shuffle=True, random_state=self.plan.seed)

    def _random(self, share: float) -> Any:
        from sklearn import model_selection

        if math.ceil(share * self._units) >= self._units:
            raise self._too_few(f"to hold out {100 * share:g}% and train on the rest")
        kind = model_selection.ShuffleSplit
        if self.groups is not None:
            kind = model_selection.GroupShuffleSplit
        elif self.plan.stratify and self._prepare_strata(share):
            kind = model_selection.StratifiedShuffleSplit
        return kind(self.count, test_size=share, random_state=self.plan.seed)

    def _prepare_strata(self, share: float) -> bool:
        """Tell whether each class can have rows on both sides, setting aside those of one row."""
        n_rows, n_classes = self._sizes[self._sizes > 1].sum(), np.count_nonzero(self._sizes > 1)
        n_test = math.ceil(share * n_rows)
        if not 0 < n_classes <= min(n_test, n_rows - n_test):
            self.notes.append("The splits are not stratified: there are too few rows a class.")
            return False
        if (single := self._sizes == 1).any():
            self._always_train = single[self.labels.codes]
            names = listing(self.labels.classes[single].tolist())
            self.notes.append(f"Classes of one row are trained on, but never tested: {names}.")
        return True

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        drawn = np.flatnonzero(~self._always_train)
        splits = self._splitter.split(drawn, self.labels.codes[drawn], self.groups)
        for _ in range(self.count):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)  # `notes` names the rare classes.
                held = drawn[next(splits)[1]]
            is_held = np.zeros(len(self._always_train), bool)
            is_held[held] = True
            # Balancing groups of very different sizes can leave a fold empty.
            if 0 < len(held) < len(is_held):
                yield np.flatnonzero(~is_held), np.flatnonzero(is_held)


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

    def __init__(self, plan: SplitPlan, times: Floats, groups: Array | None) -> None:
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
        if groups is not None:
            self.description += " of other groups"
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
