"""What tuning leaves: a model that lacks only the counts of all rows."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.conformal import HeldOut, Truths
from naivete.core.method import Method
from naivete.core.model import Model
from naivete.core.statistics.fold import placed
from naivete.terms.text.terms import NgramPart
from naivete.terms.weighted import Weighted
from naivete.training.config import Config
from naivete.training.sample import Sample
from naivete.training.targets import Targets


@dataclass(frozen=True)
class Draft:
    """The `model` has the classes of the sample, and the terms to count as its state.

    If `is_counted`, that state covers all rows already. `weights` belong to the terms of those
    names; the others weigh 1. `texts` were learned from the sample alone. `tested` has
    held-out evidence [row, class] for some rows of the sample, with their classes and weights.
    """

    model: Model
    is_counted: bool
    weights: Mapping[str, float]
    offsets: Floats
    texts: tuple[NgramPart, ...] = ()
    tested: tuple[Array, Targets] | None = field(default=None, kw_only=True)

    def finish(self, counted: Model) -> Model:
        """Turn the counts of all rows into parts. Weighted terms stay, if the model learns more."""
        places, n_classes = counted.classes.searchsorted(self.model.classes), len(counted.classes)
        weighted = [
            Weighted(t, self.weights[t.name]) if t.name in self.weights else t
            for t in counted.state
        ]
        kept = [t for t in weighted if isinstance(t, Weighted) and counted.can("update")]
        alpha, class_weights = counted.method.smoothing, counted.class_weights
        parts = [p for t in weighted if t not in kept for p in t.parts(alpha, class_weights)]
        priors = class_weights[places] / class_weights[places].sum()
        parts += [text.with_classes(places, n_classes, priors) for text in self.texts]
        offsets = placed(self.offsets, places, n_classes, axis=0)
        return replace(
            counted,
            state=tuple(kept),
            tuned=tuple(parts),
            offsets=offsets,
            held_out=self._held_out(counted.class_weights[places]),
        )

    def _held_out(self, class_weights: Floats) -> HeldOut | None:
        if self.tested is None or not self.tested[1].weights.any():
            return None
        (evidence, rows), priors = self.tested, class_weights / class_weights.sum()
        truths = Truths.of(evidence + np.log(priors), rows.labels, rows.weights)
        return HeldOut.of(self.model.classes, priors, priors, float(class_weights.sum()), truths)


def count(draft: Model, earlier: Model | None, batch: Batch) -> Model:
    """Summarise a batch by the terms of a draft's model, and add it to the `earlier` ones."""
    model = draft.with_classes(batch.labels.classes)
    batch = Batch(model.prepare(batch.data), batch.labels.among(model.classes))
    state = tuple(terms.summarize(batch) for terms in model.state)
    model = replace(model, class_weights=batch.labels.class_weights, state=state)
    return model if earlier is None else earlier.merge(model)


class TunedMethod(Method):
    """A method that tunes its terms on a sample, unless it is `plain`."""

    plain: bool

    @property
    def is_tuned(self) -> bool:
        return not self.plain

    @abstractmethod
    def sample(self, batches: Iterable[Batch], config: Config) -> Sample: ...

    @abstractmethod
    def tune(self, sample: Sample, config: Config) -> Draft: ...
