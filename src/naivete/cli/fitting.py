"""Train the model that the options choose, on any kind of data."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from naivete.cli.choices import DecisionChoices, ModelChoices
from naivete.cli.data import Data, Rows
from naivete.cli.tables import TableData
from naivete.models.base import Model
from naivete.models.decision import Decision
from naivete.models.table_model import Batch, make_batch
from naivete.models.training import train


def fit(data: Data, recipe: ModelChoices, decision: DecisionChoices) -> Model:
    """Return the model of all the rows, which are streamed."""
    assert isinstance(data, TableData)
    model = data.retrying(lambda: _fit_table(data, recipe))
    return decision.apply(replace(model, target=data.target))


def batches(rows: Iterable[Rows]) -> Iterator[Batch]:
    """Yield the rows of a table as models learn them."""
    for part in rows:
        yield make_batch(part.inputs, part.labels, part.weights)


def _fit_table(data: TableData, recipe: ModelChoices) -> Model:
    settings = recipe.settings(data.kinds)
    if recipe.method == "pvalue":
        from naivete.models.pvalue import train_pvalue

        return train_pvalue(batches(data.shown("Training")), settings.columns, Decision())
    return train(lambda: batches(data.shown("Training")), settings, Decision())
