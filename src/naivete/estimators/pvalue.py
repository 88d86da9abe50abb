"""The estimator that multiplies p-values."""

from dataclasses import replace
from typing import Any, Self

from naivete.arrays import Floats
from naivete.data.blocks import Name
from naivete.data.labels import encode_labels, unite_classes
from naivete.data.schema import ChosenKinds
from naivete.errors import InputError
from naivete.estimators.base import flat_labels
from naivete.estimators.table_base import TableEstimator
from naivete.models.decision import Costs, Decision, Priors
from naivete.models.pvalue import PValueModel, train_pvalue
from naivete.models.table_model import make_batch


class PValueClassifier(TableEstimator[PValueModel]):
    """Choose the class in which a row's numbers are least surprising.

    Each class has a bell curve in each column of numbers. A row's score is the product of its
    two-sided tail probabilities. `predict_proba` gives each class's share of those products,
    which ranks the classes but is not a posterior probability.

    Parameters
    ----------
    columns : mapping, optional
        Columns to "ignore". Those that do not hold numbers are left out anyway.
    priors : mapping, optional
        Shares that multiply the products. By default all classes count alike.
    costs : mapping, optional
        The cost of missing each label, 1 if not given. It moves decisions, not scores.

    Attributes
    ----------
    classes_, class_count_ : the sorted labels, and the weight of each in training.
    columns_ : the columns that are used, in the order of `p_values`.
    column_kinds_ : what each column was taken to be.
    notes_ : sentences on what training left out.
    """

    def __init__(
        self, *, columns: ChosenKinds = None, priors: Priors = None, costs: Costs = None
    ) -> None:
        self.columns = columns
        self.priors = priors
        self.costs = costs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a frame or a 2-D array. A row of weight 2 counts as two rows."""
        batch = make_batch(X, flat_labels(y), sample_weight)
        self.model_ = train_pvalue([batch], self.columns, Decision(self.priors, self.costs))
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows. New classes are added, so `classes` is optional."""
        batch = make_batch(X, flat_labels(y), sample_weight)
        is_fitted = self.__sklearn_is_fitted__()
        model = self.model_.update(batch) if is_fitted else PValueModel.of(batch, self.columns)
        if classes is not None:
            model = model.with_classes(*unite_classes(model.classes, encode_labels(classes)[0])[:2])
        self.model_ = replace(model, decision=Decision(self.priors, self.costs)).checked()
        return self

    def merge(self, other: "PValueClassifier") -> Self:
        """Return a new estimator, as if fitted on the rows of both, with this one's settings."""
        if not isinstance(other, PValueClassifier):
            raise InputError(f"Cannot merge PValueClassifier with {type(other).__name__}.")
        return self._holding(self._fitted.merge(other._fitted).checked())

    def p_values(self, X: Any) -> Floats:
        """Return two-sided p-values indexed [row, column, class], and NaN for a missing cell."""
        return self._fitted.p_values(X)

    def typicality(self, X: Any) -> Floats:
        """Return one p-value for each row and class. A row that fits no class is low in all."""
        return self._fitted.typicality(X)

    @property
    def columns_(self) -> list[Name]:
        return self._fitted.terms
