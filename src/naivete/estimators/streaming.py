"""`partial_fit` and `merge`, for the estimators to which classes may come late."""

from dataclasses import replace
from typing import Any, Self

from sklearn.utils.metaestimators import available_if

from naivete.core.data.labels import encode_labels
from naivete.errors import InputError
from naivete.estimators.base import Estimator, Held, flat_labels
from naivete.models.decision import Costs, Decision, Priors
from naivete.models.mergeable import Mergeable


class PlainOnlyError(InputError, AttributeError):
    """Also an AttributeError, because scikit-learn asks `hasattr(model, "partial_fit")`."""


class Streaming(Estimator[Held]):
    plain: bool
    priors: Priors
    costs: Costs

    def _updated(self, earlier: Any, X: Any, y: Any, weights: Any) -> Mergeable:
        """Return the model of these rows and of those of the `earlier` model, if there is one."""
        raise NotImplementedError

    @available_if(lambda self: self.plain)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows. New classes and categories are added, so `classes` is optional."""
        decision, labels = Decision(self.priors, self.costs), flat_labels(y)

        def learn(earlier: Any) -> Any:
            model: Any = self._updated(earlier and self._mergeable(), X, labels, sample_weight)
            if classes is not None:
                model = model.with_classes(encode_labels(classes)[0])
            return replace(model, decision=decision)

        return self._advance(learn)

    def __getattr__(self, name: str) -> Any:
        if name == "partial_fit":  # Hidden by `available_if`, whose error gives no cause.
            raise self._plain_only()
        return object.__getattribute__(self, name)

    def merge(self, other: Self) -> Self:
        """Return a new estimator, as if fitted on the rows of both, with this one's settings."""
        mine = self._mergeable()
        if not isinstance(other, Streaming) or type(other._mergeable()) is not type(mine):
            raise InputError(f"Cannot merge {type(self).__name__} with {type(other).__name__}.")
        return self._holding(mine.merge(other._fitted).checked())

    def _mergeable(self) -> Any:
        if not self.plain or not isinstance(self._fitted, Mergeable):
            raise self._plain_only()
        return self._fitted

    def _plain_only(self) -> PlainOnlyError:
        return PlainOnlyError(
            "The default model is tuned on all of its rows at once, so it cannot learn more, "
            f"forget or merge. Use {type(self).__name__}(plain=True), or fit again on all of them: "
            "`naivete train` streams files that do not fit in memory."
        )
