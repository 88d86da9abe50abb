"""Training `NaiveBayes` on a stream of batches, which may be larger than memory."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from naivete.errors import InputError
from naivete.models.decision import Decision
from naivete.models.plain import PlainModel
from naivete.models.table_model import Batch, NaiveBayesModel, TableSettings

# Each call starts a new pass over the same rows.
Passes: TypeAlias = Callable[[], Iterable[Batch]]


def train(passes: Passes, settings: TableSettings, decision: Decision) -> NaiveBayesModel:
    model: NaiveBayesModel
    if settings.plain:
        model = train_plain(passes(), settings)
    else:
        from naivete.models.tuned_training import train_tuned

        model = train_tuned(passes, settings)
    return model.with_decision(decision)


def train_plain(batches: Iterable[Batch], settings: TableSettings) -> PlainModel:
    model = None
    for batch in batches:
        model = PlainModel.of(batch, settings) if model is None else model.update(batch)
    if model is None:
        raise InputError("There are no rows to learn from.")
    return model
