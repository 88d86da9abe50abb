"""naivete update"""

from collections.abc import Sequence

import click

from naivete.cli import options
from naivete.cli.inputs import hide_pandas, model_data
from naivete.cli.models import check_model_output, save
from naivete.cli.terminal import note
from naivete.core.data.arrow import as_text
from naivete.errors import InputError
from naivete.io.atomic import locked
from naivete.io.datasets.base import ColumnChoices
from naivete.io.modelfile import read_model
from naivete.io.readers.options import ReadOptions
from naivete.training.config import DEFAULT
from naivete.training.sample import gathered
from naivete.wording import listing


@click.command("update", cls=options.Command)
@click.argument("model_path", metavar="MODEL")
@click.argument("patterns", metavar="DATA...", nargs=-1, required=True)
@click.option("--forget", is_flag=True, help="Take back rows that were learned by mistake.")
@click.option("-o", "--output", metavar="MODEL", help="Save here, and leave MODEL as it is.")
@options.label_options
@options.reading_options
def command(
    model_path: str,
    patterns: Sequence[str],
    forget: bool,
    output: str | None,
    choices: ColumnChoices,
    reading: ReadOptions,
) -> None:
    """Teach a model more rows, or make a plain model forget some.

    A plain model becomes just what training on all the rows would give. MODEL is replaced only if
    every row succeeds. It remembers its target, so --target is seldom needed.

    \b
      naivete update spam.nb today.csv
      naivete update spam.nb - --class spam < missed.eml
      naivete update spam.nb mislabelled.csv --forget
    """
    hide_pandas()
    click.get_current_context().with_resource(locked(output or model_path))
    before = read_model(model_path)
    if not before.can("forget" if forget else "update"):
        raise InputError(
            f"{model_path} cannot {'forget' if forget else 'learn more'} rows: that takes a model "
            "trained with --plain. Train this one again on all of its files instead."
        )
    data = model_data(patterns, before, choices, reading)
    check_model_output(output or model_path, [*patterns, *data.paths])
    model = before
    rows = data.batches("Forgetting" if forget else "Learning")
    for batch in gathered(rows, DEFAULT) if before.method.is_tuned else rows:
        model = model.forget(batch) if forget else model.update(batch)
    note(*data.notes)
    if new := sorted(set(model.labels) - set(before.labels)):
        note(f"New classes: {listing([as_text(label) for label in new])}.")
    save(model.checked(), output or model_path)
