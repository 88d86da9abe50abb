"""An estimator as a recipe: rows go in, and a new model comes out."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from naivete.core.batch import Batch
from naivete.core.data.table import Table
from naivete.core.decision import Decision
from naivete.core.model import Model
from naivete.errors import InputError


@dataclass(frozen=True)
class Learner:
    """Priors and costs are set after the fit, because a fold may lack a class that they name."""

    estimator: Any
    decision: Decision

    @classmethod
    def of(cls, estimator: Any) -> "Learner":
        arguments = estimator.get_params(deep=False)
        if "costs" in arguments:
            decision = Decision(arguments["priors"], arguments["costs"])
            return cls(copy.copy(estimator).set_params(priors=None, costs=None), decision)
        # A drop-in has no such arguments, but a fitted one may come from `with_costs`.
        fitted = getattr(estimator, "model_", None)
        return cls(copy.copy(estimator), Decision() if fitted is None else fitted.decision)

    @property
    def is_tuned(self) -> bool:
        """Whether what a column says depends on which others are there."""
        return bool(self.estimator.method().is_tuned)

    def with_alpha(self, alpha: float) -> "Learner":
        if not hasattr(self.estimator, "alpha"):
            raise InputError(f"{type(self.estimator).__name__} has no smoothing constant alpha.")
        return replace(self, estimator=copy.copy(self.estimator).set_params(alpha=alpha))

    def fit(self, dataset: Batch) -> Model:
        labels = dataset.labels
        weights = labels.weights if len(labels.weights) else None
        # The codes stand in for the labels, which would otherwise be hashed again in each fold.
        model: Model = copy.copy(self.estimator).fit(dataset.data, labels.codes, weights).model_
        classes = labels.classes[model.classes]
        return replace(model, classes=classes, decision=self.decision).checked()

    def limited_to(self, table: Table) -> "Learner":
        """Return the learner for some of the columns, without the kinds chosen for the others."""
        chosen = getattr(self.estimator, "columns", None)
        if not isinstance(chosen, Mapping):
            return self
        kinds = {name: kind for name, kind in chosen.items() if name in table.positions}
        return replace(self, estimator=copy.copy(self.estimator).set_params(columns=kinds))
