"""Running totals of a model's answers, in memory that does not grow with the rows."""

from collections import defaultdict
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.labels import unite_classes
from naivete.core.model import Model
from naivete.core.statistics.fold import placed
from naivete.evaluation.mistakes import Surest
from naivete.evaluation.sample import Sample
from naivete.evaluation.scored import Scored, check_class_count, score
from naivete.evaluation.slices import Slices

# Is told of each stretch of answers, with the number of its split.
Listener: TypeAlias = Callable[[int, Scored], None]

MAX_LISTED_ERRORS = 100_000


class Tally:
    """`classes` grows when rows bring labels that it lacks."""

    def __init__(
        self,
        classes: Array,
        n_mistakes: int,
        listener: Listener | None,
        slices: Slices | None = None,
    ) -> None:
        check_class_count(len(classes))
        self.classes, self._listener, self.slices = classes, listener, slices
        self.confusion = np.zeros((len(classes), len(classes)))
        # For each class, its rows, and those of them that met a model which had never seen it.
        self.counts, self.unseen = np.zeros((2, len(classes)))
        self.by_split: dict[int, Floats] = defaultdict(lambda: np.zeros(3))
        # The number, the weight and the weight answered rightly of rows that repeat training rows.
        self.repeats = np.zeros(3)
        self.sample = Sample()
        # Of two classes, the mistakes of each kind are kept apart.
        self.surest = [Surest(n_mistakes) for _ in range(2 if len(classes) == 2 else 1)]
        self.errors: list[Scored] = []
        self.n_errors = 0

    def add(self, split: int, model: Model, dataset: Batch, repeats: Array | None = None) -> None:
        """Score rows. `repeats` marks those that the model was also trained on."""
        for stretch, answers in score(model, dataset):
            self._make_room(answers.classes)
            scored = answers.among(self.classes)
            self._count(scored, model)
            self.by_split[split] += scored.totals()
            self.sample.add(scored, self.counts)
            for kind, surest in enumerate(self.surest):
                surest.add(
                    model, dataset, stretch, scored, scored.predicted % len(self.surest) == kind
                )
            if self.slices is not None:
                self.slices.add(scored)
            if repeats is not None:
                weights = scored.weights * repeats[stretch]
                self.repeats += repeats[stretch].sum(), weights.sum(), weights @ scored.is_right
            if self._listener is not None:
                self._listener(split, scored)

    def _count(self, scored: Scored, model: Model) -> None:
        n_classes = len(self.classes)
        np.add.at(
            self.confusion.ravel(), scored.truth * n_classes + scored.predicted, scored.weights
        )
        counts = np.bincount(scored.truth, minlength=n_classes)
        self.counts += counts
        counts[np.searchsorted(self.classes, model.classes[model.class_weights > 0])] = 0
        self.unseen += counts
        wrong = np.flatnonzero(~scored.is_right)
        if n_classes == 2 and self.n_errors < MAX_LISTED_ERRORS:
            self.errors.append(scored.take(wrong[: MAX_LISTED_ERRORS - self.n_errors]))
        self.n_errors += len(wrong)

    def _make_room(self, classes: Array) -> None:
        every, places, _ = unite_classes(self.classes, classes)
        if len(every) > len(self.classes):
            check_class_count(len(every))
            self.classes, where = every, (places, len(every))
            self.confusion = placed(placed(self.confusion, *where, axis=0), *where, axis=1)
            self.counts, self.unseen = placed(np.stack([self.counts, self.unseen]), *where, axis=1)
