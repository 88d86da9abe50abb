"""Fit and predict on Dask dataframes and arrays, on the current Dask client if there is one."""

from importlib.util import find_spec

from naivete.errors import MissingExtraError

if not (find_spec("dask") and find_spec("distributed")):
    raise MissingExtraError(
        "A cluster needs Dask. Install it with: pip install 'dask[array,dataframe,distributed]'"
    )

from naivete.distributed.api import (
    fit,
    predict,
    predict_proba,
)

__all__ = ["fit", "predict", "predict_proba"]
