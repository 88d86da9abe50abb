"""One model's answers for some held-out rows."""

from collections.abc import Iterable, Iterator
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
MAX_LOG_ODDS = 1e300


@dataclass(frozen=True)
class Scored:
    """`truth`, `predicted` and the columns of `logs`, the log-probabilities, follow `classes`.

    `slices` numbers each row's value of the column that the figures are broken down by.
    """

    classes: Array
    rows: Array
    truth: Array
    predicted: Array
    logs: Floats
    weights: Floats
    slices: Array

    @property
    def is_right(self) -> Array:
        return np.asarray(self.truth == self.predicted)

    @property
    def true_logs(self) -> Floats:
        return np.asarray(self.logs[np.arange(len(self.truth)), self.truth])

    @property
    def losses(self) -> Floats:
        return np.asarray(-np.maximum(self.true_logs, MIN_LOG))

    @property
    def confidences(self) -> Floats:
        """The probability of each prediction."""
        return np.asarray(np.exp(self.logs[np.arange(len(self.truth)), self.predicted]))

    def aucs(self, codes: Iterable[int]) -> dict[int, float]:
        """Return the area under the ROC curve of each of these classes that occurs."""
        present, odds = set(self.truth[self.weights > 0].tolist()), finite_log_odds(self.logs)
        return {
            code: _auc(self.truth == code, odds[:, code], self.weights)
            for code in codes
            if code in present and len(present) > 1
        }

    @property
    def auc(self) -> float | None:
        """The mean of all classes' `aucs`, of which two classes have just one."""
        aucs = self.aucs([1] if len(self.classes) == 2 else range(len(self.classes)))
        return float(np.mean(list(aucs.values()))) if aucs else None

    def totals(self) -> Floats:
        """Return the weight of all rows, that of the right answers, and the summed log-loss."""
        weights = self.weights
        return np.array([weights.sum(), weights @ self.is_right, weights @ self.losses])

    def take(self, rows: Array) -> "Scored":
        arrays = (self.rows, self.truth, self.predicted, self.logs, self.weights, self.slices)
        return Scored(self.classes, *(array[rows] for array in arrays))

    def among(self, classes: Array) -> "Scored":
        """Return the answers coded by `classes`, which must include all of this one's."""
        if len(classes) == len(self.classes):
            return self
        places = np.searchsorted(classes, self.classes)
        logs = _widened(self.logs, places, len(classes))
        codes = places[self.truth], places[self.predicted]
        return Scored(classes, self.rows, *codes, logs, self.weights, self.slices)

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


def _auc(is_positive: Array, scores: Floats, weights: Floats) -> float:
    """Mann and Whitney's statistic: how often a positive row outranks a negative one.

    scikit-learn's takes a millisecond to check its input, and each class of each slice needs one.
    """
    ranks = np.unique(scores, return_inverse=True)[1]
    positives, negatives = (
        np.bincount(ranks, weights * own) for own in (is_positive, ~is_positive)
    )
    outranked = negatives.cumsum() - negatives / 2
    return float(positives @ outranked / (positives.sum() * negatives.sum()))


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
    """Yield the answers for bounded stretches of the rows."""
    united = unite_classes(model.classes, dataset.labels.classes)
    check_class_count(len(united[0]))
    for start, stop in tiles(0, len(dataset), max(1, CHUNK_CELLS // len(united[0]))):
        stretch = slice(start, stop)
        chunk = dataset if stop - start == len(dataset) else dataset.take(stretch)
        yield stretch, as_scored(model, chunk, model.log_probabilities(chunk.data), united)


def as_scored(model: Model, rows: Batch, logs: Floats, united: tuple[Array, ...]) -> Scored:
    """`united` is `unite_classes` of the model's and the rows'. Predictions honour the costs."""
    classes, model_places, label_places = united
    predicted = model_places[model.decide_from(np.exp(logs))]
    truth, logs = label_places[rows.labels.codes], _widened(logs, model_places, len(classes))
    slices = np.zeros(len(rows), np.intp) if rows.by is None else rows.by
    return Scored(classes, rows.rows, truth, predicted, logs, rows.weights, slices)


def total_scores(model: Model, dataset: Batch) -> Floats:
    return np.asarray(sum(scored.totals() for _, scored in score(model, dataset)))


def finite_log_odds(logs: Floats) -> Floats:
    return np.asarray(np.clip(log_odds(logs), -MAX_LOG_ODDS, MAX_LOG_ODDS))
