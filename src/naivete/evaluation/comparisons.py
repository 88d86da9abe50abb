"""Compare models of single columns, and smoothing constants, over the same splits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.labels import unite_classes
from naivete.core.model import Model
from naivete.core.statistics.moments import share
from naivete.evaluation.scored import Scored, as_scored, score, total_scores
from naivete.evaluation.study import Learner
from naivete.parallel import tiles

CHUNK_CELLS = 1 << 22


@dataclass(frozen=True)
class ColumnScore:
    """`auc` is given for two classes, as the mean over the splits."""

    column: Name
    accuracy: float
    log_loss: float
    auc: float | None


def score_columns(
    learner: Learner, pairs: Iterable[tuple[Batch, Batch]], names: Sequence[Name]
) -> list[ColumnScore]:
    """Measure a model of each one of the columns, and rank them by AUC or else by log-loss.

    Accuracy would tie all those that never outweigh the commonest class.
    """
    sums: dict[Name, Floats] = defaultdict(lambda: np.zeros(5))
    for train, test in pairs:
        for name, scored in _answers(learner, train, test, names):
            totals = scored.totals()
            sums[name][:3] += totals
            if len(scored.classes) == 2 and (auc := scored.auc) is not None:
                sums[name][3:] += totals[0], totals[0] * auc
    found = [
        ColumnScore(name, right / weight, loss / weight, area / ranked if ranked else None)
        for name, (weight, right, loss, ranked, area) in ((n, s.tolist()) for n, s in sums.items())
        if weight
    ]
    return sorted(found, key=lambda own: (-(own.auc or 0), own.log_loss))


def _answers(
    learner: Learner, train: Batch, test: Batch, names: Sequence[Name]
) -> Iterator[tuple[Name, Scored]]:
    if not learner.method.is_tuned:
        yield from _by_term(learner.fit(train), test)
        return
    for name in names:
        alone = train.select([name])
        model = learner.limited_to([name], train.data.names).fit(alone)
        yield from ((name, scored) for _, scored in score(model, test.select([name])))


def _by_term(model: Model, test: Batch) -> Iterator[tuple[Name, Scored]]:
    """A textbook model of one column is that column's term, so one fit serves them all."""
    from scipy.special import log_softmax  # Scoring a saved model does without SciPy.

    united = unite_classes(model.classes, test.labels.classes)
    size = max(1, CHUNK_CELLS // max(1, len(model.terms) * len(model.classes)))
    for start, stop in tiles(0, len(test), size):
        chunk = test.take(slice(start, stop))
        logs = log_softmax(model.term_scores(chunk.data, relative=True) + model.base, axis=2)
        for place, term in enumerate(model.terms):
            yield term, as_scored(model, chunk, logs[:, place], united)


@dataclass(frozen=True)
class Smoothing:
    """`accuracy` and `log_loss` are cross-validated on training rows, and decide `picked`."""

    alpha: float
    accuracy: float
    log_loss: float
    test_accuracy: float | None
    picked: bool


def compare_learners(learners: Sequence[Learner], pairs: Iterable[tuple[Batch, Batch]]) -> Floats:
    """Return each learner's accuracy and log-loss over the (train, test) pairs."""
    sums = np.zeros((len(learners), 3))
    for train, test in pairs:
        sums += [total_scores(learner.fit(train), test) for learner in learners]
    return share(sums[:, 1:], sums[:, :1])


def best_learner(scores: Floats) -> int:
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
            picked=place == best_learner(scores),
        )
        for place, alpha in enumerate(alphas)
    ]
