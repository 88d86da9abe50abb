"""The estimator for tables and text."""

from dataclasses import replace
from typing import Any, Self

from sklearn.utils.metaestimators import available_if

from naivete.data.labels import encode_labels, unite_classes
from naivete.data.schema import ChosenKinds
from naivete.errors import InputError
from naivete.estimators.base import flat_labels
from naivete.estimators.table_base import TableEstimator
from naivete.models.decision import Costs, Decision, Priors
from naivete.models.plain import PlainModel
from naivete.models.table_model import NaiveBayesModel, TableSettings, make_batch
from naivete.models.training import train

NOT_PLAIN = (
    "The default model is tuned on all of its rows at once, so it cannot learn more, forget or "
    "merge. Use NaiveBayes(plain=True), or fit on files with `naivete train`, which streams them."
)


class PlainOnlyError(InputError, AttributeError):
    """Also an AttributeError, because scikit-learn asks `hasattr(model, "partial_fit")`."""


class NaiveBayes(TableEstimator[NaiveBayesModel]):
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

    @available_if(lambda self: self.plain)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows. New classes and categories are added, so `classes` is optional."""
        settings, decision = self.settings()
        batch = make_batch(X, flat_labels(y), sample_weight)
        if self.__sklearn_is_fitted__():
            model = replace(self._plain_model(), settings=settings).update(batch)
        else:
            model = PlainModel.of(batch, settings)
        if classes is not None:
            every, places, _ = unite_classes(model.classes, encode_labels(classes)[0])
            model = model.with_classes(every, places)
        self.model_ = replace(model, decision=decision).checked()
        return self

    def __getattr__(self, name: str) -> Any:
        # Reached when the normal look-up fails, and here to give the cause of that.
        if name == "partial_fit":
            raise PlainOnlyError(NOT_PLAIN)
        return object.__getattribute__(self, name)

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take back rows that a plain model learned by mistake."""
        self.model_ = (
            self._plain_model().forget(make_batch(X, flat_labels(y), sample_weight)).checked()
        )
        return self

    def merge(self, other: "NaiveBayes") -> Self:
        """Return a plain model as if fitted on the rows of both, with this one's settings."""
        if not isinstance(other, NaiveBayes):
            raise InputError(f"Cannot merge NaiveBayes with {type(other).__name__}.")
        return self._holding(self._plain_model().merge(other._plain_model()).checked())

    def _plain_model(self) -> PlainModel:
        if not self.plain or not isinstance(self._fitted, PlainModel):
            raise PlainOnlyError(NOT_PLAIN)
        return self._fitted
