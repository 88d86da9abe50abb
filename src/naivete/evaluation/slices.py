"""The figures for each value of a column."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from naivete.arrays import Floats
from naivete.core.batch import Batch
from naivete.core.data.arrow import as_text, factorize, is_missing, to_arrow
from naivete.core.encoders.columns import MISSING_TEXT
from naivete.errors import InputError
from naivete.evaluation.scored import Scored
from naivete.evaluation.thresholds import ratio

MAX_VALUES = 1000


@dataclass(frozen=True)
class Slice:
    """The rows with one `value`. The last five figures are for two classes, and else None.

    `positive_rate` is the share that is positive, and `predicted_rate` the share called so.
    """

    value: str
    rows: int
    accuracy: float | None
    log_loss: float | None
    auc: float | None
    positive_rate: float | None = None
    predicted_rate: float | None = None
    recall: float | None = None
    precision: float | None = None
    false_positive_rate: float | None = None


class Slices:
    """Numbers a column's values as they come, and adds up the answers for each."""

    def __init__(self, name: Any) -> None:
        self.name = name
        self._numbers: dict[str, int] = {}
        # Rows, weight, right answers and log-loss; then the confusion matrix of two classes.
        self._sums = np.zeros((MAX_VALUES, 8))

    def marked(self, rows: Batch, column: Any) -> Batch:
        """Return the rows, each with the number of its value in `column`."""
        values, places = factorize(to_arrow(column))
        if len(places) != len(rows):
            raise InputError(f"There are {len(rows):,} rows but {len(places):,} values for `by`.")
        names = [_spell(value) for value in values[: 10 * MAX_VALUES].to_pylist()]
        if (places < 0).any():
            names.append(MISSING_TEXT)
        numbers = [self._numbers.setdefault(name, len(self._numbers)) for name in names]
        if len(self._numbers) > MAX_VALUES or len(values) > 10 * MAX_VALUES:
            raise InputError(
                f"The figures can be broken down by up to {MAX_VALUES:,} values, and this column "
                "has more. Group its values first."
            )
        return replace(rows, by=np.array(numbers, np.intp)[places])

    def add(self, scored: Scored) -> None:
        weights = scored.weights
        lines = [np.ones(len(weights)), weights, weights * scored.is_right, weights * scored.losses]
        if len(scored.classes) == 2:
            lines += [weights * (2 * scored.truth + scored.predicted == cell) for cell in range(4)]
        for place, line in enumerate(lines):
            self._sums[:, place] += np.bincount(scored.slices, line, MAX_VALUES)

    def finish(self, sample: Scored, positive: int | None) -> list[Slice]:
        """Return the values that have rows, the commonest first. AUC comes from the `sample`."""
        found = []
        for value, number in self._numbers.items():
            rows, weight, right, loss = self._sums[number, :4].tolist()
            if rows:
                auc = sample.take(np.flatnonzero(sample.slices == number)).auc
                figures = ratio(right, weight), ratio(loss, weight), auc
                rates = _rates(self._sums[number, 4:], positive)
                found.append(Slice(value, int(rows), *figures, *rates))
        return sorted(found, key=lambda own: (-own.rows, own.value))


def _spell(value: Any) -> str:
    return MISSING_TEXT if is_missing(value) else as_text(value).strip() or MISSING_TEXT


def _rates(confusion: Floats, positive: int | None) -> list[float | None]:
    if positive is None:
        return []
    rejected, alarms, misses, hits = (confusion if positive else confusion[::-1]).tolist()
    return [
        ratio(hits + misses, confusion.sum()),
        ratio(hits + alarms, confusion.sum()),
        ratio(hits, hits + misses),
        ratio(hits, hits + alarms),
        ratio(alarms, alarms + rejected),
    ]
