"""naivete export"""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from naivete.cli import options
from naivete.cli.choices import DecisionChoices, without_columns
from naivete.cli.inputs import hide_pandas, model_data
from naivete.cli.output import check_output, csv_output
from naivete.cli.terminal import note
from naivete.core.data.arrow import as_text
from naivete.core.model import Model
from naivete.errors import InputError
from naivete.export.scorecard import FIELDS, Scorecard
from naivete.io.atomic import replacing
from naivete.io.datasets.base import ColumnChoices
from naivete.io.modelfile import read_model
from naivete.io.readers.options import ReadOptions
from naivete.wording import CONTROLS

ENDINGS = {"sql": ".sql", "onnx": ".onnx", "scorecard": None}
FORMATS = {".onnx": "onnx", ".csv": "scorecard"}
OWN_OPTIONS = {
    "sql": ("dialect", "table", "keep", "explain"),
    "scorecard": ("points", "odds", "pdo", "test", "target"),
}


@click.command("export", cls=options.Command)
@click.argument("model_path", metavar="MODEL")
@click.option(
    "--to",
    type=click.Choice(list(ENDINGS)),
    help="The format to write. By default sql, unless OUT ends in .onnx or .csv.",
)
@click.option(
    "--dialect",
    metavar="sqlite|duckdb|postgres",
    default="duckdb",
    show_default=True,
    help="The database.",
)
@click.option(
    "--table", metavar="NAME", default="data", show_default=True, help="The table or view to score."
)
@click.option("--keep", metavar="COL", multiple=True, help="Select a column too, such as an id.")
@click.option(
    "--explain", metavar="N", type=int, default=0, help="Select each row's N strongest reasons."
)
@click.option("-o", "--output", metavar="OUT", help="Write to this file, not to standard output.")
@click.option("--unknown", metavar="COL", multiple=True, help="Score as if a column were unknown.")
@click.option(
    "--points",
    metavar="X",
    default=600.0,
    show_default=True,
    help="For a scorecard: the score at --odds.",
)
@click.option(
    "--odds",
    metavar="X",
    default=50.0,
    show_default=True,
    help="The odds of the --positive class at --points.",
)
@click.option(
    "--pdo", metavar="X", default=20.0, show_default=True, help="The points that double the odds."
)
@click.option(
    "--test", metavar="FILE", help="Measure the scorecard's own AUC on these labelled rows."
)
@click.option("-t", "--target", metavar="COL", help="Their labels, if the model does not know.")
@options.decision_options
@options.reading_options
def command(
    model_path: str,
    to: str | None,
    dialect: str,
    table: str,
    keep: Sequence[str],
    explain: int,
    output: str | None,
    unknown: Sequence[str],
    decision: DecisionChoices,
    **card: Any,
) -> None:
    """Write a model as one SQL SELECT, an ONNX graph or a scorecard, to score without naivete.

    The query selects `prediction` and `p_<class>` for each row. The scorecard is CSV.

    \b
      naivete export churn.nb --to sql --dialect postgres --table sales.customers --keep id
      naivete export churn.nb --to onnx -o churn.onnx
      naivete export loans.nb --to scorecard --positive good --test later.csv -o card.csv
    """
    hide_pandas()
    to = to or FORMATS.get(Path(output or "").suffix.lower(), "sql")
    check_output(output, [model_path], ENDINGS[to])
    source = click.get_current_context().get_parameter_source
    for owner, names in OWN_OPTIONS.items():
        for name in names:
            if owner != to and source(name) != ParameterSource.DEFAULT:
                raise InputError(f"--{name} applies only to --to {owner}.")
    model = decision.apply(without_columns(read_model(model_path), unknown))
    if to == "scorecard":
        _write_card(model, output, decision, **card)
    elif to == "onnx":
        from naivete.export.onnx import to_onnx  # Each format's library is slow to import.

        _write(to_onnx(model.scoring).SerializeToString(), output, "An ONNX file is not text.")
    else:
        from naivete.export.sql import to_sql

        query = to_sql(model.scoring, table, dialect, keep, explain)
        has_controls = re.search(CONTROLS, query.replace("\n", ""))
        fault = "The model's names or categories hold control characters." if has_controls else None
        _write(query.encode(), output, fault)


def _write(content: bytes, output: str | None, unprintable: str | None) -> None:
    """`unprintable` is why a terminal must not get the content."""
    if output is not None and output != "-":
        with replacing(output) as file:
            file.write(content)
    elif unprintable and sys.stdout.isatty():
        raise InputError(f"{unprintable} Use -o FILE.")
    else:
        click.echo(content, nl=False)


def _write_card(
    model: Model,
    output: str | None,
    decision: DecisionChoices,
    points: float,
    odds: float,
    pdo: float,
    test: str | None,
    target: str | None,
    reading: ReadOptions,
) -> None:
    if target and not test:
        raise InputError("--target names the labels of --test. Give that file too.")
    card = Scorecard.of(model.scoring, points, odds, pdo, decision.positive_class(model.labels))
    measured = "To measure the card's own AUC, give labelled rows with --test FILE."
    if test:
        from naivete.estimators.card_aucs import card_aucs  # scikit-learn is slow to import.

        data = model_data([test], model, ColumnChoices(target), reading)
        check_output(output, [test, *data.paths])
        aucs = card_aucs(model, card, data.batches("Scoring"))
        note(*data.notes)
        measured = f"The card's AUC is {aucs['auc']:.4f}, and the model's {aucs['model_auc']:.4f}."
    lines = card.lines()
    lines["column"] = list(map(str, lines["column"]))
    with csv_output(output, FIELDS) as writer:
        writer.write(list(lines.values()))
    note(
        f"{points:g} points are odds of {odds:g} to 1 on {as_text(card.toward)}, and {pdo:g} more "
        "double them.",
        measured,
    )
