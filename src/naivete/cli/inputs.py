"""Open a command's DATA arguments, with a progress bar and without needless imports."""

import sys
from collections.abc import Sequence

import pyarrow as pa

from naivete.cli.terminal import with_progress
from naivete.core.model import Model
from naivete.io import datasets
from naivete.io.datasets.base import ColumnChoices, Data
from naivete.io.readers.options import ReadOptions


def training_data(
    patterns: Sequence[str], choices: ColumnChoices, reading: ReadOptions, keep: Sequence[str] = ()
) -> Data:
    """Return labelled rows to train on."""
    return _watched(datasets.training_data(patterns, choices, reading, keep))


def model_data(
    patterns: Sequence[str],
    model: Model,
    choices: ColumnChoices | None,
    reading: ReadOptions,
    keep: Sequence[str] = (),
) -> Data:
    """Return rows as `model` takes them: with labels, unless `choices` is None."""
    return _watched(datasets.model_data(patterns, model, choices, reading, keep))


def _watched(data: Data) -> Data:
    data.watcher = with_progress
    return data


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
