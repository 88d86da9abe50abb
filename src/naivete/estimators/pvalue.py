"""The estimator that multiplies p-values."""

from typing import Any

from naivete.arrays import Floats
from naivete.core.data.blocks import Name
from naivete.core.data.schema import ChosenKinds
from naivete.core.decision import Costs, Priors
from naivete.estimators.learning import TableEstimator
from naivete.training.methods.pvalue import PValueMethod, PValueModel


class PValueClassifier(TableEstimator[PValueModel]):
    """Choose the class in which a row's numbers are least surprising.

    Each class has a Gaussian in each column of numbers. A row's score is the product of its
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

    Examples
    --------
    >>> model = PValueClassifier().fit([[1], [2], [3], [11], [12], [13]], list("aaabbb"))
    >>> (model.typicality([[2], [100]]) > 0.05).tolist()
    [[True, False], [False, False]]
    """

    plain = True  # Nothing is tuned, so it always streams and merges.

    def __init__(
        self, *, columns: ChosenKinds = None, priors: Priors = None, costs: Costs = None
    ) -> None:
        self.columns = columns
        self.priors = priors
        self.costs = costs

    def method(self) -> PValueMethod:
        return PValueMethod(self.columns)

    def p_values(self, X: Any) -> Floats:
        """Return two-sided p-values indexed [row, column, class], and NaN for a missing cell."""
        return self._fitted.p_values(X)

    def typicality(self, X: Any) -> Floats:
        """Return one p-value for each row and class. A row that fits no class is low in all."""
        return self._fitted.typicality(X)

    @property
    def columns_(self) -> list[Name]:
        return self._fitted.terms
