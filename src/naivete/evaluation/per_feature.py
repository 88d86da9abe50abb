"""How accurate each column is alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from naivete.arrays import Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.labels import unite_classes
from naivete.core.model import Model
from naivete.evaluation.learner import Learner
from naivete.evaluation.scored import totals
from naivete.parallel import tiles

CHUNK_CELLS = 1 << 22


def column_accuracies(
    learner: Learner, pairs: Iterable[tuple[Batch, Batch]], names: Sequence[Name]
) -> dict[Name, float]:
    """Return the accuracy of a model of each one of the columns, the best first."""
    sums: dict[Name, Floats] = defaultdict(lambda: np.zeros(2))
    for train, test in pairs:
        if learner.is_tuned:
            for name in names:
                alone = train.select([name])
                model = learner.limited_to(alone.data, train.data.names).fit(alone)
                sums[name] += totals(model, test.select([name]))[:2]
        else:
            # A textbook model of one column is that column's term, so one fit serves them all.
            model, weight = learner.fit(train), test.weights.sum()
            for term, right in zip(model.terms, _right_by_term(model, test), strict=True):
                sums[term] += weight, right
    accuracies = {name: float(right / weight) for name, (weight, right) in sums.items() if weight}
    return dict(sorted(accuracies.items(), key=lambda item: -item[1]))


def _right_by_term(model: Model, test: Batch) -> Floats:
    _, model_places, label_places = unite_classes(model.classes, test.labels.classes)
    base = model.base if model.log_costs is None else model.base + model.log_costs
    right = np.zeros(len(model.terms))
    for start, stop in tiles(0, len(test), max(1, CHUNK_CELLS // max(1, right.size * len(base)))):
        chunk = test.take(slice(start, stop))
        best = (model.term_scores(chunk.data, relative=True) + base).argmax(axis=2)
        right += chunk.weights @ (model_places[best] == label_places[chunk.labels.codes, None])
    return right
