"""naivete export"""

import re
import sys
from collections.abc import Sequence
from typing import Any

import click

from naivete.cli import options
from naivete.cli.choices import DecisionChoices, without_columns
from naivete.cli.inputs import hide_pandas
from naivete.cli.output import check_output
from naivete.cli.scorecard import card_options, write_card
from naivete.errors import InputError
from naivete.export import DIALECTS, to_sql
from naivete.io.atomic import replacing
from naivete.io.modelfile import read_model
from naivete.wording import CONTROLS


@click.command("export", cls=options.Command)
@click.argument("model_path", metavar="MODEL")
@click.option(
    "--to", type=click.Choice(["sql", "scorecard"]), default="sql", help="The format to write."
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
@click.option("-o", "--output", metavar="OUT", help="Write to this file, not to standard output.")
@click.option("--unknown", metavar="COL", multiple=True, help="Score as if a column were unknown.")
@card_options
@options.decision_options
def command(
    model_path: str,
    to: str,
    dialect: str,
    table: str,
    keep: Sequence[str],
    output: str | None,
    unknown: Sequence[str],
    decision: DecisionChoices,
    **card: Any,
) -> None:
    """Write a model as one SQL SELECT, which scores a table inside its database, or as a scorecard.

    The query selects `prediction` and `p_<class>` for each row. The scorecard is CSV.

    \b
      naivete export churn.nb --to sql --dialect postgres --table sales.customers --keep id
      naivete export loans.nb --to scorecard --positive good --test later.csv -o card.csv
    """
    hide_pandas()
    check_output(output, [model_path], None if to == "scorecard" else f".{to}")
    model = decision.apply(without_columns(read_model(model_path), unknown))
    if to == "scorecard":
        write_card(model, output, decision, **card)
        return
    query = to_sql(model.scoring, table, dialect, keep)
    if output is not None and output != "-":
        with replacing(output) as temporary:
            temporary.write_bytes(query.encode())
    elif sys.stdout.isatty() and re.search(CONTROLS, query.replace("\n", "")):
        raise InputError("The model's names or categories hold control characters. Use -o FILE.")
    else:
        click.echo(query.encode(), nl=False)
