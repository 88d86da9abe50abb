"""How much each column tells alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from naivete.arrays import Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.labels import unite_classes
from naivete.core.model import Model
from naivete.evaluation.learner import Learner
from naivete.evaluation.scored import Scored, as_scored, score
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
    if not learner.is_tuned:
        yield from _by_term(learner.fit(train), test)
        return
    for name in names:
        alone = train.select([name])
        model = learner.limited_to(alone.data, train.data.names).fit(alone)
        yield from ((name, scored) for _, scored in score(model, test.select([name])))


def _by_term(model: Model, test: Batch) -> Iterator[tuple[Name, Scored]]:
    """A textbook model of one column is that column's term, so one fit serves them all."""
    united = unite_classes(model.classes, test.labels.classes)
    size = max(1, CHUNK_CELLS // max(1, len(model.terms) * len(model.classes)))
    for start, stop in tiles(0, len(test), size):
        chunk = test.take(slice(start, stop))
        logs = log_softmax(model.term_scores(chunk.data, relative=True) + model.base, axis=2)
        for place, term in enumerate(model.terms):
            yield term, as_scored(model, chunk, logs[:, place], united)
