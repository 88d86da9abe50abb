"""naivete merge"""

from pathlib import Path

import click

from naivete.cli.inputs import hide_pandas
from naivete.cli.models import check_model_output, save
from naivete.core.model import Model
from naivete.errors import InputError
from naivete.io.modelfile import read_model
from naivete.io.paths import expand


@click.command("merge")
@click.argument("patterns", metavar="MODEL...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="MODEL", required=True, help="Where to save the result.")
def command(patterns: tuple[str, ...], output: str) -> None:
    """Join plain models into one, as if trained on all their rows.

    The result has the smoothing, priors and costs of the first.

    \b
      naivete merge monday.nb tuesday.nb -o week.nb
    """
    hide_pandas()
    first, *others = paths = expand(patterns)
    check_model_output(output, paths)
    merged = _read_mergeable(first)
    for path in others:
        model = _read_mergeable(path)
        if type(model) is not type(merged):
            raise InputError(f"{first} and {path} are different kinds of model.")
        try:
            merged = merged.merge(model)
        except InputError as error:
            raise InputError(f"Cannot merge {path} with {first}. {error}") from None
    save(merged.checked(), output)


def _read_mergeable(path: Path) -> Model:
    model = read_model(path)
    if not model.can("merge"):
        raise InputError(
            f"{path} was tuned on all of its rows at once, so it cannot merge. Train with --plain, "
            "or give all the files to one naivete train."
        )
    return model
