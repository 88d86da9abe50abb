"""naivete export"""

import re
import sys
from collections.abc import Sequence
from typing import Any

import click
from click.core import ParameterSource

from naivete.cli import options
from naivete.cli.choices import DecisionChoices, without_columns
from naivete.cli.inputs import hide_pandas
from naivete.cli.output import check_output
from naivete.cli.scorecard import card_options, write_card
from naivete.errors import InputError
from naivete.export import DIALECTS, to_onnx, to_sql
from naivete.io.atomic import replacing
from naivete.io.modelfile import read_model
from naivete.wording import CONTROLS

ENDINGS = {"sql": ".sql", "onnx": ".onnx", "scorecard": None}
SQL_OPTIONS = ("dialect", "table", "keep", "explain")


@click.command("export", cls=options.Command)
@click.argument("model_path", metavar="MODEL")
@click.option(
    "--to",
    type=click.Choice(list(ENDINGS)),
    help="The format to write. By default sql, or onnx if OUT ends in .onnx.",
)
@click.option(
    "--dialect",
    metavar="|".join(DIALECTS),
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
@card_options
@options.decision_options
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
    to = to or ("onnx" if output and output.lower().endswith(".onnx") else "sql")
    check_output(output, [model_path], ENDINGS[to])
    source = click.get_current_context().get_parameter_source
    for name in SQL_OPTIONS:
        if to != "sql" and source(name) != ParameterSource.DEFAULT:
            raise InputError(f"--{name} applies only to --to sql.")
    model = decision.apply(without_columns(read_model(model_path), unknown))
    if to == "scorecard":
        write_card(model, output, decision, **card)
    elif to == "onnx":
        _write(to_onnx(model.scoring).SerializeToString(), output, "An ONNX file is not text.")
    else:
        query = to_sql(model.scoring, table, dialect, keep, explain)
        has_controls = re.search(CONTROLS, query.replace("\n", ""))
        fault = "The model's names or categories hold control characters." if has_controls else None
        _write(query.encode(), output, fault)


def _write(content: bytes, output: str | None, unprintable: str | None) -> None:
    """`unprintable` is why a terminal must not get the content."""
    if output is not None and output != "-":
        with replacing(output) as temporary:
            temporary.write_bytes(content)
    elif unprintable and sys.stdout.isatty():
        raise InputError(f"{unprintable} Use -o FILE.")
    else:
        click.echo(content, nl=False)
