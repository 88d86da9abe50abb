"""One self-contained page on an evaluation."""

import os
from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

import naivete
from naivete import plot
from naivete.core.data.blocks import Name
from naivete.core.palette import Palette
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.evaluation import summary
from naivete.evaluation.result import Evaluation
from naivete.evaluation.run import measure_columns
from naivete.io.atomic import replacing
from naivete.plot.confusion import matrix_height
from naivete.report import learned, pictures, terms
from naivete.report.chosen import explain_row
from naivete.report.figures import svg
from naivete.report.html import render
from naivete.report.mistakes import mistake_cards
from naivete.report.outline import Outline
from naivete.report.pairs import pair_grids
from naivete.training.methods.images import ImageModel

MAX_PAIRS = 200
MAX_LINES = 500
MIN_SPLITS_TO_PLOT = 8
# Unasked, columns are measured alone only if that takes about a second.
QUICK_FITS, QUICK_CELLS = 100, 4_000_000


def write_report(
    result: Evaluation,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    row: Mapping[Name, Any] | int | None = None,
) -> None:
    """Write an HTML page that needs no network, with each plot that applies.

    `row` is explained, and marked on the curves: a mapping, or the index of an evaluated row.
    """
    if not isinstance(result, Evaluation):
        raise InputError("A report is written from what naivete.evaluate returns.")
    model, chosen = result.model, None if row is None else explain_row(result, row)
    if not result.columns_alone and _are_columns_quick(result):
        result.columns_alone = measure_columns(result)
    page = render(
        "report.html",
        result=result,
        model=model,
        notes=[*(n for n in result.notes if n not in result.first_model.notes), *model.notes],
        palette=Palette.of(model),
        title=title or "Model report",
        version=naivete.__version__,
        summary=summary,
        max_lines=MAX_LINES,
        figures=_figures(result),
        mistakes=mistake_cards(result),
        chosen=chosen,
        **_learned(result, {} if chosen is None else chosen.cells),
    )
    with replacing(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def _figures(result: Evaluation) -> dict[str, Markup]:
    figures = {
        "confusion": svg(plot.confusion_matrix, result, height=matrix_height(len(result.classes))),
        "reliability": svg(plot.reliability_curve, result),
        "answered": svg(plot.answered_curve, result, height=2.6),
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
    return figures


def _are_columns_quick(result: Evaluation) -> bool:
    study, model = result.study, result.first_model
    if study is None or not isinstance(model, TableModel) or model.schema.of_kind("text"):
        return False
    n_columns = len(model.schema.used)
    fits = study.count * (n_columns if study.learner.method.is_tuned else 1)
    cells = study.count * n_columns * len(study.dataset)
    return n_columns > 1 and fits <= QUICK_FITS and cells <= QUICK_CELLS


def _learned(result: Evaluation, row: Mapping[Name, Any]) -> dict[str, Any]:
    model, study, rows = result.model, result.study, result.rows_at_hand
    shown: dict[str, Any] = {"maps": [], "ranked": [], "cards": [], "pairs": [], "regions": None}
    if isinstance(model, ImageModel):
        rows = result.mistakes[0].source if result.mistakes else rows
        example = None if rows is None else rows.data
        return shown | {"maps": pictures.class_maps(model, example), "outline": Outline()}
    assert isinstance(model, TableModel)
    outline = Outline.of(model)
    tables = [entry.table() for entry in outline.columns[: learned.MAX_CARDS]]
    scale = learned.evidence_scale(model, tables)
    rows = rows if study is None else study.dataset
    positive = None
    if len(model.labels) == 2:
        positive = result.positive if result.positive in model.labels else model.labels[1]
    if outline.pairs and rows is not None:
        shown["pairs"] = list(pair_grids(model, outline.pairs[:MAX_PAIRS], rows, positive))
    return shown | {
        "outline": outline,
        "scale": scale,
        "counted": terms.counted_classes(model),
        "ranked": terms.ranking(outline),
        "cards": list(learned.term_cards(model, tables, row, scale, positive)),
        "positive": positive,
        "regions": study and learned.regions(study, model, tables),
    }
