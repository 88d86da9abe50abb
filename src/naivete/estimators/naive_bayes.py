"""The estimator for tables and text."""

from dataclasses import replace
from typing import Any, Self

from naivete.core.data.schema import ChosenKinds
from naivete.estimators.base import flat_labels
from naivete.estimators.streaming import Streaming
from naivete.estimators.table_base import TableEstimator
from naivete.models.decision import Costs, Decision, Priors
from naivete.models.plain import PlainModel
from naivete.models.table_model import NaiveBayesModel, TableSettings, make_batch
from naivete.models.training import train


class NaiveBayes(TableEstimator[NaiveBayesModel], Streaming[NaiveBayesModel]):
    """Naive Bayes for a table of mixed columns, or for a list of texts.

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

    def settings(self) -> tuple[TableSettings, Decision]:
        """Return the checked arguments."""
        settings = TableSettings(self.plain, self.alpha, self.columns, self.interactions)
        return settings, Decision(self.priors, self.costs)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a pandas, polars or Arrow frame, a 2-D array, or a list of texts."""
        settings, decision = self.settings()
        batch = make_batch(X, flat_labels(y), sample_weight)
        self.model_ = train(lambda: [batch], settings, decision)
        return self

    def _updated(self, earlier: PlainModel | None, X: Any, y: Any, weights: Any) -> PlainModel:
        settings, batch = self.settings()[0], make_batch(X, y, weights)
        if earlier is None:
            return PlainModel.of(batch, settings)
        return replace(earlier, settings=settings).update(batch)

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take back rows that a plain model learned by mistake."""
        batch = make_batch(X, flat_labels(y), sample_weight)
        return self._advance(lambda _: self._mergeable().forget(batch))
