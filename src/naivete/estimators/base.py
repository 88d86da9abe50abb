"""What every estimator offers once it holds a trained model."""

import copy
import os
import threading
import warnings
from collections.abc import Callable, Iterable
from typing import Any, Generic, Self, TypeVar

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils import estimator_html_repr

import naivete
from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.labels import read_labels
from naivete.core.decision import Costs, Priors
from naivete.core.explanation import Explanation
from naivete.core.method import Method
from naivete.core.model import Model
from naivete.io.modelfile import read_model, write_model

Held = TypeVar("Held", bound=Model)

_SWAP = threading.Lock()


class Estimator(ClassifierMixin, BaseEstimator, Generic[Held]):
    """All that is learned lies in the immutable `model_`, so a failed call changes nothing."""

    model_: Held

    @classmethod
    def from_model(cls, model: Held) -> Self:
        estimator = cls(**model.parameters())
        estimator.model_ = model
        return estimator

    def method(self) -> Method:
        """Return the checked arguments that bear on training."""
        raise NotImplementedError

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in self.__dict__

    @property
    def _fitted(self) -> Held:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                "appropriate arguments before using this estimator."
            ) from None

    def _advance(self, step: Callable[[Any], Any]) -> Self:
        """Replace the model, or None, by `step` of it. If another thread was first, try again."""
        while True:
            earlier = self.__dict__.get("model_")
            model = step(earlier).checked()
            with _SWAP:
                if self.__dict__.get("model_") is earlier:
                    self.model_ = model
                    return self

    def _holding(self, model: Held, **parameters: Any) -> Self:
        """Return a copy with another model, and with those of `parameters` that it has."""
        estimator = copy.copy(self)
        estimator.model_ = model
        for name, value in parameters.items():
            if name in self._decision_parameters:
                setattr(estimator, name, value)
        return estimator

    # Which of "priors" and "costs" are constructor arguments, so that a refit keeps them.
    _decision_parameters: tuple[str, ...] = ("priors", "costs")

    def _repr_html_(self) -> str:
        """In a notebook, a fitted estimator shows its terms, ranked by importance."""
        if not self.__sklearn_is_fitted__():
            return str(estimator_html_repr(self))
        from naivete.report.html import model_html

        return model_html(self.model_)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        as_text = {"text/plain": repr(self)}
        is_rich = get_config()["display"] == "diagram"
        return as_text | {"text/html": self._repr_html_()} if is_rich else as_text

    @property
    def classes_(self) -> Array:
        return self._fitted.classes

    @property
    def class_count_(self) -> Floats:
        return read_only(self._fitted.class_weights)

    def predict(self, X: Any) -> Array:
        """Return the likeliest label for each row or, with costs, the one that risks least."""
        return self._fitted.predict(X)

    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities with a row for each row and a column for each of `classes_`."""
        return self._fitted.probabilities(X)

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logs of the probabilities, which stay finite where those round to 0."""
        return self._fitted.log_probabilities(X)

    def predict_set(self, X: Any, coverage: float = 0.95) -> Array:
        """Return booleans, rows x `classes_`: short lists that hold the truth this often.

        The share holds over rows like the held-out ones, not for each row. An empty set says that
        no class is likely enough.
        """
        return self._fitted.sets(X, coverage)

    def with_held_out(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Return a copy whose `predict_set` rests on these rows, which it must not have learned."""
        model = self._fitted
        rows = model.prepare(X)
        labels = read_labels(flat_labels(y), sample_weight, len(rows))
        return self._holding(model.with_held_out([Batch(rows, labels)]))

    def predict_one(self, row: Any) -> Any:
        """Return the label for one row, in microseconds."""
        return self._fitted.predict_one(row)

    def predict_proba_one(self, row: Any) -> dict[Any, float]:
        """Return each label's probability for one row."""
        return self._fitted.predict_proba_one(row)

    def explain(self, X: Any, by: str = "column") -> Explanation:
        """Return each column's evidence for each row and class. It sums exactly to the score.

        With `by="term"`, the tables of several columns keep their evidence instead of sharing it.
        """
        return self._fitted.explain(X, by)

    def explain_one(self, row: Any, top: int = 3) -> dict[str, Any]:
        """Return one row's prediction, probabilities and strongest reasons, for `json.dumps`."""
        return self._fitted.explain_one(row, top)

    def with_priors(self, priors: Priors) -> Self:
        """Return a copy for other base rates: "balanced", a mapping, or None to undo them."""
        return self._holding(self._fitted.with_priors(priors), priors=priors)

    def with_costs(self, costs: Costs) -> Self:
        """Return a copy that predicts the least expected cost, given that of missing each class.

        The probabilities stay as they are.
        """
        return self._holding(self._fitted.with_costs(costs), costs=costs)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `naivete.load` and the command line read."""
        write_model(self._fitted, path)

    def to_sql(
        self, table: str, dialect: str = "duckdb", keep: Iterable[str] | str = (), explain: int = 0
    ) -> str:
        """Return a SELECT of the columns to `keep`, `prediction`, and `p_<class>` for each class.

        `dialect` is "sqlite", "duckdb" or "postgres". `table` may be "schema.table". With
        `explain`, that many pairs of `reason_<n>` and `evidence_<n>` follow.
        """
        from naivete.export.sql import to_sql  # sqlglot is slow to import.

        return to_sql(self._fitted.scoring, table, dialect, keep, explain)

    def to_onnx(self) -> Any:
        """Return an `onnx.ModelProto` with the outputs `label` and `probabilities`.

        A drop-in's input is `X`. Other models have one for each column, shaped [rows, 1].
        """
        from naivete.export.onnx import to_onnx

        return to_onnx(self._fitted.scoring)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model file, and return an estimator of the class that was saved."""
    model = read_model(path)
    return getattr(naivete, model.estimator_name).from_model(model)


def read_only(array: Array) -> Array:
    """Fitted attributes are derived from the model, so writing to one must fail aloud."""
    view = array.view()
    view.setflags(write=False)
    return view


def flat_labels(y: Any) -> Any:
    """Accept labels as a table of one column, with scikit-learn's warning."""
    is_nested = isinstance(y, list) and len(y) and isinstance(y[0], list | np.ndarray)
    if not is_nested and (isinstance(y, list) or len(getattr(y, "shape", ())) == 1):
        return y
    if hasattr(y, "__arrow_c_array__") or type(y).__name__ == "ChunkedArray" or y is None:
        return y
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Please change the shape "
            "of y to (n_samples,), for example using ravel().",
            DataConversionWarning,
            stacklevel=3,
        )
        return labels[:, 0]
    return labels
