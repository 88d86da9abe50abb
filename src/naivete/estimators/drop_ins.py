"""scikit-learn's five naive Bayes estimators: their parameters and fitted attributes."""

from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.estimators.base import read_only
from naivete.estimators.drop_in_base import DropIn
from naivete.training.methods import drop_ins as methods


class GaussianNB(DropIn):
    """A Gaussian for each class and column. Replaces scikit-learn's class of this name.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), optional
        The share of each class, if not that in the training rows.
    var_smoothing : float, default=1e-9
        This share of the largest column variance is added to every variance.

    Examples
    --------
    >>> model = GaussianNB().fit([[1.0], [3.0], [7.0], [9.0]], ["a", "a", "b", "b"])
    >>> model.theta_.tolist(), model.predict([[4.0]]).tolist()
    ([[2.0], [8.0]], ['a'])
    """

    _method = methods.Gaussian

    def __init__(self, *, priors: Any = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    @property
    def theta_(self) -> Floats:
        return read_only(self._part.form.mean.T)

    @property
    def var_(self) -> Floats:
        return read_only(self._part.variance.T)

    @property
    def epsilon_(self) -> float:
        return float(self._fitted.state[0].epsilon)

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
        tags.input_tags.positive_only = self._method is not methods.Bernoulli
        tags.input_tags.categorical = self._method is methods.Categorical
        return tags

    @property
    def class_log_prior_(self) -> Floats:
        model = self._fitted
        is_chosen = model.decision.priors is not None
        priors = model.priors if is_chosen else model.method.class_priors(model.class_weights)
        with np.errstate(divide="ignore"):
            return read_only(np.log(priors))


class _CountingNB(_DiscreteNB):
    @property
    def feature_count_(self) -> Floats:
        return read_only(self._fitted.state[0].sums.sums.T)

    @property
    def feature_log_prob_(self) -> Floats:
        form = self._part.form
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

    Examples
    --------
    >>> model = MultinomialNB().fit([[2, 0], [0, 2]], ["a", "b"])
    >>> model.predict_proba([[1, 0]]).round(2).tolist()
    [[0.75, 0.25]]
    """

    _method = methods.Multinomial


class ComplementNB(_CountingNB):
    """Naive Bayes for counts in unbalanced classes. Replaces scikit-learn's class of this name.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`, though the priors take no part in predictions.
    norm : bool, default=False
        Whether each class's weights are scaled to sum to 1.

    Examples
    --------
    >>> model = ComplementNB().fit([[2, 0], [3, 0], [0, 2]], ["a", "a", "b"])
    >>> model.predict([[0, 1]]).tolist()
    ['b']
    """

    _method = methods.Complement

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

    Examples
    --------
    >>> model = BernoulliNB().fit([[1], [1], [0], [0]], ["a", "a", "b", "b"])
    >>> model.predict_proba([[1]]).round(2).tolist()
    [[0.75, 0.25]]
    """

    _method = methods.Bernoulli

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

    Examples
    --------
    >>> model = CategoricalNB().fit([[0], [0], [1], [1]], ["a", "a", "b", "b"])
    >>> model.predict_proba([[0], [2]]).round(2).tolist()
    [[0.75, 0.25], [0.5, 0.5]]
    """

    _method = methods.Categorical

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
        return read_only(np.diff(self._part.form.starts))

    @property
    def category_count_(self) -> list[Floats]:
        counts = np.split(self._part.counts, self._part.form.starts[1:-1])
        return [read_only(table.T) for table in counts]

    @property
    def feature_log_prob_(self) -> list[Floats]:
        form = self._part.form
        return [read_only(table.T) for table in np.split(form.table, form.starts[1:-1])]
