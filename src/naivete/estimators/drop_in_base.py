"""What the five drop-in estimators share: scikit-learn's way with input, on our kernels."""

import warnings
from dataclasses import fields, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_array, validate_data

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, array_block, densified
from naivete.core.data.frames import as_table, small_matrix
from naivete.core.data.labels import encode_labels, read_labels, unite_classes
from naivete.core.data.sparse import is_sparse, sparse_block
from naivete.core.data.sparse_columns import SparseColumns
from naivete.core.data.table import Table, unmasked
from naivete.core.decision import Decision
from naivete.core.explanation import Explanation
from naivete.core.forms.scorer import Scorer
from naivete.errors import InputError, NegativeValueError
from naivete.estimators.base import flat_labels
from naivete.estimators.columns import WithColumns
from naivete.training.methods.drop_ins import (
    MIN_ALPHA,
    Categorical,
    Discrete,
    DropInMethod,
    DropInModel,
    string_names,
)


class DropIn(WithColumns[DropInModel]):
    _method: ClassVar[Any]
    _decision_parameters = ()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @property
    def n_features_in_(self) -> int:
        return self._fitted.n_columns

    def _column_names(self) -> Any:
        return self._fitted.names

    @property
    def _part(self) -> Any:
        return self._fitted.parts[0]

    def method(self) -> DropInMethod:
        """Return the checked arguments."""
        arguments = (_frozen(getattr(self, each.name)) for each in fields(self._method))
        method: DropInMethod = self._method(*arguments)
        if isinstance(method, Discrete) and method.raises_alpha:
            warnings.warn(
                f"alpha too small will result in numeric errors, setting alpha = {MIN_ALPHA:.1e}."
                " Use `force_alpha=True` to keep alpha unchanged.",
                stacklevel=3,
            )
        return method

    def decision(self) -> Decision:
        return Decision()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from rows of numbers, dense or sparse. NaN is a missing cell."""
        block, names = self._read(X)
        labels = read_labels(flat_labels(y), sample_weight, block.n_rows)
        self.model_ = self.method().summarize_block(block, labels, names).checked()
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows, as if they had been in one `fit`. The first call needs `classes`."""
        return self._advance(partial(self._updated, X, flat_labels(y), classes, sample_weight))

    def _updated(
        self, X: Any, y: Any, classes: Any, weights: Any, earlier: DropInModel | None
    ) -> DropInModel:
        declared = _declared_classes(classes, earlier)
        block, names = self._read(X) if earlier is None else (self._block(X), earlier.names)
        labels = read_labels(y, weights, block.n_rows)
        if len(unite_classes(declared, labels.classes)[0]) > len(declared):
            raise InputError(
                f"The target label(s) {np.setdiff1d(labels.classes, declared)} in y do not exist "
                f"in the initial classes {declared}"
            )
        model = self.method().summarize_block(block, labels.among(declared), names)
        if earlier is None:
            return model
        if earlier.decision is not model.decision:
            model = replace(model, decision=earlier.decision)
        return model.merge(earlier)

    def merge(self, other: Self) -> Self:
        """Return a new estimator, as if fitted on the rows of both, with this one's parameters."""
        if not isinstance(other, DropIn):
            raise InputError(f"Cannot merge {type(self).__name__} with {type(other).__name__}.")
        return self._holding(self._fitted.merge(other._fitted).checked())

    def predict(self, X: Any) -> Array:
        """Return the likeliest label for each row or, with costs, the one that risks least."""
        model = self._fitted
        return model.classes.take(self._score(model.scorer, Scorer.best, X, model.log_costs))

    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities with a row for each row and a column for each of `classes_`."""
        return self._score(self._fitted.scorer, Scorer.probabilities, X)

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logs of the probabilities, which stay finite where those round to 0."""
        return self._score(self._fitted.scorer, Scorer.log_probabilities, X)

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """Return log P(row, class) for each row and class."""
        return self._score(self._fitted.joint_scorer, Scorer.scores, X)

    def explain(self, X: Any, by: str = "column") -> Explanation:
        """Return each term's evidence for each row and class. It sums exactly to the score."""
        self._block(X)
        return self._fitted.explain(as_table(X).renamed(self._fitted.schema.names), by)

    def _score(self, scorer: Scorer, method: Any, X: Any, *options: Any) -> Array:
        block = self._block(X)
        try:
            result: Array = method(scorer, (block,), block.n_rows, *options)
        except NegativeValueError as error:
            raise self._fitted.method.negative(error) from None
        return result

    def _block(self, X: Any) -> Block:
        """Read X for the fitted model. scikit-learn words any mismatch of columns."""
        model = self.model_
        block, names = self._read(X, model.method)
        if names != model.names or block.n_columns != model.n_columns:
            shaped = X if hasattr(X, "shape") else np.empty((0, block.n_columns))
            validate_data(self, shaped, reset=False, skip_check_array=True)
            if block.n_columns != model.n_columns:
                raise InputError(f"X has {block.n_columns} columns, not {model.n_columns}.")
        return densified(block) if self._method is Categorical else block

    def _read(
        self, X: Any, method: DropInMethod | None = None
    ) -> tuple[Block, tuple[str, ...] | None]:
        """Return X as a block, with its column names. Kernels check the cells as they go."""
        if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
            return array_block(X), None
        if isinstance(X, Table):
            return X.numbers(X.names), None if X.positional else string_names(X.names)
        if hasattr(type(X), "columns") and all(X.shape):
            return _read_frame(X)
        if not (is_sparse(X) and X.ndim == 2 and all(X.shape) and X.dtype.kind in "biuf"):
            X = unmasked(X) if isinstance(X, np.ndarray) else X
            X = check_array(X, accept_sparse=True, ensure_all_finite=False, input_name="X")
        if not is_sparse(X):
            return array_block(np.asarray(X, None if X.dtype.kind in "biuf" else float)), None
        reading = (method or self.method()).reading if X.format == "csc" else None
        in_place = SparseColumns.of(X, reading) if reading else None
        return in_place or sparse_block(X, None, additive=self._method.additive), None


def _read_frame(frame: Any) -> tuple[Block, Any]:
    table = small_matrix(frame) or as_table(frame)
    return table.numbers(table.names), string_names(table.names)


def _frozen(parameter: Any) -> Any:
    """The model is finished lazily, so it must not share an array that the user may change."""
    if isinstance(parameter, list):
        return list(parameter)
    return (
        np.array(parameter) if hasattr(parameter, "__array__") and np.ndim(parameter) else parameter
    )


def _declared_classes(classes: Any, earlier: DropInModel | None) -> Array:
    if classes is None:
        if earlier is None:
            raise InputError("classes must be passed on the first call to partial_fit.")
        return earlier.classes
    declared = encode_labels(classes)[0]
    if earlier is not None and not np.array_equal(declared, earlier.classes):
        raise InputError(
            f"`classes={classes!r}` is not the same as on last call to partial_fit, was: "
            f"{earlier.classes!r}"
        )
    return declared
