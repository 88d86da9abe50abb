"""One row's prediction, worked out from the starting odds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from naivete.core.data.blocks import Name
from naivete.core.data.schema import absent_columns
from naivete.core.explanation import Reason
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.evaluation.result import Evaluation
from naivete.report.mistakes import Run, tinted_texts

MAX_REASONS = 10


@dataclass(frozen=True)
class Chosen:
    """`start`, the `reasons` and the `rest` add up to `end`: log-odds of `predicted` to `rival`.

    The rival is the true class if the prediction is wrong, and else the next likeliest.
    """

    title: str
    cells: Mapping[Name, Any]
    actual: Any
    predicted: int
    rival: int
    probability: float
    start: float
    reasons: list[Reason]
    rest: float
    end: float
    texts: dict[Name, list[Run]]


def explain_row(result: Evaluation, row: Any) -> Chosen:
    """`row` is a mapping, or the index of a row that was evaluated."""
    model, rows = result.model, result.rows_at_hand
    if not isinstance(model, TableModel):
        raise InputError("Only a table's row can be explained in the report.")
    if hasattr(row, "items"):
        title, actual, cells = "The chosen row", None, dict(row.items())
        if not cells.keys() & set(model.schema.used):
            raise absent_columns(list(model.schema.used), tuple(cells))
        data = model.as_rows(dict.fromkeys(model.schema.used) | cells)
    elif rows is None or row not in rows.rows:
        raise InputError(f"There is no labelled row {row!r} to explain. Rows count from 0.")
    else:
        own = rows.take(np.flatnonzero(rows.rows == row))
        title, cells, data = result.row_name(row), own.cells(0), own.data
        actual = own.labels.classes[own.labels.codes].tolist()[0]
    logs, predicted = model.log_probabilities(data)[0], int(model.decide(data)[0])
    others = [code for code in np.argsort(-logs, kind="stable").tolist() if code != predicted]
    is_wrong = actual in model.labels and actual != model.labels[predicted]
    rival = model.labels.index(actual) if is_wrong else [*others, predicted][0]
    why = model.explain(data)
    reasons = why.reasons(1 << 30, model.labels[predicted], model.labels[rival])
    shown = sorted(reasons, key=lambda reason: -abs(reason.evidence))[:MAX_REASONS]
    start = float(why.base[predicted] - why.base[rival])
    evidence = float((why.evidence[0, :, predicted] - why.evidence[0, :, rival]).sum())
    rest = evidence - sum(reason.evidence for reason in shown)
    odds = float(np.exp(logs[predicted])), start, shown, rest, start + evidence
    texts = tinted_texts(model, data, model.labels[predicted], model.labels[rival])
    return Chosen(title, cells, actual, predicted, rival, *odds, texts)
