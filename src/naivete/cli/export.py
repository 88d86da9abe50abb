"""naivete export"""

import re
import sys
from collections.abc import Sequence

import click

from naivete.cli import options
from naivete.cli.choices import DecisionChoices, without_columns
from naivete.cli.inputs import hide_pandas
from naivete.cli.output import check_output
from naivete.errors import InputError
from naivete.export import DIALECTS, to_sql
from naivete.io.atomic import replacing
from naivete.io.modelfile import read_model
from naivete.wording import CONTROLS


@click.command("export", cls=options.Command)
@click.argument("model_path", metavar="MODEL")
@click.option("--to", type=click.Choice(["sql"]), expose_value=False, help="The format to write.")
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
@options.decision_options
def command(
    model_path: str,
    dialect: str,
    table: str,
    keep: Sequence[str],
    output: str | None,
    unknown: Sequence[str],
    decision: DecisionChoices,
) -> None:
    """Write a model as one SQL SELECT, which scores a table inside its database.

    The query selects `prediction` and `p_<class>` for each row.

    \b
      naivete export churn.nb --to sql --dialect postgres --table sales.customers --keep id
    """
    hide_pandas()
    check_output(output, [model_path], ".sql")
    query = to_sql(
        decision.apply(without_columns(read_model(model_path), unknown)).scoring,
        table,
        dialect,
        keep,
    )
    if output is not None and output != "-":
        with replacing(output) as temporary:
            temporary.write_bytes(query.encode())
    elif sys.stdout.isatty() and re.search(CONTROLS, query.replace("\n", "")):
        raise InputError("The model's names or categories hold control characters. Use -o FILE.")
    else:
        click.echo(query.encode(), nl=False)
