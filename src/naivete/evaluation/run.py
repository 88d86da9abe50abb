"""Train and score each split, or score a saved model on a stream of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from naivete.arrays import Array
from naivete.core.batch import Batch
from naivete.core.data.labels import unite_classes
from naivete.core.data.table import Table
from naivete.core.model import Model
from naivete.core.statistics.fold import MAX_CELLS
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.evaluation.comparisons import (
    ColumnScore,
    Smoothing,
    best_learner,
    compare_learners,
    score_columns,
    smoothing_table,
)
from naivete.evaluation.duplicates import distinct_codes, repeated, row_hashes
from naivete.evaluation.result import Evaluation
from naivete.evaluation.scored import Scored, check_class_count
from naivete.evaluation.slices import Slices
from naivete.evaluation.splits import DEFAULT_FOLDS, DEFAULT_TEST_SIZE, check_whole
from naivete.evaluation.study import Study
from naivete.evaluation.totals import Listener, Totals
from naivete.wording import listing

DEFAULT_MISTAKES = 24
# Where each of many splits chooses its own alpha, it does so with this many folds.
NESTED_FOLDS = 3


@dataclass(frozen=True)
class Extras:
    """What to measure besides the usual."""

    positive: Any = None
    per_feature: bool = False
    alphas: Sequence[float] = ()
    mistakes: int = DEFAULT_MISTAKES
    slices: Slices | None = None

    def __post_init__(self) -> None:
        check_whole("mistakes", self.mistakes, 0)

    def check_positive(self, classes: Array) -> None:
        if self.positive is None:
            return
        labels = classes.tolist()
        if self.positive not in labels:
            raise InputError(f"{self.positive!r} is not one of the classes: {listing(labels)}.")
        if len(labels) != 2:
            raise InputError(f"A positive class needs two classes, but there are {len(labels):,}.")


def run_study(study: Study, extras: Extras) -> Evaluation:
    classes = _checked_classes(study, extras)
    answers: list[tuple[int, Scored]] = []
    totals = Totals(classes, extras.mistakes, lambda *answer: answers.append(answer), extras.slices)
    learners = [study.learner.with_alpha(alpha) for alpha in extras.alphas] or [study.learner]
    table = _compare_alphas(study, extras.alphas) if len(learners) > 1 else []
    picked = [line.picked for line in table].index(True) if table else 0
    study = replace(study, learner=learners[picked])
    for split, (train, test) in enumerate(study.positions()):
        learner = study.learner
        if table and study.count > 1:
            inner = study.within(train, NESTED_FOLDS).pairs()
            learner = learners[best_learner(compare_learners(learners, inner))]
        training, held_out = study.pair(train, test)
        model = learner.fit(training) if table or study.trained is None else study.trained
        if split == 0:
            first_model, codes = model, _distinct_codes(model, study)
        totals.add(split, model, held_out, repeated(codes, train, test))

    result = Evaluation(totals, first_model, extras.positive, study)
    result.smoothing, result.answers = table, answers
    if table and study.count > 1:
        result.notes.append("Each split chose its alpha by cross-validating its own training rows.")
    if extras.per_feature:
        result.columns_alone = measure_columns(result)
    return result


def measure_columns(result: Evaluation) -> list[ColumnScore]:
    study, model = result.study, result.first_model
    assert study is not None and isinstance(model, TableModel)
    return score_columns(study.learner, study.pairs(), model.schema.used)


def _checked_classes(study: Study, extras: Extras) -> Array:
    """Return the classes of all rows, once it is clear that the study can run."""
    trained = study.dataset.labels.classes
    classes = unite_classes(trained, study.scored.labels.classes)[0]
    check_class_count(len(classes))
    if len(trained) < 2:
        raise InputError(
            f"Every row has the label {listing(trained.tolist())}: there is no choice."
        )
    study.learner.decision.check_labels(trained)
    extras.check_positive(trained)
    if extras.per_feature and not isinstance(study.dataset.data, Table):
        raise InputError("Images have no columns to measure one by one.")
    passes = (
        study.count * (study.plan.test_size or DEFAULT_TEST_SIZE) if study.plan.is_random else 1
    )
    if passes * len(study.scored) * len(classes) > MAX_CELLS:
        raise InputError(
            "The held-out probabilities would take more than 4 GB. Use fewer rows or repeats, or "
            "save a model and stream the rows through `naivete evaluate --model`."
        )
    return classes


def _compare_alphas(study: Study, alphas: Sequence[float]) -> list[Smoothing]:
    learners = [study.learner.with_alpha(alpha) for alpha in alphas]
    held_out = compare_learners(learners, study.pairs())
    if study.count > 1:
        return smoothing_table(alphas, held_out, None)
    inner = study.within(next(study.positions())[0], DEFAULT_FOLDS)
    return smoothing_table(alphas, compare_learners(learners, inner.pairs()), held_out)


def _distinct_codes(model: Model, study: Study) -> Array:
    sets = [study.dataset] if study.test is None else [study.dataset, study.test]
    return distinct_codes(np.concatenate([row_hashes(model, dataset.data) for dataset in sets]))


def run_model(
    model: Model, batches: Iterable[Batch], extras: Extras, listener: Listener | None = None
) -> Evaluation:
    """Score a trained model. Memory does not grow with the number of batches."""
    if extras.per_feature or extras.alphas:
        raise InputError(
            "A trained model is scored as it is. Comparing columns or smoothing constants needs "
            "rows to train on."
        )
    extras.check_positive(model.classes)
    totals = Totals(model.classes, extras.mistakes, listener, extras.slices)
    for batch in batches:
        totals.add(0, model, batch)
    return Evaluation(totals, model, extras.positive)
