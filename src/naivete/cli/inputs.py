"""Open a command's DATA arguments as tables or as images."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

import pyarrow as pa

from naivete.cli import selection
from naivete.cli.choices import ColumnChoices
from naivete.cli.data import Data
from naivete.errors import InputError
from naivete.models.base import Model
from naivete.models.table_model import TableModel
from naivete.readers.options import ReadOptions

if TYPE_CHECKING:
    from naivete.models.image import ImageModel

_NOT_TABLES = r"(?i)\.(np[yz](:.*)?|png|jpe?g)$"


def training_data(
    patterns: Sequence[str], choices: ColumnChoices, reading: ReadOptions, keep: Sequence[str] = ()
) -> Data:
    """Return labelled rows to train on."""
    # Asked only where images are possible, since Pillow is slow to import.
    if choices.labels or any(Path(p).is_dir() or re.search(_NOT_TABLES, p) for p in patterns):
        from naivete.cli import images

        if data := images.training_data(patterns, choices, keep):
            return data
    return selection.for_training(patterns, choices, reading, keep)


def model_data(
    patterns: Sequence[str],
    model: Model,
    choices: ColumnChoices | None,
    reading: ReadOptions,
    keep: Sequence[str] = (),
) -> Data:
    """Return rows as `model` takes them: with labels, unless `choices` is None."""
    if not isinstance(model, TableModel):
        from naivete.cli import images

        return images.model_data(patterns, cast("ImageModel", model), choices, keep)
    if choices and choices.labels:
        raise InputError("--labels is for images. Name a table's labels with --target.")
    return selection.for_model(patterns, model, choices, reading, keep)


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
