"""naivete drift"""

import json
from collections.abc import Sequence

import click

from naivete.cli import options
from naivete.cli.choices import without_columns
from naivete.cli.inputs import hide_pandas, model_data
from naivete.cli.terminal import note, print_table, say
from naivete.core.table_model import TableModel
from naivete.errors import InputError
from naivete.io.modelfile import read_model
from naivete.io.readers.options import ReadOptions
from naivete.terms.drift import MAX_PSI, Drift
from naivete.wording import counted, listing, percent, term_name

# Errors exit with 1, and mistakes in the arguments with 2.
DRIFTED = 3


@click.command("drift", cls=options.Command)
@click.argument("model_path", metavar="MODEL")
@click.argument("patterns", metavar="DATA...", nargs=-1, required=True)
@click.option(
    "--max-psi",
    metavar="X",
    type=float,
    default=MAX_PSI,
    show_default=True,
    help="The index above which a column has drifted.",
)
@click.option("--ignore", metavar="COL", multiple=True, help="Leave out a column, such as a date.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as one JSON object.")
@options.reading_options
def command(
    model_path: str,
    patterns: Sequence[str],
    max_psi: float,
    ignore: Sequence[str],
    as_json: bool,
    reading: ReadOptions,
) -> None:
    """Compare new rows with those that a model was trained on.

    Each column gets its population stability index, and its shares of unseen values and missing
    cells. The exit status is 3 if an index is over the limit and beyond what chance explains.

    \b
      naivete drift churn.nb march.csv && naivete predict churn.nb march.csv -o scored.csv
    """
    hide_pandas()
    if not max_psi >= 0:
        raise InputError(f"--max-psi must be a number from 0 up, not {max_psi}.")
    model = read_model(model_path)
    if not isinstance(model, TableModel):
        raise InputError("Drift is measured on the columns of tables and text, not on images.")
    model = without_columns(model, ignore)
    data = model_data(patterns, model, None, reading)
    drift = Drift.of(model, (rows.inputs for rows in data.shown("Comparing")))
    drifted = drift.drifted(max_psi)
    note(*data.notes)
    if as_json:
        figures = {"rows": drift.rows, "columns": drift.records(), "drifted": drifted}
        click.echo(json.dumps(figures, allow_nan=False))
    else:
        lines = [
            (
                term_name(own.column, 60),
                f"{own.psi:.3f}",
                *map(percent, (own.unseen, own.missing)),
                "drifted" if own.column in drifted else "",
            )
            for own in sorted(drift.columns, key=lambda own: -own.psi)
        ]
        print_table(("column", "PSI", "unseen", "missing", ""), lines)
        say()
        found = f"Drift in {listing(drifted)}" if drifted else "No drift"
        say(f"{found}, over {counted(drift.rows, 'row')}.", bold=True)
    if drifted:
        click.get_current_context().exit(DRIFTED)
