"""The methods of scikit-learn's five estimators: one type of term over all columns.

Field names are scikit-learn's parameter names, and error messages match its own.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, NoReturn

import numpy as np

from naivete.arrays import Floats
from naivete.core.batch import Batch
from naivete.core.data.arrow import ValueType
from naivete.core.data.blocks import Block, Name
from naivete.core.data.frames import as_table
from naivete.core.data.labels import Labels
from naivete.core.data.readings import COUNTS, FRACTIONS, Reading, above
from naivete.core.data.schema import Schema
from naivete.core.data.table import Table
from naivete.core.method import Ability, Method, check_amount, check_switch
from naivete.core.model import Model
from naivete.core.scoring import Scoring
from naivete.core.statistics.levels import LevelCounts
from naivete.core.statistics.moments import Moments
from naivete.core.statistics.sums import Sums
from naivete.core.table_model import TableModel
from naivete.core.terms import Terms
from naivete.errors import InputError, NegativeValueError
from naivete.records import field_values, record
from naivete.terms.categorical import CodeTerms
from naivete.terms.discrete import CountTerms
from naivete.terms.gaussian import GaussianTerms

# With force_alpha=False, scikit-learn raises a smaller alpha to this.
MIN_ALPHA = 1e-10


class DropInMethod(Method):
    kind: ClassVar[str]
    # Whether two sparse entries for one cell count the same as their sum.
    additive: ClassVar[bool] = False

    @property
    def abilities(self) -> tuple[Ability, ...]:
        return ("merge",)

    @property
    def reading(self) -> Any:
        """How linear terms read a cell, and None for the others."""
        return None

    def check_columns(self, n_columns: int) -> None:
        """Refuse settings that are given for another number of columns."""

    @abstractmethod
    def statistics(self, block: Block, labels: Labels) -> Any: ...

    @abstractmethod
    def terms(self, statistics: Any, columns: Sequence[Name]) -> Terms: ...

    def model(self, **fields: Any) -> "DropInModel":
        return DropInModel(method=self, **fields)

    def summarize(self, batch: Batch, schema: Schema | None = None) -> "DropInModel":
        table = batch.data
        names = None if table.positional else string_names(table.names)
        return self.summarize_block(table.numbers(table.names), batch.labels, names)

    def summarize_block(
        self, block: Block, labels: Labels, names: tuple[str, ...] | None
    ) -> "DropInModel":
        try:
            terms = self.terms(self.statistics(block, labels), names or range(block.n_columns))
        except NegativeValueError as error:
            raise self.negative(error) from None
        return DropInModel(labels.classes, labels.class_weights, self, (terms,))

    def negative(self, error: NegativeValueError) -> NegativeValueError:
        name = self.estimator_name
        return NegativeValueError(f"Negative values in data passed to {name} (input X). {error}")


def string_names(names: Any) -> Any:
    """scikit-learn keeps column names only if all are strings."""
    return names if all(type(name) is str for name in names) else None


@dataclass(frozen=True, eq=False)
class DropInModel(TableModel):
    """Its schema is made only when asked for, since a matrix may have millions of columns."""

    method: DropInMethod
    state: tuple[Any]
    schema: Schema = field(init=False, repr=False)

    def __post_init__(self) -> None:
        Model.__post_init__(self)  # The schema is made on first use.
        self.method.check_columns(self.n_columns)

    def __getattr__(self, name: str) -> Any:
        if name != "schema":
            raise AttributeError(name)
        names = tuple(self.state[0].columns)
        kinds = (self.method.kind,) * len(names)
        types: tuple[ValueType, ...] = ("number",)
        return vars(self).setdefault(
            name, Schema(names, kinds, types * len(names), self.names is None)
        )

    @cached_property
    def n_columns(self) -> int:
        return len(self.state[0].columns)

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        """The names of the columns, if training gave them any."""
        columns = self.state[0].columns
        return None if isinstance(columns, range) else columns

    def prepare(self, data: Any) -> Table:
        """It has no profiles: as in scikit-learn, any cell is taken for a number."""
        return self.schema.match(as_table(data))

    def prepare_one(self, row: Any) -> Mapping[Name, Any]:
        return self._as_mapping(row)

    def without(self, names: Sequence[Name]) -> NoReturn:
        raise InputError(
            f"{self.estimator_name} takes all of its columns. To do without some, leave their "
            "cells empty, or train a NaiveBayes."
        )

    def parameters(self) -> dict[str, Any]:
        return field_values(self.method)

    @property
    def scoring(self) -> Scoring:
        return self.described(None)

    @cached_property
    def priors(self) -> Floats:
        priors = super().priors
        # The complement rule takes no account of the priors that it was fitted with.
        is_ignored = isinstance(self.method, Complement) and self.decision.priors is None
        return np.ones(len(priors)) if is_ignored else priors

    def summarize(self, batch: Batch) -> "DropInModel":
        return self.method.summarize(batch)

    def merge(self, other: "DropInModel") -> "DropInModel":
        mine, theirs = self.method, other.method
        if type(theirs) is not type(mine):
            raise InputError(f"Cannot merge {mine.estimator_name} with {theirs.estimator_name}.")
        if self.n_columns != other.n_columns or self.names != (other.names or self.names):
            raise InputError("Cannot merge models that were fitted on different columns.")
        if getattr(mine, "binarize", None) != getattr(theirs, "binarize", None):
            raise InputError("Cannot merge counts that were made with different binarize values.")
        if other.names != self.names:
            other = replace(other, state=(replace(other.state[0], columns=self.names),))
        return Model.merge(self, other)


def _given_priors(priors: Any, n_classes: int) -> Floats:
    shares = np.asarray(priors, dtype=np.float64)
    if shares.shape != (n_classes,):
        raise InputError("Number of priors must match number of classes.")
    if not (shares.min() >= 0 and 0 < shares.sum() < np.inf):
        raise InputError("Priors must be non-negative, finite and not all zero.")
    return shares


@record("GaussianNB")
class Gaussian(DropInMethod):
    estimator_name: ClassVar[str] = "GaussianNB"
    kind: ClassVar[str] = "gaussian"

    priors: Any
    var_smoothing: float

    def __post_init__(self) -> None:
        check_amount("var_smoothing", self.var_smoothing)

    @property
    def smoothing(self) -> float:
        return 0.0

    def statistics(self, block: Block, labels: Labels) -> Moments:
        return Moments.of(block, labels)

    def terms(self, statistics: Moments, columns: Sequence[Name]) -> Terms:
        varied = np.ones(len(columns), bool)
        return GaussianTerms(self.kind, columns, statistics, varied, self.var_smoothing)

    def class_priors(self, class_weights: Floats) -> Floats:
        if self.priors is None:
            return np.asarray(class_weights / class_weights.sum())
        shares = _given_priors(self.priors, len(class_weights))
        if not np.isclose(shares.sum(), 1.0):
            raise InputError("The sum of the priors should be 1.")
        return shares


@dataclass(frozen=True, eq=False)
class Discrete(DropInMethod):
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


@record("MultinomialNB")
class Multinomial(Discrete):
    estimator_name: ClassVar[str] = "MultinomialNB"
    kind: ClassVar[str] = "counts"
    additive: ClassVar[bool] = True

    @property
    def reading(self) -> Reading:
        return COUNTS

    @property
    def rule(self) -> str:
        return "counts"

    def statistics(self, block: Block, labels: Labels) -> Sums:
        return Sums(Sums.of(block, labels, COUNTS).sums)

    def terms(self, statistics: Sums, columns: Sequence[Name]) -> Terms:
        return CountTerms(self.rule, columns, statistics)


@record("ComplementNB")
class Complement(Multinomial):
    estimator_name: ClassVar[str] = "ComplementNB"

    norm: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        check_switch("norm", self.norm)

    @property
    def rule(self) -> str:
        return "normed complement" if self.norm else "complement"


@record("BernoulliNB")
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

    def statistics(self, block: Block, labels: Labels) -> Sums:
        return Sums.of(block, labels, self.reading)

    def terms(self, statistics: Sums, columns: Sequence[Name]) -> Terms:
        return CountTerms(self.kind, columns, statistics, self.reading)


@record("CategoricalNB")
class Categorical(Discrete):
    estimator_name: ClassVar[str] = "CategoricalNB"
    kind: ClassVar[str] = "categorical"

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

    def statistics(self, block: Block, labels: Labels) -> LevelCounts:
        return CodeTerms.count(block, labels)

    def terms(self, statistics: LevelCounts, columns: Sequence[Name]) -> Terms:
        return CodeTerms(columns, statistics, self.min_categories)
