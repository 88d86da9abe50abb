"""One model's answers for some held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.labels import unite_classes
from naivete.core.forms.log_odds import log_odds
from naivete.core.model import Model
from naivete.errors import InputError
from naivete.parallel import tiles

MAX_CLASSES = 5000
CHUNK_CELLS = 1 << 19
# scikit-learn's log-loss keeps probabilities this far from zero.
MIN_LOG = float(np.log(np.finfo(np.float64).eps))
SUREST = 1e300


@dataclass(frozen=True)
class Scored:
    """`truth`, `predicted` and the columns of `logs`, the log-probabilities, follow `classes`."""

    classes: Array
    rows: Array
    truth: Array
    predicted: Array
    logs: Floats
    weights: Floats

    @property
    def is_right(self) -> Array:
        return np.asarray(self.truth == self.predicted)

    @property
    def true_logs(self) -> Floats:
        return np.asarray(self.logs[np.arange(len(self.truth)), self.truth])

    def totals(self) -> Floats:
        """Return the weight of all rows, that of the right answers, and the summed log-loss."""
        losses = -np.maximum(self.true_logs, MIN_LOG)
        return np.array([self.weights.sum(), self.weights @ self.is_right, self.weights @ losses])

    def take(self, rows: Array) -> "Scored":
        arrays = (self.rows, self.truth, self.predicted, self.logs, self.weights)
        return Scored(self.classes, *(array[rows] for array in arrays))

    def among(self, classes: Array) -> "Scored":
        """Return the answers coded by `classes`, which must include all of this one's."""
        if len(classes) == len(self.classes):
            return self
        places = np.searchsorted(classes, self.classes)
        logs = _widened(self.logs, places, len(classes))
        codes = places[self.truth], places[self.predicted]
        return Scored(classes, self.rows, *codes, logs, self.weights)

    @staticmethod
    def joined(parts: list["Scored"], classes: Array) -> "Scored":
        fields = [list(vars(part.among(classes)).values())[1:] for part in parts]
        return Scored(classes, *map(np.concatenate, zip(*fields, strict=True)))

    def columns(self, listed: Array) -> dict[str, Any]:
        """Return the answers as named columns, with the probabilities of the `listed` classes."""
        places = zip(listed.tolist(), np.searchsorted(self.classes, listed), strict=True)
        return {
            "actual": self.classes[self.truth],
            "prediction": self.classes[self.predicted],
        } | {f"p_{label}": np.exp(self.logs[:, place]) for label, place in places}


def _widened(logs: Floats, places: Array, n_classes: int) -> Floats:
    if len(places) == n_classes:
        return logs
    wide = np.full((len(logs), n_classes), -np.inf)
    wide[:, places] = logs
    return wide


def check_class_count(n_classes: int) -> None:
    if n_classes > MAX_CLASSES:
        raise InputError(
            f"The target has at least {n_classes:,} distinct values, and an evaluation takes up "
            f"to {MAX_CLASSES:,} classes. Choose another target, or group its values."
        )


def score(model: Model, dataset: Batch) -> Iterator[tuple[slice, Scored]]:
    """Yield the answers for bounded stretches of the rows. Predictions honour the costs."""
    classes, model_places, label_places = unite_classes(model.classes, dataset.labels.classes)
    check_class_count(len(classes))
    for start, stop in tiles(0, len(dataset), max(1, CHUNK_CELLS // len(classes))):
        stretch = slice(start, stop)
        chunk = dataset if stop - start == len(dataset) else dataset.take(stretch)
        logs = model.log_probabilities(chunk.data)
        predicted = model_places[model.decide_from(np.exp(logs))]
        truth, logs = label_places[chunk.labels.codes], _widened(logs, model_places, len(classes))
        yield stretch, Scored(classes, chunk.rows, truth, predicted, logs, chunk.weights)


def totals(model: Model, dataset: Batch) -> Floats:
    return np.asarray(sum(scored.totals() for _, scored in score(model, dataset)))


def finite_log_odds(logs: Floats) -> Floats:
    return np.asarray(np.clip(log_odds(logs), -SUREST, SUREST))
