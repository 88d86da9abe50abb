"""The settings of scikit-learn's five estimators, and what each makes of its statistics.

Field names are scikit-learn's parameter names, and error messages match its own.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any, ClassVar, TypeAlias

import numpy as np

from naivete.arrays import Floats
from naivete.core.data.blocks import Block, Name, densified
from naivete.core.data.labels import Labels
from naivete.core.data.readings import COUNTS, FRACTIONS, Reading, above
from naivete.core.forms.linear import Linear
from naivete.core.statistics.levels import LevelCounts, code_sizes
from naivete.core.statistics.moments import Moments
from naivete.core.statistics.sums import Sums
from naivete.errors import InputError
from naivete.families import discrete
from naivete.families.gaussian import Bells, smoothed_bells
from naivete.models import textbook
from naivete.models.column_parts import CountsPart, NumberPart
from naivete.models.part import TermTable
from naivete.models.table_model import check_amount, check_switch
from naivete.records import record

Statistics: TypeAlias = Moments | Sums | LevelCounts

# With force_alpha=False, scikit-learn raises a smaller alpha to this.
MIN_ALPHA = 1e-10
# Bernoulli columns beyond this many are a bag of words, and explain themselves as one term.
MAX_BERNOULLI_TERMS = 10_000


class Family(ABC):
    estimator_name: ClassVar[str]
    kind: ClassVar[str]
    statistics_type: ClassVar[type]
    # Whether two sparse entries for one cell count the same as their sum.
    additive: ClassVar[bool] = False

    @property
    def reading(self) -> Any:
        """How a linear family reads a cell, and None for the others."""
        return None

    @abstractmethod
    def summarize(self, block: Block, labels: Labels) -> Statistics: ...

    @abstractmethod
    def part(self, statistics: Any, class_weights: Floats, names: Sequence[Name]) -> NumberPart: ...

    @abstractmethod
    def class_priors(self, class_weights: Floats) -> Floats: ...

    def check_columns(self, n_columns: int) -> None:  # noqa: B027
        """Refuse settings that are given for another number of columns."""


def _given_priors(priors: Any, n_classes: int) -> Floats:
    shares = np.asarray(priors, dtype=np.float64)
    if shares.shape != (n_classes,):
        raise InputError("Number of priors must match number of classes.")
    if not (shares.min() >= 0 and 0 < shares.sum() < np.inf):
        raise InputError("Priors must be non-negative, finite and not all zero.")
    return shares


@record("gaussian-family")
class Gaussian(Family):
    estimator_name: ClassVar[str] = "GaussianNB"
    kind: ClassVar[str] = "gaussian"
    statistics_type: ClassVar[type] = Moments

    priors: Any
    var_smoothing: float

    def __post_init__(self) -> None:
        check_amount("var_smoothing", self.var_smoothing)

    def summarize(self, block: Block, labels: Labels) -> Moments:
        return Moments.of(block, labels)

    def epsilon(self, moments: Moments) -> float:
        return float(self.var_smoothing * moments.pooled().variance.max())

    def bells(self, moments: Moments, class_weights: Floats) -> Bells:
        return smoothed_bells(moments, class_weights, self.epsilon(moments))

    def part(self, statistics: Moments, class_weights: Floats, names: Sequence[Name]) -> NumberPart:
        bells = self.bells(statistics, class_weights)
        tables = partial(textbook.gaussian_tables, names, bells, statistics.weight)
        return NumberPart(bells.form(), names, tables)

    def class_priors(self, class_weights: Floats) -> Floats:
        if self.priors is None:
            return np.asarray(class_weights / class_weights.sum())
        shares = _given_priors(self.priors, len(class_weights))
        if not np.isclose(shares.sum(), 1.0):
            raise InputError("The sum of the priors should be 1.")
        return shares


@record("discrete-family")
class Discrete(Family):
    statistics_type: ClassVar[type] = Sums

    alpha: Any
    force_alpha: bool
    fit_prior: bool
    class_prior: Any

    def __post_init__(self) -> None:
        check_switch("force_alpha", self.force_alpha)
        check_switch("fit_prior", self.fit_prior)
        if isinstance(self.alpha, Real | str) or not hasattr(self.alpha, "__len__"):
            check_amount("alpha", self.alpha)
        elif not all(0 <= value < np.inf for value in np.ravel(self.alpha).tolist()):
            raise InputError("All values in alpha must be greater than 0.")

    def check_columns(self, n_columns: int) -> None:
        if not isinstance(self.alpha, Real) and np.shape(self.alpha) != (n_columns,):
            raise InputError(
                "When alpha is an array, it should contains `n_features`. "
                f"Got {len(self.alpha)} elements instead of {n_columns}."
            )

    @property
    def raises_alpha(self) -> bool:
        return not self.force_alpha and bool(np.min(self.alpha) < MIN_ALPHA)

    @property
    def smoothing(self) -> Any:
        """`alpha` as it is used: a number, or a column of one for each column."""
        alpha = np.maximum(self.alpha, 0.0 if self.force_alpha else MIN_ALPHA)
        return alpha[:, np.newaxis] if alpha.ndim else float(alpha)

    def class_priors(self, class_weights: Floats) -> Floats:
        if self.class_prior is not None:
            return _given_priors(self.class_prior, len(class_weights))
        shares = class_weights if self.fit_prior else np.ones(len(class_weights))
        return np.asarray(shares / shares.sum())


@record("multinomial-family")
class Multinomial(Discrete):
    estimator_name: ClassVar[str] = "MultinomialNB"
    kind: ClassVar[str] = "counts"
    additive: ClassVar[bool] = True

    @property
    def reading(self) -> Reading:
        return COUNTS

    def summarize(self, block: Block, labels: Labels) -> Sums:
        return Sums(Sums.of(block, labels, self.reading).sums)

    def form(self, counts: Floats) -> Linear:
        return discrete.multinomial(counts, self.smoothing)

    def part(self, statistics: Sums, class_weights: Floats, names: Sequence[Name]) -> NumberPart:
        form = self.form(statistics.sums)
        table = partial(textbook.counts_table, "counts", names, statistics.sums, form.weights)
        return CountsPart(form, names, lambda: [table(class_weights)])


@record("complement-family")
class Complement(Multinomial):
    estimator_name: ClassVar[str] = "ComplementNB"

    norm: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        check_switch("norm", self.norm)

    def form(self, counts: Floats) -> Linear:
        return discrete.complement(counts, self.smoothing, norm=self.norm)


@record("bernoulli-family")
class Bernoulli(Discrete):
    estimator_name: ClassVar[str] = "BernoulliNB"
    kind: ClassVar[str] = "bernoulli"

    binarize: float | None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.binarize is not None:
            check_amount("binarize", self.binarize)

    @property
    def reading(self) -> Reading:
        return FRACTIONS if self.binarize is None else above(self.binarize)

    def summarize(self, block: Block, labels: Labels) -> Sums:
        return Sums.of(block, labels, self.reading)

    def part(self, statistics: Sums, class_weights: Floats, names: Sequence[Name]) -> NumberPart:
        ones, observed = statistics.sums, statistics.observed(class_weights)
        form = discrete.bernoulli(ones, observed, self.smoothing, self.reading)
        tables = partial(textbook.bernoulli_tables, names, form, ones, observed)
        return (NumberPart if len(names) <= MAX_BERNOULLI_TERMS else CountsPart)(
            form, names, tables
        )


@record("categorical-family")
class Categorical(Discrete):
    estimator_name: ClassVar[str] = "CategoricalNB"
    kind: ClassVar[str] = "categorical"
    statistics_type: ClassVar[type] = LevelCounts

    min_categories: Any

    def __post_init__(self) -> None:
        check_amount("alpha", self.alpha)
        super().__post_init__()

    def check_columns(self, n_columns: int) -> None:
        if self.min_categories is None:
            return
        fewest = np.asarray(self.min_categories)
        if fewest.dtype.kind not in "iu":
            raise InputError(f"'min_categories' should have integral type. Got {fewest.dtype}.")
        if fewest.shape not in ((), (1,), (n_columns,)):
            raise InputError(
                f"'min_categories' should have shape ({n_columns},) when an array-like is "
                f"provided. Got {fewest.shape} instead."
            )
        if not fewest.ndim and fewest < 1:
            raise InputError(f"'min_categories' must be 1 or more, not {fewest}.")

    def summarize(self, block: Block, labels: Labels) -> LevelCounts:
        block = densified(block)
        return LevelCounts.of(block, labels, code_sizes(block)).trimmed()

    def levels(self, statistics: LevelCounts) -> LevelCounts:
        fewest = 1 if self.min_categories is None else np.asarray(self.min_categories, np.int64)
        return statistics.widened(np.maximum(statistics.sizes, fewest))

    def part(
        self, statistics: LevelCounts, class_weights: Floats, names: Sequence[Name]
    ) -> NumberPart:
        levels = self.levels(statistics)
        form = discrete.categorical(levels, self.smoothing, strict=True)

        def tables() -> list[TermTable]:
            values = [list(map(str, range(size))) for size in levels.sizes]
            return textbook.categorical_tables(names, values, levels, form)

        return NumberPart(form, names, tables)
