"""`naivete.evaluate`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from naivete.arrays import Array
from naivete.core.batch import Batch, make_batch
from naivete.core.data.blocks import Name
from naivete.core.data.labels import read_groups
from naivete.core.data.schema import absent_columns, profiled
from naivete.core.data.table import Table
from naivete.errors import InputError
from naivete.estimators.base import Estimator, flat_labels, load
from naivete.estimators.drop_in_base import DropIn
from naivete.estimators.image import ImageNB
from naivete.evaluation.result import Evaluation
from naivete.evaluation.run import DEFAULT_MISTAKES, Extras, run_model, run_study
from naivete.evaluation.scored import Scored
from naivete.evaluation.slices import Slices
from naivete.evaluation.splits import SplitPlan, check_later, read_times
from naivete.evaluation.study import Learner, Study
from naivete.training.methods.images import make_image_batch
from naivete.training.methods.naive_bayes import NaiveBayesMethod
from naivete.training.methods.pvalue import PValueMethod


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    folds: int | None = None,
    repeats: int | None = None,
    test_size: float | None = None,
    test: Sequence[Any] | None = None,
    refit: bool = True,
    stratify: bool = True,
    seed: int = 0,
    groups: Any = None,
    time: Any = None,
    by: Any = None,
    sample_weight: Any = None,
    positive: Any = None,
    per_feature: bool = False,
    alphas: Sequence[float] = (),
    mistakes: int = DEFAULT_MISTAKES,
) -> Evaluation:
    """Measure an estimator on rows that it was not fitted on. The estimator is left as it is.

    Parameters
    ----------
    model : a naivete estimator, or the path of a model file, which implies `refit=False`.
    X, y : rows and labels, as `fit` takes them.
    folds : the folds of a cross-validation. Five are the default way to hold rows out.
    repeats, test_size : random splits instead, and the share of rows that each holds out.
    test : `(X, y)` or `(X, y, sample_weight)` to score instead, after training on all of `X`.
    refit : if False, score the fitted estimator on `X` as it is.
    stratify, seed : whether splits keep the classes' shares, and what they are drawn from.
    groups : a value for each row, or a column's name. A group's rows are held out together.
    time : a date or number for each row, or a column's name. Later rows test, and earlier train.
    by : a value for each scored row, or a column's name. `slices` has each value's figures.
    sample_weight : how much each row counts, both in training and in the figures.
    positive : which of two classes is being looked for. The default is the last.
    per_feature : also measure each column alone.
    alphas : smoothing constants to compare. Cross-validating the training rows picks one.
    mistakes : how many of the most confident mistakes to keep.
    """
    if isinstance(model, str | os.PathLike):
        model, refit = load(model), False
    if not isinstance(model, Estimator):
        raise InputError(f"evaluate takes a naivete estimator, not {type(model).__name__}.")
    plan = SplitPlan(folds, repeats, test_size, stratify, seed)
    if np.ndim(alphas) != 1:
        raise InputError(f"alphas must be a list of smoothing constants, not {alphas!r}.")
    slices = None if by is None else Slices(_name_of(by, "value"))
    extras = Extras(positive, per_feature, tuple(alphas), mistakes, slices)
    if sum([plan.is_chosen, test is not None, not refit]) > 1:
        raise InputError("Choose one of: folds, random splits, a test set, or refit=False.")
    dataset = _dataset(model, X, y, sample_weight)
    held_out = None if test is None else _test_set(model, test, dataset)
    if slices is not None and held_out is None:
        dataset = slices.marked(dataset, _column(dataset, by))
    elif slices is not None and held_out is not None:
        held_out = slices.marked(held_out, _column(held_out, by))
    if not refit:
        if groups is not None or time is not None:
            raise InputError(
                "Groups and times bear on splits, but a trained model is scored on all rows."
            )
        return _score_fitted(model, dataset, extras)

    times = None if time is None else _times(dataset, time)
    if times is not None and held_out is not None:
        if not _is_name(time):
            raise InputError("With a test set, time must name a column that both have.")
        check_later(times, _times(held_out, time))
    learner = _learner(model)
    if groups is not None:
        keys = read_groups(_column(dataset, groups), len(dataset))
        dataset = replace(dataset, labels=replace(dataset.labels, groups=keys))
    if _is_name(groups):
        every = _names(dataset)
        dataset = _without(dataset, groups)
        learner = learner.limited_to(_names(dataset), every)
        if held_out is not None and groups in _names(held_out):
            held_out = _without(held_out, groups)
    if isinstance(learner.method, NaiveBayesMethod | PValueMethod):
        # A word that only one fold has must not be a surprise there.
        dataset = replace(dataset, data=profiled(dataset.data, learner.method.columns))
    result = run_study(Study(learner, dataset, plan, held_out, times=times), extras)
    if model.__sklearn_is_fitted__():
        result.notes.append("New models were fitted. To score the fitted one, pass refit=False.")
    return result


def _learner(estimator: Any) -> Learner:
    # A drop-in takes no priors or costs, but a fitted one may come from `with_costs`.
    if isinstance(estimator, DropIn) and estimator.__sklearn_is_fitted__():
        return Learner(estimator.method(), estimator.model_.decision)
    return Learner(estimator.method(), estimator.decision())


def _dataset(model: Any, X: Any, y: Any, weights: Any = None) -> Batch:
    read = make_image_batch if isinstance(model, ImageNB) else make_batch
    return read(X, flat_labels(y), weights)


def _test_set(model: Any, test: Any, training: Batch) -> Batch:
    if not isinstance(test, tuple | list) or len(test) not in (2, 3):
        raise InputError("test must be (X, y) or (X, y, sample_weight).")
    held_out = _dataset(model, *test)
    table, known = held_out.data, training.data
    is_unnamed = isinstance(table, Table) and (table.positional or known.positional)
    if is_unnamed and table.names != known.names and len(table.names) == len(known.names):
        return replace(held_out, data=table.renamed(known.names))
    return held_out


def _score_fitted(estimator: Any, dataset: Batch, extras: Extras) -> Evaluation:
    answers: list[tuple[int, Scored]] = []
    result = run_model(estimator._fitted, [dataset], extras, lambda *found: answers.append(found))
    result.answers, result.rows_at_hand = answers, dataset
    return result


def _is_name(given: Any) -> bool:
    return isinstance(given, str | int | np.integer)


def _name_of(given: Any, otherwise: str) -> str:
    return str(given if _is_name(given) else getattr(given, "name", None) or otherwise)


def _column(dataset: Batch, given: Any) -> Any:
    """Return the values that were given, or those of the column that was named."""
    if not _is_name(given):
        return given
    if given not in _names(dataset):
        raise absent_columns([given], _names(dataset))
    return dataset.data.arrow(given)


def _times(dataset: Batch, time: Any) -> Array:
    return read_times(_column(dataset, time), _name_of(time, "time"), len(dataset))


def _names(dataset: Batch) -> Sequence[Name]:
    return dataset.data.names if isinstance(dataset.data, Table) else ()


def _without(dataset: Batch, name: Name) -> Batch:
    return dataset.select([other for other in _names(dataset) if other != name])
