"""Fit an estimator on a Dask collection, and predict lazily, a partition at a time."""

from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np
from dask.delayed import delayed

from naivete.arrays import Array, Floats
from naivete.core.table_model import TableModel
from naivete.distributed.blocks import by_rows, has_columns, is_frame, select
from naivete.distributed.collection import Collection
from naivete.errors import InputError
from naivete.training.driver import train
from naivete.training.methods.drop_ins import DropInModel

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


def predict(estimator: Any, data: Any) -> Any:
    """Return lazy labels: a series with the index of a dataframe, or an array for an array."""
    model = _model_of(estimator)
    if is_frame(data):
        return _map_frame(_label_series, model, data)
    return _map_array(_labels, model, by_rows(data))


def predict_proba(estimator: Any, data: Any) -> Any:
    """Return lazy probabilities with a column for each of `classes_`: a dataframe or an array."""
    model = _model_of(estimator)
    if is_frame(data):
        return _map_frame(_probability_frame, model, data)
    return _map_array(_probabilities, model, by_rows(data))


def _model_of(estimator: Any) -> TableModel:
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(estimator)
    model = getattr(estimator, "model_", None)
    if not isinstance(model, TableModel):
        kind = type(estimator)
        raise InputError(
            "Dask can predict with naivete's NaiveBayes, PValueClassifier and drop-ins, "
            f"not {kind.__module__}.{kind.__name__}."
        )
    return model


def _map_frame(function: Any, model: TableModel, data: Any) -> Any:
    data = _inputs(model, data) if has_columns(data) else data
    return data.map_partitions(function, _shared(model), meta=function(data._meta, model))


def _map_array(function: Any, model: TableModel, data: Any) -> Any:
    from dask.array import blockwise

    meta = function(np.empty(0), model)
    arguments = (data, "ij"[: data.ndim], _shared(model), None)
    new_axes = {"k": len(model.classes)} if meta.ndim == 2 else {}
    return blockwise(
        function, "ik"[: meta.ndim], *arguments, new_axes=new_axes, concatenate=True, meta=meta
    )


def _shared(model: TableModel) -> Any:
    """Return the model as a node of the graph, which each worker fetches once."""
    return delayed(model, traverse=False)


def _inputs(model: TableModel, frame: Any) -> Any:
    if not model.schema.positional:
        return select(frame, model.schema.used)
    frame = frame.drop(columns=[model.target]) if model.target in frame.columns else frame
    if not isinstance(model, DropInModel):
        return frame
    # As in scikit-learn, a drop-in that kept no names goes by order, even if they are numbers.
    if len(frame.columns) != model.n_columns:
        raise InputError(f"The data has {len(frame.columns)} columns, not {model.n_columns}.")
    return frame.rename(columns={label: place for place, label in enumerate(frame.columns)})


def _decisions(block: Any, model: TableModel) -> Array:
    return model.decide(block) if block.shape[0] else np.empty(0, np.intp)


def _labels(block: Any, model: TableModel) -> Array:
    return model.classes.take(_decisions(block, model))


def _probabilities(block: Any, model: TableModel) -> Floats:
    return model.probabilities(block) if block.shape[0] else np.empty((0, len(model.classes)))


def _label_series(block: Any, model: TableModel) -> Any:
    import pandas as pd

    labels = pd.Series(model.classes, name="prediction").take(_decisions(block, model))
    return labels.set_axis(block.index)


def _probability_frame(block: Any, model: TableModel) -> Any:
    import pandas as pd

    return pd.DataFrame(_probabilities(block, model), block.index, model.classes, copy=False)
