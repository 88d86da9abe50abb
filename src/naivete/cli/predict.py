"""naivete predict"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import click
import numpy as np
import pyarrow as pa

from naivete.arrays import Floats
from naivete.cli import options
from naivete.cli.choices import DecisionChoices
from naivete.cli.data import Rows
from naivete.cli.inputs import hide_pandas, model_data
from naivete.cli.output import CsvWriter, check_output, csv_output
from naivete.cli.terminal import note
from naivete.data.arrow import as_text
from naivete.data.table import Table
from naivete.modelfile import read_model
from naivete.models.base import Model
from naivete.parallel import tiles
from naivete.readers.ahead import in_order
from naivete.readers.options import ReadOptions

# Rows are scored in slices of about this many numbers, however many classes and terms there are.
_SLICE_CELLS = 1 << 20


@click.command("predict", cls=options.Command)
@click.argument("model_path", metavar="MODEL")
@click.argument("patterns", metavar="DATA...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="OUT", help="Write to this file, not to standard output.")
@click.option("--keep", metavar="COL", multiple=True, help="Copy a column, such as an id.")
@click.option(
    "--explain",
    metavar="N",
    type=click.IntRange(1, 1000),
    help="Add each row's N strongest reasons.",
)
@click.option("--log-odds", is_flag=True, help="Add log-odds, which rank rows whose p rounds to 1.")
@options.decision_options
@options.reading_options
def command(
    model_path: str,
    patterns: Sequence[str],
    output: str | None,
    keep: Sequence[str],
    explain: int | None,
    log_odds: bool,
    decision: DecisionChoices,
    reading: ReadOptions,
) -> None:
    """Write each row's predicted class and probabilities as CSV.

    The output has a row for each row of DATA, in order, with the columns `prediction` and
    `p_<class>`. Columns are matched to the model's by name; others are ignored.

    \b
      naivete predict churn.nb new.csv --keep id --explain 3 -o scored.csv
      cat new.csv | naivete predict churn.nb -
    """
    hide_pandas()
    answers = Answers(decision.apply(read_model(model_path)), explain or 0, log_odds)
    data = model_data(patterns, answers.model, None, reading, keep)
    check_output(output, [model_path, *patterns, *data.paths])
    own = answers.names()
    kept = [f"input_{name}" if name in own else name for name in data.kept_names]
    # A bar would be drawn over rows that go to the same terminal.
    to_terminal = output in (None, "-") and click.get_text_stream("stdout").isatty()
    with csv_output(output, kept + own) as writer:
        slices = answers.slices(data.rows() if to_terminal else data.shown("Predicting"))
        for lines in in_order(partial(answers.lines, rows, writer) for rows in slices):
            writer.write_lines(lines)
    note(*data.notes)


@dataclass(frozen=True)
class Answers:
    """What is written for each row."""

    model: Model
    reasons: int
    log_odds: bool

    def names(self) -> list[str]:
        """Return the header."""
        classes = [as_text(label) for label in self.model.labels]
        return [
            "prediction",
            *(f"p_{name}" for name in classes),
            *(f"log_odds_{name}" for name in classes if self.log_odds),
            *(f"reason_{rank + 1}" for rank in range(self.reasons)),
        ]

    def slices(self, batches: Iterator[Rows]) -> Iterator[Rows]:
        """Cut batches so that their scores take bounded memory."""
        cells = len(self.model.labels) * (len(self.model.terms) + 1 if self.reasons else 1)
        for rows in batches:
            if self.reasons and isinstance(rows.inputs, Table):
                # Each word of a text has evidence of its own.
                size = sum(column.nbytes for column in rows.inputs.columns) / len(rows.inputs)
                per_row = cells + int(size) * len(self.model.labels) // 4 + 50 * self.reasons
            else:
                per_row = cells
            for start, stop in tiles(0, len(rows.inputs), max(1, _SLICE_CELLS // per_row)):
                cut, is_table = slice(start, stop), isinstance(rows.inputs, Table)
                inputs = rows.inputs.take(cut) if is_table else rows.inputs[cut]
                yield Rows(inputs, kept=[column[cut] for column in rows.kept])

    def lines(self, rows: Rows, writer: CsvWriter) -> pa.Buffer:
        """Return the output's lines for these rows."""
        model = self.model
        inputs = model.prepare(rows.inputs)
        probabilities = model.probabilities(inputs)
        classes = [as_text(label) for label in model.labels]
        predicted = pa.DictionaryArray.from_arrays(model.decide_from(probabilities), classes)
        columns: list[Any] = [*rows.kept, predicted, *probabilities.T]
        if self.log_odds:
            columns += list(_log_odds(model.log_probabilities(inputs)).T)
        if self.reasons:
            columns += self._reasons(inputs)
        return writer.lines(columns)

    def _reasons(self, inputs: Any) -> list[list[str]]:
        columns = [[""] * len(inputs) for _ in range(self.reasons)]
        row = rank = -1
        for reason in self.model.explain(inputs).reasons(self.reasons):
            row, rank = reason.row, rank + 1 if reason.row == row else 0
            columns[rank][row] = str(reason)
        return columns


def _log_odds(logs: Floats) -> Floats:
    """Return log(p / (1 - p)) from log p, keeping its digits where p rounds to 1."""
    is_best = np.arange(logs.shape[1]) == logs.argmax(axis=1)[:, np.newaxis]
    others = np.logaddexp.reduce(np.where(is_best, -np.inf, logs), axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(logs - np.where(is_best, others, np.log1p(-np.exp(logs))))
