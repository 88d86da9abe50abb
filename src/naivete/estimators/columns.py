"""The fitted attributes through which other libraries ask about an estimator's columns."""

from typing import Any, TypeVar

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.table_model import TableModel
from naivete.estimators.base import Estimator

HeldTable = TypeVar("HeldTable", bound=TableModel)


class WithColumns(Estimator[HeldTable]):
    # The model whose names were set to None. A new fit has names again.
    _nameless: Any = None

    def _column_names(self) -> Any:
        """Return the names, if training gave a string for every column."""
        schema = self._fitted.schema
        has_names = not schema.positional and all(isinstance(name, str) for name in schema.names)
        return schema.names if has_names else None

    @property
    def feature_names_in_(self) -> Array:
        names = self._column_names()
        if names is None or self._nameless is self._fitted:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(names, dtype=object)

    @feature_names_in_.setter
    def feature_names_in_(self, names: None) -> None:
        """SHAP sets None on its copy, to pass bare arrays without scikit-learn's warning."""
        if names is not None:
            raise AttributeError("The columns cannot be renamed. Fit again with the new names.")
        self._nameless = self._fitted

    @property
    def feature_importances_(self) -> Floats:
        return self._fitted.column_importances()
