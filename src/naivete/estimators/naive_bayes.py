"""The estimator for tables and text."""

from typing import Any, Self

from naivete.core.data.schema import ChosenKinds
from naivete.core.decision import Costs, Priors
from naivete.core.table_model import TableModel
from naivete.estimators.learning import TableEstimator
from naivete.training.methods.naive_bayes import NaiveBayesMethod


class NaiveBayes(TableEstimator[TableModel]):
    """Naive Bayes for a table of mixed columns, or for a list of texts.

    It takes a pandas, polars or Arrow frame, a 2-D array, or a list of texts.

    Parameters
    ----------
    plain : bool, default=False
        The textbook model exactly, which has `partial_fit`, `forget` and `merge`. By default the
        model is tuned on the training rows instead, which is far more accurate.
    alpha : float, default=1.0
        Smoothing: what is added to each count.
    columns : mapping or str, optional
        The kind of some columns, or one kind for all: "gaussian", "binned", "bernoulli",
        "poisson", "counts", "categorical", "text" or "ignore". The others are inferred.
    interactions : int, optional
        The most terms of several columns that the default model may add. 0 adds none.
    priors : "balanced" or mapping, optional
        Each label's share in the rows to be predicted, if not that in the training rows.
    costs : mapping, optional
        The cost of missing each label, 1 if not given. It moves decisions, not probabilities.

    Attributes
    ----------
    classes_, class_count_ : the sorted labels, and the weight of each in training.
    column_kinds_ : what each column was taken to be.
    notes_ : sentences on what training left out or guessed.

    Examples
    --------
    >>> pets = {"kg": [3.5, 4.0, 21.0, 30.0], "sound": ["meow", "meow", "woof", "woof"]}
    >>> model = NaiveBayes().fit(pets, ["cat", "cat", "dog", "dog"])
    >>> model.predict_one({"kg": 25.0, "sound": "woof"})
    'dog'
    """

    def __init__(
        self,
        *,
        plain: bool = False,
        alpha: float = 1.0,
        columns: ChosenKinds = None,
        interactions: int | None = None,
        priors: Priors = None,
        costs: Costs = None,
    ) -> None:
        self.plain = plain
        self.alpha = alpha
        self.columns = columns
        self.interactions = interactions
        self.priors = priors
        self.costs = costs

    def method(self) -> NaiveBayesMethod:
        return NaiveBayesMethod(self.plain, self.alpha, self.columns, self.interactions)

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take back rows that a plain model learned by mistake."""
        return self._forget(X, y, sample_weight)
