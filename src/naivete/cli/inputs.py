"""Open a command's DATA arguments, with a progress bar and without needless imports."""

import sys
from collections.abc import Callable
from typing import ParamSpec

import pyarrow as pa

from naivete.cli.terminal import with_progress
from naivete.io import datasets
from naivete.io.datasets.base import Data

Arguments = ParamSpec("Arguments")


def _with_progress_bar(open_data: Callable[Arguments, Data]) -> Callable[Arguments, Data]:
    def opened(*arguments: Arguments.args, **options: Arguments.kwargs) -> Data:
        data = open_data(*arguments, **options)
        data.watcher = with_progress
        return data

    return opened


training_data = _with_progress_bar(datasets.training_data)
model_data = _with_progress_bar(datasets.model_data)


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
