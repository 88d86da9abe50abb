"""The model file. docs/model-file.md describes the format.

`container` has its bytes, `codec` its values, and `format_2` and `format_1` the model in them.
"""

import os
from pathlib import Path

from naivete.core.model import Model
from naivete.errors import ModelFileError
from naivete.io.modelfile import container, format_2
from naivete.io.modelfile.consistency import check_model
from naivete.io.modelfile.container import FORMAT_VERSION

__all__ = ["FORMAT_VERSION", "read_model", "write_model"]

# What building a model raises, if the entries of a file do not fit together.
_FAULTS = ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model, or leave what is at `path` as it was."""
    container.write(path, *format_2.encode_model(model))


def read_model(path: str | os.PathLike[str]) -> Model:
    """Read a model without importing scikit-learn, for a process that must answer quickly."""
    version, description, arrays = container.read(Path(path))
    try:
        if version == 1:
            from naivete.io.modelfile import format_1  # It imports every type of term.

            model = format_1.decode_model(description, arrays)
        else:
            model = format_2.decode_model(description, arrays)
        check_model(model)
    except _FAULTS as error:
        raise ModelFileError(f"{path} does not hold a valid model. {error}") from error
    return model
