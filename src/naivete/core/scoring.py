"""The scoring description: all that it takes to score a row, as plain data.

Exporters read nothing else, and a model file holds it as docs/model-file.md describes.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Name
from naivete.core.data.schema import Schema
from naivete.core.encoders.columns import Numbers
from naivete.core.forms.scorer import Scorer
from naivete.core.part import Part
from naivete.records import record, require, require_array


@record("scoring")
class Scoring:
    """A row's score for a class is `base` plus the evidence of each part's encoder and form.

    The link is the softmax of the scores, and the prediction the class with the highest score
    plus `log_costs`. `schema` is None if the input is images, or a matrix of numbers.
    """

    classes: Array
    base: Floats
    log_costs: Floats | None
    schema: Schema | None
    parts: tuple[Part, ...]

    def __post_init__(self) -> None:
        require(isinstance(self.classes, np.ndarray), "it has no classes")
        require_array(self.base, self.classes.shape)
        require(all(isinstance(part, Part) for part in self.parts), "a part is of no known type")

    @cached_property
    def labels(self) -> list[Any]:
        """The classes as Python values."""
        return list(self.classes.tolist())

    @property
    def columns(self) -> Sequence[Name]:
        """The columns that a model of tables reads."""
        return self.schema.used if self.schema else cast(Numbers, self.parts[0].encoder).columns

    @property
    def relative_base(self) -> Floats:
        """`base`, with the constants of the forms' `relative` forms."""
        return Scorer(self.base, [part.form.relative() for part in self.parts]).base
