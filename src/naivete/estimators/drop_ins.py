"""scikit-learn's five naive Bayes estimators: their parameters and fitted attributes."""

from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.estimators.base import read_only
from naivete.estimators.drop_in_base import DropIn
from naivete.models import drop_in_families as families


class GaussianNB(DropIn):
    """A bell curve for each class and column. Replaces scikit-learn's class of this name.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), optional
        The share of each class, if not that in the training rows.
    var_smoothing : float, default=1e-9
        This share of the largest column variance is added to every variance.
    """

    _family = families.Gaussian

    def __init__(self, *, priors: Any = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    @property
    def _bells(self) -> Any:
        model: Any = self._fitted
        return model.family.bells(model.statistics, model.class_weights)

    @property
    def theta_(self) -> Floats:
        return read_only(self._bells.mean.T)

    @property
    def var_(self) -> Floats:
        return read_only(self._bells.variance.T)

    @property
    def epsilon_(self) -> float:
        model: Any = self._fitted
        return float(model.family.epsilon(model.statistics))

    @property
    def class_prior_(self) -> Floats:
        return read_only(self._fitted.priors)


class _DiscreteNB(DropIn):
    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        tags.input_tags.positive_only = self._family is not families.Bernoulli
        tags.input_tags.categorical = self._family is families.Categorical
        return tags

    @property
    def _form(self) -> Any:
        return self._fitted.parts[0].form

    @property
    def class_log_prior_(self) -> Floats:
        model = self._fitted
        is_chosen = model.decision.priors is not None
        priors = model.priors if is_chosen else model.family.class_priors(model.class_weights)
        with np.errstate(divide="ignore"):
            return read_only(np.log(priors))


class _CountingNB(_DiscreteNB):
    @property
    def feature_count_(self) -> Floats:
        model: Any = self._fitted
        return read_only(model.statistics.sums.T)

    @property
    def feature_log_prob_(self) -> Floats:
        form = self._form
        return read_only((form.weights if form.offsets is None else form.weights + form.offsets).T)


class MultinomialNB(_CountingNB):
    """Naive Bayes for counts, such as of words. Replaces scikit-learn's class of this name.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        What is added to each count. 0 gives the limit as it falls.
    force_alpha : bool, default=True
        If False, an alpha below 1e-10 is raised to that, with a warning.
    fit_prior : bool, default=True
        If False, all classes are equally likely beforehand.
    class_prior : array-like of shape (n_classes,), optional
        The share of each class, if not that in the training rows.
    """

    _family = families.Multinomial


class ComplementNB(_CountingNB):
    """Naive Bayes for counts in unbalanced classes. Replaces scikit-learn's class of this name.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`, though the priors take no part in predictions.
    norm : bool, default=False
        Whether each class's weights are scaled to sum to 1.
    """

    _family = families.Complement

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        norm: bool = False,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.norm = norm

    @property
    def feature_all_(self) -> Floats:
        return read_only(self.feature_count_.sum(axis=0))


class BernoulliNB(_CountingNB):
    """Naive Bayes for yes-or-no columns. Replaces scikit-learn's class of this name.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`.
    binarize : float or None, default=0.0
        A cell above this is a yes. With None, cells must lie from 0 to 1.
    """

    _family = families.Bernoulli

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.binarize = binarize


class CategoricalNB(_DiscreteNB):
    """Naive Bayes for category codes 0, 1, 2, ... Replaces scikit-learn's class of this name.

    A code higher than any in training gives no evidence.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`, with one alpha for all columns.
    min_categories : int or array-like of shape (n_features,), optional
        The fewest categories that each column is taken to have.
    """

    _family = families.Categorical

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        min_categories: Any = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.min_categories = min_categories

    @property
    def n_categories_(self) -> Array:
        return read_only(np.diff(self._form.starts))

    @property
    def category_count_(self) -> list[Floats]:
        model: Any = self._fitted
        return [read_only(counts.T) for counts in model.family.levels(model.statistics).split()]

    @property
    def feature_log_prob_(self) -> list[Floats]:
        form = self._form
        return [read_only(table.T) for table in np.split(form.table, form.starts[1:-1])]
