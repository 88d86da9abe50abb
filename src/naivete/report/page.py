"""One self-contained page on an evaluation."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

import naivete
from naivete import plot
from naivete.core.data.blocks import Name
from naivete.core.explanation import Reason
from naivete.core.palette import Palette
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.evaluation import summary
from naivete.evaluation.mistakes import Mistake
from naivete.evaluation.result import Evaluation
from naivete.evaluation.run import measure_columns
from naivete.io.atomic import replacing
from naivete.plot.comparisons import MAX_COLUMNS
from naivete.report import learned, pictures, terms
from naivete.report.figures import svg
from naivete.report.html import render
from naivete.report.tints import Run, tinted_texts
from naivete.training.methods.images import ImageModel

MAX_RANKED = 15
MAX_CLASS_LINES = 500
MAX_ROWS, MAX_PICTURES = 8, 24
MIN_SPLITS_TO_PLOT = 8
# Unasked, columns are measured alone only if that takes about a second.
QUICK_FITS, QUICK_CELLS = 100, 4_000_000


class MistakeCard(NamedTuple):
    mistake: Mistake
    title: str
    reasons: list[Reason]
    texts: list[list[Run]]
    pictures: list[str]


def write_report(
    result: Evaluation,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    row: Mapping[Name, Any] | int | None = None,
) -> None:
    """Write an HTML page that needs no network, with each plot that applies.

    `row` is marked on the columns' curves: a mapping, or the index of a row that was evaluated.
    """
    if not isinstance(result, Evaluation):
        raise InputError("A report is written from what naivete.evaluate returns.")
    model, marked = result.model, _marked_row(result, row)
    page = render(
        "report.html",
        result=result,
        model=model,
        notes=[*(n for n in result.notes if n not in result.first_model.notes), *model.notes],
        palette=Palette.of(model),
        title=title or "Model report",
        version=naivete.__version__,
        summary=summary,
        most_class_lines=MAX_CLASS_LINES,
        figures=_figures(result),
        mistakes=_mistake_cards(result),
        row_name=result.row_name(row) if isinstance(row, int | np.integer) else "The chosen row",
        **_learned(result, marked),
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")


def _marked_row(result: Evaluation, row: Any) -> Mapping[Name, Any]:
    if row is None or hasattr(row, "items"):
        return {} if row is None else dict(row.items())
    rows = result.rows_at_hand
    if rows is None or row not in rows.rows:
        raise InputError(f"There is no labelled row {row!r} to mark. Rows count from 0.")
    return rows.cells(int((rows.rows == row).argmax()))


def _figures(result: Evaluation) -> dict[str, Markup]:
    is_wide = sum(len(str(label)) + 5 for label in result.classes) > 45
    figures = {
        "confusion": svg(plot.confusion_matrix, result, height=4.0 if is_wide else 2.9),
        "reliability": svg(plot.reliability_curve, result),
    }
    if result.auc is not None:
        height = 3.3 if result.positive is not None else 3.7
        figures["roc"] = svg(plot.roc_curve, result, height=height)
        if result.positive is not None:
            figures["precision"] = svg(plot.precision_recall_curve, result)
    if len(result.accuracies) >= MIN_SPLITS_TO_PLOT:
        figures["histogram"] = svg(plot.accuracy_histogram, result)
    if result.smoothing:
        figures["smoothing"] = svg(plot.smoothing_curve, result, height=2.8)
    if not result.per_feature and _are_columns_quick(result):
        result.columns_alone = measure_columns(result)
    if len(result.per_feature) > 1:
        height = 1.0 + 0.27 * min(len(result.per_feature), MAX_COLUMNS)
        figures["columns"] = svg(plot.column_accuracies, result, height=height)
    return figures


def _are_columns_quick(result: Evaluation) -> bool:
    study, model = result.study, result.first_model
    if study is None or not isinstance(model, TableModel) or model.schema.of_kind("text"):
        return False
    n_columns = len(model.schema.used)
    fits = study.count * (n_columns if study.learner.is_tuned else 1)
    cells = study.count * n_columns * len(study.dataset)
    return n_columns > 1 and fits <= QUICK_FITS and cells <= QUICK_CELLS


def _learned(result: Evaluation, row: Mapping[Name, Any]) -> dict[str, Any]:
    model, study = result.model, result.study
    shown: dict[str, Any] = {"maps": [], "ranked": [], "cards": [], "regions": None}
    if isinstance(model, ImageModel):
        rows = result.mistakes[0].source if result.mistakes else result.rows_at_hand
        example = None if rows is None else rows.data
        return shown | {"maps": pictures.class_maps(model, example)}
    assert isinstance(model, TableModel)
    tables = model.tables()
    return shown | {
        "ranked": terms.ranking(tables[:MAX_RANKED]),
        "n_terms": len(tables),
        "cards": learned.term_cards(model, tables, row),
        "regions": study and learned.regions(study, model, tables),
    }


def _mistake_cards(result: Evaluation) -> list[MistakeCard]:
    if isinstance(result.model, ImageModel):
        return [
            MistakeCard(m, result.row_name(m.row), [], [], pictures.mistake_pictures(m))
            for m in result.mistakes[:MAX_PICTURES]
        ]
    return [
        MistakeCard(m, result.row_name(m.row), m.reasons(), tinted_texts(m), [])
        for m in result.mistakes[:MAX_ROWS]
    ]
