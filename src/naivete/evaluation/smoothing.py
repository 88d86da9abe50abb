"""Compare smoothing constants, and choose one without a look at the held-out rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.statistics.moments import share
from naivete.evaluation.learner import Learner
from naivete.evaluation.scored import totals


@dataclass(frozen=True)
class Smoothing:
    """`accuracy` and `log_loss` are cross-validated on training rows, and decide `picked`."""

    alpha: float
    accuracy: float
    log_loss: float
    test_accuracy: float | None
    picked: bool


def compare(learners: Sequence[Learner], pairs: Iterable[tuple[Batch, Batch]]) -> Floats:
    """Return each learner's accuracy and log-loss over the (train, test) pairs."""
    sums = np.zeros((len(learners), 3))
    for train, test in pairs:
        sums += [totals(learner.fit(train), test) for learner in learners]
    return share(sums[:, 1:], sums[:, :1])


def best(scores: Floats) -> int:
    """The highest accuracy wins, and of those the lowest log-loss."""
    return int(np.lexsort((scores[:, 1], -scores[:, 0].round(12)))[0])


def smoothing_table(
    alphas: Sequence[float], scores: Floats, tested: Array | None
) -> list[Smoothing]:
    return [
        Smoothing(
            float(alpha),
            float(scores[place, 0]),
            float(scores[place, 1]),
            None if tested is None else float(tested[place, 0]),
            picked=place == best(scores),
        )
        for place, alpha in enumerate(alphas)
    ]
