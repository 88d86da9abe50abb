"""Train the model that the options choose, on any kind of data."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, cast

from naivete.cli.choices import DecisionChoices, ModelChoices
from naivete.cli.data import Data, Rows
from naivete.cli.tables import TableData
from naivete.data.table import Table
from naivete.models.base import Model
from naivete.models.decision import Decision
from naivete.models.table_model import make_batch
from naivete.models.training import train


def fit(data: Data, recipe: ModelChoices, decision: DecisionChoices) -> Model:
    """Return the model of all the rows, which are streamed."""
    if isinstance(data, TableData):
        model = data.retrying(lambda: _fit_table(data, recipe))
    else:
        from naivete.cli import images

        model = images.fit(cast(images.ImageData, data), recipe)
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
    return train(lambda: batches(data.shown("Training")), settings, Decision())
