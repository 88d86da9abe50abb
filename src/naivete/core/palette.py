"""The classes' colours, which are the same in every plot and table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from naivete.core.model import Model

# Okabe and Ito's colours, which stay apart with every common kind of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
BLUE, ORANGE = COLOURS[:2]
GREY = "#a3abb5"
# No class has these: one for what is about all classes, and some to tell grey classes apart.
SLATE = "#566377"
SPARE = ("#6a3d9a", "#7a7a00", "#8c510a", "#b2182b", "#01665e")


@dataclass(frozen=True)
class Palette:
    """`shown` holds the positions of the classes that have a colour: all, or the largest."""

    labels: Sequence[Any]
    shown: Sequence[int]

    @classmethod
    def of(cls, model: Model) -> "Palette":
        room = len(COLOURS) - (len(model.labels) > len(COLOURS))
        largest = np.argsort(-model.class_weights, kind="stable")[:room]
        return cls(model.labels, sorted(largest[model.class_weights[largest] > 0].tolist()))

    @property
    def is_partial(self) -> bool:
        return len(self.shown) < len(self.labels)

    def colour(self, code: int) -> str:
        return COLOURS[self.shown.index(code)] if code in self.shown else GREY

    def colour_of(self, label: Any) -> str:
        return self.colour(self.labels.index(label)) if label in self.labels else GREY
