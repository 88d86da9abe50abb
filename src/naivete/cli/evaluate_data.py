"""From the command line's files and options to what an evaluation takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import naivete
from naivete.arrays import Array
from naivete.cli.choices import ModelChoices
from naivete.core.data.labels import read_labels
from naivete.core.data.table import Table
from naivete.evaluation.api import group_codes
from naivete.evaluation.dataset import Dataset
from naivete.evaluation.learner import Learner
from naivete.io.datasets.base import Data, Rows
from naivete.io.datasets.images import ImageData
from naivete.models.decision import Decision


def as_dataset(rows: Rows) -> Dataset:
    dataset = Dataset.of(rows.inputs, read_labels(rows.labels, rows.weights, len(rows.inputs)))
    return dataset if rows.positions is None else replace(dataset, rows=rows.positions)


def file_names(data: Data) -> Sequence[str]:
    """Return the file of each picture, if each has one."""
    return data.files if isinstance(data, ImageData) else ()


def groups_of(cells: Any) -> Array:
    """Number the groups in a column as it was written. An empty cell is in no group."""
    names = pc.utf8_trim_whitespace(cells.cast(pa.large_string()))
    return group_codes(pc.if_else(pc.equal(names, ""), None, names), len(names))


def make_learner(recipe: ModelChoices, data: Data, dataset: Dataset, decision: Decision) -> Learner:
    settings = recipe.settings(data.kinds)
    if not isinstance(dataset.data, Table):
        recipe.check_suits_images()
        return Learner(naivete.ImageNB(plain=recipe.plain, alpha=settings.alpha), decision)
    if recipe.method == "pvalue":
        return Learner(naivete.PValueClassifier(columns=settings.columns), decision)
    return Learner(naivete.NaiveBayes(**vars(settings)), decision)
