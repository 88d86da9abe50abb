"""The one trainer, for any method on any source."""

from dataclasses import replace
from functools import partial

from naivete.core.batch import Batch
from naivete.core.method import Method
from naivete.core.model import Model
from naivete.training.config import DEFAULT, Config
from naivete.training.draft import TunedMethod, count
from naivete.training.source import Source


def train(source: Source, method: Method, config: Config | None = None) -> Model:
    """Summarise all rows in one pass or, for a tuned method, tune on a sample and then count."""
    if not (isinstance(method, TunedMethod) and method.is_tuned):
        agreed = source.agreed(method)
        model = source.fold(partial(_add, agreed), "Training")
        return model if agreed is method else replace(model, method=method)
    draft = source.tune(method, config or DEFAULT)
    if draft.is_counted:
        return draft.finish(draft.model)
    counted = source.fold(partial(count, draft.model), "Counting")
    if source.has_skimmed and len(counted.classes) > len(draft.model.classes):
        return train(source, method, config)
    return draft.finish(counted)


def _add(method: Method, earlier: Model | None, batch: Batch) -> Model:
    return method.summarize(batch) if earlier is None else earlier.update(batch)
