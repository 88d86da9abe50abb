"""Fit an estimator on a Dask collection."""

from dataclasses import replace
from typing import Any, TypeVar, cast

from naivete.distributed.collection import Collection
from naivete.errors import InputError
from naivete.training.driver import train

Estimator = TypeVar("Estimator")


def fit(
    estimator: Estimator, data: Any, target: Any, sample_weight: Any = None, groups: Any = None
) -> Estimator:
    """Fit the estimator, as its own `fit` would on all the rows, and return it.

    Parameters
    ----------
    estimator : NaiveBayes, PValueClassifier, or a drop-in such as GaussianNB
    data : Dask dataframe, 2-D Dask array, or Dask series of texts
    target, sample_weight, groups : a column's name, or a series or array with a value for each row
        A column that is named here is not learned from.
    """
    # Imported here because `naivete train --scheduler` loads this package, but no scikit-learn.
    from naivete.estimators.drop_in_base import DropIn
    from naivete.estimators.learning import TableEstimator

    if not isinstance(estimator, TableEstimator | DropIn):
        kind = type(estimator)
        raise InputError(
            "Dask can fit naivete's NaiveBayes, PValueClassifier and drop-ins, "
            f"not {kind.__module__}.{kind.__name__}."
        )
    method, decision = estimator.method(), estimator.decision()
    rows = Collection(data, target, sample_weight, estimator.get_params().get("columns"), groups)
    model: Any = replace(train(rows, method), target=rows.target)
    estimator.model_ = model.with_decision(decision)
    return cast(Estimator, estimator)
