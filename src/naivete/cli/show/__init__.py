"""naivete show"""

from collections.abc import Sequence
from typing import cast

import click
import numpy as np

from naivete.arrays import Array
from naivete.cli.inputs import hide_pandas
from naivete.cli.models import summary
from naivete.cli.show.term_tables import print_term, probabilities
from naivete.cli.show.worked_row import work_out
from naivete.cli.terminal import heading, note, print_table, say
from naivete.core.data.arrow import as_text
from naivete.core.model import Model
from naivete.core.values.names import Names
from naivete.io.modelfile import read_model
from naivete.report.outline import Entry, Outline
from naivete.terms.pixels.pixels import to_ascii
from naivete.training.draft import TunedMethod
from naivete.training.methods.images import ImageModel
from naivete.wording import amount

# What is shown without --all.
_MAX_COLUMNS, _MAX_PAIRS, _MAX_VALUES, _MAX_CLASSES = 20, 5, 24, 10


@click.command("show")
@click.argument("model_path", metavar="MODEL")
@click.option(
    "--row", metavar="COL=VALUE", multiple=True, help="Work out a row. Repeat it for each cell."
)
@click.option("--term", metavar="NAME", multiple=True, help="Show only this column or term.")
@click.option("--all", "everything", is_flag=True, help="Show every column, pair and class.")
def command(model_path: str, row: Sequence[str], term: Sequence[str], everything: bool) -> None:
    """Print a model's priors and tables, or work one row out by hand.

    Columns come first, then pairs, each in order of importance: how far it moves the log-odds of
    a typical row.

    \b
      naivete show weather.nb
      naivete show weather.nb --row Outlook=Sunny --row Windy=no
    """
    hide_pandas()
    model = read_model(model_path)
    if row:
        work_out(model, row, None if everything else _MAX_CLASSES)
        return
    has_maps = isinstance(model, ImageModel) and not term
    outline = Outline() if has_maps else Outline.of(model)
    listed = [*outline.columns, *outline.pairs]
    shown = listed if everything else [*outline.columns[:_MAX_COLUMNS], *outline.pairs[:_MAX_PAIRS]]
    if term:
        every = model.view("term").terms
        names = Names(list(map(str, every)), "term", "The model")
        listed = shown = [Entry.of(model.table(every[names.find(name)])) for name in term]
    classes = np.sort(
        np.argsort(-model.class_weights, kind="stable")[: None if everything else _MAX_CLASSES]
    )
    is_plain = isinstance(model.method, TunedMethod) and not model.method.is_tuned
    plain = "plain " if is_plain else ""
    target = "" if model.target is None else f" for {model.target}"
    say(f"{plain}{model.estimator_name}{target}: {summary(model)}")
    _print_priors(model, classes)
    if model.layers and not term:
        _print_layers(model)
    if has_maps:
        _print_maps(cast(ImageModel, model), classes)
    if len(shown) > 1:
        heading("Terms, by importance")
        lines = [(entry.term, entry.kind, f"{entry.importance:.2f}") for entry in shown]
        print_table(("term", "kind", "importance"), lines, left=2)
    if outline.n_larger and not term:
        say(outline.larger_summary)
    for entry in shown:
        print_term(entry.table(), model, classes, None if everything else _MAX_VALUES)
    if len(shown) < len(listed) or len(classes) < len(model.labels):
        say()
        say(
            f"Shown: {len(shown):,} of {len(listed):,} terms and {len(classes):,} of "
            f"{len(model.labels):,} classes. --all shows the rest, and --term NAME one term."
        )
    note(*model.notes)


def _print_priors(model: Model, classes: Array) -> None:
    heading("Priors")
    weights, costs = model.class_weights, model.decision.class_costs(model.classes)
    priors = probabilities(model.priors[:, np.newaxis], weights[:, np.newaxis], classes, [0])
    header = ["class", "rows", "prior"]
    lines = [
        [as_text(model.labels[c]), amount(weights[c]), *prior]
        for c, prior in zip(classes, priors, strict=True)
    ]
    if costs is not None:
        header.append("cost if missed")
        for line, cost in zip(lines, costs[classes], strict=True):
            line.append(f"{cost:g}")
    print_table(header, lines)


def _print_layers(model: Model) -> None:
    heading("Layers, with the fall in log-loss on held-out rows")
    lines = [
        (layer.name, f"{layer.n_tables:,}" if layer.n_tables else "left out", f"{layer.gain:.4f}")
        for layer in model.layers
    ]
    print_table(("layer", "tables", "gain"), lines)


def _print_maps(model: ImageModel, classes: Array) -> None:
    names = [as_text(label) for label in model.labels]
    chances = model.likelihood_maps()
    maps = {f"Chance of ink: {names[c]}": chances[..., c] for c in classes}
    if len(names) == 2:
        maps[f"Log-odds of ink toward {names[1]} (dense is high)"] = model.log_odds_maps()[..., 1]
    for title, values in maps.items():
        heading(title)
        click.echo(to_ascii(values))
