"""naivete train"""

from collections.abc import Sequence
from dataclasses import replace
from os.path import realpath
from typing import Any

import click

from naivete.cli import options
from naivete.cli.choices import DecisionChoices, ModelChoices
from naivete.cli.inputs import hide_pandas, training_data
from naivete.cli.models import check_model_output, likely_slips, save
from naivete.cli.output import check_output
from naivete.cli.terminal import note
from naivete.core.method import Method
from naivete.core.model import Model
from naivete.errors import InputError
from naivete.io.datasets.base import ColumnChoices, Data
from naivete.io.datasets.selection import for_unlabeled
from naivete.io.datasets.source import FileSource
from naivete.io.datasets.tables import TableData
from naivete.io.readers.options import ReadOptions
from naivete.training.config import DEFAULT
from naivete.training.driver import train
from naivete.training.sample import draw_unlabeled
from naivete.wording import quote


@click.command("train", cls=options.Command)
@click.argument("patterns", metavar="DATA...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="MODEL", required=True, help="Where to save the model.")
@click.option("--report", metavar="FILE.html", help="Also cross-validate, and write a report.")
@click.option("--scheduler", metavar="ADDRESS", help="Train on a Dask cluster, one file to a task.")
@click.option(
    "--unlabeled", metavar="FILE", multiple=True, help="Also learn from rows that have no labels."
)
@click.option(
    "--background",
    metavar="DIR",
    multiple=True,
    help="For a model that scans: pictures that hold none of what the images show.",
)
@options.column_options
@options.model_options
@options.decision_options
@options.reading_options
def command(
    patterns: Sequence[str],
    output: str,
    report: str | None,
    scheduler: str | None,
    unlabeled: Sequence[str],
    background: Sequence[str],
    choices: ColumnChoices,
    recipe: ModelChoices,
    decision: DecisionChoices,
    reading: ReadOptions,
) -> None:
    """Learn a model from labelled data, and save it.

    DATA is a table in CSV, Parquet, JSON, Excel, ARFF or another format, or - for standard input.
    It may also be a folder with one sub-folder of texts or pictures for each class, or a file of
    images with --labels.

    \b
      naivete train customers.csv --target churn -o churn.nb
      naivete train 'logs/*.parquet' --target status --ignore id -o status.nb
      naivete train mail/ --plain -o spam.nb
      naivete train faces/ --background scenery/ -o faces.nb
    """
    if not (report or scheduler):
        hide_pandas()
    if len(recipe.alphas) > 1:
        raise InputError("train takes one --alpha. Compare several with naivete evaluate.")
    if background and (report or scheduler or unlabeled):
        raise InputError("--background does not go with --report, --scheduler or --unlabeled.")
    if scheduler is not None:
        from naivete.distributed.files import fit_files, shared_paths  # Dask is an extra.

        patterns = shared_paths(patterns)
    if background:
        from naivete.io.datasets.images import patch_data  # Pillow is slow to import.

    data = (
        patch_data(patterns, choices) if background else training_data(patterns, choices, reading)
    )
    check_model_output(output, [*patterns, *data.paths])
    check_output(report, [*patterns, *data.paths], ".html")
    if report and realpath(report) == realpath(output):
        raise InputError("The model and the report need different names.")
    method = recipe.method_for(data, decision)
    if unlabeled:
        if scheduler or report or not (method.is_tuned and isinstance(data, TableData)):
            raise InputError(
                "--unlabeled is for the default model of tables or text, without --scheduler or "
                "--report."
            )
        model = data.retrying(lambda: _train_with(unlabeled, data, method, output))
    elif background:
        model = _train_against(background, data, method, output)
    elif scheduler is None:
        model = data.retrying(lambda: train(FileSource(data), method))
    else:
        model = fit_files(data, method, scheduler, note)
    model = decision.apply(replace(model, target=data.target))
    if len(model.labels) < 2:
        note(f"Every row has the label {quote(model.labels[0])}, so the model predicts no other.")
    note(*data.notes, *model.notes, *likely_slips(model))
    if report:  # It comes first, so that its failure leaves an older model in place.
        from naivete.cli.results import report_training

        report_training(data, model, report, decision.positive)
    save(model, output)


def _train_against(background: Sequence[str], data: Data, method: Any, output: str) -> Model:
    from naivete.io.readers.pictures import picture_paths, picture_readers
    from naivete.training.detector.fit import train_detector

    paths, notes = picture_paths(background)
    note(*notes)
    check_model_output(output, paths)
    return train_detector(data.whole().labelled(), picture_readers(paths), method)


def _train_with(unlabeled: Sequence[str], data: TableData, method: Method, output: str) -> Model:
    others = for_unlabeled(unlabeled, data)
    check_model_output(output, [*unlabeled, *others.paths])
    drawn = draw_unlabeled((rows.inputs for rows in others.rows()), DEFAULT)
    note(*others.notes)
    return train(FileSource(data, drawn), method)
