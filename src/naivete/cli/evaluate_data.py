"""From the command line's files and options to what an evaluation takes."""

from collections.abc import Sequence

import naivete
from naivete.core.batch import Batch
from naivete.core.decision import Decision
from naivete.core.method import Method
from naivete.evaluation.api import group_codes
from naivete.evaluation.learner import Learner
from naivete.evaluation.splits import Plan
from naivete.evaluation.study import Study
from naivete.io.datasets.base import Chunk, Data
from naivete.io.datasets.images import ImageData
from naivete.records import field_values


def file_names(data: Data) -> Sequence[str]:
    """Return the file of each picture, if each has one."""
    return data.files if isinstance(data, ImageData) else ()


def as_study(rows: Chunk, dataset: Batch, learner: Learner, plan: Plan) -> Study:
    groups = None if rows.groups is None else group_codes(rows.groups, len(rows.inputs))
    return Study(learner, dataset, plan, groups=groups)


def make_learner(method: Method, decision: Decision) -> Learner:
    return Learner(getattr(naivete, method.estimator_name)(**field_values(method)), decision)
