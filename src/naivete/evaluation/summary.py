"""An evaluation as tables of text, for the terminal and for the report."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from naivete.evaluation.thresholds import Threshold
from naivete.wording import abridged, aligned, amount, counted, percent

if TYPE_CHECKING:
    from naivete.evaluation.result import Evaluation

# A wider confusion matrix would wrap, so its largest cells are listed instead.
MAX_MATRIX_CLASSES = 16
MAX_CONFUSIONS = 12
MAX_INDICES = 50
MAX_SLICES = 50
MAX_NAME = 60


class TextTable(NamedTuple):
    """A table whose first `left` columns hold words. The line at `marked` stands out."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    marked: int | None = None


def name(label: object) -> str:
    return abridged(label, MAX_NAME)


def uncertainty(result: "Evaluation") -> str:
    low, high = result.accuracy_interval
    interval = f"95% interval {percent(low)} to {percent(high)}"
    if result.accuracy_std is None:
        return interval
    return f"± {100 * result.accuracy_std:.1f} between splits; {interval}"


def class_text(result: "Evaluation") -> TextTable:
    labels = [*map(name, result.classes), "macro average", "weighted average"]
    rows = [
        [label, *(f"{x:.3f}" for x in (line.precision, line.recall, line.f1)), amount(line.support)]
        for label, line in zip(labels, [*result.per_class, *result.averages], strict=True)
    ]
    return TextTable("Each class", ["class", "precision", "recall", "F1", "support"], rows)


def outcome(result: "Evaluation", actual: int, predicted: int) -> str:
    """Return TN, FP, FN or TP for a cell of a confusion matrix of two classes."""
    if result.positive is None:
        return ""
    truth = "T" if actual == predicted else "F"
    return truth + ("P" if result.classes[predicted] == result.positive else "N")


def confusion_text(result: "Evaluation") -> TextTable:
    labels = list(map(name, result.classes))
    rows = [
        [labels[i], *(f"{outcome(result, i, j)} {amount(n)}".strip() for j, n in enumerate(line))]
        for i, line in enumerate(result.confusion.tolist())
    ]
    return TextTable("Confusion matrix: true class down, predicted across", ["", *labels], rows)


def commonest_confusions(result: "Evaluation") -> TextTable:
    actual, predicted = np.nonzero(result.confusion)
    counts = result.confusion[actual, predicted] * (actual != predicted)
    rows = [
        [name(result.classes[actual[i]]), name(result.classes[predicted[i]]), amount(counts[i])]
        for i in np.argsort(-counts, kind="stable")[:MAX_CONFUSIONS]
        if counts[i]
    ]
    return TextTable("Commonest confusions", ["true class", "predicted", "rows"], rows, left=2)


def least_cost(result: "Evaluation") -> Threshold:
    return min(result.thresholds, key=lambda line: (line.cost, not line.in_use))


def threshold_text(result: "Evaluation") -> TextTable:
    """Without costs, the last figure is the number of mistakes."""
    least, has_costs = least_cost(result), result.cost is not None

    def remark(line: Threshold) -> str:
        marks = {"in use": line.in_use, "least cost" if has_costs else "fewest": line is least}
        return ", ".join(mark for mark, applies in marks.items() if applies)

    rows = [
        [
            probability(line.threshold),
            *map(percent, (line.recall, line.precision)),
            *map(amount, (line.false_positives, line.false_negatives, line.cost)),
            remark(line),
        ]
        for line in result.thresholds
    ]
    header = ["threshold", "recall", "precision", "false positives", "false negatives"]
    marked = [line.in_use for line in result.thresholds].index(True)
    title = f"Thresholds on the probability of {name(result.positive)}"
    return TextTable(title, [*header, "cost" if has_costs else "mistakes", ""], rows, marked=marked)


def probability(value: float) -> str:
    """Spell it with enough digits to tell it from 1."""
    return f"{value:.3g}" if value <= 0.9 else f"{1 - float(f'{1 - value:.3g}'):.15g}"


