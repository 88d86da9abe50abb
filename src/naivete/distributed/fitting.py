"""Fit an estimator on a Dask collection."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import naivete
from naivete.distributed.collection import Collection
from naivete.distributed.training import train, train_pvalue
from naivete.errors import InputError
from naivete.models.base import Model
from naivete.models.decision import Decision
from naivete.models.drop_in import DropInModel
from naivete.models.table_model import Batch, TableSettings

if TYPE_CHECKING:
    from naivete.estimators.drop_in_base import DropIn

Estimator = TypeVar("Estimator")


def fit(estimator: Estimator, data: Any, target: Any, sample_weight: Any = None) -> Estimator:
    """Fit the estimator, as its own `fit` would on all the rows, and return it.

    Parameters
    ----------
    estimator : NaiveBayes, PValueClassifier, or a drop-in such as GaussianNB
    data : Dask dataframe, 2-D Dask array, or Dask series of texts
    target, sample_weight : a column's name, or a series or array with a value for each row
        A column that is named here is not learned from.
    """
    # Imported here because `naivete train --scheduler` loads this package, but no scikit-learn.
    from sklearn.base import clone

    from naivete.estimators.drop_in_base import DropIn

    open_rows = partial(Collection, data, target, sample_weight)
    model: Model
    if isinstance(estimator, naivete.NaiveBayes):
        settings, decision = estimator.settings()
        model = train(rows := open_rows(settings.columns), settings)
    elif isinstance(estimator, naivete.PValueClassifier):
        columns = TableSettings(columns=estimator.columns).columns
        decision = Decision(estimator.priors, estimator.costs)
        model = train_pvalue(rows := open_rows(columns), columns)
    elif isinstance(estimator, DropIn):
        rows, decision = open_rows(None), Decision()
        model = rows.fold(partial(_summarize, clone(estimator)), "Training")
    else:
        kind = type(estimator)
        raise InputError(
            "Dask can fit naivete's NaiveBayes, PValueClassifier and drop-ins, "
            f"not {kind.__module__}.{kind.__name__}."
        )
    fitted: Any = replace(model, target=rows.target).with_decision(decision)
    estimator.model_ = fitted
    return estimator


def _summarize(estimator: "DropIn", batch: Batch) -> DropInModel:
    """Do what `fit` does but for its last check, which a partition that lacks a class may fail."""
    return estimator._summarize(*estimator._read(batch.table), batch.labels)
