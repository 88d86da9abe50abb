"""Open files as tables or as images, with their columns and labels chosen."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from naivete.core.model import Model
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.io.datasets import selection
from naivete.io.datasets.base import ColumnChoices, Data
from naivete.io.readers.options import ReadOptions

if TYPE_CHECKING:
    from naivete.training.methods.images import ImageModel

_NOT_TABLES = r"(?i)\.(np[yz](:.*)?|png|jpe?g)$"


def training_data(
    patterns: Sequence[str], choices: ColumnChoices, reading: ReadOptions, keep: Sequence[str] = ()
) -> Data:
    """Return labelled rows to train on."""
    # Asked only where images are possible, since Pillow is slow to import.
    if choices.labels or any(Path(p).is_dir() or re.search(_NOT_TABLES, p) for p in patterns):
        from naivete.io.datasets import images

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
        from naivete.io.datasets import images

        return images.model_data(patterns, cast("ImageModel", model), choices, keep)
    if choices and choices.labels:
        raise InputError("--labels is for images. Name a table's labels with --target.")
    return selection.for_model(patterns, model, choices, reading, keep)
