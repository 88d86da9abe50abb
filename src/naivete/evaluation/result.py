"""The figures of an evaluation."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.model import Model
from naivete.core.statistics.moments import share
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.evaluation.comparisons import ColumnScore, Smoothing
from naivete.evaluation.mistakes import Mistake, varied
from naivete.evaluation.scored import Scored, finite_log_odds
from naivete.evaluation.slices import Slice
from naivete.evaluation.study import Study
from naivete.evaluation.summary import text_lines
from naivete.evaluation.thresholds import Answered, Threshold, answered_table, threshold_table
from naivete.evaluation.totals import Totals
from naivete.wording import counted

# What `to_dict` holds as it is.
FIGURES = (
    *("method", "rows", "classes", "accuracy", "accuracy_std", "accuracy_interval", "accuracies"),
    *("baseline", "baseline_class", "balanced_accuracy", "log_loss", "auc", "cost", "positive"),
    *("baseline_cost", "by"),
    *("false_positives", "false_negatives", "repeated_rows", "unseen_rows", "notes"),
)


@dataclass(frozen=True)
class ClassScore:
    label: Any
    precision: float
    recall: float
    f1: float
    support: float


class Evaluation:
    """What `naivete.evaluate` returns. Printing it gives the main tables.

    The figures pool the held-out rows of all splits, and count each row with its weight.
    `confusion` has the true class down and the predicted class across, in the order of `classes`.
    """

    def __init__(
        self, totals: Totals, first_model: Model, positive: Any, study: Study | None = None
    ) -> None:
        self._totals, self.first_model, self.study = totals, first_model, study
        self.support: Floats = totals.confusion.sum(axis=1)
        if not self.support.any():
            raise InputError("There are no labelled rows with any weight to score.")
        self.classes: list[Any] = totals.classes.tolist()
        self.rows = int(totals.counts.sum())
        is_whole = bool((totals.confusion % 1 == 0).all()) and self.support.sum() < 2**53
        self.confusion: Array = totals.confusion.astype(np.int64 if is_whole else np.float64)
        weight, right, loss = sum(totals.by_split.values(), np.zeros(3))
        self.accuracy, self.log_loss = float(right / weight), float(loss / weight)
        self.accuracies = [float(r / w) for w, r, _ in totals.by_split.values() if w]
        self.baseline = float(self.support.max() / weight)
        self.baseline_class = self.classes[self.support.argmax()]
        self.positive: Any = None
        if len(self.classes) == 2:
            self.positive = self.classes[1 if positive is None else self.classes.index(positive)]
        kept = [mistake for surest in totals.surest for mistake in surest.mistakes]
        self._mistakes = sorted(kept, key=lambda mistake: -mistake.log_odds)
        self.mistakes: list[Mistake] = self._mistakes[: totals.surest[0].limit]
        self.by = None if totals.slices is None else totals.slices.name
        self.repeated_rows = None if study is None else int(totals.repeats[0])
        self.unseen_rows = int(totals.unseen.sum())
        of_splits = study.splits.notes if study is not None and study.test is None else []
        self.notes = [*first_model.notes, *of_splits, *totals.notes()]
        if positive is not None and self.positive is None:
            self.notes.append("There is no threshold table: the scored rows bring a third class.")
        if self.passes > 1:
            self.notes.append(
                f"The splits scored each row {self.passes:.3g} times on average. Thresholds and "
                "costs count each row once; the confusion matrix counts every answer."
            )
        self.columns_alone: list[ColumnScore] = []
        self.smoothing: list[Smoothing] = []
        self.answers: list[tuple[int, Scored]] = []
        # The rows from which a report can pick one to explain, and count those of a pair.
        self.rows_at_hand: Batch | None = None if study is None else study.scored
        # The name of each row of the input, such as a picture's file, if it has any.
        self.row_names: Sequence[str] = ()

    @property
    def method(self) -> str:
        """How the rows were held out, in words."""
        if self.study is None:
            return "a trained model"
        if self.study.test is None:
            return self.study.splits.description
        return f"a model trained on {counted(len(self.study.dataset), 'other row')}"

    @property
    def passes(self) -> float:
        """How many times the rows were scored over, if random splits did so more than once."""
        return 1.0 if self.study is None else max(1.0, self.rows / len(self.study.scored))

    @property
    def per_feature(self) -> dict[Name, float]:
        """The accuracies of `columns_alone`."""
        return {own.column: own.accuracy for own in self.columns_alone}

    def varied_mistakes(self, n: int) -> list[Mistake]:
        """Return confident mistakes of as many kinds as there are."""
        return varied(self._mistakes, min(n, len(self.mistakes)))

    @property
    def has_model(self) -> bool:
        """Whether `model` is at hand, and needs no fit."""
        return "model" in vars(self)

    @cached_property
    def model(self) -> Model:
        """The model that was scored or, after several splits, one trained on all rows."""
        if self.study is None or self.study.count == 1:
            return self.first_model
        return self.study.learner.fit(self.study.dataset)

    @property
    def accuracy_std(self) -> float | None:
        """The standard deviation of the splits' accuracies, if there are several."""
        return float(np.std(self.accuracies, ddof=1)) if len(self.accuracies) > 1 else None

    @cached_property
    def accuracy_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. A row that several splits scored counts once."""
        n_rows = self.rows if self.study is None else min(self.rows, len(self.study.scored))
        if not self._totals.sample.is_thinned:  # Uneven weights make for fewer effective rows.
            weights = self.sample.weights / self.sample.weights.mean()
            n_rows = max(1, round(n_rows / (weights**2).mean()))
        low, high = _wilson(round(self.accuracy * n_rows), n_rows)
        return float(min(low, self.accuracy)), float(max(high, self.accuracy))

    @cached_property
    def per_class(self) -> list[ClassScore]:
        """Precision, recall, F1 and support for each class. An undefined figure is 0."""
        hits, called = self.confusion.diagonal(), self.confusion.sum(axis=0)
        f1 = share(2 * hits, called + self.support)
        figures = share(hits, called), share(hits, self.support), f1, self.support
        columns = [column.tolist() for column in figures]
        return list(map(ClassScore, self.classes, *columns))

    @property
    def averages(self) -> list[ClassScore]:
        """The macro and weighted averages, over the classes that occur or were predicted."""
        figures = np.array([(line.precision, line.recall, line.f1) for line in self.per_class])
        occurs = self.support + self.confusion.sum(axis=0) > 0
        total = float(self.support.sum())
        return [
            ClassScore(name, *np.append(np.average(figures, 0, weights), total).tolist())
            for name, weights in (("macro", occurs), ("weighted", self.support))
        ]

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that occur."""
        return float(np.mean([line.recall for line in self.per_class if line.support]))

    @cached_property
    def sample(self) -> Scored:
        """The answers behind AUC and the curves."""
        return self._totals.sample.finish(self._totals.classes, self._totals.counts, self.support)

    @cached_property
    def ranked(self) -> Scored:
        """The `sample`, without the rows that met a model which had never seen their class."""
        sample = self.sample
        is_untrained = (self._totals.unseen[sample.truth] > 0) & np.isneginf(sample.true_logs)
        return sample.take(np.flatnonzero(~is_untrained)) if is_untrained.any() else sample

    @cached_property
    def log_odds(self) -> Floats:
        """The log-odds of each class in each row of `ranked`."""
        return finite_log_odds(self.ranked.logs)

    @cached_property
    def class_aucs(self) -> dict[int, float]:
        """The area under the ROC curve of each class against the rest, by its position."""
        if self.positive is None:
            return self.ranked.aucs(range(len(self.classes)))
        return self.ranked.aucs([self.classes.index(self.positive)])

    @property
    def auc(self) -> float | None:
        """The mean of `class_aucs`, unless all rows are of one class."""
        return float(np.mean(list(self.class_aucs.values()))) if self.class_aucs else None

    @property
    def _costs(self) -> Floats | None:
        return self.first_model.decision.class_costs(self._totals.classes)

    def _cost_of(self, right: Floats) -> float | None:
        if self._costs is None or self.first_model.decision.is_threshold:
            return None
        return float((self.support - right) @ self._costs / self.passes)

    @property
    def cost(self) -> float | None:
        """The summed cost of the mistakes in one pass over the rows, if the model has costs."""
        return self._cost_of(self.confusion.diagonal())

    @property
    def baseline_cost(self) -> float | None:
        """The `cost` of always answering `baseline_class`."""
        is_chosen = np.arange(len(self.classes)) == self.support.argmax()
        return self._cost_of(self.support * is_chosen)

    @cached_property
    def thresholds(self) -> list[Threshold]:
        """For two classes, what each threshold on the positive class's probability would give."""
        if self.positive is None:
            return []
        costs = np.ones(2) if self._costs is None else self._costs
        table = threshold_table(self.sample, self.classes.index(self.positive), costs, self.passes)
        if self.cost is not None:
            return table
        return [replace(line, cost=line.false_positives + line.false_negatives) for line in table]

    @cached_property
    def answered(self) -> list[Answered]:
        """Accuracy against the share answered, if the least sure rows are left to a person."""
        return answered_table(self.sample)

    @cached_property
    def slices(self) -> list[Slice]:
        """The figures for each value of the column `by`."""
        if self._totals.slices is None:
            return []
        positive = None if self.positive is None else self.classes.index(self.positive)
        return self._totals.slices.finish(self.ranked, positive)

    def _error_rows(self, positive: bool) -> list[int] | None:
        if self.positive is None:
            return None
        errors = Scored.joined(self._totals.errors, self._totals.classes)
        chosen = (errors.predicted == self.classes.index(self.positive)) == positive
        return list(np.unique(errors.rows[chosen]).tolist())

    @property
    def false_positives(self) -> list[int] | None:
        """For two classes, the indices of the rows that were wrongly called positive."""
        return self._error_rows(positive=True)

    @property
    def false_negatives(self) -> list[int] | None:
        """For two classes, the indices of the positive rows that were missed."""
        return self._error_rows(positive=False)

    def row_name(self, row: int) -> str:
        noun = "Row" if isinstance(self.first_model, TableModel) else "Image"
        return f"{noun} {row}" + (f" ({self.row_names[row]})" if self.row_names else "")

    def predictions(self) -> Any:
        """Return a pandas frame of the held-out predictions, in the order of the rows."""
        import pandas as pd

        classes = self._totals.classes
        scored = Scored.joined([part for _, part in self.answers], classes)
        splits = np.concatenate([np.full(len(part.rows), split) for split, part in self.answers])
        order = np.argsort(scored.rows, kind="stable")
        place = {"row": scored.rows[order], "split": splits[order]}
        return pd.DataFrame(place | scored.take(order).columns(classes))

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as plain Python values, which is what `--json` prints."""
        mistake_fields = ("row", "actual", "predicted", "probability", "log_odds")
        return {name: getattr(self, name) for name in FIGURES} | {
            "confusion": self.confusion.tolist(),
            "per_class": list(map(asdict, self.per_class)),
            "averages": list(map(asdict, self.averages)),
            "thresholds": list(map(asdict, self.thresholds)),
            "answered": list(map(asdict, self.answered)),
            "slices": list(map(asdict, self.slices)),
            "per_feature": self.per_feature,
            "columns_alone": list(map(asdict, self.columns_alone)),
            "smoothing": list(map(asdict, self.smoothing)),
            "mistakes": [{f: getattr(m, f) for f in mistake_fields} for m in self.mistakes],
        }

    def __repr__(self) -> str:
        return "\n".join([*text_lines(self), *(["", *self.notes] if self.notes else [])])


def _wilson(hits: int, n_rows: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(0.975)
    middle = (hits + z**2 / 2) / (n_rows + z**2)
    margin = z * math.sqrt(hits * (n_rows - hits) / n_rows + z**2 / 4) / (n_rows + z**2)
    return max(0.0, middle - margin), min(1.0, middle + margin)
