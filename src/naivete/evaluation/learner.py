"""An estimator as a recipe: rows go in, and a new model comes out."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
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
        is_grouped = len(labels.groups) and has_fit_parameter(self.estimator, "groups")
        more = {"groups": labels.groups} if is_grouped else {}
        fitted = copy.copy(self.estimator).fit(dataset.data, labels.codes, weights, **more)
        model: Model = fitted.model_
        classes = labels.classes[model.classes]
        return replace(model, classes=classes, decision=self.decision).checked()

    def limited_to(self, table: Table, every: Sequence[Name]) -> "Learner":
        """Return the learner for some of `every` column, without what was asked of the others."""
        given = self.estimator.get_params(deep=False)
        kept: dict[str, Any] = {}
        if np.ndim(given.get("monotonic_cst")) == 1:
            given["monotonic_cst"] = dict(zip(every, given["monotonic_cst"], strict=False))
        for name in "columns", "monotonic_cst":
            if isinstance(given.get(name), Mapping):
                kept[name] = {
                    key: own for key, own in given[name].items() if key in table.positions
                }
        if isinstance(terms := given.get("interactions"), list | tuple | set):
            kept["interactions"] = [term for term in terms if table.positions.keys() >= set(term)]
        return replace(self, estimator=copy.copy(self.estimator).set_params(**kept))
