"""Train the model that the options choose, on any kind of data."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from naivete.cli.choices import DecisionChoices, ModelChoices
from naivete.core.data.table import Table
from naivete.io.datasets.base import Data, Rows
from naivete.io.datasets.tables import TableData
from naivete.models.base import Model
from naivete.models.decision import Decision
from naivete.models.table_model import TableSettings, make_batch
from naivete.models.training import train

_SMALL_BYTES = 4 << 20
_MANY_ROWS = 1_000_000
_DRAWN_ROWS = 250_000
_RARE_ROWS = 200


def fit(data: Data, recipe: ModelChoices, decision: DecisionChoices) -> Model:
    """Return the model of all the rows, which are streamed."""
    if isinstance(data, TableData):
        model = data.retrying(lambda: _fit_table(data, recipe))
    else:
        from naivete.models.image_patterns import train_images

        recipe.check_suits_images()
        model = train_images(next(batches(data.rows())), recipe.plain, recipe.alphas[0], Decision())
    return decision.apply(replace(model, target=data.target))


def batches(rows: Iterable[Rows]) -> Iterator[Any]:
    """Yield rows of a table, or images, as models learn them."""
    for part in rows:
        if isinstance(part.inputs, Table):
            yield make_batch(part.inputs, part.labels, part.weights)
        else:
            from naivete.models.image import make_image_batch

            yield make_image_batch(part.inputs, part.labels)


def _fit_table(data: TableData, recipe: ModelChoices) -> Model:
    settings = recipe.settings(data.kinds)
    if recipe.method == "pvalue":
        from naivete.models.pvalue import train_pvalue

        return train_pvalue(batches(data.shown("Training")), settings.columns, Decision())
    model = None if recipe.plain else _fit_from_a_draw(data, settings)
    return model or train(lambda: batches(data.shown("Training")), settings, Decision())


def _fit_from_a_draw(data: TableData, settings: TableSettings) -> Model | None:
    """Train the default model with a first pass that parses only some lines, if those will do.

    They will not if a class is rare: a full pass keeps extra rows of such a class to tune on.
    """
    from naivete.models.tuned_training import Counts, Draft, draw_sample

    if (share := _tuning_share(data)) == 1:
        return None
    sample = draw_sample(batches(data.with_bar(data.rows(share), "Sampling")), settings)
    rarest = np.bincount(sample.drawn()[0].labels.codes).min()
    if data.reader.tally.rows < _DRAWN_ROWS / 2 or rarest < _RARE_ROWS:
        return None
    draft = Draft.of(sample, settings)
    counts = reduce(Counts.merge, map(draft.counter.count, batches(data.shown("Counting"))))
    return draft.finish(counts) if len(counts.classes) == len(draft.classes) else None


def _tuning_share(data: TableData) -> float:
    """Return the share of rows that the first pass must parse to fill the tuning sample."""
    # Text learns from the sample alone, which is therefore far larger.
    if "text" in data.reader.types or sum(data.reader.files.sizes) < _SMALL_BYTES:
        return 1.0
    expected = len(next(data.rows()).inputs) / data.progress
    if expected < _MANY_ROWS:
        return 1.0
    # A power of two, so that the same rows are drawn however many bytes spell them.
    return 2.0 ** math.ceil(math.log2(_DRAWN_ROWS / expected))
