"""The estimator for tables and text."""

from typing import Any, Self

import numpy as np

from naivete.core.batch import make_batch
from naivete.core.data.frames import as_table
from naivete.core.data.schema import ChosenKinds
from naivete.core.decision import Costs, Priors
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.estimators.base import flat_labels
from naivete.estimators.learning import TableEstimator
from naivete.training.config import DEFAULT
from naivete.training.methods.naive_bayes import Directions, Interactions, NaiveBayesMethod
from naivete.training.sample import draw_unlabeled


class NaiveBayes(TableEstimator[TableModel]):
    """Naive Bayes for a table of mixed columns, or for a list of texts.

    It takes a pandas, polars or Arrow frame, a 2-D array, or a list of texts.

    Parameters
    ----------
    plain : bool, default=False
        The textbook model exactly, which can also `forget` and `merge`. By default the
        model is tuned on the training rows instead, which is far more accurate.
    alpha : float, default=1.0
        Smoothing: what is added to each count.
    columns : mapping or str, optional
        The kind of some columns, or one kind for all: "gaussian", "binned", "bernoulli",
        "poisson", "counts", "categorical", "text" or "ignore". The others are inferred.
    max_order : int, optional
        The most columns in one table of the default model: 1 for single columns, 2 for pairs too.
        By default it takes whatever pays.
    interactions : int or list of tuples, optional
        The most tables of several columns that it may add, or exactly which, by their columns.
    monotonic_cst : mapping, optional
        For two classes: +1 for a column whose rise must never lower the chance of `classes_[1]`,
        and -1 for one whose rise must never raise it.
    random_state : int, default=0
        Seeds the folds and the search. The same rows in any order give the same model.
    priors : "balanced" or mapping, optional
        Each label's share in the rows to be predicted, if not that in the training rows.
    costs : mapping, optional
        The cost of missing each label, 1 if not given. It moves decisions, not probabilities.

    Attributes
    ----------
    classes_, class_count_ : the sorted labels, and the weight of each in training.
    column_kinds_ : what each column was taken to be.
    feature_importances_ : each column's share in the evidence.
    notes_ : sentences on what training left out or guessed.

    Examples
    --------
    >>> pets = {"kg": [3.5, 4.0, 21.0, 30.0], "sound": ["meow", "meow", "woof", "woof"]}
    >>> model = NaiveBayes().fit(pets, ["cat", "cat", "dog", "dog"])
    >>> model.predict_one({"kg": 25.0, "sound": "woof"})
    'dog'
    """

    _updates_when_tuned = True

    def __init__(
        self,
        *,
        plain: bool = False,
        alpha: float = 1.0,
        columns: ChosenKinds = None,
        max_order: int | None = None,
        interactions: Interactions = None,
        monotonic_cst: Directions = None,
        random_state: Any = 0,
        priors: Priors = None,
        costs: Costs = None,
    ) -> None:
        self.plain = plain
        self.alpha = alpha
        self.columns = columns
        self.max_order = max_order
        self.interactions = interactions
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state
        self.priors = priors
        self.costs = costs

    def method(self) -> NaiveBayesMethod:
        shape = self.interactions, self.max_order, self.monotonic_cst
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        return NaiveBayesMethod(self.plain, self.alpha, self.columns, *shape, seed)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, unlabeled: Any = None
    ) -> Self:
        """Learn from the rows and their labels, starting anew.

        A row of weight n counts as n rows. Rows with the same value in `groups`, such as those of
        one customer, are held out together, so that the model is tuned for new customers.
        `unlabeled` has more rows like `X`, which count as far as the labelled ones bear them out.
        """
        batch = make_batch(X, flat_labels(y), sample_weight, groups)
        if unlabeled is None:
            return self._fit(batch)
        if self.plain:
            raise InputError("The plain model counts labelled rows only. Use the default model.")
        return self._fit(batch, draw_unlabeled([as_table(unlabeled)], DEFAULT))

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take back rows that a plain model learned by mistake."""
        return self._forget(X, y, sample_weight)
