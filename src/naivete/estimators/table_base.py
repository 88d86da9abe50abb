"""What the estimators that take whole frames, with columns of any type, share."""

from typing import Any, TypeVar

import numpy as np

from naivete.arrays import Array
from naivete.core.data.blocks import Name
from naivete.estimators.base import Estimator
from naivete.models.table_model import TableModel

Held = TypeVar("Held", bound=TableModel)


class TableEstimator(Estimator[Held]):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @property
    def column_kinds_(self) -> dict[Name, str]:
        return self._fitted.column_kinds

    @property
    def notes_(self) -> list[str]:
        return list(self._fitted.notes)

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted.schema.names)

    @property
    def feature_names_in_(self) -> Array:
        schema = self._fitted.schema
        if schema.positional or not all(isinstance(name, str) for name in schema.names):
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(schema.names, dtype=object)
