"""Open a command's DATA arguments as tables or as images."""

import sys
from collections.abc import Sequence

from naivete.cli import tables
from naivete.cli.choices import ColumnChoices
from naivete.cli.data import Data
from naivete.errors import InputError
from naivete.models.base import Model
from naivete.models.table_model import TableModel
from naivete.readers.options import ReadOptions


def training_data(
    patterns: Sequence[str], choices: ColumnChoices, reading: ReadOptions, keep: Sequence[str] = ()
) -> Data:
    """Return labelled rows to train on."""
    return tables.for_training(patterns, choices, reading, keep)


def model_data(
    patterns: Sequence[str],
    model: Model,
    choices: ColumnChoices | None,
    reading: ReadOptions,
    keep: Sequence[str] = (),
) -> Data:
    """Return rows as `model` takes them: with labels, unless `choices` is None."""
    if not isinstance(model, TableModel):
        raise InputError("This model does not read tables.")
    if choices and choices.labels:
        raise InputError("--labels is for images. Name a table's labels with --target.")
    return tables.for_model(patterns, model, choices, reading, keep)


def hide_pandas() -> None:
    """Spare a command 0.4 s: Arrow imports pandas once, only to learn whether it is there."""
    import pyarrow as pa

    if "pandas" not in sys.modules:
        sys.modules["pandas"] = None  # type: ignore[assignment]
        try:
            pa.array([0])
        finally:
            del sys.modules["pandas"]
