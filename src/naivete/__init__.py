"""Fast, accurate naive Bayes for tables, text and images, with exact explanations."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from naivete.errors import InputError, ModelFileError, NewValuesWarning
    from naivete.estimators.base import load
    from naivete.estimators.converters import register_skl2onnx
    from naivete.estimators.drop_ins import (
        BernoulliNB,
        CategoricalNB,
        ComplementNB,
        GaussianNB,
        MultinomialNB,
    )
    from naivete.estimators.image import ImageNB
    from naivete.estimators.naive_bayes import NaiveBayes
    from naivete.estimators.pvalue import PValueClassifier
    from naivete.evaluation.api import evaluate
    from naivete.io.modelfile import read_model
    from naivete.io.readers.api import read_mail, read_table
    from naivete.io.readers.ascii_images import read_ascii_images
    from naivete.io.readers.pictures import read_image_folder
    from naivete.report.page import write_report

# Names are imported on first use, because scikit-learn alone takes a second to load.
_HOMES = {
    "BernoulliNB": "estimators.drop_ins",
    "CategoricalNB": "estimators.drop_ins",
    "ComplementNB": "estimators.drop_ins",
    "GaussianNB": "estimators.drop_ins",
    "ImageNB": "estimators.image",
    "InputError": "errors",
    "ModelFileError": "errors",
    "MultinomialNB": "estimators.drop_ins",
    "NaiveBayes": "estimators.naive_bayes",
    "NewValuesWarning": "errors",
    "PValueClassifier": "estimators.pvalue",
    "evaluate": "evaluation.api",
    "load": "estimators.base",
    "read_ascii_images": "io.readers.ascii_images",
    "read_image_folder": "io.readers.pictures",
    "read_mail": "io.readers.api",
    "read_model": "io.modelfile",
    "read_table": "io.readers.api",
    "register_skl2onnx": "estimators.converters",
    "write_report": "report.page",
}
_SUBMODULES = ("distributed", "plot")

__all__ = [
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "GaussianNB",
    "ImageNB",
    "InputError",
    "ModelFileError",
    "MultinomialNB",
    "NaiveBayes",
    "NewValuesWarning",
    "PValueClassifier",
    "evaluate",
    "load",
    "read_ascii_images",
    "read_image_folder",
    "read_mail",
    "read_model",
    "read_table",
    "register_skl2onnx",
    "write_report",
]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f"naivete.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'naivete' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"naivete.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*_HOMES, *_SUBMODULES, "__version__"})