def answered_text(result: "Evaluation") -> TextTable:
    rows = [
        [probability(line.min_confidence), percent(line.share), percent(line.accuracy)]
        for line in result.answered
    ]
    return TextTable("Answering only when sure", ["min. confidence", "answered", "accuracy"], rows)


def slice_text(result: "Evaluation", limit: int = MAX_SLICES) -> TextTable:
    header = ["value", "rows", "accuracy", "log-loss", "AUC"]
    if result.positive is not None:
        header += ["positive", "called positive", "recall", "precision", "false positive rate"]
    rows = []
    for own in result.slices[:limit]:
        rates = own.positive_rate, own.predicted_rate, own.recall, own.precision
        cells = [name(own.value), amount(own.rows), percent(own.accuracy)]
        cells += map(_decimal, (own.log_loss, own.auc))
        rows.append([*cells, *map(percent, (*rates, own.false_positive_rate))][: len(header)])
    some = f": the {limit} commonest of {len(result.slices):,}" if result.slices[limit:] else ""
    return TextTable(f"By {name(result.by)}{some}", header, rows)


def _decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def smoothing_text(result: "Evaluation") -> TextTable:
    is_tested = result.smoothing[0].test_accuracy is not None
    header, rows = ["alpha", "cross-validated", "log-loss", ""], []
    if is_tested:
        header.insert(-1, "test accuracy")
    for line in result.smoothing:
        cells = [f"{line.alpha:g}", percent(line.accuracy, 2), f"{line.log_loss:.4f}"]
        if is_tested:
            cells.append(percent(line.test_accuracy, 2))
        rows.append([*cells, "picked" if line.picked else ""])
    marked = [line.picked for line in result.smoothing].index(True)
    return TextTable("Smoothing, picked on the training rows", header, rows, marked=marked)


def column_text(result: "Evaluation") -> TextTable:
    has_auc = result.columns_alone[0].auc is not None
    header = ["column", "accuracy", "log-loss", "AUC"][: 4 if has_auc else 3]
    rows = [
        [name(own.column), percent(own.accuracy, 2), *map(_decimal, (own.log_loss, own.auc))]
        for own in result.columns_alone
    ]
    title = f"Each column alone, by {header[-1]}"
    return TextTable(title, header, [row[: len(header)] for row in rows])


def _headline(result: "Evaluation") -> Iterator[str]:
    yield f"{counted(result.rows, 'row')} scored by {result.method}"
    yield ""
    yield f"  Accuracy           {percent(result.accuracy, 2)}  ({uncertainty(result)})"
    always = name(result.baseline_class)
    yield f"  Baseline           {percent(result.baseline, 2)}  (always {always})"
    yield f"  Balanced accuracy  {percent(result.balanced_accuracy, 2)}"
    yield f"  Log-loss           {result.log_loss:.4f}"
    if result.auc is not None:
        yield f"  AUC                {result.auc:.4f}"
    if result.cost is not None and result.baseline_cost is not None:
        cost, baseline = amount(result.cost), amount(result.baseline_cost)
        yield f"  Cost               {cost}  (baseline {baseline})"


def _indices(title: str, rows: Sequence[int]) -> str:
    more = ", ..." if len(rows) > MAX_INDICES else ""
    return f"{title}, by index from 0: {', '.join(map(str, rows[:MAX_INDICES])) or 'none'}{more}"


def text_lines(result: "Evaluation") -> Iterator[str]:
    """Yield the whole summary, in which users' text holds no control character."""
    yield from _headline(result)
    is_narrow = len(result.classes) <= MAX_MATRIX_CLASSES
    tables = [class_text, confusion_text if is_narrow else commonest_confusions]
    optional = {
        threshold_text: result.thresholds,
        answered_text: result.answered[1:],
        slice_text: result.slices,
        smoothing_text: result.smoothing,
        column_text: result.columns_alone,
    }
    tables += [make for make, lines in optional.items() if lines]
    for table in (make(result) for make in tables):
        yield from ["", table.title, *aligned(table.header, table.rows, table.left)]
    if result.positive is not None:
        yield ""
        yield _indices("False positives", result.false_positives or ())
        yield _indices("False negatives", result.false_negatives or ())
