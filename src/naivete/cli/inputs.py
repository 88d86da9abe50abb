"""Open a command's DATA arguments as tables or as images."""

import sys
from collections.abc import Sequence

import pyarrow as pa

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


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def hide_pandas() -> None:
    """Spare a command 0.4 s: Arrow imports pandas once, only to learn whether it is there."""
    sys.meta_path.insert(0, _NoPandas)
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(_NoPandas)
