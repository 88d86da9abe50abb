"""Running totals of a model's answers, in memory that does not grow with the rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.labels import unite_classes
from naivete.core.model import Model
from naivete.core.statistics.fold import placed
from naivete.core.statistics.moments import share
from naivete.evaluation.mistakes import Surest
from naivete.evaluation.scored import Scored, check_class_count, score
from naivete.evaluation.slices import Slices
from naivete.wording import counted, listing, percent

# Is told of each stretch of answers, with the number of its split.
Listener: TypeAlias = Callable[[int, Scored], None]

MAX_LISTED_ERRORS = 100_000
MAX_SAMPLE_ROWS = 1 << 19
MAX_SAMPLE_CELLS = 1 << 22
MIN_CLASS_ROWS = 2


class Totals:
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
        self.sample = Reservoir()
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
                is_of_kind = scored.predicted % len(self.surest) == kind
                surest.add(model, dataset, stretch, scored, is_of_kind)
            if self.slices is not None:
                self.slices.add(scored)
            if repeats is not None:
                weights = scored.weights * repeats[stretch]
                self.repeats += repeats[stretch].sum(), weights.sum(), weights @ scored.is_right
            if self._listener is not None:
                self._listener(split, scored)

    def notes(self) -> Iterator[str]:
        """Yield what a reader should know before trusting the figures."""
        if n_unseen := int(self.unseen.sum()):
            yield (
                f"Training never saw the label of {counted(n_unseen, 'scored row')}, which can "
                f"only be wrong: {listing(self.classes[self.unseen > 0].tolist())}. AUC and its "
                "curves leave these rows out."
            )
        if self.repeats[0]:
            yield self._repeats_note()
        if len(self.classes) == 2 and self.n_errors > MAX_LISTED_ERRORS:
            yield f"Only the first {MAX_LISTED_ERRORS:,} mistakes are listed by index."
        if self.sample.is_thinned:
            yield "AUC, curves and thresholds are estimated from a sample of each class's rows."

    def _repeats_note(self) -> str:
        (count, weight, right), n_rows = self.repeats, self.counts.sum()
        note = f"{count:,.0f} of {n_rows:,.0f} held-out rows repeat a training row."
        if count < n_rows and (fresh := self.confusion.sum() - weight) > 0:
            accuracy = (self.confusion.trace() - right) / fresh
            note += f" Accuracy on the others is {percent(accuracy)}."
        return note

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


class Reservoir:
    """The answers behind AUC and the curves: all of them, or a bounded sample of each class.

    Each row draws a random key, and a class keeps the rows with its lowest keys. So a rare class
    keeps all of its rows, however long the stream.
    """

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._parts: list[Scored] = []
        self._keys: list[Floats] = []
        self._size = 0
        self.is_thinned = False

    def add(self, scored: Scored, counts: Array) -> None:
        """`counts` holds each class's number of rows so far, these included."""
        keys = self._random.random(len(scored.rows))
        room = min(MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS // len(counts))
        if counts.sum() > room:
            self.is_thinned = True
            kept = np.flatnonzero(keys < _rates(counts)[scored.truth])
            scored, keys = scored.take(kept), keys[kept]
        self._parts.append(scored)
        self._keys.append(keys)
        self._size += len(keys)
        if self._size > 1.25 * max(room, MIN_CLASS_ROWS * len(counts)):
            self._thin(scored.classes, counts)

    def _thin(self, classes: Array, counts: Array) -> None:
        rates = _rates(counts) if self.is_thinned else np.ones(len(counts))
        for place, (part, keys) in enumerate(zip(self._parts, self._keys, strict=True)):
            part = part.among(classes)
            kept = np.flatnonzero(keys < rates[part.truth])
            self._parts[place], self._keys[place] = part.take(kept), keys[kept]
        self._parts = [Scored.joined(self._parts, classes)]
        self._keys = [np.concatenate(self._keys)]
        self._size = len(self._keys[0])

    def finish(self, classes: Array, counts: Array, class_weights: Floats) -> Scored:
        """Return the rows, weighted so that each class counts as it does in the whole."""
        if not self.is_thinned:
            return Scored.joined(self._parts, classes)
        self._thin(classes, counts)
        kept = self._parts[0]
        kept_weights: Array = np.bincount(kept.truth, kept.weights, len(classes))
        factors = share(class_weights, kept_weights)
        return replace(kept, weights=kept.weights * factors[kept.truth])


def _rates(counts: Array) -> Floats:
    quota = max(MIN_CLASS_ROWS, min(MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS // len(counts)) / len(counts))
    return np.asarray(quota / np.maximum(counts, 1))
