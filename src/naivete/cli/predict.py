"""naivete predict"""

import sys
from collections.abc import Sequence
from functools import partial

import click

from naivete.cli import options
from naivete.cli.answers import Answers
from naivete.cli.choices import DecisionChoices, without_columns
from naivete.cli.inputs import as_batch, hide_pandas, model_data
from naivete.cli.output import check_output, csv_output
from naivete.cli.terminal import note
from naivete.errors import InputError
from naivete.io.datasets.base import ColumnChoices
from naivete.io.modelfile import read_model
from naivete.io.readers.options import ReadOptions
from naivete.parallel.ahead import in_order
from naivete.wording import counted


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
        model = model.with_held_out(map(as_batch, labelled.shown("Scoring")))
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
