"""An evaluation as tables of text, for the terminal and for the report."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from naivete.evaluation.thresholds import Threshold
from naivete.wording import aligned, amount, counted, percent, shortened

if TYPE_CHECKING:
    from naivete.evaluation.result import Evaluation

# A wider confusion matrix would wrap, so its largest cells are listed instead.
WIDEST_MATRIX = 16
LISTED_CONFUSIONS = 12
LISTED_INDICES = 50
LONGEST_NAME = 60


class Grid(NamedTuple):
    """A table whose first `left` columns hold words. The line at `marked` stands out."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    marked: int | None = None


def name(label: object) -> str:
    return shortened(label, LONGEST_NAME)


def spread(result: "Evaluation") -> str:
    low, high = result.accuracy_interval
    interval = f"95% interval {percent(low)} to {percent(high)}"
    if result.accuracy_std is None:
        return interval
    return f"± {100 * result.accuracy_std:.1f} between splits; {interval}"


def class_grid(result: "Evaluation") -> Grid:
    labels = [*map(name, result.classes), "macro average", "weighted average"]
    rows = [
        [label, *(f"{x:.3f}" for x in (line.precision, line.recall, line.f1)), amount(line.support)]
        for label, line in zip(labels, [*result.per_class, *result.averages], strict=True)
    ]
    return Grid("Each class", ["class", "precision", "recall", "F1", "support"], rows)


def outcome(result: "Evaluation", actual: int, predicted: int) -> str:
    """Return TN, FP, FN or TP for a cell of a confusion matrix of two classes."""
    if result.positive is None:
        return ""
    return "FT"[actual == predicted] + "NP"[result.classes[predicted] == result.positive]


def confusion_grid(result: "Evaluation") -> Grid:
    labels = list(map(name, result.classes))
    rows = [
        [labels[i], *(f"{outcome(result, i, j)} {amount(n)}".strip() for j, n in enumerate(line))]
        for i, line in enumerate(result.confusion.tolist())
    ]
    return Grid("Confusion matrix: true class down, predicted across", ["", *labels], rows)


def commonest_confusions(result: "Evaluation") -> Grid:
    actual, predicted = np.nonzero(result.confusion)
    counts = result.confusion[actual, predicted] * (actual != predicted)
    rows = [
        [name(result.classes[actual[i]]), name(result.classes[predicted[i]]), amount(counts[i])]
        for i in np.argsort(-counts, kind="stable")[:LISTED_CONFUSIONS]
        if counts[i]
    ]
    return Grid("Commonest confusions", ["true class", "predicted", "rows"], rows, left=2)


def least_cost(result: "Evaluation") -> Threshold:
    return min(result.thresholds, key=lambda line: (line.cost, not line.in_use))


def threshold_grid(result: "Evaluation") -> Grid:
    least = least_cost(result)
    rows = [
        [
            f"{line.threshold:.3g}",
            *map(percent, (line.recall, line.precision)),
            *map(amount, (line.false_positives, line.false_negatives, line.cost)),
            ", ".join(["in use"] * line.in_use + ["least cost"] * (line is least)),
        ]
        for line in result.thresholds
    ]
    header = ["threshold", "recall", "precision", "false positives", "false negatives", "cost", ""]
    marked = [line.in_use for line in result.thresholds].index(True)
    title = f"Thresholds on the probability of {name(result.positive)}"
    return Grid(title, header, rows, marked=marked)


def smoothing_grid(result: "Evaluation") -> Grid:
    is_tested = result.smoothing[0].test_accuracy is not None
    rows = [
        [
            f"{line.alpha:g}",
            percent(line.accuracy, 2),
            f"{line.log_loss:.4f}",
            *[percent(line.test_accuracy, 2)] * is_tested,
            "picked" * line.picked,
        ]
        for line in result.smoothing
    ]
    header = ["alpha", "cross-validated", "log-loss", *["test accuracy"] * is_tested, ""]
    marked = [line.picked for line in result.smoothing].index(True)
    return Grid("Smoothing, picked on the training rows", header, rows, marked=marked)


def column_grid(result: "Evaluation") -> Grid:
    rows = [[name(column), percent(alone, 2)] for column, alone in result.per_feature.items()]
    return Grid("Each column alone", ["column", "accuracy"], rows)


def _headline(result: "Evaluation") -> Iterator[str]:
    yield f"{counted(result.rows, 'row')} scored by {result.method}"
    yield ""
    yield f"  Accuracy           {percent(result.accuracy, 2)}  ({spread(result)})"
    always = name(result.baseline_class)
    yield f"  Baseline           {percent(result.baseline, 2)}  (always {always})"
    yield f"  Balanced accuracy  {percent(result.balanced_accuracy, 2)}"
    yield f"  Log-loss           {result.log_loss:.4f}"
    if result.auc is not None:
        yield f"  AUC                {result.auc:.4f}"
    if result.cost is not None:
        yield f"  Cost               {amount(result.cost)}"


def _indices(title: str, rows: Sequence[int]) -> str:
    more = ", ..." if len(rows) > LISTED_INDICES else ""
    return f"{title}, by index from 0: {', '.join(map(str, rows[:LISTED_INDICES])) or 'none'}{more}"


def text_lines(result: "Evaluation") -> Iterator[str]:
    """Yield the whole summary, in which users' text holds no control character."""
    yield from _headline(result)
    is_narrow = len(result.classes) <= WIDEST_MATRIX
    grids = [class_grid, confusion_grid if is_narrow else commonest_confusions]
    grids += [threshold_grid] * bool(result.thresholds) + [smoothing_grid] * bool(result.smoothing)
    grids += [column_grid] * bool(result.per_feature)
    for grid in (make(result) for make in grids):
        yield from ["", grid.title, *aligned(grid.header, grid.rows, grid.left)]
    if result.positive is not None:
        yield ""
        yield _indices("False positives", result.false_positives or ())
        yield _indices("False negatives", result.false_negatives or ())
