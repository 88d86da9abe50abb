"""naivete predict"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import click
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.arrays import Array, Floats
from naivete.cli import options
from naivete.cli.choices import DecisionChoices, without_columns
from naivete.cli.inputs import hide_pandas, model_data
from naivete.cli.output import CsvWriter, check_output, csv_output
from naivete.cli.terminal import note
from naivete.core.data.arrow import as_text
from naivete.core.data.table import Table
from naivete.core.forms.log_odds import log_odds
from naivete.core.model import Model
from naivete.errors import InputError
from naivete.io.datasets.base import Chunk, ColumnChoices
from naivete.io.modelfile import read_model
from naivete.io.readers.options import ReadOptions
from naivete.parallel import tiles
from naivete.parallel.ahead import in_order
from naivete.wording import counted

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
@click.option(
    "--reject",
    metavar="P",
    type=options.SHARE,
    help="With --method pvalue: predict nothing for a row whose p-value is under P in every class.",
)
@click.option(
    "--min-confidence",
    metavar="P",
    type=options.SHARE,
    help="Leave the prediction empty, for a person to decide, if its probability is under P.",
)
@click.option(
    "--coverage",
    metavar="P",
    type=options.SHARE,
    help="Add a short list of classes, which holds the true one in this share of the rows.",
)
@click.option(
    "--held-out",
    metavar="FILE",
    help="With --coverage: labelled rows that the model has not learned. A plain one needs them.",
)
@click.option("-t", "--target", metavar="COL", help="Their labels, if the model does not know.")
@click.option("--unknown", metavar="COL", multiple=True, help="Score as if a column were unknown.")
@options.decision_options
@options.reading_options
def command(
    model_path: str,
    patterns: Sequence[str],
    output: str | None,
    keep: Sequence[str],
    explain: int | None,
    log_odds: bool,
    reject: float | None,
    min_confidence: float | None,
    coverage: float | None,
    held_out: str | None,
    target: str | None,
    unknown: Sequence[str],
    decision: DecisionChoices,
    reading: ReadOptions,
) -> None:
    """Write each row's predicted class and probabilities as CSV.

    The output has a row for each row of DATA, in order, with the columns `prediction` and
    `p_<class>`. Columns are matched to the model's by name; others are ignored.

    \b
      naivete predict churn.nb new.csv --keep id --explain 3 -o scored.csv
      naivete predict teams.nb tickets.csv --min-confidence 0.8 --coverage 0.95
      cat new.csv | naivete predict churn.nb -
    """
    hide_pandas()
    model = decision.apply(without_columns(read_model(model_path), unknown))
    if reject and not model.can("reject"):
        raise InputError("--reject needs a model that was trained with --method pvalue.")
    if target and not held_out:
        raise InputError("--target names the labels of --held-out. Predicting needs none.")
    if held_out:
        if not coverage:
            raise InputError("--held-out is for sets of classes. Give --coverage too.")
        labelled = model_data([held_out], model, ColumnChoices(target), reading)
        check_output(output, [held_out, *labelled.paths])
        model = model.with_held_out(labelled.batches("Scoring"))
        note(*labelled.notes)
    if coverage:
        model.able_to_cover(coverage)
    answers = Answers(model, explain or 0, log_odds, reject, min_confidence, coverage)
    data = model_data(patterns, model, None, reading, keep)
    check_output(output, [model_path, *patterns, *data.paths])
    own = answers.names()
    kept = [f"input_{name}" if name in own else name for name in data.kept_names]
    # A bar would be drawn over rows that go to the same terminal.
    to_terminal = output in (None, "-") and sys.stdout.isatty()
    rejected = 0
    with csv_output(output, kept + own) as writer:
        slices = answers.slices(data.rows() if to_terminal else data.shown("Predicting"))
        for lines, unanswered in in_order(partial(answers.lines, rows, writer) for rows in slices):
            writer.write_lines(lines)
            rejected += unanswered
    note(*data.notes)
    if min_confidence:
        note(f"Left {counted(rejected, 'row')} for a person to decide.")
    elif reject:
        note(f"Rejected {counted(rejected, 'row')} as fitting no class.")


@dataclass(frozen=True)
class Answers:
    """What is written for each row."""

    model: Model
    reasons: int
    log_odds: bool
    reject: float | None
    min_confidence: float | None
    coverage: float | None

    def names(self) -> list[str]:
        """Return the header."""
        names = ["prediction", *(f"p_{name}" for name in self._classes)]
        if self.log_odds:
            names += [f"log_odds_{name}" for name in self._classes]
        if self.reject:
            names.append("typicality")
        if self.coverage:
            names += ["set", "set_size"]
        return names + [f"reason_{rank + 1}" for rank in range(self.reasons)]

    @cached_property
    def _classes(self) -> list[str]:
        return [as_text(label) for label in self.model.labels]

    def slices(self, batches: Iterator[Chunk]) -> Iterator[Chunk]:
        """Cut batches so that their scores take bounded memory."""
        for rows in batches:
            size = max(1, _SLICE_CELLS // self._cells_per_row(rows.inputs))
            for start, stop in tiles(0, len(rows.inputs), size):
                cut, is_table = slice(start, stop), isinstance(rows.inputs, Table)
                inputs = rows.inputs.take(cut) if is_table else rows.inputs[cut]
                yield Chunk(inputs, kept=[column[cut] for column in rows.kept])

    def lines(self, rows: Chunk, writer: CsvWriter) -> tuple[pa.Buffer, int]:
        """Return the output's lines for these rows, and how many of them have no prediction."""
        model: Any = self.model
        inputs = model.prepare(rows.inputs)
        probabilities = model.probabilities(inputs)
        columns: list[Any] = list(probabilities.T)
        if self.log_odds:
            columns += list(log_odds(model.log_probabilities(inputs)).T)
        places = model.decide_from(probabilities)
        rejected = np.zeros(len(places), bool)
        if self.min_confidence:
            rejected |= probabilities[np.arange(len(places)), places] < self.min_confidence
        if self.reject:
            columns.append(model.typicality(inputs).max(axis=1))
            rejected |= columns[-1] < self.reject
        if self.coverage:
            columns += self._sets(model.sets(inputs, self.coverage), probabilities)
        if self.reasons:
            columns += self._reasons(inputs)
        places = pa.array(places, mask=rejected)
        predicted = pa.DictionaryArray.from_arrays(places, self._classes)
        return writer.lines([*rows.kept, predicted, *columns]), places.null_count

    def _sets(self, sets: Array, probabilities: Floats) -> list[Any]:
        """Return each set's classes, the likeliest first, and their number."""
        rows, codes = np.nonzero(sets)
        names = pa.array(self._classes, pa.string())
        members = names.take(codes[np.lexsort((-probabilities[rows, codes], rows))])
        sizes = sets.sum(axis=1)
        lists = pa.ListArray.from_arrays(np.append(0, sizes.cumsum()), members)
        return [pc.binary_join(lists, "|"), sizes]

    def _cells_per_row(self, inputs: Any) -> int:
        if not self.reasons:
            return len(self.model.labels)
        # Each word of a text has evidence of its own, and a sentence takes more than a number.
        columns = inputs.columns if isinstance(inputs, Table) else ()
        texts = [column for column in columns if column.type == pa.string()]
        words: int = sum(column.nbytes for column in texts) // (4 * len(inputs))
        return len(self.model.labels) * (len(self.model.terms) + words) + 50 * self.reasons

    def _reasons(self, inputs: Any) -> list[list[str]]:
        columns = [[""] * len(inputs) for _ in range(self.reasons)]
        row = rank = -1
        for reason in self.model.explain(inputs).reasons(self.reasons):
            rank = rank + 1 if reason.row == row else 0
            row = reason.row
            columns[rank][row] = str(reason)
        return columns
