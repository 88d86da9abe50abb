"""Print an evaluation, and write its predictions and its report."""

import copy
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click

from naivete.cli.choices import find_class
from naivete.cli.output import csv_output
from naivete.cli.terminal import note, say
from naivete.core.data.table import Table
from naivete.core.model import Model
from naivete.core.table_model import TableModel
from naivete.evaluation.mistakes import Mistake
from naivete.evaluation.result import Evaluation
from naivete.evaluation.run import Extras, run_study
from naivete.evaluation.scored import Scored
from naivete.evaluation.splits import DEFAULT_FOLDS, SplitPlan
from naivete.evaluation.study import Learner, Study
from naivete.evaluation.summary import text_lines
from naivete.evaluation.totals import Listener
from naivete.io.datasets.base import Data
from naivete.io.datasets.images import ImageData
from naivete.io.datasets.tables import Selection, TableData
from naivete.io.readers.mail import Mail
from naivete.io.readers.text_folder import FILE, TextFolder
from naivete.terms.pixels.pixels import to_ascii
from naivete.wording import counted, shortened, term_name

MAX_TEXT = 300
# Training streams, so the evaluation must not hold every row either.
MAX_REPORT_ROWS = 200_000


def print_result(result: Evaluation, as_json: bool, n_mistakes: int) -> None:
    note(*result.notes)
    if as_json:
        click.echo(json.dumps(result.to_dict(), default=str, allow_nan=False))
        return
    for line in text_lines(result):
        say(line, bold=not line.startswith((" ", "False ")))
    for mistake in result.mistakes[:n_mistakes]:
        _print_mistake(mistake, result.row_name(mistake.row))


def _print_mistake(mistake: Mistake, title: str) -> None:
    say()
    say(
        f"{title}: predicted {mistake.predicted} ({mistake.confidence}), but is {mistake.actual}",
        bold=True,
    )
    data, model = mistake.data, mistake.model
    if not (isinstance(data, Table) and isinstance(model, TableModel)):
        click.echo(to_ascii(data[0]))
        return
    for name in model.schema.of_kind("text"):
        if words := (data.strings(name)[0].as_py() or "").split():
            say(f"  {shortened(' '.join(words), MAX_TEXT)}")
    for reason in mistake.reasons():
        say(f"  {replace(reason, term=term_name(reason.term, MAX_TEXT))}")


def write_predictions(result: Evaluation, path: str) -> None:
    frame = result.predictions()
    if result.row_names:
        frame.insert(1, "file", [result.row_names[row] for row in frame["row"]])
    with csv_output(path, list(frame.columns)) as writer:
        writer.write([frame[name].to_numpy() for name in frame.columns])


@contextmanager
def streamed_predictions(
    model: Model, path: str | None, files: Sequence[str]
) -> Iterator[Listener | None]:
    """Yield a listener that writes a saved model's answers as they come."""
    if path is None:
        yield None
        return
    names = ["row", *(["file"] if files else []), "actual", "prediction"]
    with csv_output(path, names + [f"p_{label}" for label in model.labels]) as writer:

        def write(_split: int, scored: Scored) -> None:
            own = [[files[row] for row in scored.rows]] if files else []
            writer.write([scored.rows, *own, *scored.columns(model.classes).values()])

        yield write


def save_report(
    result: Evaluation, path: str, data: Data, row: int | None = None, others: Sequence[Path] = ()
) -> None:
    from naivete.report.page import write_report  # matplotlib takes half a second to load.

    target = "the class" if data.target is None else f"“{term_name(data.target, 60)}”"
    source = _source_name(data.paths)
    title = f"Predicting {target} in {source}" if source else f"Predicting {target}"
    write_report(_without_folders(result, [*data.paths, *others]), path, title=title, row=row)
    note(f"Wrote the report to {path}.")


def _without_folders(result: Evaluation, paths: Sequence[Path]) -> Evaluation:
    """A page is passed around, so it names files without the folders that they lay in."""
    folders = {f"{folder}{os.sep}" for path in paths for folder in path.parents if folder.name}
    if not folders:
        return result
    pattern = re.compile(rf"(?<![\w.-])({'|'.join(map(re.escape, sorted(folders, reverse=True)))})")
    shown = copy.copy(result)
    shown.notes = [pattern.sub("", line) for line in result.notes]
    shown.row_names = [pattern.sub("", name) for name in result.row_names]
    return shown


def _source_name(paths: Sequence[Path]) -> str:
    """Name the first file or, of many, their folder."""
    if len(paths) < 3:
        return paths[0].name if paths else ""
    return Path(os.path.commonpath([path.resolve() for path in paths])).name


def report_training(data: Data, model: Model, path: str, positive: str | None) -> None:
    """Cross-validate the method of `model` on the rows that it was just trained on."""
    notes = list(data.notes)
    if isinstance(data, TableData) and (n_rows := data.reader.account.rows) > MAX_REPORT_ROWS:
        rows = data.whole(MAX_REPORT_ROWS / n_rows)
        notes.append(
            f"The model learned from all {n_rows:,} rows, but the figures come from "
            f"cross-validating a sample of {counted(len(rows.inputs), 'row')}."
        )
    else:
        rows = data.whole()
    learner, dataset = Learner(model.method, model.decision), rows.labelled()
    plan = SplitPlan().inner(DEFAULT_FOLDS, dataset.labels)
    extras = Extras(None if positive is None else find_class(positive, model.labels))
    result = run_study(Study(learner, dataset, plan), extras)
    result.model, result.row_names = model, file_names(data)
    result.notes = [*notes, *result.notes]
    save_report(result, path, data)


def file_names(data: Data) -> Sequence[str]:
    """Return the file of each picture, text or message, if the rows are those."""
    if isinstance(data, TableData) and isinstance(data.reader.files.sources[0], TextFolder | Mail):
        files: Sequence[str] = (
            TableData(data.reader.files, Selection({}, kept=[FILE]), None)
            .whole()
            .kept[0]
            .to_pylist()
        )
        return files
    return data.files if isinstance(data, ImageData) else ()
