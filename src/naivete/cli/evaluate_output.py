"""What `naivete evaluate` prints and writes."""

import copy
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click

from naivete.cli.output import csv_output
from naivete.cli.terminal import note, say
from naivete.core.data.table import Table
from naivete.core.model import Model
from naivete.core.table_model import TableModel
from naivete.evaluation.mistakes import Mistake
from naivete.evaluation.result import Evaluation
from naivete.evaluation.scored import Scored
from naivete.evaluation.summary import text_lines
from naivete.evaluation.tally import Listener
from naivete.io.datasets.base import Data
from naivete.terms.pixels.pixels import to_ascii
from naivete.wording import shortened, term_name

LONGEST_TEXT = 300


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
        say(f"  {shortened(data.strings(name)[0].as_py() or '', LONGEST_TEXT)}")
    for reason in mistake.reasons():
        say(f"  {replace(reason, term=term_name(reason.term, LONGEST_TEXT))}")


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

    first = data.paths[0] if data.paths else None
    source = None if first is None else first.name if len(data.paths) < 3 else _folder(data)
    target = "the class" if data.target is None else f"“{term_name(data.target, 60)}”"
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


def _folder(data: Data) -> str:
    return Path(os.path.commonpath([path.resolve() for path in data.paths])).name
