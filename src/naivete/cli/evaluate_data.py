"""From the command line's files and options to what an evaluation takes."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import naivete
from naivete.arrays import Array
from naivete.core.batch import Batch
from naivete.core.data.labels import read_labels
from naivete.core.decision import Decision
from naivete.core.method import Method
from naivete.evaluation.api import group_codes
from naivete.evaluation.learner import Learner
from naivete.io.datasets.base import Chunk, Data
from naivete.io.datasets.images import ImageData
from naivete.records import field_values


def as_batch(rows: Chunk) -> Batch:
    labels = read_labels(rows.labels, rows.weights, len(rows.inputs))
    return Batch(rows.inputs, labels, rows.positions)


def file_names(data: Data) -> Sequence[str]:
    """Return the file of each picture, if each has one."""
    return data.files if isinstance(data, ImageData) else ()


def groups_of(cells: Any) -> Array:
    """Number the groups in a column as it was written. An empty cell is in no group."""
    names = pc.utf8_trim_whitespace(cells.cast(pa.large_string()))
    return group_codes(pc.if_else(pc.equal(names, ""), None, names), len(names))


def make_learner(method: Method, decision: Decision) -> Learner:
    return Learner(getattr(naivete, method.estimator_name)(**field_values(method)), decision)
